//! What to do next for a PV.

use super::fit::{Pv, Pvc};
use crate::views::VolumePhase;

pub enum Step {
    Wait,
    Enter(VolumePhase),
    /// Take its PVC away, so that it is available again.
    Unbind,
    Delete,
    /// Its policy asks for a deletion that nobody can carry out.
    FailToDelete,
    /// Take on the size that this PVC asks for.
    Grow(Pvc),
}

/// `pvc` is the one that `pv` names, if that exists.
pub fn plan(pv: &Pv, pvc: Option<Pvc>, simulates: bool) -> Step {
    if pv.view.claim_uid.is_empty() {
        return Step::Enter(VolumePhase::Available);
    }
    let Some(pvc) = pvc.filter(|pvc| pvc.uid == pv.view.claim_uid) else { return reclaim(pv, simulates) };
    match pvc.view.volume_name.as_str() {
        "" => Step::Wait,
        name if name != pv.name() && pv.view.is_provisioned => reclaim(pv, simulates),
        name if name != pv.name() => Step::Unbind,
        _ if simulates && pv.view.is_provisioned && pvc.view.terms.size > pv.view.terms.size => Step::Grow(pvc),
        _ => Step::Enter(VolumePhase::Bound),
    }
}

fn reclaim(pv: &Pv, simulates: bool) -> Step {
    use VolumePhase::{Failed, Released};
    match (pv.view.phase, pv.view.reclaim_policy.as_str()) {
        (Released, "Delete") if !pv.view.is_provisioned => Step::FailToDelete,
        (Released, "Delete") if simulates => Step::Delete,
        (Released, "Recycle") if simulates => Step::Unbind,
        (Released | Failed, _) => Step::Wait,
        _ => Step::Enter(Released),
    }
}
