//! The input is a pattern on one line, and a text after it. A regular expression that is accepted has a translation
//! that compiles, and means the same in a group. A quoted text finds itself. The line is a file pattern too.

#![no_main]

use kubeloom_cel::re2::Pattern;

#[path = "../../crates/kubeloom-cli/src/pattern.rs"]
mod file_pattern;

/// None if the pattern is refused, or too large.
fn matches(source: &str, text: &str) -> Option<Vec<std::ops::Range<usize>>> {
    Some(Pattern::parse(source).ok()?.regex().ok()?.find_iter(text).map(|found| found.range()).collect())
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (source, text) = input.split_once('\n').unwrap_or((input, input));
    // With no slash, it lists only the working folder.
    if !source.contains('/') {
        assert!(file_pattern::find(source).unwrap_or_default().is_sorted());
    }
    if !source.is_empty() && !source.contains(r"\E") {
        let places = input.match_indices(source).map(|(start, _)| start..start + source.len());
        assert_eq!(matches(&format!(r"\Q{source}\E"), input), Some(places.collect()));
    }

    if Pattern::parse(source).is_err() {
        return;
    }
    let Some(found) = matches(source, text) else {
        return assert!(source.contains('{') || source.len() > 1000, "the translation does not compile");
    };
    // An open quote swallows the bracket, and the group may be one too many.
    if let Some(grouped) = matches(&format!("({source})"), text) {
        assert_eq!(grouped, found);
    }
});
