//! The layout `plaintext`.

use itertools::Itertools;
use kubeloom::openapi::Schema;
use kubeloom_api::go;
use kubeloom_api::json::ValueExt;
use serde_json::Value;

use super::{Topic, no_field, wrap};
use crate::error::Result;

const WIDTH: usize = 80;

/// How many of a field's allowed values a list of fields shows.
const ENUM_SAMPLE: usize = 4;

pub fn heading(api_version: &str, kind: &str) -> String {
    let (group, version) = match api_version.split_once('/') {
        Some((group, version)) => (format!("GROUP:      {group}\n"), version),
        None => (String::new(), api_version),
    };
    format!("{group}KIND:       {kind}\nVERSION:    {version}\n\n")
}

pub fn body(topic: &Topic<'_>, root: Schema<'_>) -> Result<String> {
    let descend = |schema, name: &String| field(&schema, name).map(|it| it.afresh()).ok_or_else(|| no_field(name));
    let schema = topic.path.iter().try_fold(root, descend)?;
    let mut text = String::new();
    if let Some(name) = topic.path.last() {
        let values: String = allowed(&schema).map(|value| format!("\n    {value}")).collect();
        let label = if values.is_empty() { "" } else { "ENUM:" };
        text += &format!("FIELD: {name} <{}>\n{label}{values}\n\n", type_name(&schema));
    }
    let schema = schema.resolved().unwrap_or(schema).afresh();
    let (mut about, mut fields) = (String::new(), String::new());
    visit(&schema, &mut |part| about.extend([part.description(), "\n"].into_iter().filter(|_| is_described(part))));
    list(&mut fields, &schema, 2, topic.is_recursive);
    text += &format!("DESCRIPTION:\n{}\n", paragraph(if about.is_empty() { "<empty>" } else { &about }, 4));
    if !fields.is_empty() {
        text += &format!("FIELDS:\n{fields}");
    }
    Ok(text + "\n")
}

/// Visits a schema and those that it is made of, through lists and maps but not into fields.
fn visit<'a>(schema: &Schema<'a>, visitor: &mut dyn FnMut(&Schema<'a>)) {
    let Some(schema) = schema.resolved() else { return };
    visitor(&schema);
    for part in schema.all_of().into_iter().chain(schema.items()).chain(schema.additional_properties()) {
        visit(&part, visitor);
    }
}

fn field<'a>(schema: &Schema<'a>, name: &str) -> Option<Schema<'a>> {
    let mut found = None;
    visit(schema, &mut |part| found = found.take().or_else(|| part.property(name)));
    found
}

fn list(text: &mut String, schema: &Schema<'_>, indent: usize, is_recursive: bool) {
    visit(schema, &mut |owner| {
        for (name, field) in owner.properties() {
            let required = if owner.requires(name) { " -required-" } else { "" };
            *text += &format!("{:indent$}{name}\t<{}>{required}\n", "", type_name(&field));
            if allowed(&field).next().is_some() {
                let more = allowed(&field).nth(ENUM_SAMPLE).map(|_| "....".to_owned());
                *text += &format!("{:indent$}enum: {}\n", "", allowed(&field).take(ENUM_SAMPLE).chain(more).join(", "));
            }
            if is_recursive {
                list(text, &field, indent + 2, true);
            } else {
                let about = if is_described(&field) { field.description() } else { "<no description>" };
                *text += &format!("{}\n\n", paragraph(about, indent + 2));
            }
        }
    });
}

fn is_described(schema: &Schema<'_>) -> bool {
    !schema.description().is_empty()
}

fn paragraph(text: &str, indent: usize) -> String {
    let lines = text.split('\n').flat_map(|line| wrap::fold(line, WIDTH - indent));
    lines.map(|line| format!("{:indent$}{line}", "")).join("\n")
}

/// `string`, `[]Container` or `map[string]Object`.
fn type_name(schema: &Schema<'_>) -> String {
    let stated = |inner: Option<Schema<'_>>| inner.filter(|it| !it.json().is_blank()).as_ref().map(type_name);
    if let Some(item) = stated(schema.items()) {
        return format!("[]{item}");
    }
    if let Some(value) = stated(schema.additional_properties()) {
        return format!("map[string]{value}");
    }
    if let [only] = &schema.all_of()[..]
        && schema.json()["properties"].is_blank()
    {
        return type_name(only);
    }
    let scalar = schema.afresh().resolved().and_then(|target| target.ty()).filter(|ty| *ty != "object");
    scalar.or_else(|| schema.reference()?.rsplit(['/', '.']).next()).unwrap_or("Object").to_owned()
}

fn allowed<'a>(schema: &Schema<'a>) -> impl Iterator<Item = String> + use<'a> {
    schema.json()["enum"].items().iter().map(|value| match value {
        Value::Null => "<no value>".into(),
        Value::String(text) if text.is_empty() => "\"\"".into(),
        // kubectl reads every number of a schema as a float.
        _ => value.as_f64().map_or_else(|| go::text(value), go::float),
    })
}
