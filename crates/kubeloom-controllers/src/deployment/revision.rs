//! How a ReplicaSet stands for one revision of a Deployment: its hash, its name and its annotations.

use kubeloom_api::json::ValueExt;
use kubeloom_api::ownership::LAST_APPLIED;
use kubeloom_api::value::{Value, json};

use super::DEPLOYMENT;
use super::view::{Rollout, Set, Spec};
use crate::metadata::Strings;
use crate::workload::template_hash;

pub const REVISION: &str = "deployment.kubernetes.io/revision";
/// The Deployment's size when the set was last resized...
pub const DESIRED_REPLICAS: &str = "deployment.kubernetes.io/desired-replicas";
/// ...and that with its surge.
pub const MAX_REPLICAS: &str = "deployment.kubernetes.io/max-replicas";
/// The revisions that a set had before it was rolled back to.
const HISTORY: &str = "deployment.kubernetes.io/revision-history";
const NOT_INHERITED: [&str; 6] =
    [REVISION, DESIRED_REPLICAS, MAX_REPLICAS, HISTORY, "deprecated.deployment.rollback.to", LAST_APPLIED];
const HASH_LABEL: &str = "pod-template-hash";
const MAX_HISTORY_LENGTH: usize = 2000;
const MAX_NAME_LENGTH: usize = 253;

/// A ReplicaSet to create.
pub struct NewSet {
    pub name: String,
    pub size: i64,
    pub manifest: Value,
}

/// Whether two pod templates differ in nothing but their hash label.
pub fn same_template(left: &Value, right: &Value) -> bool {
    fn except<'a>(map: &'a Value, skipped: &'a str) -> impl Iterator<Item = (&'a str, &'a Value)> {
        map.entries().filter(move |(key, _)| *key != skipped)
    }
    let (ours, theirs) = (&left["metadata"], &right["metadata"]);
    left["spec"] == right["spec"]
        && except(ours, "labels").eq(except(theirs, "labels"))
        && except(&ours["labels"], HASH_LABEL).eq(except(&theirs["labels"], HASH_LABEL))
}

/// Gives a ReplicaSet its size, and notes the Deployment's, against which later scaling is measured.
pub fn set_size(set: &mut Value, size: i64, deployment: &Spec) {
    set.field("spec").set("replicas", size);
    let annotations = set.field("metadata").field("annotations");
    annotations.set(DESIRED_REPLICAS, deployment.replicas.to_string());
    annotations.set(MAX_REPLICAS, deployment.most_pods().to_string());
}

impl Set {
    pub fn was_rolled_back_to(&self) -> bool {
        self.view.metadata.annotations.contains_key(HISTORY)
    }
}

impl Rollout<'_> {
    /// The ReplicaSet for the Deployment's template.
    pub fn new_set(&self, size: i64) -> NewSet {
        let spec = &self.deployment.spec;
        let hash = template_hash(&spec.template, self.deployment.status.collision_count);
        let (mut template, mut selector) = (spec.template.clone(), spec.selector.clone());
        template.field("metadata").field("labels").set(HASH_LABEL, hash.as_str());
        selector.field("matchLabels").set(HASH_LABEL, hash.as_str());
        let name = self.object.name();
        let name = format!("{}-{hash}", &name[..name.floor_char_boundary(MAX_NAME_LENGTH - 1 - hash.len())]);
        let mut set = json!({
            "metadata": {
                "namespace": self.object.namespace(),
                "name": name,
                "labels": template["metadata"]["labels"],
                "annotations": self.annotations_of_new_set(),
            },
            "spec": {"minReadySeconds": spec.min_ready_seconds, "selector": selector, "template": template},
        });
        DEPLOYMENT.mark(set.field("metadata"), self.object);
        set_size(&mut set, size, spec);
        NewSet { name, size, manifest: set }
    }

    /// What the new set's annotations should be: its own, the Deployment's, and the highest revision.
    pub fn annotations_of_new_set(&self) -> Strings {
        let mut annotations = self.new.as_ref().map(|set| set.view.metadata.annotations.clone()).unwrap_or_default();
        let inherited = self.deployment.metadata.annotations.clone().into_iter();
        annotations.extend(inherited.filter(|(key, _)| !NOT_INHERITED.contains(&key.as_str())));
        let next = self.old.iter().filter_map(|set| set.number(REVISION)).max().unwrap_or(0).saturating_add(1);
        let own = self.new.as_ref().and_then(|set| set.number(REVISION));
        if own.is_none_or(|own| own < next) {
            annotations.insert(REVISION.into(), next.to_string());
            if let Some(own) = own {
                remember(annotations.entry(HISTORY.into()).or_default(), own);
            }
        }
        annotations
    }

    /// The old sets beyond the history limit that have nothing left to do.
    pub fn expired(&self) -> Vec<Set> {
        let mut kept: Vec<_> = self.old.iter().filter(|set| set.object.deleting.is_none()).collect();
        kept.sort_by_key(|set| set.number(REVISION));
        kept.truncate(kept.len().saturating_sub(self.deployment.spec.revision_history_limit.unwrap_or(usize::MAX)));
        let is_idle = |set: &&Set| {
            let status = &set.view.status;
            set.size() == 0 && status.replicas == 0 && status.observed_generation >= set.object.generation
        };
        kept.into_iter().filter(is_idle).cloned().collect()
    }
}

fn remember(history: &mut String, revision: i64) {
    *history = if history.is_empty() { revision.to_string() } else { format!("{history},{revision}") };
    while history.len() > MAX_HISTORY_LENGTH
        && let Some(comma) = history.find(',')
    {
        history.drain(..=comma);
    }
}
