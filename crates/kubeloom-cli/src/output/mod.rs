//! `-o`: objects in the form that was asked for.

mod go_template;
pub mod json;

use std::cell::Cell;

use clap::Args;
use kubeloom::ResourceInfo;
use kubeloom_api::go;
use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::{Field, Identity, List, Struct, Type, in_field_order};
use kubeloom_api::status::Qualified;
use kubeloom_api::text::printable;
use kubeloom_api::{jsonpath, yaml};
use serde_json::Value;

use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::print;
use crate::switch::Switch;

#[derive(Args, Default)]
pub struct Output {
    /// name, json, yaml, jsonpath=T, jsonpath-as-json=T, jsonpath-file=F, go-template=T or go-template-file=F
    #[arg(id = "output", short, long, value_name = "FORMAT")]
    pub format: Option<String>,

    /// The template, or its file, for a format that was given none
    #[arg(long)]
    pub template: Option<String>,

    /// Let a template name keys that are absent [default: true]
    #[arg(long, optional_bool())]
    allow_missing_template_keys: Option<bool>,

    /// Keep managedFields in JSON and YAML
    #[arg(long)]
    show_managed_fields: bool,
}

pub struct Printer {
    format: Format,
    show_managed_fields: bool,
    has_printed: Cell<bool>,
}

pub enum Format {
    /// No `-o`: a line that says what was done.
    Message,
    Name,
    Json,
    Yaml,
    JsonPath(jsonpath::Template),
    JsonPathAsJson(jsonpath::Template),
    GoTemplate(go_template::Template),
}

impl Output {
    /// Call it before any write, so that a faulty format changes nothing.
    pub fn printer(&self) -> Result<Printer> {
        Ok(Printer { format: self.parse()?, show_managed_fields: self.show_managed_fields, has_printed: false.into() })
    }

    /// As if `-o` had been given this.
    pub fn of(format: &str) -> Self {
        Self { format: Some(format.into()), ..Self::default() }
    }

    fn parse(&self) -> Result<Format> {
        let format = self.format.as_deref().unwrap_or_default();
        let (name, inline) = format.split_once('=').map_or((format, None), |(name, text)| (name, Some(text)));
        let is_strict = self.allow_missing_template_keys == Some(false);
        let text = || {
            let text = self.template.as_deref().or(inline).filter(|text| !text.is_empty());
            let text = text.ok_or_else(|| Error::usage(format!("-o {name} needs a template: -o {name}=...")))?;
            if name.ends_with("file") { read(text) } else { Ok(text.to_owned()) }
        };
        let path = || {
            let template: jsonpath::Template = text()?.parse()?;
            Ok::<_, Error>(if is_strict { template.strict() } else { template })
        };
        Ok(match (name.to_ascii_lowercase().as_str(), inline) {
            ("", None) if self.template.is_none() => Format::Message,
            ("name", None) => Format::Name,
            ("json", None) => Format::Json,
            ("yaml", None) => Format::Yaml,
            ("jsonpath" | "jsonpath-file", _) => Format::JsonPath(path()?),
            ("jsonpath-as-json", _) => Format::JsonPathAsJson(path()?),
            ("" | "go-template" | "go-template-file" | "template" | "templatefile", _) => {
                Format::GoTemplate(go_template::Template::parse(&text()?, is_strict)?)
            }
            _ => {
                return Err(Error::usage(format!(
                    "the output format {name:?} is not supported; --help lists those that are"
                )));
            }
        })
    }
}

impl Printer {
    pub fn format(&self) -> &Format {
        &self.format
    }

    /// Prints `kind.group/name VERB (dry run)`, or the object if `-o` asks for it.
    pub fn report(&self, object: &Value, verb: &str, dry_run: DryRun) -> Result<()> {
        match self.format {
            Format::Message => print::line(format_args!("{} {verb}{}", name_of(object), dry_run.suffix())),
            _ => self.print(object.clone()),
        }
    }

    /// Like [`report`](Self::report), for the commands whose JSON has a built-in type's order of fields.
    pub fn report_typed(&self, object: Value, verb: &str, dry_run: DryRun) -> Result<()> {
        match (&self.format, Type::of_kind(object["apiVersion"].text(), object["kind"].text())) {
            (Format::Json, Some(ty)) => self.print_as(object, &ty),
            _ => self.report(&object, verb, dry_run),
        }
    }

    /// Like [`print`](Self::print), with JSON's fields in the order that `ty` declares.
    pub fn print_as(&self, object: Value, ty: &Type) -> Result<()> {
        print::out(self.render_as(object, ty)?)
    }

    /// What [`print_as`](Self::print_as) prints.
    pub fn render_as(&self, mut object: Value, ty: &Type) -> Result<Vec<u8>> {
        if !matches!(self.format, Format::Json) {
            return self.render(object);
        }
        if !self.show_managed_fields {
            hide_managed_fields(&mut object);
        }
        Ok(json::pretty(&in_field_order(&object, ty))?.into())
    }

    /// Prints one object as itself, and several in the `List` that kubectl makes of a command's results.
    pub fn print_together(&self, mut objects: Vec<Value>) -> Result<()> {
        #[derive(serde::Serialize)]
        #[serde(rename_all = "camelCase")]
        struct List {
            kind: &'static str,
            api_version: &'static str,
            metadata: serde_json::Map<String, Value>,
            items: Vec<Value>,
        }
        if objects.len() < 2 {
            return objects.into_iter().try_for_each(|object| self.print(object));
        }
        if !self.show_managed_fields && matches!(self.format, Format::Json) {
            objects.iter_mut().for_each(hide_managed_fields);
        }
        let list = List { kind: "List", api_version: "v1", metadata: Default::default(), items: objects };
        match self.format {
            Format::Json => print::out(json::pretty(&list)?),
            _ => self.print(serde_json::to_value(list)?),
        }
    }

    /// Prints an object, or a [`list`].
    pub fn print(&self, object: Value) -> Result<()> {
        print::out(self.render(object)?)
    }

    fn render(&self, mut object: Value) -> Result<Vec<u8>> {
        if !self.show_managed_fields && matches!(self.format, Format::Json | Format::Yaml) {
            hide_managed_fields(&mut object);
        }
        let follows_another = self.has_printed.replace(true);
        let text = match &self.format {
            Format::Message | Format::Name => {
                let objects = if is_list(&object) { object["items"].items() } else { std::slice::from_ref(&object) };
                objects.iter().map(|object| format!("{}\n", printable(&name_of(object)))).collect()
            }
            Format::Json => json::pretty(&object)?,
            Format::Yaml if follows_another => format!("---\n{}", yaml::write(&object)),
            Format::Yaml => yaml::write(&object),
            Format::JsonPath(template) => template.find(&object)?.iter().map(|values| spaced(values)).collect(),
            Format::JsonPathAsJson(template) => {
                template.find(&object)?.iter().map(json::pretty).collect::<Result<_>>()?
            }
            Format::GoTemplate(template) => return template.execute(&object),
        };
        Ok(text.into())
    }
}

/// `deployment.apps/web`
pub fn name_of(object: &Value) -> String {
    let group = group_of(object["apiVersion"].text());
    let name = object.at("metadata.name").as_str().unwrap_or("<unknown>");
    format!("{}/{name}", kind_of(object["kind"].text(), group))
}

/// `deployment.apps`
pub fn kind_of(kind: &str, group: &str) -> String {
    Qualified { name: &kind.to_lowercase(), group }.to_string()
}

/// `deployments.apps`
pub fn plural_of(resource: &ResourceInfo) -> String {
    Qualified { name: &resource.plural, group: &resource.group }.to_string()
}

/// Empty for the core group.
pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// The `List` in which kubectl prints several objects.
pub fn list(items: impl IntoIterator<Item: Into<Value>>) -> Value {
    let mut list = serde_json::json!({"apiVersion": "v1", "kind": "List", "metadata": {"resourceVersion": ""}});
    list.set("items", Value::from_iter(items));
    list
}

/// The type of a list of one built-in kind, such as a `PodList`, for [`Printer::print_as`].
pub fn list_type(api_version: &str, kind: &str) -> Type {
    let items = List { item: Type::of_kind(api_version, kind).unwrap_or(Type::Any), identity: Identity::Atomic };
    let head = ["kind", "apiVersion", "metadata"].map(|name| Field::new(name, Type::Any));
    Struct::new(head.into_iter().chain([Field::new("items", Type::List(items.into()))]).collect()).into()
}

/// Reads a file that a flag names.
pub fn read(path: &str) -> Result<String> {
    std::fs::File::open(path)
        .and_then(kubeloom_api::text::read)
        .map_err(|cause| Error::Read { path: path.into(), cause })
}

/// A path to a field, whose braces and leading dot are optional: `metadata.name`.
pub fn field_path(text: &str) -> Result<jsonpath::Template> {
    let bare = text.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(text);
    if bare.is_empty() || bare.contains(['{', '}']) {
        return Err(Error::usage(format!("{text:?} is not a path such as .metadata.name")));
    }
    Ok(format!("{{.{}}}", bare.strip_prefix('.').unwrap_or(bare)).parse()?)
}

/// What one action of a JSONPath template prints: strings bare, and the rest as kubectl's JSON.
fn spaced(values: &[&Value]) -> String {
    let text = |value: &&Value| match value {
        Value::String(_) | Value::Number(_) => go::text(*value),
        _ => go::json(value),
    };
    values.iter().map(text).collect::<Vec<_>>().join(" ")
}

fn is_list(object: &Value) -> bool {
    object["kind"].text().ends_with("List") && object["items"].is_array()
}

fn hide_managed_fields(object: &mut Value) {
    if is_list(object) {
        object.field("items").items_mut().iter_mut().for_each(hide_managed_fields);
    } else if let Some(metadata) = object.get_mut("metadata") {
        metadata.unset("managedFields");
    }
}
