//! OpenAPI documents, with no descriptions but a CRD's own. Those of v3 hold what kubectl and helm read: each kind's
//! schema and the operations on one of its objects. That of v2 has lists, watches and subresources too.

mod schemas;
mod v2;

use crate::json::ValueExt;
use crate::schema::{ResourceInfo, Type};
use crate::value::{Map, Value, json};
use schemas::{Schemas, reference};
pub use v2::swagger;

const OBJECT_META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";
const PATCH: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.Patch";

/// Where a resource's schema comes from.
#[derive(Clone, Copy, Debug)]
pub enum Schema<'a> {
    /// The type table.
    Builtin,
    /// The `openAPIV3Schema` of a CustomResourceDefinition's version.
    Custom(&'a Value),
}

/// The document for one group-version that has these `resources`. A built-in one that the type table lacks is left out.
pub fn document(resources: &[(&ResourceInfo, Schema)]) -> Value {
    let mut schemas = Schemas::default();
    let mut paths = Map::new();
    schemas.define(PATCH, json!({"type": "object"}));
    for &(resource, schema) in resources {
        let Some(name) = define_kind(&mut schemas, resource, schema) else { continue };
        schemas.mark_kind(&name, group_version_kind(resource));
        paths.extend(resource_paths(resource, schema, &name));
    }
    let mut document = json!({"openapi": "3.0.0", "info": info()});
    document.set("paths", paths);
    document.field("components").set("schemas", schemas.finish());
    document
}

fn info() -> Value {
    json!({"title": "Kubernetes", "version": "1.34"})
}

/// Defines the schema of the resource's kind, and returns its name.
fn define_kind(schemas: &mut Schemas, resource: &ResourceInfo, schema: Schema) -> Option<String> {
    let ResourceInfo { group, version, kind, .. } = resource;
    let Schema::Custom(custom) = schema else {
        let ty = Type::of_kind(&resource.api_version(), kind)?;
        let Type::Struct(known) = &ty else { return None };
        schemas.describe(&ty);
        return Some(known.name.clone());
    };
    let mut custom = custom.clone();
    let properties = custom.field("properties");
    properties.set("apiVersion", json!({"type": "string"}));
    properties.set("kind", json!({"type": "string"}));
    properties.set("metadata", json!({"allOf": [schemas.describe(&Type::named(OBJECT_META)?)]}));
    let name = group.rsplit('.').chain([version.as_str(), kind]).collect::<Vec<_>>().join(".");
    schemas.define(&name, custom);
    Some(name)
}

/// The paths of the resource's collection and of one of its objects, where it has operations.
fn resource_paths(resource: &ResourceInfo, schema: Schema, name: &str) -> impl Iterator<Item = (String, Value)> {
    let scope = if resource.namespaced { "namespaces/{namespace}/" } else { "" };
    let collection = format!("{}/{scope}{}", root_path(resource), resource.plural);
    let object = format!("{collection}/{{name}}");
    let on_object = [("get", "get"), ("update", "put"), ("patch", "patch"), ("delete", "delete")];

    let item = |path: &str, operations: &[(&str, &str)]| {
        let served = operations.iter().filter(|(verb, _)| resource.verbs.iter().any(|served| served == verb));
        let mut item: Map =
            served.map(|&(_, method)| (method.to_owned(), operation(method, resource, schema, name))).collect();
        if item.is_empty() {
            return None;
        }
        item.insert("parameters", variables(path).map(|name| parameter(name, "path", "string")).collect());
        Some((path.to_owned(), Value::Object(item)))
    };
    [item(&collection, &[("create", "post")]), item(&object, &on_object)].into_iter().flatten()
}

/// Such as `/apis/apps/v1`.
fn root_path(resource: &ResourceInfo) -> String {
    format!("/{}/{}", if resource.group.is_empty() { "api" } else { "apis" }, resource.api_version())
}

/// The names in braces in `path`.
fn variables(path: &str) -> impl Iterator<Item = &'static str> {
    ["name", "namespace"].into_iter().filter(move |name| path.contains(&format!("{{{name}}}")))
}

fn patch_types(is_custom: bool) -> &'static [&'static str] {
    let all @ [all_but_strategic @ .., _] = &[
        "application/apply-patch+yaml",
        "application/json-patch+json",
        "application/merge-patch+json",
        "application/strategic-merge-patch+json",
    ];
    if is_custom { all_but_strategic } else { all }
}

fn operation(method: &str, resource: &ResourceInfo, schema: Schema, name: &str) -> Value {
    let content = |types: &[&str], name| -> Value {
        types.iter().map(|media_type| (*media_type, json!({"schema": reference(name)}))).collect()
    };
    let (code, description) = if method == "post" { ("201", "Created") } else { ("200", "OK") };
    let mut operation = json!({
        "x-kubernetes-action": method,
        "x-kubernetes-group-version-kind": group_version_kind(resource),
        "responses": {code: {"description": description}},
    });
    // A deletion answers with the object or with a Status, depending on the kind and on finalizers.
    if method != "delete" {
        operation.field("responses").field(code).set("content", content(&["application/json"], name));
    }
    let body = match method {
        "post" | "put" => content(&["application/json", "application/yaml"], name),
        "patch" => content(patch_types(matches!(schema, Schema::Custom(_))), PATCH),
        _ => return operation,
    };
    operation.set("requestBody", json!({"content": body, "required": true}));
    let options = ["dryRun", "fieldManager", "fieldValidation"].map(|name| parameter(name, "query", "string"));
    let force = (method == "patch").then(|| parameter("force", "query", "boolean"));
    operation.set("parameters", options.into_iter().chain(force).collect::<Value>());
    operation
}

fn parameter(name: &str, place: &str, ty: &str) -> Value {
    json!({"name": name, "in": place, "required": place == "path", "schema": {"type": ty}})
}

fn group_version_kind(resource: &ResourceInfo) -> Value {
    json!({"group": resource.group, "version": resource.version, "kind": resource.kind})
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::builtin_resources;

    fn builtin(api_version: &str) -> Value {
        let resources = builtin_resources().iter().filter(|resource| resource.api_version() == api_version);
        document(&resources.map(|resource| (resource, Schema::Builtin)).collect::<Vec<_>>())
    }

    #[test]
    fn every_reference_resolves() {
        let mut api_versions: Vec<_> = builtin_resources().iter().map(ResourceInfo::api_version).collect();
        api_versions.dedup();
        for document in api_versions.iter().map(|api_version| builtin(api_version)) {
            for rest in document.to_string().split("#/components/schemas/").skip(1) {
                let name = rest.split('"').next().unwrap();
                assert!(document["components"]["schemas"][name].is_object(), "{name}");
            }
        }
    }

    #[test]
    fn kubectl_finds_what_it_computes_patches_from() {
        let apps = builtin("apps/v1");
        let patch = &apps["paths"]["/apis/apps/v1/namespaces/{namespace}/deployments/{name}"]["patch"];
        let gvk = json!({"group": "apps", "version": "v1", "kind": "Deployment"});
        assert_eq!(patch["x-kubernetes-group-version-kind"], gvk);
        assert!(patch["parameters"].items().iter().any(|parameter| parameter["name"] == "fieldValidation"));
        assert!(patch["requestBody"]["content"]["application/strategic-merge-patch+json"].is_object());

        let schemas = &apps["components"]["schemas"];
        assert_eq!(schemas["io.k8s.api.apps.v1.Deployment"]["x-kubernetes-group-version-kind"], json!([gvk]));
        assert_eq!(
            schemas["io.k8s.api.core.v1.PodSpec"]["properties"]["volumes"],
            json!({
                "type": "array",
                "items": {"default": {}, "allOf": [{"$ref": "#/components/schemas/io.k8s.api.core.v1.Volume"}]},
                "x-kubernetes-list-type": "map",
                "x-kubernetes-list-map-keys": ["name"],
                "x-kubernetes-patch-merge-key": "name",
                "x-kubernetes-patch-strategy": "merge,retainKeys",
            })
        );
    }

    #[test]
    fn a_custom_resource_has_metadata_and_no_strategic_patch() {
        let [group, version, kind, plural] = ["shop.example.com", "v1", "Cart", "carts"].map(str::to_owned);
        let carts = ResourceInfo { group, version, kind, plural, verbs: vec!["patch".into()], ..Default::default() };
        let schema = json!({"type": "object", "properties": {"spec": {"type": "object"}}});
        let document = document(&[(&carts, Schema::Custom(&schema))]);

        let patch = &document["paths"]["/apis/shop.example.com/v1/carts/{name}"]["patch"];
        let types: Vec<_> = patch["requestBody"]["content"].entries().map(|(name, _)| name).collect();
        assert_eq!(
            types,
            ["application/apply-patch+yaml", "application/json-patch+json", "application/merge-patch+json"]
        );
        let cart = &document["components"]["schemas"]["com.example.shop.v1.Cart"];
        assert_eq!(cart["properties"]["spec"], schema["properties"]["spec"]);
        assert_eq!(cart["properties"]["metadata"], json!({"allOf": [reference(OBJECT_META)]}));
    }
}
