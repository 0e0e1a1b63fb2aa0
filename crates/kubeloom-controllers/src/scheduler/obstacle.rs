//! Why a node will not do, in upstream's words.

use std::fmt::{self, Display};

use crate::counts::Counts;

/// A reason why a pod cannot go on a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle<'a> {
    /// The pod's node affinity names other nodes.
    NotNamed,
    Cordoned,
    Taint,
    NodeAffinity,
    Port,
    /// Other pods have taken the resource.
    Taken(&'a str),
    /// Even the empty node has too little of it.
    TooSmall(&'a str),
    Disk,
    ClaimInUse,
    VolumeAffinity,
    NoVolume,
    VolumeZone,
    NoTopologyLabel,
    Skew,
    PodAffinity,
    PodAntiAffinity,
    /// Another pod's anti-affinity.
    Repelled,
}

impl Obstacle<'_> {
    /// Whether it might go if pods left the node.
    pub fn yields_to_preemption(&self) -> bool {
        use Obstacle::*;
        matches!(self, Port | Taken(_) | Disk | ClaimInUse | Skew | PodAntiAffinity | Repelled)
    }
}

impl Display for Obstacle<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotNamed => "node(s) didn't satisfy plugin(s) [NodeAffinity]",
            Self::Cordoned => "node(s) were unschedulable",
            Self::Taint => "node(s) had untolerated taint(s)",
            Self::NodeAffinity => "node(s) didn't match Pod's node affinity/selector",
            Self::Port => "node(s) didn't have free ports for the requested pod ports",
            Self::Taken("pods") | Self::TooSmall("pods") => "Too many pods",
            Self::Taken(resource) | Self::TooSmall(resource) => return write!(f, "Insufficient {resource}"),
            Self::Disk => "node(s) had no available disk",
            Self::ClaimInUse => {
                "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by \
                 another pod"
            }
            Self::VolumeAffinity => "node(s) didn't match PersistentVolume's node affinity",
            Self::NoVolume => "node(s) didn't find available persistent volumes to bind",
            Self::VolumeZone => "node(s) had no available volume zone",
            Self::NoTopologyLabel => "node(s) didn't match pod topology spread constraints (missing required label)",
            Self::Skew => "node(s) didn't match pod topology spread constraints",
            Self::PodAffinity => "node(s) didn't match pod affinity rules",
            Self::PodAntiAffinity => "node(s) didn't match pod anti-affinity rules",
            Self::Repelled => "node(s) didn't satisfy existing pods anti-affinity rules",
        })
    }
}

/// The sentence that counts the `reasons` why none of the `nodes` will do.
pub fn explain(nodes: usize, reasons: impl IntoIterator<Item: Display>) -> String {
    let mut counts = Counts::default();
    reasons.into_iter().for_each(|reason| _ = counts.shift(reason.to_string(), 1));
    let mut parts: Vec<_> = counts.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
    parts.sort();
    format!("0/{nodes} nodes are available: {}.", parts.join(", "))
}

/// The message of a pod that can go on none of the `nodes`, for a reason that lies with none of them. The odd ending
/// is upstream's.
pub fn explain_for_all(nodes: usize, why: &str) -> String {
    format!("0/{nodes} nodes are available: {why}. not found")
}

/// Adds to an explanation why preemption does not help.
pub fn with_preemption(explanation: &str, why: &str) -> String {
    format!("{explanation} no new claims to deallocate, preemption: {why}")
}
