//! The limits that keep a cluster within a machine's memory.

use async_trait::async_trait;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::{PODS, PVCS, PVS};

use super::{Attributes, Plugin};

/// Upstream's own limit for one cluster.
pub const MAX_PODS: usize = 150_000;
/// Pods may take this much for each that the cluster may hold, which is about twice the size of a plain one...
const BYTES_PER_POD: usize = 10 << 10;
/// ...and this much more, so that a cluster for few pods has room for large ones.
const SPARE_BYTES: usize = 16 << 20;

/// Refuses a new pod in a full cluster. It takes no lock, so creates that race may each get the last place.
pub struct Capacity {
    pub max_pods: usize,
}

#[async_trait]
impl Plugin for Capacity {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.creates(PODS)
    }

    async fn mutate(&self, pod: &mut Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        let (store, most) = (attributes.store, self.max_pods);
        let room = most.saturating_mul(BYTES_PER_POD).saturating_add(SPARE_BYTES);
        // A StatefulSet multiplies its claim templates as it does its pod template.
        let taken: usize = [PODS, PVCS, PVS].into_iter().map(|resource| store.bytes(resource)).sum();
        let limit = if store.count(PODS) >= most {
            format!("{most} pods; delete some first")
        } else if taken >= room {
            format!("{} MiB for pods, claims and volumes; delete some first, or raise its limit on pods", room >> 20)
        } else {
            return Ok(());
        };
        Err(attributes.forbidden(pod, format_args!("the cluster has reached its limit of {limit}")))
    }
}
