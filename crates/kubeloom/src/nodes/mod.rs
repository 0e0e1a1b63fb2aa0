//! Takes a node out of service: cordons, taints, evictions and drains.

mod drain;
mod evict;
mod hazard;
mod removal;
mod report;
mod survey;
mod taints;

use k8s_openapi::api::core::v1::{Node, Taint};
use serde_json::json;

pub use drain::Drain;
pub use evict::Evict;
pub use hazard::Hazard;
pub use kubeloom_api::taint::TaintEffect;
pub use report::{DrainError, Drained, PodName, Progress};
pub use taints::TaintEdit;

use crate::{Named, Patch, Write};

impl Named<Node> {
    /// Keeps new pods off it. Those that are there stay.
    pub fn cordon(&self) -> Write<'static, Node> {
        self.patch(Patch::merge(json!({"spec": {"unschedulable": true}})))
    }

    /// Lets it take new pods again.
    pub fn uncordon(&self) -> Write<'static, Node> {
        self.patch(Patch::merge(json!({"spec": {"unschedulable": null}})))
    }

    /// Adds a taint, or gives this value to the one with the same key and effect. The value may be empty. Other taints
    /// are kept, even those that are added at the same time.
    pub fn taint(&self, key: &str, value: &str, effect: TaintEffect) -> Write<'static, Node> {
        let value = (!value.is_empty()).then(|| value.to_owned());
        let wanted = Taint { key: key.into(), value, effect: effect.name().into(), ..Taint::default() };
        self.edit(move |node| {
            let taints = node.spec.get_or_insert_default().taints.get_or_insert_default();
            match taints.iter_mut().find(|it| it.key == wanted.key && it.effect == wanted.effect) {
                Some(taint) => taint.value.clone_from(&wanted.value),
                None => taints.push(wanted.clone()),
            }
        })
    }

    /// Removes the taint with this key and effect, if it has one.
    pub fn untaint(&self, key: &str, effect: TaintEffect) -> Write<'static, Node> {
        let key = key.to_owned();
        self.edit(move |node| {
            if let Some(taints) = node.spec.as_mut().and_then(|spec| spec.taints.as_mut()) {
                taints.retain(|it| it.key != key || it.effect != effect.name());
            }
        })
    }
}
