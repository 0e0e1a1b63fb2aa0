//! What is served, in both the aggregated form and the older one with a document per version.

use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::{ResourceInfo, SubresourceInfo};
use kubeloom_api::value::{Value, json};

use crate::catalog::{Catalog, Group};

pub fn core_versions() -> Value {
    json!({"kind": "APIVersions", "versions": ["v1"], "serverAddressByClientCIDRs": []})
}

pub fn group_list(catalog: &Catalog) -> Value {
    let groups: Value = catalog.groups().iter().filter(|group| !group.name.is_empty()).map(summary).collect();
    json!({"kind": "APIGroupList", "apiVersion": "v1", "groups": groups})
}

pub fn group(catalog: &Catalog, name: &str) -> Option<Value> {
    let mut group = summary(catalog.groups().iter().find(|group| group.name == name)?);
    group.set("kind", "APIGroup");
    group.set("apiVersion", "v1");
    Some(group)
}

fn summary(group: &Group) -> Value {
    let entry = |version| json!({"groupVersion": format!("{}/{version}", group.name), "version": version});
    let versions: Vec<_> = group.versions.iter().map(entry).collect();
    json!({"name": group.name, "preferredVersion": versions.first(), "versions": versions})
}

pub fn resource_list(catalog: &Catalog, group: &str, version: &str) -> Option<Value> {
    let api_version = &catalog.in_version(group, version).next()?.api_version;
    let mut entries = Vec::new();
    for info in catalog.in_version(group, version).map(|resource| &resource.info) {
        let entry = |name: &str, singular: &str, kind: &str, verbs: &[String]| json!({"name": name, "singularName": singular, "namespaced": info.namespaced, "kind": kind, "verbs": verbs});
        entries.push(with_aliases(entry(&info.plural, &info.singular, &info.kind, &info.verbs), info));
        for subresource in &info.subresources {
            let mut entry =
                entry(&format!("{}/{}", info.plural, subresource.name), "", &subresource.kind, &subresource.verbs);
            if is_foreign(subresource, info) {
                entry.set("group", subresource.group.as_str());
                entry.set("version", subresource.version.as_str());
            }
            entries.push(entry);
        }
    }
    Some(json!({"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": api_version, "resources": entries}))
}

/// Every resource of the core group, or of all the others.
pub fn aggregated(catalog: &Catalog, core: bool, is_down: impl Fn(&str) -> bool) -> Value {
    let describe = |group: &Group| {
        let version = |version: &String| {
            if is_down(&group.name) {
                return json!({"version": version, "freshness": "Stale"});
            }
            let resources: Value =
                catalog.in_version(&group.name, version).map(|found| described(&found.info)).collect();
            json!({"version": version, "resources": resources, "freshness": "Current"})
        };
        let metadata = if core { json!({}) } else { json!({"name": group.name}) };
        json!({"metadata": metadata, "versions": group.versions.iter().map(version).collect::<Value>()})
    };
    let items: Value = catalog.groups().iter().filter(|group| group.name.is_empty() == core).map(describe).collect();
    json!({"kind": "APIGroupDiscoveryList", "apiVersion": "apidiscovery.k8s.io/v2", "metadata": {}, "items": items})
}

fn described(info: &ResourceInfo) -> Value {
    let mut entry = json!({
        "resource": info.plural,
        "singularResource": info.singular,
        "responseKind": {"group": "", "version": "", "kind": info.kind},
        "scope": if info.namespaced { "Namespaced" } else { "Cluster" },
        "verbs": info.verbs,
    });
    for subresource in &info.subresources {
        let SubresourceInfo { name, group, version, kind, verbs, .. } = subresource;
        let (group, version) =
            if is_foreign(subresource, info) { (group.as_str(), version.as_str()) } else { ("", "") };
        let kind = json!({"group": group, "version": version, "kind": kind});
        entry.field("subresources").push(json!({"subresource": name, "responseKind": kind, "verbs": verbs}));
    }
    with_aliases(entry, info)
}

fn with_aliases(mut entry: Value, info: &ResourceInfo) -> Value {
    for (field, names) in [("shortNames", &info.short_names), ("categories", &info.categories)] {
        if !names.is_empty() {
            entry.set(field, names.as_slice());
        }
    }
    entry
}

fn is_foreign(subresource: &SubresourceInfo, parent: &ResourceInfo) -> bool {
    (&subresource.group, &subresource.version) != (&parent.group, &parent.version)
}
