//! The OpenAPI documents of a catalog.
//!
//! A schema as a `Value` is many times the size of its text. So the catalog keeps none: each CRD is read from the store
//! when it is asked for, and has become text again before the next is read.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::stream;
use http::StatusCode;
use kubeloom_api::json::ValueExt;
use kubeloom_api::openapi::{self, Schema};
use kubeloom_kinds::resources::CRDS;
use kubeloom_store::{Key, Store};
use serde_json::Value;

use super::Body;
use super::reply::{self, Reply};
use crate::catalog::{Catalog, Resource};

/// The keys of the objects to which each resource adds entries.
const SECTIONS: [&str; 4] = ["components", "definitions", "paths", "schemas"];
const CHUNK_BYTES: usize = 64 << 10;

pub fn v2(catalog: &Catalog, store: &Store) -> Reply {
    let part = |resources: &[(&Resource, Schema<'_>)]| {
        openapi::swagger(&Vec::from_iter(resources.iter().map(|(it, schema)| (&it.info, *schema, it.list_kind()))))
    };
    assemble(&Vec::from_iter(catalog.resources()), store, part)
}

/// None if that version of the group is not served.
pub fn v3(catalog: &Catalog, store: &Store, group: &str, version: &str) -> Option<Reply> {
    let part = |resources: &[(&Resource, Schema<'_>)]| {
        openapi::document(&Vec::from_iter(resources.iter().map(|(it, schema)| (&it.info, *schema))))
    };
    let resources: Vec<_> = catalog.in_version(group, version).collect();
    (!resources.is_empty()).then(|| assemble(&resources, store, part))
}

/// Joins the document for the built-in resources with one for each custom resource.
fn assemble(resources: &[&Arc<Resource>], store: &Store, part: impl Fn(&[(&Resource, Schema<'_>)]) -> Value) -> Reply {
    let (builtin, custom): (Vec<_>, Vec<_>) = resources.iter().map(|it| &***it).partition(|it| it.custom.is_none());
    let mut document = Section::default();
    document.add(&part(&Vec::from_iter(builtin.into_iter().map(|it| (it, Schema::Builtin)))));
    for resource in custom {
        // Its CRD may have gone since the catalog was made.
        let Some(crd) = store.get(CRDS, &Key::new("", &resource.stored_as)) else { continue };
        if let Some(version) = crd.at("spec.versions").items().iter().find(|it| it["name"] == resource.info.version) {
            document.add(&part(&[(resource, Schema::Custom(&version["schema"]["openAPIV3Schema"]))]));
        }
    }
    let mut chunks = Chunks::default();
    document.write(&mut chunks);
    chunks.push("\n".into());
    reply::new(StatusCode::OK, reply::JSON, Body::stream(stream::iter(chunks.0)))
}

#[derive(Default)]
struct Section(BTreeMap<String, Entry>);

enum Entry {
    Json(String),
    Section(Section),
}

impl Section {
    /// Adds the entries of `part` that it lacks.
    fn add(&mut self, part: &Value) {
        for (key, value) in part.entries() {
            let entry = self.0.entry(key.to_owned()).or_insert_with(|| match SECTIONS.contains(&key) {
                true => Entry::Section(Self::default()),
                // The copy leaves out the spare capacity.
                false => Entry::Json(value.to_string().as_str().into()),
            });
            if let Entry::Section(section) = entry {
                section.add(value);
            }
        }
    }

    fn write(self, out: &mut Chunks) {
        out.push("{".into());
        for (index, (key, entry)) in self.0.into_iter().enumerate() {
            out.push(format!("{}{}:", if index == 0 { "" } else { "," }, Value::from(key)));
            match entry {
                Entry::Json(json) => out.push(json),
                Entry::Section(section) => section.write(out),
            }
        }
        out.push("}".into());
    }
}

/// Small texts are joined, and large ones are not copied.
#[derive(Default)]
struct Chunks(Vec<Vec<u8>>);

impl Chunks {
    fn push(&mut self, text: String) {
        match self.0.last_mut() {
            Some(last) if last.len() + text.len() <= CHUNK_BYTES => last.extend_from_slice(text.as_bytes()),
            _ => self.0.push(text.into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn parts_are_joined_and_the_first_entry_of_a_name_stands() {
        let long = "x".repeat(CHUNK_BYTES);
        let (mut document, mut chunks) = (Section::default(), Chunks::default());
        document.add(&json!({"info": 1, "paths": {}, "components": {"schemas": {"b\"": {"paths": long}}}}));
        document.add(&json!({"info": 2, "paths": {}, "components": {"schemas": {"a": 3, "b\"": 4}}}));
        document.write(&mut chunks);
        let joined = json!({"components": {"schemas": {"a": 3, "b\"": {"paths": long}}}, "info": 1, "paths": {}});
        assert_eq!(chunks.0.concat(), joined.to_string().as_bytes());
    }
}
