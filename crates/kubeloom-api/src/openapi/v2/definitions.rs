//! From OpenAPI v3 schemas to v2. What v2 cannot say is dropped so that a schema takes more, never less.

use super::definition;
use crate::json::ValueExt;
use crate::openapi::OBJECT_META;
use crate::value::{Map, Value, json};

const KEEPS_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";
const KINDS: &str = "x-kubernetes-group-version-kind";
const UNPUBLISHED: [&str; 8] = ["allOf", "anyOf", "oneOf", "not", "nullable", "default", "example", "externalDocs"];

pub fn from_v3(mut schemas: Map) -> Map {
    for schema in schemas.values_mut() {
        if schema[KEEPS_UNKNOWN].flag() {
            *schema = json!({"type": "object", KINDS: schema[KINDS]});
        } else if schema["type"].is_null() && !schema["oneOf"].is_null() {
            // A quantity or an int-or-string, either of which can be written as text.
            schema.set("type", "string");
        }
        convert(schema);
    }
    schemas
}

fn convert(schema: &mut Value) {
    if let Some(target) = schema["$ref"].as_str().or(schema["allOf"][0]["$ref"].as_str()) {
        let reference = definition(target.rsplit('/').next().unwrap_or_default());
        schema.copy_field("$ref", &reference);
    }
    let (is_nullable, keeps_unknown) = (schema["nullable"].flag(), schema[KEEPS_UNKNOWN].flag());
    if is_nullable || keeps_unknown {
        schema.unset("properties");
        schema.unset("items");
        if is_nullable || matches!(schema["type"].text(), "object" | "array") {
            schema.unset("type");
        }
    }
    UNPUBLISHED.into_iter().for_each(|keyword| drop(schema.unset(keyword)));
    spare_nullable_fields(schema);

    let Some(keywords) = schema.as_object_mut() else { return };
    for (keyword, value) in keywords.iter_mut() {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(properties)) => properties.values_mut().for_each(convert),
            ("items" | "additionalProperties", element) => convert(element),
            _ => {}
        }
    }
    if schema["x-kubernetes-embedded-resource"].flag() && !keeps_unknown && !is_nullable {
        add_type_and_metadata(schema);
    }
}

/// To a validator of v2, null is the same as absent.
fn spare_nullable_fields(schema: &mut Value) {
    let Some(Value::Array(mut required)) = schema.unset("required") else { return };
    required.retain(|name| !schema["properties"][name.text()]["nullable"].flag());
    if !required.is_empty() && !schema["additionalProperties"]["nullable"].flag() {
        schema.set("required", required);
    }
}

fn add_type_and_metadata(schema: &mut Value) {
    schema.field("properties").set("metadata", definition(OBJECT_META));
    for name in ["kind", "apiVersion"] {
        schema.field("properties").set(name, json!({"type": "string"}));
        if !schema["required"].items().contains(&name.into()) {
            schema.field("required").push(name);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_custom_schema_loses_what_upstream_drops() {
        let (text, fields) = (json!({"type": "string"}), json!({"default": {"type": "string"}}));
        for (mut schema, expected) in [
            (json!({"type": "integer", "default": 1, "minimum": 0}), json!({"type": "integer", "minimum": 0})),
            (json!({"type": "string", "allOf": [{"pattern": "a"}], "not": {"enum": ["b"]}}), text.clone()),
            (json!({"type": "array", "items": text, KEEPS_UNKNOWN: true}), json!({KEEPS_UNKNOWN: true})),
            (json!({"type": "object", "properties": fields, "nullable": true}), json!({})),
            (
                json!({"required": ["a", "b"], "properties": {"a": {"type": "string", "nullable": true}, "b": text}}),
                json!({"required": ["b"], "properties": {"a": {}, "b": text}}),
            ),
            (json!({"properties": fields}), json!({"properties": fields})),
            (json!({"additionalProperties": true}), json!({"additionalProperties": true})),
            (
                json!({"x-kubernetes-embedded-resource": true}),
                json!({
                    "x-kubernetes-embedded-resource": true,
                    "required": ["kind", "apiVersion"],
                    "properties": {"apiVersion": text, "kind": text, "metadata": definition(OBJECT_META)},
                }),
            ),
        ] {
            convert(&mut schema);
            assert_eq!(schema, expected);
        }
    }
}
