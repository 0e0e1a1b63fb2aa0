//! The OpenAPI documents of a catalog.
//!
//! A schema as a `Value` is many times the size of its text, and a group may have hundreds. So the catalog keeps none,
//! and each is read from its stored CRD when the client has taken what comes before it.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use http::StatusCode;
use kubeloom_api::json::ValueExt;
use kubeloom_api::openapi::{self, Schema};
use kubeloom_api::value::{Value, json};
use kubeloom_kinds::resources::CRDS;
use kubeloom_store::{Key, Object, Store};

use super::Body;
use super::reply::{self, Reply};
use crate::catalog::{Catalog, Resource};

/// The keys of the objects to which each resource adds entries.
const SECTIONS: [&str; 4] = ["components", "definitions", "paths", "schemas"];
/// The only keyword of the schema that holds a place for a CRD's own.
const PLACEHOLDER: &str = "x-kubeloom-placeholder";

/// Makes the document for some resources.
type Describe = fn(&[(&Resource, Schema<'_>)]) -> Value;

pub fn v2(catalog: &Catalog, store: &Store) -> Reply {
    assemble(&Vec::from_iter(catalog.resources()), store, |resources| {
        openapi::swagger(&Vec::from_iter(resources.iter().map(|(it, schema)| (&it.info, *schema, it.list_kind()))))
    })
}

/// None if that version of the group is not served.
pub fn v3(catalog: &Catalog, store: &Store, group: &str, version: &str) -> Option<Reply> {
    let resources = Some(Vec::from_iter(catalog.in_version(group, version))).filter(|all| !all.is_empty())?;
    Some(assemble(&resources, store, |resources| {
        openapi::document(&Vec::from_iter(resources.iter().map(|(it, schema)| (&it.info, *schema))))
    }))
}

/// Joins the document for the built-in resources with one for each custom resource.
fn assemble(resources: &[&Arc<Resource>], store: &Store, describe: Describe) -> Reply {
    let (builtin, custom): (Vec<&Arc<Resource>>, Vec<_>) = resources.iter().partition(|it| it.custom.is_none());
    let (mut document, placeholder) = (Section::default(), json!({PLACEHOLDER: true}));
    document.add(&describe(&Vec::from_iter(builtin.into_iter().map(|it| (&**it, Schema::Builtin)))), None);
    for resource in custom {
        // Its CRD may have gone since the catalog was made.
        let Some(crd) = store.get(CRDS, &Key::new("", &resource.stored_as)) else { continue };
        let source = Source { resource: Arc::clone(resource), crd, describe };
        document.add(&describe(&[(&**resource, Schema::Custom(&placeholder))]), Some(&source));
    }
    let mut pieces = Pieces::default();
    document.write(&mut pieces);
    pieces.push("\n");
    let chunks = stream::iter(pieces.0).then(|piece| async {
        match piece {
            Piece::Text(text) => text.into_bytes(),
            Piece::Schema(source, name) => {
                // Other tasks get a turn between two schemas.
                tokio::task::yield_now().await;
                source.schema(&name).into_bytes()
            }
        }
    });
    reply::new(StatusCode::OK, reply::JSON, Body::stream(chunks))
}

/// Where a custom resource's schema comes from.
#[derive(Clone)]
struct Source {
    resource: Arc<Resource>,
    crd: Arc<Object>,
    describe: Describe,
}

impl Source {
    /// As the document has it under `name`, in JSON.
    fn schema(&self, name: &str) -> String {
        let versions = self.crd.at("spec.versions");
        let version = versions.items().iter().find(|it| it["name"] == self.resource.info.version);
        let own = version.map_or(&Value::Null, |version| &version["schema"]["openAPIV3Schema"]);
        let document = (self.describe)(&[(&*self.resource, Schema::Custom(own))]);
        document.get("definitions").unwrap_or(&document["components"]["schemas"])[name].to_string()
    }
}

#[derive(Default)]
struct Section(BTreeMap<String, Entry>);

enum Entry {
    Json(String),
    Schema(Source),
    Section(Section),
}

impl Section {
    /// Adds the entries of `part` that it lacks.
    fn add(&mut self, part: &Value, source: Option<&Source>) {
        for (key, value) in part.entries() {
            let entry = self.0.entry(key.to_owned()).or_insert_with(|| match source {
                _ if SECTIONS.contains(&key) => Entry::Section(Self::default()),
                Some(source) if value[PLACEHOLDER].flag() => Entry::Schema(source.clone()),
                _ => Entry::Json(value.to_string()),
            });
            if let Entry::Section(section) = entry {
                section.add(value, source);
            }
        }
    }

    fn write(self, out: &mut Pieces) {
        out.push("{");
        for (index, (key, entry)) in self.0.into_iter().enumerate() {
            out.push(&format!("{}{}:", if index == 0 { "" } else { "," }, Value::from(key.as_str())));
            match entry {
                Entry::Json(json) => out.push(&json),
                Entry::Schema(source) => out.0.push(Piece::Schema(source, key)),
                Entry::Section(section) => section.write(out),
            }
        }
        out.push("}");
    }
}

/// A document in the order in which it is sent.
#[derive(Default)]
struct Pieces(Vec<Piece>);

enum Piece {
    Text(String),
    Schema(Source, String),
}

impl Pieces {
    fn push(&mut self, text: &str) {
        const CHUNK_BYTES: usize = 64 << 10;
        match self.0.last_mut() {
            Some(Piece::Text(last)) if last.len() + text.len() <= CHUNK_BYTES => last.push_str(text),
            _ => self.0.push(Piece::Text(text.to_owned())),
        }
    }
}
