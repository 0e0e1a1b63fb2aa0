//! What the controllers read of PVs, PVCs and StorageClasses.

use std::sync::Arc;

use compact_str::CompactString;
use kubeloom_api::quantity::Quantity;
use kubeloom_api::selector::{LabelSelector, SelectorError};
use kubeloom_api::value::{Value, json};
use kubeloom_store::{Key, Object};
use serde::{Deserialize, Serialize};

use super::NodeSelector;

/// `status.phase`, of a PV or a PVC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum VolumePhase {
    #[default]
    Pending,
    Available,
    Bound,
    Released,
    Failed,
    Lost,
    #[serde(other)]
    Unknown,
}

/// What a PV offers, or a PVC asks for.
pub struct Terms {
    /// None if it names no StorageClass, which for a PVC is not the same as naming `""`.
    pub class: Option<CompactString>,
    /// Its VolumeAttributesClass, or empty.
    pub attributes_class: CompactString,
    pub volume_mode: CompactString,
    pub access_modes: Vec<CompactString>,
    pub size: Quantity,
}

/// The one cached view of a PV.
#[derive(Deserialize)]
#[serde(from = "Stored")]
pub struct PvView {
    pub terms: Terms,
    /// The PVC that it names; none if it is free.
    pub claim: Option<Key>,
    /// Empty if it waits for any PVC of that name.
    pub claim_uid: CompactString,
    pub phase: VolumePhase,
    pub reclaim_policy: CompactString,
    pub is_provisioned: bool,
    /// Its CSI driver, or empty.
    pub driver: CompactString,
    pub node_affinity: Arc<NodeSelector>,
}

/// The one cached view of a PVC.
#[derive(Deserialize)]
#[serde(try_from = "Stored")]
pub struct PvcView {
    pub terms: Terms,
    /// Empty until it names a PV.
    pub volume_name: CompactString,
    pub selector: Option<LabelSelector>,
    pub data_source: Option<DataSource>,
    pub phase: VolumePhase,
    /// Whether a binding was ever completed.
    pub was_bound: bool,
    /// The node that the scheduler wants its PV provisioned for.
    pub selected_node: Option<CompactString>,
    /// The VolumeAttributesClasses that it has, wants, or is moving to.
    pub attributes_classes: Vec<CompactString>,
}

/// The object that a new PV is to be a copy of.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct DataSource {
    pub api_group: Option<CompactString>,
    pub kind: CompactString,
    pub name: CompactString,
}

/// The one cached view of a StorageClass.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct StorageClassView {
    pub provisioner: CompactString,
    pub reclaim_policy: Option<CompactString>,
    pub mount_options: Vec<CompactString>,
    volume_binding_mode: CompactString,
    allowed_topologies: Vec<Topology>,
}

impl Terms {
    /// Its StorageClass, or empty.
    pub fn class_name(&self) -> &str {
        self.class.as_deref().unwrap_or_default()
    }
}

impl PvView {
    /// Whether it names this PVC, and not an earlier one of the same name.
    pub fn is_reserved_for(&self, pvc: &Object) -> bool {
        self.claim.as_ref() == Some(&pvc.key) && (self.claim_uid.is_empty() || self.claim_uid == pvc.uid)
    }
}

impl StorageClassView {
    /// Whether its PVCs wait for a pod.
    pub fn is_delayed(&self) -> bool {
        self.volume_binding_mode == "WaitForFirstConsumer"
    }

    /// Its `allowedTopologies` as a selector of nodes; null if it allows all.
    pub fn allowed_nodes(&self) -> Value {
        let requirement = |label: &TopologyLabel| json!({"key": label.key, "operator": "In", "values": label.values});
        let term = |topology: &Topology| {
            let requirements = Value::from_iter(topology.match_label_expressions.iter().map(requirement));
            json!({"matchExpressions": requirements})
        };
        match self.allowed_topologies.as_slice() {
            [] => Value::Null,
            topologies => json!({"nodeSelectorTerms": Value::from_iter(topologies.iter().map(term))}),
        }
    }
}

impl From<Stored> for PvView {
    fn from(stored: Stored) -> Self {
        let terms = stored.terms(&stored.spec.capacity);
        let Stored { metadata, spec, status } = stored;
        Self {
            terms,
            claim: spec.claim_ref.as_ref().map(|claim| Key::new(&claim.namespace, &claim.name)),
            claim_uid: spec.claim_ref.map(|claim| claim.uid).unwrap_or_default(),
            phase: status.phase,
            reclaim_policy: spec.persistent_volume_reclaim_policy,
            is_provisioned: !metadata.annotations.provisioned_by.is_empty(),
            driver: spec.csi.driver,
            node_affinity: spec.node_affinity.required.into(),
        }
    }
}

impl TryFrom<Stored> for PvcView {
    type Error = SelectorError;

    fn try_from(stored: Stored) -> Result<Self, SelectorError> {
        let terms = stored.terms(&stored.spec.resources.requests);
        let Stored { metadata, spec, status } = stored;
        let attributes_classes = [
            spec.volume_attributes_class_name,
            status.current_volume_attributes_class_name,
            status.modify_volume_status.target_volume_attributes_class_name,
        ];
        Ok(Self {
            terms,
            volume_name: spec.volume_name,
            selector: spec.selector.as_ref().map(LabelSelector::from_object).transpose()?,
            data_source: spec.data_source,
            phase: status.phase,
            was_bound: !metadata.annotations.bind_completed.is_empty(),
            selected_node: metadata.annotations.selected_node,
            attributes_classes: attributes_classes.into_iter().filter(|name| !name.is_empty()).collect(),
        })
    }
}

/// A PV or a PVC, which have most of these fields in common.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Stored {
    metadata: Metadata,
    spec: Spec,
    status: Status,
}

impl Stored {
    fn terms(&self, amounts: &Amounts) -> Terms {
        Terms {
            class: self.metadata.annotations.storage_class.clone().or_else(|| self.spec.storage_class_name.clone()),
            attributes_class: self.spec.volume_attributes_class_name.clone(),
            volume_mode: self.spec.volume_mode.clone(),
            access_modes: self.spec.access_modes.clone(),
            size: Quantity::of(&amounts.storage),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    annotations: Annotations,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Annotations {
    /// It wins over the field.
    #[serde(rename = "volume.beta.kubernetes.io/storage-class")]
    storage_class: Option<CompactString>,
    #[serde(rename = "pv.kubernetes.io/provisioned-by")]
    provisioned_by: CompactString,
    #[serde(rename = "pv.kubernetes.io/bind-completed")]
    bind_completed: CompactString,
    #[serde(rename = "volume.kubernetes.io/selected-node")]
    selected_node: Option<CompactString>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    storage_class_name: Option<CompactString>,
    volume_attributes_class_name: CompactString,
    volume_mode: CompactString,
    access_modes: Vec<CompactString>,
    // A PV's.
    capacity: Amounts,
    claim_ref: Option<ClaimRef>,
    persistent_volume_reclaim_policy: CompactString,
    csi: Csi,
    node_affinity: NodeAffinity,
    // A PVC's.
    resources: Resources,
    volume_name: CompactString,
    selector: Option<Value>,
    data_source: Option<DataSource>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resources {
    requests: Amounts,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Amounts {
    storage: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClaimRef {
    namespace: CompactString,
    name: CompactString,
    uid: CompactString,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeAffinity {
    required: NodeSelector,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Csi {
    driver: CompactString,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    phase: VolumePhase,
    current_volume_attributes_class_name: CompactString,
    modify_volume_status: ModifyVolumeStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ModifyVolumeStatus {
    target_volume_attributes_class_name: CompactString,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Topology {
    match_label_expressions: Vec<TopologyLabel>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TopologyLabel {
    key: CompactString,
    values: Option<Vec<CompactString>>,
}
