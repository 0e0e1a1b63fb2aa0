//! ConfigMap, and the rules for data that it shares with Secret.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::config_key;
use kubeloom_api::value::Value;

use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits};

pub const MAX_DATA_BYTES: usize = 1 << 20;

pub struct ConfigMap;

impl Strategy for ConfigMap {
    fn traits(&self) -> Traits {
        Traits::BUILT_IN
    }

    fn validate(&self, object: Field<'_>, _: &Write<'_>) {
        stays_if_immutable(object, &["data", "binaryData"]);
        let (texts, binaries) = (object.at("data"), object.at("binaryData"));
        for (key, entry) in texts.each_entry() {
            entry.format_of(key, config_key);
            if binaries.get(key).is_some() {
                entry.invalid_as(key, "duplicate of key present in binaryData");
            }
        }
        let text_bytes: usize = texts.entries().map(|(_, text)| text.text().len()).sum();
        if text_bytes + binary_entries(binaries) > MAX_DATA_BYTES {
            // Upstream's path for the whole object.
            object.key("").too_long(MAX_DATA_BYTES);
        }
    }

    fn columns(&self) -> Vec<Column> {
        let entries = |object: &Value| object["data"].entries().count() + object["binaryData"].entries().count();
        vec![Column::name(), Column::count("Data", entries), Column::age()]
    }
}

/// Checks the keys of a map of base64 values, and gives the number of bytes that the values stand for.
pub fn binary_entries(map: Field<'_>) -> usize {
    map.each_entry().for_each(|(key, entry)| entry.format_of(key, config_key));
    map.entries().map(|(_, encoded)| encoded.text().trim_end_matches('=').len() * 3 / 4).sum()
}

/// Once `immutable` is true, neither it nor `fields` may change.
pub fn stays_if_immutable(object: Field<'_>, fields: &[&str]) {
    if object.old().is_some_and(|old| old["immutable"].flag()) {
        for field in ["immutable"].iter().chain(fields).map(|field| object.at(field)).filter(|field| field.changed()) {
            field.forbidden("field is immutable when `immutable` is set");
        }
    }
}
