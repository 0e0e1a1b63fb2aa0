//! Whether a schema is structural: it gives every field one type, and its alternatives only restrict values.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::{Value, json};
use kubeloom_cel::re2::Pattern;

use super::{extensions, semantics};
use crate::Field;
use crate::schema::{EMBEDDED, INT_OR_STRING, LIST_KEYS, LIST_TYPE, MAP_TYPE, PRESERVE, RULES, Schema};
use crate::strategy::Write;

const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];
const JUNCTORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

pub fn validate(root: Field<'_>, has_status: bool, write: &Write<'_>) {
    let earlier = root.fault_count();
    if root["nullable"].flag() {
        root.at("nullable").forbidden("nullable cannot be true at the root");
    }
    // The status is validated apart from the rest, so nothing at the root may tie the two together.
    let ties = ["not", "enum", "default", "minProperties", "maxProperties", MAP_TYPE, EMBEDDED];
    if has_status && JUNCTORS.iter().chain(&ties).any(|key| root.get(key).is_some()) {
        root.invalid(
            "only [Description Type Format Title Maximum ExclusiveMaximum Minimum ExclusiveMinimum MaxLength MinLength \
             Pattern MaxItems MinItems UniqueItems MultipleOf Required Items Properties ExternalDocs Example \
             XPreserveUnknownFields XValidations] fields are allowed at the root of the schema if the status \
             subresource is enabled",
        );
    }
    structure(root, "at the root");
    if !matches!(root["type"].text(), "" | "object") {
        root.at("type").invalid("must be object at the root");
    }
    root.at("additionalProperties").absent("must not be used at the root");
    resource_fields(root);
    root_metadata(root.at("properties").key("metadata"));
    each_alternative(root, &|alternative| is_covered(alternative, root));
    if root.fault_count() == earlier {
        semantics::validate(root, &Schema::of_root(&root), write);
    }
}

/// Visits the schemas of a value's items or fields, each with the words for its role.
fn each_child(schema: Field<'_>, visit: &dyn Fn(Field<'_>, &str)) {
    const FIELD: &str = "for specified object fields";
    schema.at("properties").each_entry().for_each(|(_, property)| visit(property, FIELD));
    for (key, role) in [("items", "for specified array items"), ("additionalProperties", FIELD)] {
        schema.given(key).filter(|child| child.is_object()).inspect(|child| visit(*child, role));
    }
}

fn each_alternative(schema: Field<'_>, visit: &dyn Fn(Field<'_>)) {
    JUNCTORS.iter().for_each(|junctor| schema.at(junctor).each().for_each(visit));
    schema.given("not").into_iter().for_each(visit);
}

fn structure(schema: Field<'_>, role: &str) {
    keywords(schema);
    extensions::validate(schema);
    let ty = schema.at("type");
    if schema[EMBEDDED].flag() {
        resource_fields(schema);
    } else if ty.is_blank() && !schema[INT_OR_STRING].flag() && !schema[PRESERVE].flag() {
        ty.missing(format_args!("must not be empty {role}"));
    }
    if ty.text() == "array" && schema["items"].is_null() {
        schema.at("items").missing("must be specified");
    }
    each_child(schema, &structure);
    // An int-or-string may spell out its two types.
    let (both, has_both) = (json!([{"type": "integer"}, {"type": "string"}]), schema[INT_OR_STRING].flag());
    each_alternative(schema, &|alternative| {
        let is_one_of_both = schema["anyOf"] == both && both.items().contains(alternative.value);
        if !(has_both && (is_one_of_both || alternative["anyOf"] == both)) {
            restriction(alternative);
        }
    });
}

/// The rules for any schema, wherever it is.
fn keywords(schema: Field<'_>) {
    schema.at("type").one_of(&TYPES);
    if schema["type"] == "null" {
        schema.at("type").forbidden("type cannot be set to null, use nullable as an alternative");
    }
    for key in ["id", "additionalItems", "patternProperties", "definitions", "dependencies", "$ref"] {
        schema.at(key).absent(format_args!("{key} is not supported"));
    }
    if schema["items"].is_array() {
        schema.at("items").forbidden("items must be a schema object and not an array");
    }
    if schema["uniqueItems"].flag() {
        schema
            .at("uniqueItems")
            .forbidden("uniqueItems cannot be set to true since the runtime complexity becomes quadratic");
    }
    if !schema["properties"].is_blank() && !schema["additionalProperties"].flag() {
        schema.at("additionalProperties").absent("additionalProperties and properties are mutual exclusive");
    }
    if let Some(Err(why)) = schema["pattern"].as_str().map(Pattern::parse) {
        schema.at("pattern").invalid(format_args!("must be a valid regular expression, but isn't: {why}"));
    }
}

/// A schema inside `allOf`, `anyOf`, `oneOf` or `not`.
fn restriction(schema: Field<'_>) {
    keywords(schema);
    let structural: [(&str, &[&str]); 3] = [
        ("empty", &["type", "title", "description", LIST_KEYS, RULES]),
        ("undefined", &["additionalProperties", "default", LIST_TYPE, MAP_TYPE]),
        ("false", &["nullable", PRESERVE, EMBEDDED, INT_OR_STRING]),
    ];
    for (state, keys) in structural {
        keys.iter().for_each(|key| schema.at(key).absent(format_args!("must be {state} to be structural")));
    }
    each_child(schema, &|child, _| restriction(child));
    each_alternative(schema, &restriction);
}

/// Whatever an alternative restricts must be declared outside it too.
fn is_covered(alternative: Field<'_>, declared: Field<'_>) {
    if declared.is_null() {
        return declared.missing(format_args!("because it is defined in {}", alternative.path()));
    }
    each_alternative(alternative, &|nested| is_covered(nested, declared));
    alternative.given("items").inspect(|items| is_covered(*items, declared.at("items")));
    for (name, property) in
        alternative.at("properties").each_entry().filter(|_| declared["additionalProperties"].is_null())
    {
        is_covered(property, declared.at("properties").key(name));
    }
}

fn resource_fields(resource: Field<'_>) {
    let properties = resource.at("properties");
    for (name, ty) in [("apiVersion", "string"), ("kind", "string"), ("metadata", "object")] {
        if properties.get(name).is_some_and(|property| property["type"] != ty) {
            properties.key(name).at("type").invalid(format_args!("must be {ty}"));
        }
    }
}

fn root_metadata(metadata: Field<'_>) {
    let has_other = |map: &Value, allowed: &[&str]| map.entries().any(|(key, _)| !allowed.contains(&key));
    if has_other(&metadata, &["type", "default", "properties"])
        || has_other(&metadata["properties"], &["name", "generateName"])
    {
        metadata.forbidden(
            "must not specify anything other than name and generateName, but metadata is implicitly specified",
        );
    }
    for schema in metadata.at("properties").each_entry().map(|(_, property)| property).chain([metadata]) {
        schema.at("default").absent("must not be set in top-level metadata");
    }
}
