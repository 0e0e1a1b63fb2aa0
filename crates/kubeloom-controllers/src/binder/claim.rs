//! What to do next for a claim.

use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_apiserver::Reader;
use kubeloom_apiserver::admission::default_storage_class;
use kubeloom_kinds::resources::{PVCS, PVS, SNAPSHOTS, STORAGE_CLASSES};
use kubeloom_kinds::{reservation_of, storage_class_of};
use kubeloom_store::{Key, Object};
use serde_json::Value;

use super::{BIND_COMPLETED, NO_PROVISIONER, SELECTED_NODE, fit, has_annotation};
use crate::blocked::Awaited;
use crate::views::VolumeView;

pub enum Step {
    Wait,
    /// Wait, and say why in an event of this type and reason.
    Explain(&'static str, &'static str, String),
    /// Make or complete the binding, on both sides.
    Bind(Arc<Object>),
    /// Give it the class that has become the default since it was made.
    Classify(String),
    /// Ask this provisioner for a volume.
    Delegate(String),
    /// Make up a volume of this class, which is null for a claim with none.
    Provision(Value),
    /// It was bound, and its volume is gone; with the event's reason and message.
    Lose(&'static str, &'static str),
}

pub struct Situation<'a> {
    pub reader: &'a Reader,
    pub simulates: bool,
    pub stored: &'a Object,
    pub claim: &'a Value,
}

impl Situation<'_> {
    pub fn plan(&self) -> Step {
        let (name, was_bound) = (self.claim["spec"]["volumeName"].text(), has_annotation(self.claim, BIND_COMPLETED));
        match self.reader.get(PVS, &Key::new("", name)) {
            Some(volume) => self.with_named_volume(volume, was_bound),
            None if was_bound => {
                Step::Lose("ClaimLost", "Bound claim has lost its PersistentVolume. Data on the volume is lost!")
            }
            None if name.is_empty() && self.stored.deleting.is_none() => self.with_any_volume(),
            None => Step::Wait,
        }
    }

    fn with_named_volume(&self, stored: Arc<Object>, was_bound: bool) -> Step {
        let (volume, name) = (stored.to_value(), stored.name());
        if reservation_of(&volume).is_some() && !fit::is_reserved(&volume, self.stored) {
            return if was_bound {
                Step::Lose("ClaimMisbound", "Two claims are bound to the same volume, this one is bound incorrectly")
            } else {
                Step::Explain(
                    "Warning",
                    "FailedBinding",
                    format!("volume {name:?} already bound to a different claim."),
                )
            };
        }
        match fit::mismatch(&volume, self.claim).filter(|_| !was_bound && reservation_of(&volume).is_none()) {
            Some(why) => {
                Step::Explain("Warning", "VolumeMismatch", format!("Cannot bind to requested volume {name:?}: {why}"))
            }
            None => Step::Bind(stored),
        }
    }

    fn with_any_volume(&self) -> Step {
        let name = storage_class_of(self.claim);
        let class = name.and_then(|name| self.reader.get(STORAGE_CLASSES, &Key::new("", name)));
        let class = class.map(|class| class.to_value()).unwrap_or_default();
        // The scheduler reserves a volume for a delayed claim, or else selects the node to provision one for.
        let is_delayed = fit::is_delayed(&class);
        let reserved = fit::reserved_volume(self.reader, self.stored, self.claim);
        if let Some(volume) = reserved.or_else(|| (!is_delayed).then(|| self.best_free_volume())?) {
            return Step::Bind(volume);
        }
        if is_delayed && !has_annotation(self.claim, SELECTED_NODE) {
            let why = "waiting for first consumer to be created before binding";
            return Step::Explain("Normal", "WaitForFirstConsumer", why.into());
        }
        if let Some(default) =
            name.is_none().then(|| default_storage_class(&self.reader.list(STORAGE_CLASSES, ""))).flatten()
        {
            return Step::Classify(default.name().into());
        }
        // No provisioner takes a claim with a selector.
        let simulates = self.simulates && self.claim["spec"]["selector"].is_null();
        let failure = |why| Step::Explain("Warning", "ProvisioningFailed", why);
        match (name, class["provisioner"].text()) {
            (None, _) if simulates => self.provision(Value::Null),
            (None | Some(""), _) => {
                let why = "no persistent volumes available for this claim and no storage class is set";
                Step::Explain("Normal", "FailedBinding", why.into())
            }
            (Some(name), "") => failure(format!("storageclass.storage.k8s.io {name:?} not found")),
            (_, NO_PROVISIONER) => failure(format!("no volume plugin matched name: {NO_PROVISIONER}")),
            _ if simulates => self.provision(class),
            (_, provisioner) => Step::Delegate(provisioner.into()),
        }
    }

    fn provision(&self, class: Value) -> Step {
        match self.source().filter(|(resource, key)| self.reader.get(resource, key).is_none()) {
            Some((resource, key)) => {
                let (kind, name) = (self.claim["spec"]["dataSource"]["kind"].text(), key.name());
                let why = format!(
                    "error getting handle for DataSource Type {kind} by Name {name}: {resource} {name:?} not found"
                );
                Step::Explain("Warning", "ProvisioningFailed", why)
            }
            None => Step::Provision(class),
        }
    }

    /// The claim or the snapshot that a new volume is to be a copy of.
    pub fn source(&self) -> Option<Awaited> {
        let source = &self.claim["spec"]["dataSource"];
        let resource = match (source["apiGroup"].text(), source["kind"].text()) {
            ("", "PersistentVolumeClaim") => PVCS,
            ("snapshot.storage.k8s.io", "VolumeSnapshot") => SNAPSHOTS,
            _ => return None,
        };
        Some((resource, Key::new(self.stored.namespace(), source["name"].text())))
    }

    fn best_free_volume(&self) -> Option<Arc<Object>> {
        fit::free_volumes(self.reader, self.claim)
            .min_by_key(|volume| fit::waste(&volume.view_or_default::<VolumeView>().object))
    }
}
