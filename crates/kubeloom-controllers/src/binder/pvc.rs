//! What to do next for a PVC.

use kubeloom_api::view::Unfit;
use kubeloom_apiserver::Reader;
use kubeloom_apiserver::admission::default_storage_class;
use kubeloom_kinds::resources::{PVCS, PVS, SNAPSHOTS, STORAGE_CLASSES};
use kubeloom_store::Key;

use super::NO_PROVISIONER;
use super::fit::{self, Pv, Pvc, StorageClass};
use super::market::Market;
use crate::blocked::Awaited;

pub enum Step {
    Wait,
    /// Wait, and say why in an event of this type and reason.
    Explain(&'static str, &'static str, String),
    /// Make or complete the binding, on both sides.
    Bind(Pv),
    /// Give it the class that has become the default since it was made.
    Classify(String),
    /// Ask this provisioner for a PV.
    Delegate(String),
    /// Make up a PV of this class, if the PVC has one.
    Provision(Option<StorageClass>),
    /// It was bound, and its PV is gone; with the event's reason and message.
    Lose(&'static str, &'static str),
}

pub struct Situation<'a> {
    pub reader: &'a Reader,
    pub simulates: bool,
    pub pvc: &'a Pvc,
}

impl Situation<'_> {
    pub fn plan(&self, market: &mut Market) -> Result<Step, Unfit> {
        let pvc = self.pvc;
        Ok(match Pv::get(self.reader, PVS, &Key::new("", &pvc.view.volume_name))? {
            Some(pv) => self.with_named_pv(pv),
            None if pvc.view.was_bound => {
                Step::Lose("ClaimLost", "Bound claim has lost its PersistentVolume. Data on the volume is lost!")
            }
            None if pvc.view.volume_name.is_empty() && pvc.deleting.is_none() => self.with_any_pv(market)?,
            None => Step::Wait,
        })
    }

    /// The objects, other than free PVs, whose coming or changing could change the plan. The StorageClass with no name
    /// stands for the default.
    pub fn awaited(&self) -> Vec<Awaited> {
        let pvc = self.pvc;
        if !pvc.view.volume_name.is_empty() {
            return vec![(PVS, Key::new("", &pvc.view.volume_name))];
        }
        let class = (pvc.view.terms.class.as_deref() != Some("")).then(|| Key::new("", pvc.view.terms.class_name()));
        class.map(|class| (STORAGE_CLASSES, class)).into_iter().chain(self.source()).collect()
    }

    fn with_named_pv(&self, pv: Pv) -> Step {
        let (pvc, name) = (self.pvc, pv.name());
        if pv.view.claim.is_some() && !pv.view.is_reserved_for(pvc) {
            return if pvc.view.was_bound {
                Step::Lose("ClaimMisbound", "Two claims are bound to the same volume, this one is bound incorrectly")
            } else {
                warn("FailedBinding", format!("volume {name:?} already bound to a different claim."))
            };
        }
        match fit::mismatch(&pv, pvc).filter(|_| !pvc.view.was_bound && pv.view.claim.is_none()) {
            Some(why) => warn("VolumeMismatch", format!("Cannot bind to requested volume {name:?}: {why}")),
            None => Step::Bind(pv),
        }
    }

    fn with_any_pv(&self, market: &mut Market) -> Result<Step, Unfit> {
        let Self { reader, pvc, .. } = *self;
        if let Some(pv) = fit::reserved_pv(reader, pvc)? {
            return Ok(Step::Bind(pv));
        }
        let class = fit::class_of(reader, pvc)?;
        // The scheduler reserves a PV for a delayed PVC, or else selects the node to provision one for.
        if class.as_ref().is_some_and(|class| class.view.is_delayed()) {
            if pvc.view.selected_node.as_ref().is_none_or(|node| node.is_empty()) {
                let why = "waiting for first consumer to be created before binding";
                return Ok(Step::Explain("Normal", "WaitForFirstConsumer", why.into()));
            }
        } else if let Some(pv) = market.best_for(reader, pvc)? {
            return Ok(Step::Bind(pv));
        }
        Ok(self.with_no_pv(class))
    }

    fn with_no_pv(&self, class: Option<StorageClass>) -> Step {
        let name = self.pvc.view.terms.class.as_deref();
        if name.is_none()
            && let Some(default) = default_storage_class(&self.reader.list(STORAGE_CLASSES, ""))
        {
            return Step::Classify(default.name().into());
        }
        // No provisioner takes a PVC with a selector.
        let simulates = self.simulates && self.pvc.view.selector.is_none();
        let failure = |why| warn("ProvisioningFailed", why);
        match (name, class) {
            (None, _) if simulates => self.provision(None),
            (None | Some(""), _) => {
                let why = "no persistent volumes available for this claim and no storage class is set";
                Step::Explain("Normal", "FailedBinding", why.into())
            }
            (Some(name), None) => failure(format!("storageclass.storage.k8s.io {name:?} not found")),
            (_, Some(class)) if class.view.provisioner == NO_PROVISIONER => {
                failure(format!("no volume plugin matched name: {NO_PROVISIONER}"))
            }
            (_, Some(class)) if simulates => self.provision(Some(class)),
            (_, Some(class)) => Step::Delegate(class.view.provisioner.to_string()),
        }
    }

    fn provision(&self, class: Option<StorageClass>) -> Step {
        let missing = self.source().filter(|(resource, key)| self.reader.get(resource, key).is_none());
        let Some(((resource, _), source)) = missing.zip(self.pvc.view.data_source.as_ref()) else {
            return Step::Provision(class);
        };
        let (kind, name) = (&source.kind, source.name.as_str());
        let why =
            format!("error getting handle for DataSource Type {kind} by Name {name}: {resource} {name:?} not found");
        warn("ProvisioningFailed", why)
    }

    /// The PVC or the snapshot that a new PV is to be a copy of.
    fn source(&self) -> Option<Awaited> {
        let source = self.pvc.view.data_source.as_ref()?;
        let resource = match (source.api_group.as_deref().unwrap_or_default(), source.kind.as_str()) {
            ("", "PersistentVolumeClaim") => PVCS,
            ("snapshot.storage.k8s.io", "VolumeSnapshot") => SNAPSHOTS,
            _ => return None,
        };
        Some((resource, Key::new(self.pvc.namespace(), &source.name)))
    }
}

fn warn(reason: &'static str, message: String) -> Step {
    Step::Explain("Warning", reason, message)
}
