//! The one Swagger 2.0 document for all resources, which validators and code generators read.

mod definitions;
mod paths;

use super::schemas::{Schemas, reference};
use super::{PATCH, Schema, define_kind, info};
use crate::json::ValueExt;
use crate::schema::{ResourceInfo, Type};
use crate::value::{Map, Value, json};
use paths::Paths;

const DELETE_OPTIONS: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.DeleteOptions";
const LIST_META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ListMeta";
const STATUS: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.Status";
const WATCH_EVENT: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.WatchEvent";

/// The document for these `resources`, each with the kind of its lists.
pub fn swagger(resources: &[(&ResourceInfo, Schema, String)]) -> Value {
    let (mut schemas, mut paths) = (shared_schemas(), Map::new());
    for &(resource, schema, ref list_kind) in resources {
        let Some(name) = define_kind(&mut schemas, resource, schema) else { continue };
        let ResourceInfo { group, version, kind, .. } = resource;
        schemas.mark_kind(&name, json!({"group": group, "version": version, "kind": kind}));
        let list = format!("{}{list_kind}", name.strip_suffix(kind).unwrap_or(&name));
        if resource.verbs.iter().any(|verb| verb == "list") {
            schemas.define(&list, list_of(&name));
            schemas.mark_kind(&list, json!({"group": group, "version": version, "kind": list_kind}));
        }
        let mut own = Paths { resource, is_custom: matches!(schema, Schema::Custom(_)), paths: &mut paths };
        own.add_resource(&name, &list);
        for subresource in &resource.subresources {
            let (group, version, kind) = (&subresource.group, &subresource.version, &subresource.kind);
            let body = if (group, kind) == (&resource.group, &resource.kind) {
                Some(name.clone())
            } else {
                define_kind(&mut schemas, &ResourceInfo::new(group, version, kind, ""), Schema::Builtin)
            };
            if let Some(body) = &body {
                schemas.mark_kind(body, json!({"group": group, "version": version, "kind": kind}));
            }
            own.add_subresource(subresource, body.as_deref());
        }
    }
    let mut document = json!({
        "swagger": "2.0",
        "info": info(),
        "securityDefinitions": {"BearerToken": {"type": "apiKey", "name": "authorization", "in": "header"}},
        "security": [{"BearerToken": []}],
    });
    document.set("paths", paths);
    document.set("definitions", definitions::from_v3(schemas.finish()));
    document
}

/// What operations take and give besides objects.
fn shared_schemas() -> Schemas {
    let mut schemas = Schemas::default();
    for ty in [DELETE_OPTIONS, LIST_META, STATUS].into_iter().filter_map(Type::named) {
        schemas.describe(&ty);
    }
    schemas.define(PATCH, json!({"type": "object"}));
    let object = schemas.define("io.k8s.apimachinery.pkg.runtime.RawExtension", json!({"type": "object"}));
    let properties = json!({"type": {"type": "string"}, "object": object});
    schemas.define(WATCH_EVENT, json!({"type": "object", "required": ["type", "object"], "properties": properties}));
    schemas
}

fn list_of(item: &str) -> Value {
    let properties = json!({
        "apiVersion": {"type": "string"},
        "kind": {"type": "string"},
        "metadata": reference(LIST_META),
        "items": {"type": "array", "items": reference(item)},
    });
    json!({"type": "object", "required": ["items"], "properties": properties})
}

fn definition(name: &str) -> Value {
    json!({"$ref": format!("#/definitions/{name}")})
}
