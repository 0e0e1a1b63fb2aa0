//! The rules for a schema's `x-kubernetes-` keywords.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;

use crate::Field;
use crate::schema::{EMBEDDED, INT_OR_STRING, LIST_KEYS, LIST_TYPE, MAP_TYPE, PRESERVE};

pub fn validate(schema: Field<'_>) {
    if schema[PRESERVE] == false {
        schema.at(PRESERVE).invalid("must be true or undefined");
    }
    if schema[EMBEDDED].flag() {
        expect(schema.at("type"), "object", &format!("{EMBEDDED} is true"));
        if schema["properties"].is_blank() && !schema[PRESERVE].flag() {
            schema.at("properties").missing(format_args!("must not be empty if {EMBEDDED} is true without {PRESERVE}"));
        }
    }
    for key in [EMBEDDED, PRESERVE].into_iter().filter(|key| schema[INT_OR_STRING].flag() && schema[key].flag()) {
        schema.at(key).invalid(format_args!("must be false if {INT_OR_STRING} is true"));
    }
    for (key, ty, allowed) in
        [(MAP_TYPE, "object", &["atomic", "granular"][..]), (LIST_TYPE, "array", &["atomic", "set", "map"])]
    {
        if let Some(given) = schema.given(key) {
            expect(schema.at("type"), ty, &format!("{key} is specified"));
            given.one_of(allowed);
        }
    }
    if !schema[LIST_KEYS].is_blank() {
        expect(schema.at(LIST_TYPE), "map", &format!("{LIST_KEYS} is non-empty"));
    }
    let (items, list_type) = (schema.at("items"), schema[LIST_TYPE].text());
    match list_type {
        "set" => set_items(items),
        "map" => map_keys(schema.at(LIST_KEYS), items),
        _ => return,
    }
    if items["nullable"].flag() {
        items.at("nullable").forbidden(format_args!("cannot be nullable when {LIST_TYPE} is {list_type}"));
    }
}

fn expect(field: Field<'_>, wanted: &str, condition: &str) {
    match field.text() {
        "" => field.missing(format_args!("must be {wanted} if {condition}")),
        found if found != wanted => field.invalid(format_args!("must be {wanted} if {condition}")),
        _ => {}
    }
}

fn set_items(items: Field<'_>) {
    let key = match items["type"].text() {
        "object" => MAP_TYPE,
        "array" if !items[LIST_TYPE].is_null() => LIST_TYPE,
        _ => return,
    };
    if items[key] != "atomic" {
        items
            .at(key)
            .invalid_as(items[key].clone(), format_args!("must be atomic as item of a list with {LIST_TYPE}=set"));
    }
}

fn map_keys(keys: Field<'_>, items: Field<'_>) {
    if keys.is_blank() {
        keys.missing(format_args!("must not be empty if {LIST_TYPE} is map"));
    }
    if items["type"] != "object" {
        return items.at("type").invalid(format_args!("must be object if parent array's {LIST_TYPE} is map"));
    }
    let (properties, mut seen) = (items.at("properties"), HashSet::new());
    for key in keys.items() {
        let property = properties.key(key.text());
        if !seen.insert(key.text()) {
            keys.invalid("must not contain duplicate entries");
        }
        if property.is_null() {
            keys.invalid("entries must all be names of item properties");
            continue;
        }
        if matches!(property["type"].text(), "array" | "object") {
            property.at("type").invalid(format_args!("must be a scalar type if parent array's {LIST_TYPE} is map"));
        }
        if property["default"].is_null() && !items["required"].items().contains(key) {
            property.at("default").missing(format_args!(
                "this property is in {LIST_KEYS}, so it must have a default or be a required property"
            ));
        }
        if property["nullable"].flag() {
            property
                .at("nullable")
                .forbidden(format_args!("this property is in {LIST_KEYS}, so it cannot be nullable"));
        }
    }
}
