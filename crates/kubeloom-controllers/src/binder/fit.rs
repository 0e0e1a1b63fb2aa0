//! Whether a PV will do for a PVC.

use kubeloom_api::quantity::Quantity;
use kubeloom_api::view::Unfit;
use kubeloom_apiserver::Reader;
use kubeloom_kinds::index::{FREE_IN_CLASS, RESERVED_FOR};
use kubeloom_kinds::resources::{PVS, STORAGE_CLASSES};
use kubeloom_store::{Key, Selector, Term};

use crate::views::{PvView, PvcView, StorageClassView, Viewed};

pub type Pv = Viewed<PvView>;
pub type Pvc = Viewed<PvcView>;
pub type StorageClass = Viewed<StorageClassView>;

/// The StorageClass that `pvc` names, if that exists.
pub fn class_of(reader: &Reader, pvc: &Pvc) -> Result<Option<StorageClass>, Unfit> {
    StorageClass::get(reader, STORAGE_CLASSES, &Key::new("", pvc.view.terms.class_name()))
}

/// The PV that names `pvc` and will do for it.
pub fn reserved_pv(reader: &Reader, pvc: &Pvc) -> Result<Option<Pv>, Unfit> {
    let naming = reader.find(PVS, "", Term::Indexed(RESERVED_FOR, pvc.key.as_str()));
    let naming = Pv::all(&naming)?;
    Ok(naming.into_iter().find(|pv| pv.view.is_reserved_for(pvc) && mismatch_of_reserved(pv, pvc).is_none()))
}

/// All the PVs that [suit](suits) `pvc`, in key order.
pub fn free_pvs(reader: &Reader, pvc: &Pvc) -> Result<Vec<Pv>, Unfit> {
    let candidates = match pvc.view.selector.as_ref().filter(|selector| selector.required().next().is_some()) {
        Some(selector) => reader.select(PVS, &Selector::default().labelled(selector.clone())),
        None => reader.find(PVS, "", Term::Indexed(FREE_IN_CLASS, pvc.view.terms.class_name())),
    };
    let mut pvs = Pv::all(&candidates)?;
    pvs.retain(|pv| suits(pv, pvc));
    Ok(pvs)
}

/// Whether `pv` is free, and may be given to a PVC that does not name it.
pub fn suits(pv: &Pv, pvc: &Pvc) -> bool {
    pv.view.claim.is_none()
        && mismatch(pv, pvc).is_none()
        && pvc.view.selector.as_ref().is_none_or(|selector| pv.matches(selector))
}

/// Why a PVC cannot have a free PV, even by name.
pub fn mismatch(pv: &Pv, pvc: &Pvc) -> Option<String> {
    if pv.view.terms.class_name() != pvc.view.terms.class_name() {
        return mismatch_of_size(pv, pvc).or_else(|| Some("storageClassName does not match".into()));
    }
    mismatch_of_reserved(pv, pvc)
}

/// As [`mismatch`], for a PV that names the PVC, whose class is then no obstacle.
fn mismatch_of_reserved(pv: &Pv, pvc: &Pvc) -> Option<String> {
    let (offered, wanted) = (&pv.view.terms, &pvc.view.terms);
    let faults = [
        (offered.attributes_class != wanted.attributes_class, "volumeAttributesClassName does not match"),
        (offered.volume_mode != wanted.volume_mode, "incompatible volumeMode"),
        (wanted.access_modes.iter().any(|mode| !offered.access_modes.contains(mode)), "incompatible accessMode"),
    ];
    mismatch_of_size(pv, pvc).or_else(|| faults.iter().find(|(found, _)| *found).map(|&(_, why)| why.into()))
}

fn mismatch_of_size(pv: &Pv, pvc: &Pvc) -> Option<String> {
    if pv.deleting.is_some() {
        return Some(format!("the volume is marked for deletion {:?}", pv.name()));
    }
    (pv.view.terms.size < pvc.view.terms.size).then(|| "requested PV is too small".into())
}

/// The least is the best: a PV with modes to spare is kept for a PVC that needs them, and then a large one.
pub fn waste(pv: &Pv) -> (usize, Quantity, Key) {
    (pv.view.terms.access_modes.len(), pv.view.terms.size, pv.key.clone())
}
