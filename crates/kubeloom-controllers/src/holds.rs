//! What two pods on one node cannot both have: a host port, or a disk that they name inline.

use std::collections::BTreeMap;

use compact_str::{CompactString, format_compact};

use crate::counts::Counts;
use crate::views::PodSpec;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hold {
    /// Such as `TCP/80`.
    pub what: CompactString,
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
#[derive(Clone, Default)]
pub struct Holds(BTreeMap<CompactString, Counts<Access>>);

impl Hold {
    /// A pod's host ports. An init container's count only if it is a sidecar. On the host's network, defaulting has
    /// made every port one.
    pub fn ports(spec: &PodSpec) -> impl Iterator<Item = Self> {
        let sidecars = spec.init_containers.iter().filter(|container| container.restart_policy == "Always");
        let ports = sidecars.chain(&spec.containers).flat_map(|container| &container.ports);
        ports.filter(|port| port.host_port > 0).map(|port| Self {
            what: format_compact!("{}/{}", port.protocol, port.host_port),
            access: match port.host_ip.as_str() {
                "" | "0.0.0.0" => Access::Whole,
                address => Access::Address(address.into()),
            },
        })
    }

    /// A pod's inline disks.
    pub fn disks(spec: &PodSpec) -> Vec<Self> {
        let mut disks = Vec::new();
        let mut hold = |what, is_shared| {
            disks.push(Self { what, access: if is_shared { Access::ReadOnly } else { Access::Whole } });
        };
        for volume in &spec.volumes {
            if let Some(disk) = &volume.aws_elastic_block_store {
                hold(format_compact!("ebs/{}", disk.name), false);
            } else if let Some(disk) = &volume.gce_persistent_disk {
                hold(format_compact!("gce/{}", disk.name), disk.read_only);
            } else if let Some(disk) = &volume.iscsi {
                hold(format_compact!("iscsi/{}", disk.name), disk.read_only);
            } else if let Some(disk) = &volume.rbd {
                for monitor in disk.monitors.iter().flatten() {
                    hold(format_compact!("rbd/{:?}", (monitor, &disk.pool, &disk.name)), disk.read_only);
                }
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
