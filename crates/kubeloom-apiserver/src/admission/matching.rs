//! Which calls a webhook, a policy or a binding concerns.

use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::status::{Qualified, Status};
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::NAMESPACES;
use kubeloom_store::Key;
use serde::{Deserialize, Deserializer, de};

use super::Attributes;
use crate::catalog::Resource;

/// The fields of a webhook, a policy's `matchConstraints` or a binding's `matchResources` that select calls.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Matcher {
    #[serde(alias = "resourceRules")]
    rules: Vec<Rule>,
    exclude_resource_rules: Vec<Rule>,
    match_policy: MatchPolicy,
    #[serde(deserialize_with = "selector")]
    namespace_selector: LabelSelector,
    #[serde(deserialize_with = "selector")]
    object_selector: LabelSelector,
}

#[derive(Default, PartialEq, Deserialize)]
enum MatchPolicy {
    Exact,
    #[default]
    Equivalent,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    operations: Vec<String>,
    api_groups: Vec<String>,
    api_versions: Vec<String>,
    resources: Vec<String>,
    resource_names: Vec<String>,
    scope: String,
}

/// The version in which a call has matched, and in which its objects are to be shown.
#[derive(Clone)]
pub enum Version {
    Requested,
    Equivalent(Arc<Resource>),
}

impl Matcher {
    /// Whether it concerns the call that brings `object`, which is null if there is none.
    pub fn matches(&self, object: &Value, attributes: &Attributes<'_>) -> Result<Option<Version>, Status> {
        let Some(version) = self.version_among(&self.rules, object, attributes) else { return Ok(None) };
        Ok(self.selects(object, attributes)?.then_some(version))
    }

    /// The same for a binding, which only narrows what its policy matches, and so needs no rules.
    pub fn lets_through(&self, object: &Value, attributes: &Attributes<'_>) -> Result<bool, Status> {
        let is_covered = self.rules.is_empty() || self.version_among(&self.rules, object, attributes).is_some();
        Ok(is_covered && self.selects(object, attributes)?)
    }

    /// All but the rules that include.
    fn selects(&self, object: &Value, attributes: &Attributes<'_>) -> Result<bool, Status> {
        Ok(self.version_among(&self.exclude_resource_rules, object, attributes).is_none()
            && self.selects_object(object, attributes)
            && self.selects_namespace(object, attributes)?)
    }

    /// The call's own version if a rule names that, or else the first that holds the same objects.
    fn version_among(&self, rules: &[Rule], object: &Value, attributes: &Attributes<'_>) -> Option<Version> {
        let rules =
            rules.iter().filter(|rule| rule.covers_call(attributes) && rule.covers_name(attributes.name_of(object)));
        if rules.clone().any(|rule| rule.covers_version(attributes.resource)) {
            return Some(Version::Requested);
        }
        let has_part =
            |it: &Resource| attributes.subresource.is_empty() || it.subresource(attributes.subresource).is_some();
        rules.filter(|_| self.match_policy == MatchPolicy::Equivalent).find_map(|rule| {
            let catalog = attributes.pipeline.catalog();
            let found = catalog.equivalents(attributes.resource).find(|it| rule.covers_version(it) && has_part(it));
            found.cloned().map(Version::Equivalent)
        })
    }

    /// The labels before or after will do. Options, as those of `exec`, have none that could match.
    fn selects_object(&self, object: &Value, attributes: &Attributes<'_>) -> bool {
        let mut labelled = attributes.old.into_iter().chain([object]).filter_map(|it| it.get("metadata"));
        self.object_selector.is_empty() || labelled.any(|it| self.object_selector.matches_labels(&it["labels"]))
    }

    fn selects_namespace(&self, object: &Value, attributes: &Attributes<'_>) -> Result<bool, Status> {
        let is_namespace = &*attributes.resource.stored_as == NAMESPACES;
        if self.namespace_selector.is_empty() || (attributes.namespace.is_empty() && !is_namespace) {
            return Ok(true);
        }
        if is_namespace && attributes.is_write() && attributes.subresource.is_empty() {
            return Ok(self.namespace_selector.matches_labels(object.at("metadata.labels")));
        }
        let name = if is_namespace { attributes.name } else { attributes.namespace };
        let absent = || Status::not_found(Qualified { name: NAMESPACES, group: "" }, name);
        Ok(attributes.store.get(NAMESPACES, &Key::new("", name)).ok_or_else(absent)?.matches(&self.namespace_selector))
    }
}

impl Rule {
    /// All but the group and version. Resources that hold the same objects have the same plural.
    fn covers_call(&self, attributes: &Attributes<'_>) -> bool {
        let info = &attributes.resource.info;
        let names_it = |entry: &String| {
            let (resource, part) = entry.split_once('/').unwrap_or((entry, ""));
            (resource == "*" || resource == info.plural) && (part == "*" || part == attributes.subresource)
        };
        self.resources.iter().any(names_it)
            && lists(&self.operations, attributes.operation.name())
            && self.scope != if info.namespaced { "Cluster" } else { "Namespaced" }
    }

    fn covers_name(&self, name: &str) -> bool {
        self.resource_names.is_empty() || self.resource_names.iter().any(|listed| listed == name)
    }

    fn covers_version(&self, resource: &Resource) -> bool {
        lists(&self.api_groups, &resource.info.group) && lists(&self.api_versions, &resource.info.version)
    }
}

impl Version {
    pub fn resource<'a>(&'a self, attributes: &Attributes<'a>) -> &'a Resource {
        match self {
            Self::Requested => attributes.resource,
            Self::Equivalent(resource) => resource,
        }
    }
}

/// No webhook has a say in the objects that configure admission, or a broken one could not be removed.
pub fn is_exempt(attributes: &Attributes<'_>) -> bool {
    attributes.resource.info.group == "admissionregistration.k8s.io"
}

fn lists(entries: &[String], wanted: &str) -> bool {
    entries.iter().any(|entry| entry == "*" || entry == wanted)
}

pub fn selector<'de, D: Deserializer<'de>>(deserializer: D) -> Result<LabelSelector, D::Error> {
    LabelSelector::from_object(&Value::deserialize(deserializer)?).map_err(de::Error::custom)
}
