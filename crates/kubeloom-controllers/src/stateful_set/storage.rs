//! A pod's PersistentVolumeClaims. The retention policy only chooses their owner; the garbage collector does the rest.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::{Value, json};
use kubeloom_kinds::resources::{PODS, PVCS};
use kubeloom_store::{Object, Owner};

use super::STATEFUL_SET;
use super::identity::pvc_name;
use super::view::{Fate, PvcTemplate, Spec, StatefulSet};
use crate::metadata::disown;
use crate::workload::OwnerKind;

/// A pod that has been scaled away, as the owner of its PVCs.
const POD: OwnerKind = OwnerKind {
    resource: PODS,
    api_version: "v1",
    kind: "Pod",
    selector: |_| Ok(None),
    dependents: PVCS,
    is_claimable: |_| Ok(false),
    finalizer: None,
};

/// The PVC that `template` describes for the pod named `pod`.
pub fn pvc_from(template: &PvcTemplate, set: &StatefulSet, pod: &str) -> Value {
    let view = &set.view;
    let mut metadata = json!({"namespace": set.namespace(), "name": pvc_name(template, pod)});
    for field in ["labels", "annotations", "finalizers", "ownerReferences"] {
        metadata.copy_field(field, &template.whole["metadata"]);
    }
    for (key, value) in view.spec.selector["matchLabels"].entries() {
        metadata.field("labels").set(key, value.clone());
    }
    let has_controller = template.view.metadata.owner_references.iter().any(|owner| owner.controller);
    if view.spec.retention.when_deleted == Fate::Delete && !has_controller {
        STATEFUL_SET.mark(&mut metadata, set);
    }
    json!({"metadata": metadata, "spec": template.whole["spec"]})
}

/// Whether `pvc` is about to follow an earlier pod of that name, so that a new one must wait for a new PVC.
pub fn is_forfeit(pvc: &Object, spec: &Spec, pod: &str) -> bool {
    spec.retention.when_scaled == Fate::Delete && pvc.owners.iter().any(|owner| names(owner, &POD, pod))
}

fn names(reference: &Owner, kind: &OwnerKind, name: &str) -> bool {
    reference.kind == kind.kind && reference.api_version == kind.api_version && reference.name == name
}

/// The two that may own a PVC.
pub struct Tenancy<'a> {
    pub set: &'a StatefulSet,
    pub pod: &'a Object,
    /// Whether the set has been scaled past the pod.
    pub is_surplus: bool,
}

impl Tenancy<'_> {
    /// Whether `pvc` has the owner that the policy calls for. One of an earlier set or pod is left to its fate.
    pub fn is_settled(&self, pvc: &Object) -> bool {
        let is_stale = |owner: &Owner| {
            !self.includes(&owner.uid)
                && (names(owner, &STATEFUL_SET, self.set.name()) || names(owner, &POD, self.pod.name()))
        };
        let ours = pvc.owners.iter().filter(|owner| self.includes(&owner.uid));
        let wanted = self.owner_of(pvc).map(|(_, owner)| (&owner.uid, true));
        pvc.owners.iter().any(is_stale) || ours.map(|owner| (&owner.uid, owner.controller)).eq(wanted)
    }

    /// Gives the `metadata` of `pvc` that owner.
    pub fn settle(&self, pvc: &Object, metadata: &mut Value) {
        disown(metadata, self.set);
        disown(metadata, self.pod);
        if let Some((kind, owner)) = self.owner_of(pvc) {
            kind.mark(metadata, owner);
        }
    }

    fn owner_of(&self, pvc: &Object) -> Option<(&'static OwnerKind, &Object)> {
        let retention = &self.set.view.spec.retention;
        if pvc.controller().is_some_and(|controller| !self.includes(&controller.uid)) {
            None
        } else if self.is_surplus && retention.when_scaled == Fate::Delete {
            Some((&POD, self.pod))
        } else {
            (retention.when_deleted == Fate::Delete).then_some((&STATEFUL_SET, &**self.set))
        }
    }

    fn includes(&self, uid: &str) -> bool {
        self.set.uid == uid || self.pod.uid == uid
    }
}
