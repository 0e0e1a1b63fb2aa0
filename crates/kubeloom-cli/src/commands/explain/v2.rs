//! The layout `plaintext-openapiv2`.

use kubeloom::openapi::Schema;

use super::{Topic, no_field, wrap};
use crate::error::Result;

const MARGIN: &str = "     ";
const WIDTH: usize = 80 - MARGIN.len();

/// A schema, with the references, lists and maps around its innermost type peeled off.
struct Peeled<'a> {
    /// Such as `[]` or `map[string][]`.
    prefix: String,
    /// Of each layer, from the outside in.
    descriptions: Vec<&'a str>,
    innermost: Schema<'a>,
    core: Core<'a>,
}

enum Core<'a> {
    Object,
    Scalar(&'a str),
    Any,
}

pub fn page(topic: &Topic<'_>, kind: &str, root: Schema<'_>) -> Result<String> {
    let schema = topic.path.iter().try_fold(root, |schema, name| match peel(&schema) {
        Peeled { core: Core::Object, innermost, .. } => {
            innermost.property(name).map(|field| field.afresh()).ok_or_else(|| no_field(name))
        }
        // As in kubectl, the rest of a path that has reached a leaf only renames it.
        Peeled { innermost, .. } => Ok(innermost),
    })?;
    let peeled = peel(&schema);
    let mut text = format!("KIND:     {kind}\nVERSION:  {}\n\n", topic.api_version);
    match (&peeled.core, topic.path.last()) {
        (Core::Object, Some(name)) => text += &format!("RESOURCE: {name} <{}>\n\n", peeled.type_name()),
        (Core::Scalar(_), Some(name)) => text += &format!("FIELD:    {name} <{}>\n\n", peeled.type_name()),
        _ => {}
    }
    text += "DESCRIPTION:\n";
    for (layer, about) in peeled.descriptions.iter().enumerate().filter(|(_, about)| !about.is_empty()) {
        text += &format!("{}{}", if layer == 0 { "" } else { "\n" }, paragraph(about));
    }
    if peeled.descriptions.iter().all(|about| about.is_empty()) {
        text += &paragraph("<empty>");
    }
    if let Core::Object = peeled.core {
        text += "\nFIELDS:\n";
        list(&mut text, &peeled.innermost.afresh(), 3, topic.is_recursive);
    }
    Ok(text)
}

fn list(text: &mut String, owner: &Schema<'_>, indent: usize, is_recursive: bool) {
    for (name, field) in owner.properties() {
        *text += &format!("{:indent$}{name}\t<{}>", "", peel(&field.afresh()).type_name());
        if !is_recursive {
            let required = if owner.requires(name) { " -required-" } else { "" };
            *text += &format!("{required}\n{}\n", paragraph(field.description()));
            continue;
        }
        text.push('\n');
        list(text, &peel(&field).innermost, indent + 3, true);
    }
}

fn paragraph(text: &str) -> String {
    let indented = |line: String| if line.is_empty() { "\n".into() } else { format!("{MARGIN}{line}\n") };
    wrap::reflow(text, WIDTH).into_iter().map(indented).collect()
}

/// The schema one layer further in, and what the layer adds to the name of the type.
fn unwrapped<'a>(schema: &Schema<'a>) -> Option<(&'static str, Schema<'a>)> {
    match schema.reference() {
        Some(_) => Some(("", schema.resolved()?)),
        None if schema.json()["properties"].is_object() => None,
        None => schema.items().map(|it| ("[]", it)).or_else(|| Some(("map[string]", schema.additional_properties()?))),
    }
}

fn peel<'a>(schema: &Schema<'a>) -> Peeled<'a> {
    let (mut schema, mut prefix, mut descriptions) = (schema.clone(), String::new(), vec![schema.description()]);
    while let Some((layer, inner)) = unwrapped(&schema) {
        prefix += layer;
        descriptions.push(inner.description());
        schema = inner;
    }
    let core = match schema.ty() {
        _ if schema.json()["properties"].is_object() => Core::Object,
        // An object without fields is a map of anything, and that anything has its description again.
        Some("object") => {
            prefix += "map[string]";
            descriptions.push(schema.description());
            Core::Any
        }
        Some(scalar) => Core::Scalar(scalar),
        None => Core::Any,
    };
    Peeled { prefix, descriptions, innermost: schema, core }
}

impl Peeled<'_> {
    fn type_name(&self) -> String {
        let core = match self.core {
            Core::Object => "Object",
            Core::Scalar(name) => name,
            Core::Any => "",
        };
        format!("{}{core}", self.prefix)
    }
}
