//! The input is read as a label selector, a field selector and a selector in JSON. Each prints as text that means it.

#![no_main]

use kubeloom_api::selector::{FieldSelector, LabelSelector};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(selector) = text.parse::<LabelSelector>() {
        assert_eq!(selector.to_string().parse().as_ref(), Ok(&selector));
        assert!(selector.matches_labels(&json!({"a": "1", "b": ""})) || !selector.is_empty());
    }
    if let Ok(selector) = text.parse::<FieldSelector>() {
        // Terms are sorted by their spelling, which printing may change.
        let again: FieldSelector = selector.to_string().parse().unwrap();
        assert_eq!(again.terms().len(), selector.terms().len());
        assert!(selector.terms().iter().all(|term| again.terms().contains(term)));
    }
    if let Ok(object) = serde_json::from_str::<serde_json::Value>(text)
        && let Ok(selector) = LabelSelector::from_object(&object)
        && let Ok(again) = selector.to_string().parse::<LabelSelector>()
    {
        let labels = &object["matchLabels"];
        assert_eq!(again.matches_labels(labels), selector.matches_labels(labels));
    }
});
