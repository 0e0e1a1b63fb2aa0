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
    if pv.claim_uid.is_empty() {
        return Step::Enter(VolumePhase::Available);
    }
    let Some(pvc) = pvc.filter(|pvc| pvc.stored.uid == pv.claim_uid) else { return reclaim(pv, simulates) };
    match pvc.volume_name.as_str() {
        "" => Step::Wait,
        name if name != pv.stored.name() && pv.is_provisioned => reclaim(pv, simulates),
        name if name != pv.stored.name() => Step::Unbind,
        _ if simulates && pv.is_provisioned && pvc.terms.size > pv.terms.size => Step::Grow(pvc),
        _ => Step::Enter(VolumePhase::Bound),
    }
}

fn reclaim(pv: &Pv, simulates: bool) -> Step {
    use VolumePhase::{Failed, Released};
    match (pv.phase, pv.reclaim_policy.as_str()) {
        (Released, "Delete") if !pv.is_provisioned => Step::FailToDelete,
        (Released, "Delete") if simulates => Step::Delete,
        (Released, "Recycle") if simulates => Step::Unbind,
        (Released | Failed, _) => Step::Wait,
        _ => Step::Enter(Released),
    }
}
