//! From a CustomResourceDefinition to the resources that it asks for.

use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::{ResourceInfo, SubresourceInfo};
use serde_json::Value;
use tokio::sync::watch::Receiver;

use super::Custom;
use super::versions::{Version, Versions};
use crate::kinds::definition::{Names, version_priority};
use crate::registry::Resource;
use crate::store::Object;

const VERBS: [&str; 8] = ["delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"];

/// One resource for each of the definition's versions, served or not, under the `names` that were accepted.
pub fn resources_of(definition: &Object, names: &Names, current: &Receiver<()>) -> Vec<Arc<Resource>> {
    let spec = definition.at("spec");
    let Some(versions) = Versions::of(&spec).map(Arc::new) else { return Vec::new() };
    let resource = |(version, own): (&Value, &Version)| {
        let custom = Custom {
            version: version.clone(),
            list_kind: names.list_kind.clone(),
            warnings: deprecation(&spec, version).into_iter().collect(),
            current: current.clone(),
            versions: Arc::clone(&versions),
            is_in_place: false,
            own: own.clone(),
            defined_at: definition.revision,
        };
        Arc::new(Resource::custom(info(&spec, version, names), own.ty.clone(), Arc::new(custom)))
    };
    spec["versions"].items().iter().zip(&versions.all).map(resource).collect()
}

impl Custom {
    /// The resource through which a controller deletes `object` or changes its metadata. It works in the version that
    /// the object is stored in, so it needs no conversion and loses no field. `info` is that of any version.
    pub fn in_place(&self, info: &ResourceInfo, object: &Object) -> Resource {
        let versions = Arc::new(self.versions.narrowed_to(object));
        let own = versions.storage.clone();
        let mut info = info.clone();
        info.version = own.api_version.rsplit('/').next().unwrap_or_default().to_owned();
        info.subresources.clear();
        let custom = Self {
            version: Value::Null,
            list_kind: self.list_kind.clone(),
            warnings: Vec::new(),
            current: self.current.clone(),
            versions,
            is_in_place: true,
            own,
            defined_at: self.defined_at,
        };
        Resource::custom(info, custom.own.ty.clone(), Arc::new(custom))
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
