use fastrand::Rng;
use kubeloom_api::yaml;
use serde_json::{Value, json};

use crate::{cases, pick};

const SEPARATORS: &[&str] = &["\n", "\n", "\r", "\r\n", "\u{85}", "\u{2028}", "\u{2029}", " ", " ", "\t", "\u{a0}"];
const UNPRINTABLE: &[&str] = &["\u{feff}", "\0", "\x1b", "\x0c", "\x7f", "\u{9f}", "\u{ffff}", "😀"];
const SYNTAX: &[&str] = &[
    ":", ": ", "#", "\n#", "-", "- ", "?", ",", "[", "]", "{", "}", "'", "\"", "\\", "|", ">", "&a", "*a", "!", "!!",
    "%", "<<", "---", "...",
];
const WORDS: &[&str] = &["word", "é", "0", "1", "0b", ".", "e", "_", "yes", "~", "2001-01-01"];

/// Of a few pieces only, so that they meet in every order.
fn text(random: &mut Rng) -> String {
    let piece =
        |random: &mut Rng| match pick(random, &[SEPARATORS, SEPARATORS, UNPRINTABLE, SYNTAX, SYNTAX, WORDS, &[]]) {
            [] => random.char(..).to_string(),
            pieces => pick(random, pieces).to_owned(),
        };
    let few: Vec<_> = (0..random.usize(1..6)).map(|_| piece(random)).collect();
    (0..pick(random, &[0, 1, 2, 3, 8, 150])).map(|_| few[random.usize(..few.len())].as_str()).collect()
}

fn value(random: &mut Rng, depth: usize) -> Value {
    match random.u8(..if depth == 0 { 8 } else { 16 }) {
        0 => pick(random, &[None, Some(true)]).into(),
        1 => random.i64(..).into(),
        2 => (f64::from(random.i32(..)) + 0.5).into(),
        3..8 => text(random).into(),
        8..12 => (0..random.usize(..4)).map(|_| value(random, depth - 1)).collect(),
        _ => (0..random.usize(..4)).map(|_| (text(random), value(random, depth - 1))).collect(),
    }
}

#[track_caller]
fn assert_survives(value: &Value) {
    let text = yaml::write(value);
    assert_eq!(yaml::parse(&text).as_ref(), Ok(value), "{text:?}");
    // As `get -o yaml` prints several, and as `edit --windows-line-endings` saves them.
    for stream in [format!("{text}---\n{text}"), format!("{text}---\n{text}").replace('\n', "\r\n")] {
        let documents = yaml::documents(&stream).unwrap();
        assert_eq!(documents.iter().map(|document| &document.value).collect::<Vec<_>>(), [value; 2], "{stream:?}");
    }
}

#[test]
fn any_string_survives_being_written_and_read() {
    for mut random in cases(4000) {
        let text = text(&mut random);
        assert_survives(&json!({&text: text}));
    }
}

#[test]
fn any_value_survives_being_written_and_read() {
    for mut random in cases(1000) {
        assert_survives(&json!({"root": value(&mut random, 3)}));
    }
}

#[test]
fn any_text_is_read_or_refused_at_a_place_in_it() {
    for mut random in cases(20_000) {
        let pieces = (0..random.usize(..10)).map(|_| {
            let pieces = pick(&mut random, &[SEPARATORS, SYNTAX, SYNTAX, WORDS]);
            pick(&mut random, pieces)
        });
        let text: String = pieces.collect();
        match yaml::parse(&text) {
            Ok(value) => assert_eq!(yaml::parse(&yaml::write(&value)), Ok(value), "{text:?}"),
            Err(error) => {
                let lines = text.replace("\r\n", "\n");
                let line = lines.split(['\r', '\n']).nth(error.line - 1);
                assert!(line.is_some_and(|line| error.column <= line.chars().count() + 1), "{text:?}: {error}");
            }
        }
    }
}
