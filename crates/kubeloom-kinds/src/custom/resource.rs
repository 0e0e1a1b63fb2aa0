//! From a CustomResourceDefinition to the resources that it asks for.

use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::{ResourceInfo, SubresourceInfo};
use kubeloom_api::value::Value;

use super::versions::{Version, Versions};
use super::{Custom, Stored};
use crate::crd::{Names, version_priority};

const VERBS: [&str; 8] = ["delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"];

impl Custom {
    /// One for each version in the `spec` of a CRD, served or not, under the `names` that were accepted. `revision` is
    /// the CRD's.
    pub fn versions_of(spec: &Value, names: &Names, revision: u64) -> Vec<Self> {
        let Some(versions) = Versions::of(spec).map(Arc::new) else { return Vec::new() };
        let custom = |(version, own): (&Value, &Version)| Self {
            info: info(spec, version, names),
            version: version
                .entries()
                .filter(|(key, _)| *key != "schema")
                .map(|(key, own)| (key, own.clone()))
                .collect(),
            list_kind: names.list_kind.clone(),
            warnings: deprecation(spec, version).into_iter().collect(),
            versions: Arc::clone(&versions),
            is_in_place: false,
            own: own.clone(),
            defined_at: revision,
        };
        spec["versions"].items().iter().zip(&versions.all).map(custom).collect()
    }

    /// The version through which a controller deletes `object` or changes its metadata. It is the one that the object
    /// is stored in, so it needs no conversion and loses no field.
    pub fn in_place(&self, object: Stored<'_>) -> Self {
        let versions = Arc::new(self.versions.narrowed_to(object));
        let own = versions.storage.clone();
        let mut info = self.info.clone();
        info.version = own.api_version.rsplit('/').next().unwrap_or_default().to_owned();
        info.subresources.clear();
        Self {
            info,
            version: Value::Null,
            list_kind: self.list_kind.clone(),
            warnings: Vec::new(),
            versions,
            is_in_place: true,
            own,
            defined_at: self.defined_at,
        }
    }
}

fn info(spec: &Value, version: &Value, names: &Names) -> ResourceInfo {
    let (group, name) = (spec["group"].text(), version["name"].text());
    let subresources = [["status", group, name, &names.kind], ["scale", "autoscaling", "v1", "Scale"]];
    let subresources = subresources.into_iter().filter(|[name, ..]| version["subresources"][name].is_object());
    let verbs = || ["get", "patch", "update"].map(str::to_owned).into();
    let subresources =
        subresources.map(|[name, group, version, kind]| SubresourceInfo::new(name, group, version, kind, verbs()));
    let mut info = ResourceInfo::new(group, name, &names.kind, &names.plural);
    info.singular = names.singular.clone();
    info.namespaced = spec["scope"] == "Namespaced";
    info.verbs = VERBS.map(str::to_owned).into();
    info.short_names = names.short_names.clone();
    info.categories = names.categories.clone();
    info.subresources = subresources.collect();
    info
}

/// The warning for a deprecated version. The default one points to the best version that ranks above it.
fn deprecation(spec: &Value, version: &Value) -> Option<String> {
    if !version["deprecated"].flag() {
        return None;
    }
    if let Some(own) = version["deprecationWarning"].as_str() {
        return Some(own.to_owned());
    }
    let (name, usable) =
        (version["name"].text(), |other: &&Value| other["served"].flag() && !other["deprecated"].flag());
    let named = |version: &str| format!("{}/{version} {}", spec["group"].text(), spec["names"]["kind"].text());
    let others = spec["versions"].items().iter().filter(usable).map(|other| other["name"].text());
    Some(match others.chain([name]).min_by_key(|version| version_priority(version)) {
        Some(best) if best != name => format!("{} is deprecated; use {}", named(name), named(best)),
        _ => format!("{} is deprecated", named(name)),
    })
}
