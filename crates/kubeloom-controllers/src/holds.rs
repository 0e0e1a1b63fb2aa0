//! What two pods on one node cannot both have: a host port, or a disk that they name inline.

use std::collections::BTreeMap;

use compact_str::{CompactString, format_compact};
use kubeloom_api::json::ValueExt;
use serde_json::Value;

use crate::counts::Counts;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hold {
    /// Such as `TCP/80`.
    what: CompactString,
    access: Access,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Access {
    Whole,
    /// A port on one of the node's addresses.
    Address(CompactString),
    ReadOnly,
}

/// The holds of the pods on one node.
#[derive(Default)]
pub struct Holds(BTreeMap<CompactString, Counts<Access>>);

impl Hold {
    /// A pod's host ports. An init container's count only if it is a sidecar. On the host's network, defaulting has
    /// made every port one.
    pub fn ports(spec: &Value) -> impl Iterator<Item = Self> {
        let sidecars = spec["initContainers"].items().iter().filter(|container| container["restartPolicy"] == "Always");
        let ports = sidecars.chain(spec["containers"].items()).flat_map(|container| container["ports"].items());
        ports.filter(|port| port["hostPort"].int() > 0).map(|port| Self {
            what: format_compact!("{}/{}", port["protocol"].text(), port["hostPort"]),
            access: match port["hostIP"].text() {
                "" | "0.0.0.0" => Access::Whole,
                address => Access::Address(address.into()),
            },
        })
    }

    /// A pod's inline disks.
    pub fn disks(spec: &Value) -> Vec<Self> {
        let mut disks = Vec::new();
        for (kind, source) in spec["volumes"].items().iter().flat_map(ValueExt::entries) {
            let mut hold = |id: CompactString| {
                let is_shared = source["readOnly"].flag() && kind != "awsElasticBlockStore";
                let access = if is_shared { Access::ReadOnly } else { Access::Whole };
                disks.push(Self { what: format_compact!("{kind}/{id}"), access });
            };
            match kind {
                "awsElasticBlockStore" => hold(source["volumeID"].text().into()),
                "gcePersistentDisk" => hold(source["pdName"].text().into()),
                "iscsi" => hold(source["iqn"].text().into()),
                "rbd" => (source["monitors"].items().iter())
                    .for_each(|monitor| hold(format_compact!("{monitor}{}{}", source["pool"], source["image"]))),
                _ => {}
            }
        }
        disks
    }

    pub fn clashes_with(&self, other: &Self) -> bool {
        self.what == other.what && self.access.excludes(&other.access)
    }
}

impl Access {
    fn excludes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::ReadOnly, Self::ReadOnly) => false,
            (Self::Address(own), Self::Address(other)) => own == other,
            _ => true,
        }
    }
}

impl Holds {
    /// Takes a hold with 1, and gives it up with -1.
    pub fn shift(&mut self, hold: &Hold, by: i64) {
        let holders = self.0.entry(hold.what.clone()).or_default();
        holders.shift(hold.access.clone(), by);
        if holders.kinds() == 0 {
            self.0.remove(&hold.what);
        }
    }

    /// How many of them stand in the way of `hold`.
    pub fn clashes(&self, hold: &Hold) -> i64 {
        let holders = self.0.get(&hold.what).into_iter().flat_map(Counts::iter);
        holders.filter(|(access, _)| hold.access.excludes(access)).map(|(_, count)| count).sum()
    }
}
