//! The input is read as YAML, and is also taken as a string. Both survive being written and read again.
//!
//! It is then edited in place: to say what it says, what its last document says, and the same less each entry.

#![no_main]

use kubeloom_api::yaml;
use serde_json::{Value, json};

/// An edit may be refused. One that is made says what was wanted, and to make it again changes nothing.
fn edit(text: &str, wanted: &Value) {
    if let Ok(edited) = yaml::edit(text, wanted) {
        assert_eq!(&yaml::documents(&edited).unwrap()[0].value, wanted);
        assert!(yaml::edit(&edited, wanted).ok().is_none_or(|again| again == edited));
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let string = json!({text: text});
    assert_eq!(yaml::parse(&yaml::write(&string)), Ok(string));

    yaml::repeated_keys(text);
    let Ok(documents) = yaml::documents(text) else { return };
    for document in &documents {
        assert!(document.line_of("a[0].b") >= 1);
        // Compared as text, since a number past 63 bits is written as a float.
        let written = yaml::write(&document.value);
        if let Ok(again) = yaml::parse(&written) {
            assert_eq!(yaml::write(&again), written);
        }
    }

    edit(text, &json!({"a": [text], "b": {"c": null}}));
    let (Some(first), Some(last)) = (documents.first(), documents.last()) else { return };
    let Some(entries) = first.value.as_object() else { return };
    if let Ok(unchanged) = yaml::edit(text, &first.value) {
        assert_eq!(unchanged, text);
    }
    if last.value.is_object() {
        edit(text, &last.value);
    }
    for key in entries.keys().take(4) {
        edit(
            text,
            &entries.iter().filter(|(other, _)| *other != key).map(|(key, value)| (key, value.clone())).collect(),
        );
    }
});
