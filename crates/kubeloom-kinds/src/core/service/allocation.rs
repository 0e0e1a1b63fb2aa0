//! Cluster IPs and node ports. The store's index is the only lasting record of what is taken, so nothing can leak.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;
use std::ops::RangeInclusive;

use compact_str::{CompactString, format_compact};
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{FieldError, Problem, Status};
use kubeloom_api::value::Value;

use super::{has_cluster_ip, has_health_check, has_node_ports, is_headless, node_ports, ports_mut};
use crate::formats::parse_ip;
use crate::index::{ALLOCATED, Entry};
use crate::ranges::ServiceRanges;
use crate::strategy::Write;

/// Numbers to hand out. The lowest go last, which leaves them to Services that ask for one by name.
struct Pool {
    all: RangeInclusive<i64>,
    kept_back: i64,
}

impl Pool {
    /// One in `share` is kept back, within the `bounds` that upstream has; none of a pool that small.
    fn new(all: RangeInclusive<i64>, share: i64, bounds: RangeInclusive<i64>) -> Self {
        let (size, (least, most)) = (all.end() - all.start() + 1, bounds.into_inner());
        Self { all, kept_back: if size <= least { 0 } else { ((size + 2) / share).clamp(least, most) } }
    }

    fn pick(&self, write: &Write<'_>, reserve: impl Fn(i64) -> bool) -> Option<i64> {
        let (low, high) = (*self.all.start(), *self.all.end());
        let start = write.cluster.random(low + self.kept_back..=high);
        (start..=high).chain((low..start).rev()).find(|&number| reserve(number))
    }
}

/// What a Service keeps from all others.
pub fn holdings(spec: &Value) -> Vec<Entry> {
    let ports: HashSet<_> = node_ports(spec).chain(spec["healthCheckNodePort"].as_i64()).collect();
    let address = parse_ip(spec["clusterIP"].text()).map(of_address);
    address.into_iter().chain(ports.into_iter().map(of_port)).map(|holding| (ALLOCATED, holding)).collect()
}

fn of_address(address: IpAddr) -> CompactString {
    format_compact!("{}", address.to_canonical())
}

fn of_port(port: i64) -> CompactString {
    format_compact!(":{port}")
}

/// Gives `service` the address and ports that it asks for, and picks those that it leaves open.
pub fn allocate(service: &mut Value, write: &Write<'_>) -> Result<(), Status> {
    let name = service["metadata"]["name"].text().to_owned();
    let mut allocator = Allocator { write, ranges: write.cluster.service_ranges(), name, claimed: HashSet::new() };
    let spec = service.field("spec");
    let had_address = write.old.is_some_and(|old| has_cluster_ip(&old["spec"]));
    if has_cluster_ip(spec) && !is_headless(spec) && !had_address {
        allocator.cluster_ip(spec)?;
    }
    if has_node_ports(spec) {
        allocator.node_ports(spec)?;
    }
    if has_health_check(spec) && !write.old.is_some_and(|old| has_health_check(&old["spec"])) {
        allocator.health_check_port(spec)?;
    }
    Ok(())
}

struct Allocator<'a> {
    write: &'a Write<'a>,
    ranges: &'a ServiceRanges,
    name: String,
    /// The node ports that this write has taken so far.
    claimed: HashSet<i64>,
}

impl Allocator<'_> {
    fn refusal(&self, path: String, value: &Value, why: String) -> Status {
        let fault = FieldError::new(path, Problem::Invalid(value.to_string()), why);
        Status::invalid(self.write.qualified_kind(), &self.name, &[fault])
    }

    fn cluster_ip(&self, spec: &mut Value) -> Result<(), Status> {
        if let Some(wanted) = parse_ip(spec["clusterIP"].text()) {
            return self.check_address(wanted.to_canonical()).map_err(|why| {
                let why = format!("failed to allocate IP {wanted}: {why}");
                self.refusal("spec.clusterIPs".into(), &spec["clusterIPs"], why)
            });
        }
        let address = |host: i64| IpAddr::from(self.ranges.address(host));
        // A dry run shows the network's own address, which no Service can have.
        let host = if self.write.dry_run {
            Some(0)
        } else {
            Pool::new(self.ranges.hosts(), 16, 16..=256)
                .pick(self.write, |host| self.write.cluster.reserve(&of_address(address(host))))
        };
        let picked = address(host.ok_or_else(|| Status::internal("failed to allocate a serviceIP: range is full"))?);
        spec.set("clusterIP", picked.to_string());
        spec.set("clusterIPs", vec![picked.to_string()]);
        Ok(())
    }

    fn check_address(&self, address: IpAddr) -> Result<(), String> {
        let is_in_range =
            matches!(address, IpAddr::V4(address) if self.ranges.hosts().contains(&self.ranges.host_of(address)));
        match (is_in_range, self.write.dry_run) {
            (true, dry_run) if dry_run || self.write.cluster.reserve(&of_address(address)) => Ok(()),
            (true, _) => Err("provided IP is already allocated".into()),
            (false, false) => Err("the provided network does not match the current range".into()),
            (false, true) => {
                let range = self.ranges.cidr();
                Err(format!("the provided IP ({address}) is not in the valid range. The range of valid IPs is {range}"))
            }
        }
    }

    fn node_ports(&mut self, spec: &mut Value) -> Result<(), Status> {
        let held: HashSet<_> = self.write.old.into_iter().flat_map(|old| node_ports(&old["spec"])).collect();
        let may_pick = spec["allocateLoadBalancerNodePorts"] != false;
        // In a new Service, the protocols of one port number share a node port.
        let mut shared = HashMap::new();
        for (index, port) in spec["ports"].items().iter().enumerate() {
            let Some(wanted) = port["nodePort"].as_i64().filter(|wanted| !held.contains(wanted)) else { continue };
            let is_twin = shared.insert(port["port"].int(), wanted) == Some(wanted);
            let is_repeated_in_update = self.write.old.is_some() && self.claimed.contains(&wanted);
            if !is_twin && !is_repeated_in_update {
                self.claim(wanted)
                    .map_err(|why| self.refusal(format!("spec.ports[{index}].nodePort"), &wanted.into(), why))?;
            }
        }
        for port in ports_mut(spec).iter_mut().filter(|port| may_pick && port["nodePort"].is_null()) {
            let twin = shared.get(&port["port"].int()).copied().filter(|_| self.write.old.is_none());
            let number = twin.map_or_else(|| self.pick_port(), Ok)?;
            shared.insert(port["port"].int(), number);
            port.set("nodePort", number);
        }
        Ok(())
    }

    fn health_check_port(&mut self, spec: &mut Value) -> Result<(), Status> {
        match spec["healthCheckNodePort"].as_i64() {
            None => self.pick_port().map(|port| spec.set("healthCheckNodePort", port)),
            Some(wanted) => self.claim(wanted).map_err(|why| {
                Status::internal(format_args!("failed to allocate requested HealthCheck NodePort {wanted}: {why}"))
            }),
        }
    }

    fn claim(&mut self, port: i64) -> Result<(), String> {
        // Upstream's dry run does not look at the range.
        if !self.ranges.node_ports().contains(&port) && !self.write.dry_run {
            let (low, high) = self.ranges.node_ports().into_inner();
            Err(format!("provided port is not in the valid range. The range of valid ports is {low}-{high}"))
        } else if self.write.cluster.reserve(&of_port(port)) && self.claimed.insert(port) {
            Ok(())
        } else {
            Err("provided port is already allocated".into())
        }
    }

    fn pick_port(&mut self) -> Result<i64, Status> {
        let port = if self.write.dry_run {
            // A dry run shows ports past the range, which no Service can have.
            Some(self.ranges.node_ports().end() + 2 + self.claimed.len() as i64)
        } else {
            Pool::new(self.ranges.node_ports(), 32, 16..=128)
                .pick(self.write, |port| !self.claimed.contains(&port) && self.write.cluster.reserve(&of_port(port)))
        };
        let port = port.ok_or_else(|| Status::internal("failed to allocate a nodePort: range is full"))?;
        self.claimed.insert(port);
        Ok(port)
    }
}
