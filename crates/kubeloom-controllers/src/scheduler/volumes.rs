//! Where a pod's PersistentVolumeClaims let it go.

use std::sync::Arc;

use compact_str::CompactString;
use kubeloom_api::status::Status;
use kubeloom_apiserver::Reader;
use kubeloom_kinds::claims_of;
use kubeloom_kinds::index::MOUNTS;
use kubeloom_kinds::resources::{PODS, PVCS, PVS, STORAGE_CLASSES};
use kubeloom_store::{Key, Object, Term};

use super::hints::Hint;
use super::obstacle::Obstacle;
use crate::binder::fit::{self, Pv, Pvc, StorageClass};
use crate::binder::{NO_PROVISIONER, check_owner};
use crate::blocked::Awaited;
use crate::views::{NodeSelector, PodSpec, VolumePhase};

/// The labels that tie a volume to zones or regions, each with the label that a node may have in its place.
const ZONE_LABELS: [(&str, &str); 4] = [
    ("failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"),
    ("failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"),
    ("topology.kubernetes.io/zone", "topology.kubernetes.io/zone"),
    ("topology.kubernetes.io/region", "topology.kubernetes.io/region"),
];

/// The default is that of a pod that may go anywhere.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Volumes {
    /// The other pods on nodes that name one of its `ReadWriteOncePod` claims.
    pub rivals: Vec<Key>,
    /// Those of the volumes of its bound claims.
    affinities: Vec<NodeSelector>,
    /// An entry of [`ZONE_LABELS`] that such a volume has, and its value.
    zones: Vec<((&'static str, &'static str), CompactString)>,
    /// The smallest first, which is the order in which they choose their volumes. As upstream, a claim that the pod
    /// names twice has to find two.
    delayed: Vec<DelayedClaim>,
}

/// An unbound claim of a `WaitForFirstConsumer` class.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct DelayedClaim {
    key: Key,
    /// The node that its volume is being provisioned for, if any.
    selected_node: Option<CompactString>,
    /// The volumes that it may have, the smallest first, each with its node affinity.
    volumes: Vec<(Key, Arc<NodeSelector>)>,
    /// Whether its one volume names it already.
    is_reserved: bool,
    /// Where its class can provision a volume; none if it has no provisioner.
    provisions_on: Option<NodeSelector>,
    /// That of the volumes which it may be given.
    hint: Hint,
}

/// How a delayed claim gets its volume.
pub struct Binding<'a> {
    pub claim: &'a Key,
    /// None if one is to be provisioned.
    pub volume: Option<&'a Key>,
    /// Whether that has been asked for.
    pub is_underway: bool,
}

impl Volumes {
    /// The inner error is why the pod can go on no node. Adds to `awaited` the objects that the answer depends on.
    pub fn of(
        reader: &Reader,
        pod: &Object,
        spec: &PodSpec,
        awaited: &mut Vec<Awaited>,
    ) -> Result<Result<Self, String>, Status> {
        let mut volumes = Self::default();
        if !spec.volumes.iter().any(|volume| volume.is_claim()) {
            return Ok(Ok(volumes));
        }
        let mut claims = match usable_claims(reader, pod, awaited)? {
            Ok(claims) => claims,
            Err(why) => return Ok(Err(why)),
        };
        claims.sort_by_cached_key(|claim| (claim.view.terms.size, claim.key.clone()));
        for claim in &claims {
            if claim.view.terms.access_modes.iter().any(|mode| mode == "ReadWriteOncePod") {
                let users = reader.find(PODS, "", Term::Indexed(MOUNTS, claim.key.as_str()));
                volumes.rivals.extend(users.iter().map(|user| user.key.clone()));
            }
            let name = claim.view.volume_name.as_str();
            if claim.view.phase == VolumePhase::Bound {
                awaited.push((PVS, Key::new("", name)));
                match Pv::get(reader, PVS, &Key::new("", name))? {
                    Some(volume) => volumes.add_bound(&volume),
                    None => return Ok(Err(format!("persistentvolume {name:?} not found"))),
                }
                continue;
            }
            awaited.push((STORAGE_CLASSES, Key::new("", claim.view.terms.class_name())));
            let Some(class) = fit::class_of(reader, claim)?.filter(|class| name.is_empty() && class.view.is_delayed())
            else {
                return Ok(Err("pod has unbound immediate PersistentVolumeClaims".into()));
            };
            volumes.delayed.push(DelayedClaim::of(reader, claim, &class)?);
        }
        volumes.delayed.dedup_by(|later, earlier| later.key == earlier.key && later.is_reserved);
        awaited.extend(volumes.rivals.iter().map(|rival| (PODS, rival.clone())));
        Ok(Ok(volumes))
    }

    fn add_bound(&mut self, volume: &Pv) {
        self.affinities.extend(Some(&*volume.view.node_affinity).filter(|it| **it != NodeSelector::default()).cloned());
        self.zones.extend(ZONE_LABELS.into_iter().filter_map(|it| Some((it, volume.label(it.0)?.into()))));
    }

    /// The node labels that it reads, some of them many times.
    pub fn label_keys(&self) -> impl Iterator<Item = &str> {
        let delayed = self
            .delayed
            .iter()
            .flat_map(|claim| claim.volumes.iter().map(|(_, affinity)| &**affinity).chain(&claim.provisions_on));
        let requirements = self.affinities.iter().chain(delayed).flat_map(NodeSelector::requirements);
        let zones = ZONE_LABELS.iter().filter(|_| !self.zones.is_empty()).map(|(label, _)| *label);
        requirements.map(|requirement| requirement.key.as_str()).chain(zones)
    }

    /// Those of the volumes that its delayed claims wait for.
    pub fn hints(&self) -> impl Iterator<Item = Hint> {
        self.delayed.iter().map(|claim| claim.hint.clone())
    }

    pub fn obstacles(&self, node: &Object) -> Vec<Obstacle<'static>> {
        let is_out_of_reach = !self.affinities.iter().all(|affinity| affinity.selects_labels(node));
        let found = [(is_out_of_reach, Obstacle::VolumeAffinity), (self.bindings(node).is_none(), Obstacle::NoVolume)];
        let mut obstacles: Vec<_> =
            found.into_iter().filter_map(|(is_so, obstacle)| is_so.then_some(obstacle)).collect();
        if obstacles.is_empty() && !self.zones.is_empty() && !self.is_in_zone(node) {
            obstacles.push(Obstacle::VolumeZone);
        }
        obstacles
    }

    /// How each delayed claim would get a volume on `node`, if all can.
    pub fn bindings(&self, node: &Object) -> Option<Vec<Binding<'_>>> {
        let mut bindings: Vec<Binding<'_>> = Vec::new();
        for claim in &self.delayed {
            let is_free = |volume: &Key| bindings.iter().all(|earlier| earlier.volume != Some(volume));
            let found =
                claim.volumes.iter().find(|(volume, affinity)| affinity.selects_labels(node) && is_free(volume));
            let is_underway = match found {
                Some(_) => claim.is_reserved,
                None if claim.can_be_provisioned_on(node) => claim.selected_node.is_some(),
                None => return None,
            };
            bindings.push(Binding { claim: &claim.key, volume: found.map(|(volume, _)| volume), is_underway });
        }
        bindings.dedup_by_key(|binding| binding.claim);
        Some(bindings)
    }

    /// A node that says nothing of where it is may be anywhere.
    fn is_in_zone(&self, node: &Object) -> bool {
        ZONE_LABELS.iter().all(|(label, _)| node.label(label).is_none())
            || self.zones.iter().all(|((label, stable), zones)| {
                node.label(label).or(node.label(stable)).is_some_and(|own| zones.split("__").any(|zone| zone == own))
            })
    }
}

impl DelayedClaim {
    fn of(reader: &Reader, claim: &Pvc, class: &StorageClass) -> Result<Self, Status> {
        let reserved = fit::reserved_pv(reader, claim)?;
        let is_reserved = reserved.is_some();
        let mut volumes = match reserved {
            Some(volume) => vec![volume],
            None if claim.view.selected_node.is_some() => Vec::new(),
            None => fit::free_pvs(reader, claim)?,
        };
        volumes.sort_by_key(|volume| volume.view.terms.size);
        Ok(Self {
            key: claim.key.clone(),
            selected_node: claim.view.selected_node.clone(),
            volumes: volumes.iter().map(|it| (it.key.clone(), Arc::clone(&it.view.node_affinity))).collect(),
            is_reserved,
            hint: Hint::of_claim(&claim.view),
            provisions_on: (class.view.provisioner != NO_PROVISIONER)
                .then(|| NodeSelector::of(&class.view.allowed_nodes()))
                .transpose()?,
        })
    }

    fn can_be_provisioned_on(&self, node: &Object) -> bool {
        self.provisions_on.as_ref().is_some_and(|nodes| nodes.selects_labels(node))
            && self.selected_node.as_ref().is_none_or(|selected| selected == node.name())
    }
}

/// The pod's claims, unless one is missing, lost, going or another's.
fn usable_claims(
    reader: &Reader,
    pod: &Object,
    awaited: &mut Vec<Awaited>,
) -> Result<Result<Vec<Pvc>, String>, Status> {
    let named: Vec<_> = claims_of(&pod.to_value()).map(|(key, is_own)| (reader.get(PVCS, &key), key, is_own)).collect();
    awaited.extend(named.iter().map(|(_, key, _)| (PVCS, key.clone())));
    let subject = |key: &Key| format!("persistentvolumeclaim {:?}", key.name());
    if let Some((_, key, _)) = named.iter().find(|(stored, _, is_own)| stored.is_none() && !is_own) {
        return Ok(Err(format!("{} not found", subject(key))));
    }
    let mut claims = Vec::new();
    for (stored, key, is_own) in named {
        let subject = subject(&key);
        let Some(claim) = stored.as_ref().map(Pvc::of).transpose()? else {
            return Ok(Err(format!("waiting for ephemeral volume controller to create the {subject}")));
        };
        if claim.view.phase == VolumePhase::Lost {
            return Ok(Err(format!("{subject} bound to non-existent persistentvolume {:?}", claim.view.volume_name)));
        } else if claim.deleting.is_some() {
            return Ok(Err(format!("{subject} is being deleted")));
        } else if is_own && let Err(why) = check_owner(&claim, pod) {
            return Ok(Err(why));
        }
        claims.push(claim);
    }
    Ok(Ok(claims))
}
