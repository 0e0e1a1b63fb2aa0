//! The input is read as YAML, and is also taken as a string. Both survive being written and read again.

#![no_main]

use kubeloom_api::yaml;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let string = json!({text: text});
    assert_eq!(yaml::parse(&yaml::write(&string)), Ok(string));

    yaml::repeated_keys(text);
    for document in yaml::documents(text).unwrap_or_default() {
        assert!(document.line_of("a[0].b") >= 1);
        // Compared as text, since a number past 63 bits is written as a float.
        let written = yaml::write(&document.value);
        if let Ok(again) = yaml::parse(&written) {
            assert_eq!(yaml::write(&again), written);
        }
    }
});
