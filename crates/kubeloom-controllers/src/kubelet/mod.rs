//! One kubelet for all the nodes that are Ready.
//!
//! No image is pulled: a container follows its outcome, or runs as a local process.

mod admission;
mod config;
mod container;
mod memory;
mod needs;
mod pod;
mod report;
mod save;
mod start;
mod step;
mod supervise;
mod sysctls;

use std::net::Ipv4Addr;
use std::sync::Arc;

use async_trait::async_trait;
use compact_str::CompactString;
use foldhash::HashMap;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::time::stamp;
use kubeloom_api::user::User;
use kubeloom_api::value::Value;
use kubeloom_apiserver::{Client, DeleteOptions, Reader};
use kubeloom_kinds::resources::{CONFIG_MAPS, NODES, PODS, PVCS, PVS, SECRETS};
use kubeloom_store::{Change, Key, Object};

use crate::views::{NodeView, PodView, on_node};
use admission::{Admission, Rejection};
use memory::Memory;
use pod::Pod;
use step::{Event, Step};

use crate::blocked::Blocked;
use crate::brake::Brake;
use crate::controller::{Controller, KUBELET, Next, Wake, unless_gone};
use crate::events::{Origin, Recorder};
use crate::host::Host;

/// Pod addresses are handed out in turn from 10.128.0.0/9.
const POD_NETWORK: Ipv4Addr = Ipv4Addr::new(10, 128, 0, 0);
const POD_SUBNETS: u32 = 1 << 15;
const HOSTS_PER_SUBNET: u32 = 254;

/// It is saved without its host.
pub struct Kubelet<H = Host> {
    events: Recorder,
    blocked: Blocked,
    admission: Admission,
    brake: Brake,
    host: H,
    /// By the uid of the pod, for those of which there is something to remember.
    memories: HashMap<CompactString, Vec<Memory>>,
    /// By uid too: the status that a step came to and could not write. The next step goes on from that.
    unreported: HashMap<CompactString, Value>,
    addresses_given: u32,
    /// The revision of its latest write, which is no reason to look at that pod again.
    reported: u64,
}

#[async_trait(?Send)]
impl Controller for Kubelet {
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let object = change.latest();
        self.brake.observe(change);
        match &*object.resource {
            PODS => self.observe_pod(change, wake)?,
            PVCS => self.blocked.wake(PVCS, &object.key, wake),
            PVS => self.blocked.wake(PVS, &object.key, wake),
            CONFIG_MAPS => self.blocked.wake(CONFIG_MAPS, &object.key, wake),
            SECRETS => self.blocked.wake(SECRETS, &object.key, wake),
            NODES => {
                self.blocked.wake(NODES, &object.key, wake);
                if is_ready(change.current())? && !is_ready(change.old())? {
                    reader.find(PODS, "", on_node(object.name())).iter().for_each(|pod| wake.object(pod));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn observe_runtime(&mut self, pod: &Key, wake: &mut Wake<'_>) {
        wake.key(PODS, pod.clone());
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let Some(pod) = client.get(PODS, key) else { return Ok(Next::OnChange) };
        let view = pod.view::<PodView>()?;
        let Some(node) = client.get(NODES, &Key::new("", &view.node)) else { return Ok(Next::OnChange) };
        let client = &client.acting_as(node_user(&view.node));
        if !is_ready(Some(&node))? {
            Ok(Next::OnChange)
        } else if view.has_ended() {
            self.wind_up(client, &pod).await.map(|()| Next::OnChange)
        } else {
            self.run(client, &pod, &node, now).await
        }
    }
}

fn is_ready(node: Option<&Arc<Object>>) -> Result<bool, Status> {
    node.map_or(Ok(false), |node| Ok(node.view::<NodeView>()?.ready))
}

impl Kubelet {
    pub fn new(reader: &Reader, host: Host) -> Self {
        // Pods that outlived a restart keep their addresses.
        let turns = reader.list(PODS, "").into_iter().filter_map(|pod| turn_of_address(&pod));
        let addresses_given = turns.max().map_or(0, |last| (last + 1) % (POD_SUBNETS * HOSTS_PER_SUBNET));
        Self {
            host,
            events: Recorder::new(KUBELET),
            blocked: Blocked::default(),
            admission: Admission::default(),
            brake: Brake::default(),
            memories: HashMap::default(),
            unreported: HashMap::default(),
            addresses_given,
            reported: 0,
        }
    }

    fn observe_pod(&mut self, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let (pod, view) = (change.latest(), change.latest().view::<PodView>()?);
        if self.admission.observe(change, &view)? {
            self.blocked.wake(NODES, &Key::new("", &view.node), wake);
        }
        if change.current().is_none() {
            self.blocked.clear(&pod.key);
            self.memories.remove(&pod.uid);
            self.unreported.remove(&pod.uid);
            self.host.logs.forget(&pod.uid);
            self.host.runtime.iter().for_each(|runtime| runtime.forget(&pod.uid));
        } else if change.revision != self.reported && !view.node.is_empty() {
            wake.object(pod);
        }
        Ok(())
    }

    /// Takes a pod one step on, with one write.
    async fn run(
        &mut self,
        client: &Client,
        stored: &Arc<Object>,
        node: &Object,
        now: Timestamp,
    ) -> Result<Next, Status> {
        let mut object = stored.to_value();
        if let Some(status) = self.unreported.get(&stored.uid) {
            object.set("status", status.clone());
        }
        if let Some(rejection) = self.admission.admit(stored, &object, node)? {
            return self.reject(client, stored, node.name(), &rejection, now).await;
        }
        let (host, node) = (node.name(), node.view::<NodeView>()?);
        let address = match object["status"]["podIP"].text() {
            "" if object["spec"]["hostNetwork"].flag() => node.address.to_string(),
            "" => self.free_address().to_string(),
            own => own.into(),
        };
        let step = Step {
            pod: &object,
            now,
            reader: client,
            host: &self.host,
            host_ip: &node.address,
            pod_ip: &address,
            awaited: Vec::new(),
            events: Vec::new(),
            again: None,
        };
        let mut pod = Pod::resume(step, self.memories.remove(&stored.uid).unwrap_or_default());
        let had_sandbox = pod.has_sandbox;
        if stored.deleting.is_some() {
            pod.terminate();
        } else {
            pod.advance();
        }
        if pod.has_sandbox && !had_sandbox && !object["spec"]["hostNetwork"].flag() {
            self.addresses_given = (self.addresses_given + 1) % (POD_SUBNETS * HOSTS_PER_SUBNET);
        }
        let written = self.write_status(client, stored, |status| pod.report(status)).await;
        if written.is_ok() {
            self.unreported.remove(&stored.uid);
        } else {
            pod.report(self.unreported.entry(stored.uid.clone()).or_insert_with(|| object["status"].clone()));
        }
        let Pod { step: Step { awaited, events, again, .. }, containers, .. } = pod;
        if containers.iter().any(|container| container.memory != Memory::default()) {
            self.memories.insert(stored.uid.clone(), containers.into_iter().map(|it| it.memory).collect());
        }
        for Event { r#type, reason, message, field_path } in &events {
            let origin = Origin { host, field_path };
            self.events.record(client, stored, origin, r#type, reason, message).await;
        }
        self.blocked.set(&stored.key, awaited);
        let written = written?;
        if written.revision != stored.revision {
            self.reported = written.revision;
        }
        if written.view::<PodView>()?.has_ended() {
            return self.wind_up(client, &written).await.map(|()| Next::OnChange);
        }
        Ok(again.map_or(Next::OnChange, Next::At))
    }

    /// Fails a pod that its node will not take. None of its containers gets a status. While the brake holds, the pod
    /// only shows the reason, and starts after all if that is mended.
    async fn reject(
        &mut self,
        client: &Client,
        pod: &Object,
        node: &str,
        Rejection { reason, message }: &Rejection,
        now: Timestamp,
    ) -> Result<Next, Status> {
        let turn = self.brake.delays_loss_of(client, pod, now);
        client
            .edit_status(pod, |status| {
                status.set("reason", reason.as_str());
                status.set("message", format!("Pod was rejected: {message}"));
                status.set("observedGeneration", pod.generation);
                if turn.is_none() {
                    status.set("phase", "Failed");
                    status.set("startTime", stamp(now));
                }
            })
            .await?;
        self.blocked.set(&pod.key, Vec::from_iter(turn.map(|_| (NODES, Key::new("", node)))));
        if let Some(turn) = turn {
            return Ok(Next::At(turn));
        }
        let origin = Origin { host: node, field_path: "" };
        self.events.record(client, pod, origin, "Warning", reason, message).await;
        Ok(Next::OnChange)
    }

    /// A step cannot be taken twice, since it may have started a process. So its report goes on top of whatever has
    /// been written in the meantime, unless that ended the pod.
    async fn write_status(
        &self,
        client: &Client,
        pod: &Arc<Object>,
        report: impl Fn(&mut Value) + Sync,
    ) -> Result<Arc<Object>, Status> {
        let mut pod = Arc::clone(pod);
        loop {
            match client.edit_status(&pod, &report).await {
                Err(status) if status.reason == Reason::Conflict => {
                    match client.get(PODS, &pod.key).filter(|it| it.uid == pod.uid && it.revision > pod.revision) {
                        Some(newer) if !newer.view::<PodView>()?.has_ended() => pod = newer,
                        _ => return Err(status),
                    }
                }
                outcome => return outcome,
            }
        }
    }

    /// Frees what a pod that has ended holds, its logs aside, and completes its deletion.
    async fn wind_up(&mut self, client: &Client, pod: &Object) -> Result<(), Status> {
        self.unreported.remove(&pod.uid);
        if self.memories.remove(&pod.uid).is_some() {
            self.host.runtime.iter().for_each(|runtime| runtime.forget(&pod.uid));
        }
        if pod.deleting.is_some() && pod.view::<PodView>()?.deletion_grace > 0 {
            unless_gone(client.delete(pod, DeleteOptions { grace_period: Some(0), ..DeleteOptions::default() }).await)
        } else {
            Ok(())
        }
    }

    fn free_address(&self) -> Ipv4Addr {
        let (subnet, host) = (self.addresses_given / HOSTS_PER_SUBNET, self.addresses_given % HOSTS_PER_SUBNET + 1);
        Ipv4Addr::from_bits(POD_NETWORK.to_bits() | subnet << 8 | host)
    }
}

/// Whom the kubelet of the node `name` writes as.
pub fn node_user(name: &str) -> User {
    User::new(&format!("system:node:{name}"), ["system:nodes"])
}

/// How many addresses come before that of `pod`, if it has one of ours.
fn turn_of_address(pod: &Object) -> Option<u32> {
    let address: Ipv4Addr = pod.at("status.podIP").text().parse().ok()?;
    let offset = address.to_bits().checked_sub(POD_NETWORK.to_bits())?;
    let (subnet, host) = (offset >> 8, offset & 0xff);
    (subnet < POD_SUBNETS && (1..=HOSTS_PER_SUBNET).contains(&host)).then(|| subnet * HOSTS_PER_SUBNET + host - 1)
}
