//! From an `openAPIV3Schema` to a [`Schema`].
//!
//! Apart from their descriptions, most of a CRD's schemas are alike: hundreds say only that a value is a string, and
//! whole subtrees such as a label selector recur. Those that say the same are one allocation.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::sync::{Arc, OnceLock};

use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::Identity;
use kubeloom_api::value::Value;
use serde::Deserialize;

use super::rules::Rule;
use super::{Alternatives, EMBEDDED, Keywords, RULES, Schema};

const PROSE: [&str; 4] = ["description", "example", "externalDocs", "title"];
/// What is no part of its [`Keywords`], and tells schemas apart all the same.
const PARTS: [&str; 9] =
    ["additionalProperties", "allOf", "anyOf", "items", "not", "oneOf", "properties", "required", RULES];

impl Schema {
    /// The schema of a whole custom object.
    pub fn of_root(source: &Value) -> Self {
        Self { is_resource: true, ..Compiler::default().compile(source) }
    }
}

#[derive(Default)]
struct Compiler {
    /// By their [`identity`].
    schemas: HashMap<String, Arc<Schema>>,
    /// By the text that they were read from.
    keywords: HashMap<String, Arc<Keywords>>,
}

impl Compiler {
    fn shared(&mut self, source: &Value) -> Arc<Schema> {
        let schema = self.compile(source);
        Arc::clone(self.schemas.entry(identity(source, &schema)).or_insert_with(|| Arc::new(schema)))
    }

    fn nested(&mut self, source: &Value) -> Option<Arc<Schema>> {
        (source.is_object() || source.flag()).then(|| self.shared(source))
    }

    fn keywords(&mut self, source: &Value) -> Arc<Keywords> {
        // The schema `true` allows null, which `{}` does not.
        let mut text = source.flag().to_string();
        for (keyword, value) in source.entries().filter(|(key, _)| !PROSE.contains(key) && !PARTS.contains(key)) {
            // Writing to a String cannot fail.
            let _ = write!(text, "{keyword:?}:{value},");
        }
        Arc::clone(self.keywords.entry(text).or_insert_with(|| Arc::new(Keywords::of(source))))
    }

    fn alternatives(&mut self, source: &Value) -> Option<Box<Alternatives>> {
        let [all_of, any_of, one_of]: [Box<[_]>; 3] =
            ["allOf", "anyOf", "oneOf"].map(|key| source[key].items().iter().map(|own| self.shared(own)).collect());
        let not = self.nested(&source["not"]);
        let has_any = not.is_some() || [&all_of, &any_of, &one_of].iter().any(|schemas| !schemas.is_empty());
        has_any.then(|| Box::new(Alternatives { all_of, any_of, one_of, not }))
    }

    fn compile(&mut self, source: &Value) -> Schema {
        let mut schema = Schema {
            keywords: self.keywords(source),
            properties: source["properties"].entries().map(|(key, own)| (key, self.shared(own))).collect(),
            required: source["required"].items().iter().map(|name| name.text().into()).collect(),
            additional: self.nested(&source["additionalProperties"]),
            is_closed: source["additionalProperties"] == false,
            is_anything: source.flag(),
            items: self.nested(&source["items"]),
            is_resource: source[EMBEDDED].flag(),
            alternatives: self.alternatives(source),
            rules: source[RULES].items().iter().flat_map(Rule::deserialize).collect(),
            has_rules: false,
            has_extensions: false,
            declared: OnceLock::new(),
        };
        let below = || schema.properties.iter().map(|(_, own)| own).chain(&schema.additional).chain(&schema.items);
        (schema.has_rules, schema.has_extensions) = (
            !schema.rules.is_empty() || below().any(|child| child.has_rules),
            schema.identity != Identity::Atomic || schema.is_resource || below().any(|child| child.has_extensions),
        );
        schema
    }
}

/// The same text for schemas that say the same. What they hold has been shared already, so its address tells.
fn identity(source: &Value, schema: &Schema) -> String {
    let Schema { keywords, properties, required, additional, is_closed, items, alternatives, .. } = schema;
    let (one, each) = (
        |own: &Option<Arc<Schema>>| own.as_ref().map(Arc::as_ptr),
        |all: &[Arc<Schema>]| Vec::from_iter(all.iter().map(Arc::as_ptr)),
    );
    let properties: Vec<_> = properties.iter().map(|(name, own)| (name, Arc::as_ptr(own))).collect();
    let alternatives =
        alternatives.as_ref().map(|it| (each(&it.all_of), each(&it.any_of), each(&it.one_of), one(&it.not)));
    let parts = (Arc::as_ptr(keywords), properties, required, one(additional), is_closed, one(items), alternatives);
    format!("{parts:?}{}", source[RULES])
}

#[cfg(test)]
mod tests {
    use kubeloom_api::value::json;

    use super::*;

    fn are_shared(a: &Value, b: &Value) -> bool {
        let root = Schema::of_root(&json!({"properties": {"a": a, "b": b}}));
        std::ptr::eq(root.child("a").unwrap(), root.child("b").unwrap())
    }

    #[test]
    fn schemas_that_differ_only_in_prose_are_shared() {
        let selector = |prose: &str| json!({"title": prose, "properties": {"key": {"description": prose}}});
        assert!(are_shared(&selector("Of pods."), &selector("Of nodes.")));
    }

    #[test]
    fn any_other_difference_keeps_them_apart() {
        let (text, number) = (json!({"type": "string"}), json!({"type": "number"}));
        let mut all = vec![json!({}), json!({"default": 1}), json!({"default": 2}), json!({"maxLength": 1})];
        all.extend([json!(true), json!(false), json!({})].map(|own| json!({"additionalProperties": own})));
        all.extend([json!({"required": ["a"]}), json!({"required": ["b"]}), json!({EMBEDDED: true})]);
        all.extend(["self > 1", "self > 2"].map(|rule| json!({RULES: [{"rule": rule}]})));
        for inner in [text, number] {
            all.extend(["additionalProperties", "items", "not"].map(|keyword| json!({keyword: inner})));
            all.extend(["allOf", "anyOf", "oneOf"].map(|keyword| json!({keyword: [inner]})));
            all.extend(["description", "title"].map(|name| json!({"properties": {name: inner}})));
        }
        for (a, b) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
            assert_eq!(are_shared(a, b), a == b, "{a} and {b}");
        }
    }
}
