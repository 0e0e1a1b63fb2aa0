//! The type table: Go's struct tags, joined by JSON name with what OpenAPI adds to them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use kubeloom_api::json::ValueExt;
use serde::Deserialize;
use serde_json::{Map, Value};

const LEGEND: &str = "\
# A paragraph for each struct, in order of name. A field's line has its JSON name, its protobuf numbers through
# inlined structs, its type (* marks a pointer) and its facts. A list with neither `set` nor `keys` is atomic.
";

/// The Go structs that have a JSON form of their own, and the table's word for each.
const SPECIAL: &[(&str, &str)] = &[
    ("meta/v1.Time", "time"),
    ("meta/v1.MicroTime", "microtime"),
    ("meta/v1.FieldsV1", "any"),
    ("runtime.RawExtension", "any"),
    ("resource.Quantity", "quantity"),
    ("intstr.IntOrString", "int|string"),
    ("v1.JSON", "any"),
    ("v1.JSONSchemaPropsOrBool", "schema|bool"),
    ("v1.JSONSchemaPropsOrArray", "schema|schemas"),
    ("v1.JSONSchemaPropsOrStringArray", "schema|strings"),
];

/// A field as `tools/go-types` prints it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GoField {
    #[serde(rename = "type")]
    ty: String,
    spelling: String,
    json: String,
    protobuf: String,
    patch_strategy: String,
    patch_merge_key: String,
}

pub struct Types {
    /// By name in OpenAPI, as are `schemas`.
    structs: BTreeMap<String, Vec<GoField>>,
    schemas: Map<String, Value>,
}

impl Types {
    pub fn new(structs: BTreeMap<String, Vec<GoField>>, schemas: Map<String, Value>) -> Self {
        Self { structs: structs.into_iter().map(|(name, fields)| (openapi_name(&name), fields)).collect(), schemas }
    }

    /// The name of a kind's struct. The options of a streaming subresource have none in OpenAPI.
    pub fn of_kind(&self, api_version: &str, kind: &str) -> Option<&str> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let is_wanted = |gvk: &Value| gvk["group"] == group && gvk["version"] == version && gvk["kind"] == kind;
        let mut schemas = self.schemas.iter();
        let found = schemas.find(|(_, schema)| schema["x-kubernetes-group-version-kind"].items().iter().any(is_wanted));
        found.map(|(name, _)| name.as_str())
    }

    /// The table of these structs and of all that they reach. OpenAPI must describe whatever the `published` reach.
    pub fn table(&self, published: Vec<String>, unpublished: Vec<String>) -> Result<String> {
        let mut paragraphs = BTreeMap::new();
        for (mut pending, fallback) in [(published, None), (unpublished, Some(&Value::Null))] {
            while let Some(name) = pending.pop() {
                if paragraphs.contains_key(&name) {
                    continue;
                }
                let schema = self.schemas.get(&name).or(fallback).with_context(|| format!("OpenAPI has no {name}"))?;
                let atomic = if schema["x-kubernetes-map-type"] == "atomic" { " atomic" } else { "" };
                let mut text = format!("\n{name}{atomic}\n");
                for (numbers, field) in self.flattened(&name)? {
                    text += &row(field, &numbers, schema, &mut pending).with_context(|| format!("in {name}"))?;
                }
                paragraphs.insert(name, text);
            }
        }
        Ok(LEGEND.to_owned() + &paragraphs.into_values().collect::<String>())
    }

    /// A struct's fields with those of its inlined structs in place, each with its protobuf numbers.
    fn flattened(&self, name: &str) -> Result<Vec<(String, &GoField)>> {
        let mut fields = Vec::new();
        for field in self.structs.get(name).with_context(|| format!("kube-apiserver has no {name}"))? {
            let number = field.protobuf.split(',').nth(1);
            if !field.name().is_empty() {
                // This one list is wrapped in a message of its own, which no tag tells.
                let wrapped = if field.spelling == "v1.Verbs" { ".1" } else { "" };
                fields.push((number.context("a field has no protobuf number")?.to_owned() + wrapped, field));
                continue;
            }
            for (numbers, inlined) in self.flattened(&openapi_name(&field.ty))? {
                // TypeMeta has no number: it travels in the envelope.
                fields.push((number.map_or("-".to_owned(), |outer| format!("{outer}.{numbers}")), inlined));
            }
        }
        Ok(fields)
    }
}

impl GoField {
    fn name(&self) -> &str {
        self.json.split(',').next().unwrap_or_default()
    }
}

/// A field's line. The struct that it refers to, if any, is added to `reached`.
fn row(field: &GoField, numbers: &str, owner: &Value, reached: &mut Vec<String>) -> Result<String> {
    let name = field.name();
    let property = &owner["properties"][name];
    ensure!(owner.is_null() || !property.is_null(), "OpenAPI has no field {name}");

    let mut leaf = field.ty.as_str();
    while let Some(rest) = ["*", "[]", "map:"].iter().find_map(|prefix| leaf.strip_prefix(prefix)) {
        leaf = rest;
    }
    let wrappers = field.ty.strip_suffix(leaf).unwrap_or_default();
    let (word, plain_spelling) = match SPECIAL.iter().find(|(suffix, _)| leaf.ends_with(suffix)) {
        // The spelling is all that tells the three kinds of raw JSON apart.
        Some((_, "any")) => ("any".to_owned(), ""),
        Some((_, word)) => ((*word).to_owned(), leaf.rsplit('/').next().unwrap_or_default()),
        None if leaf.contains('/') => {
            reached.push(openapi_name(leaf));
            (openapi_name(leaf), leaf.rsplit('/').next().unwrap_or_default())
        }
        None if leaf == "bytes" => (leaf.to_owned(), "[]uint8"),
        None if leaf == "double" => (leaf.to_owned(), "float64"),
        None => (leaf.to_owned(), leaf),
    };

    let mut words = vec![name.to_owned(), numbers.to_owned(), format!("{wrappers}{word}")];
    words.extend(["omitzero", "omitempty"].into_iter().find(|tag| field.json.contains(tag)).map(str::to_owned));
    words.extend(owner["required"].items().contains(&name.into()).then(|| "required".to_owned()));
    words.extend(field.patch_strategy.split_terminator(',').map(str::to_owned));
    words.extend((!field.patch_merge_key.is_empty()).then(|| format!("mergeKey={}", field.patch_merge_key)));
    words.extend(identity(field, property));
    words.extend(property["x-kubernetes-map-type"].as_str().map(str::to_owned));
    words.extend(property.get("default").map(|default| format!("default={default}")));
    let lists = [property, &property["items"], &property["additionalProperties"]].map(|schema| &schema["enum"]);
    words.extend(lists.into_iter().find_map(|values| super::list_fact("enum", values)));
    if field.spelling != wrappers.replace('*', "").replace("map:", "map[string]") + plain_spelling {
        words.push(format!("go={}", field.spelling));
    }
    ensure!(!words.iter().any(|word| word.contains(char::is_whitespace)), "a fact of {name} has a space");
    Ok(format!("  {}\n", words.join(" ")))
}

/// How server-side apply tells a list's items apart. Without a list type, it goes by the patch strategy.
fn identity(field: &GoField, property: &Value) -> Option<String> {
    let is_merged = property["type"] == "array" && field.patch_strategy.contains("merge");
    match property["x-kubernetes-list-type"].as_str() {
        Some("map") => super::list_fact("keys", &property["x-kubernetes-list-map-keys"]),
        Some("set") => Some("set".to_owned()),
        None if is_merged && field.patch_merge_key.is_empty() => Some("set".to_owned()),
        None if is_merged => Some(format!("keys={}", field.patch_merge_key)),
        _ => None,
    }
}

/// `k8s.io/api/core/v1.Pod` is `io.k8s.api.core.v1.Pod` in OpenAPI.
fn openapi_name(go_name: &str) -> String {
    go_name.replacen("k8s.io", "io.k8s", 1).replace('/', ".")
}
