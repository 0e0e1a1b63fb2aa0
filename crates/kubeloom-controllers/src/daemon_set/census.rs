//! A DaemonSet's pods, by node.

use compact_str::CompactString;
use foldhash::HashMap;
use kubeloom_api::view::Unfit;
use kubeloom_store::Object;

use super::blueprint::node_of;
use crate::counts::Counts;
use crate::workload::{Census, Pod, REVISION_LABEL};

#[derive(Clone, Default)]
pub struct Daemons {
    by_node: HashMap<CompactString, Vec<Pod>>,
    by_hash: Counts<CompactString>,
}

/// The hash that a pod or a ControllerRevision is labelled with.
pub fn hash_of(object: &Object) -> &str {
    object.label(REVISION_LABEL).unwrap_or(object.name())
}

impl Census for Daemons {
    fn enter(&mut self, pod: &Pod) -> Result<(), Unfit> {
        if let Some(node) = node_of(pod)? {
            self.by_node.entry(node).or_default().push(pod.clone());
        }
        self.by_hash.shift(hash_of(pod).into(), 1);
        Ok(())
    }

    fn leave(&mut self, pod: &Pod) -> Result<(), Unfit> {
        self.by_hash.shift(hash_of(pod).into(), -1);
        if let Some(node) = node_of(pod)?
            && let Some(pods) = self.by_node.get_mut(&node)
        {
            pods.retain(|other| other.key != pod.key);
            if pods.is_empty() {
                self.by_node.remove(&node);
            }
        }
        Ok(())
    }
}

impl Daemons {
    pub fn nodes(&self) -> impl Iterator<Item = &CompactString> {
        self.by_node.keys()
    }

    pub fn on(&self, node: &str) -> &[Pod] {
        self.by_node.get(node).map_or(&[], Vec::as_slice)
    }

    pub fn any_has_hash(&self, hash: &str) -> bool {
        self.by_hash.get(hash) > 0
    }
}
