//! One try at placing a pod, and the writes that follow from it.

use std::sync::Arc;

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::time::after;
use kubeloom_api::value::json;
use kubeloom_apiserver::{Client, DeleteOptions, Reader};
use kubeloom_kinds::conditions::{disruption, set_condition};
use kubeloom_kinds::resources::{PODS, PVCS, PVS};
use kubeloom_store::{Key, Object};

use super::demand::{Demand, Nomination, Request};
use super::filter::Filter;
use super::hints::Diagnosis;
use super::obstacle::{Obstacle, explain_for_all};
use super::preemption::{self, Preemption};
use super::seat::Seat;
use super::verdict::Verdict;
use super::volumes::{Binding, Volumes};
use super::{NAME, Scheduler, awaits_node};
use crate::binder::{reserve, select_node};
use crate::controller::{Next, unless_gone};
use crate::views::{PodSpec, PodView};

/// How long a pod waits for its claims to be bound before it says so, in seconds.
const BIND_TIMEOUT: i64 = 600;
const UNSCHEDULABLE: &str = "Unschedulable";

/// Whose turn a pod is tried in.
#[derive(Clone, Copy, PartialEq)]
pub enum Turn {
    Own,
    /// Preemption is left to these turns, which come by priority and give the victims time to go in between.
    Queue,
}

/// The verdict on a request that did not fit. Replicas come in a row, and share it while the cache stays as it was.
#[derive(Clone)]
pub struct Failure {
    request: Arc<Request>,
    version: u64,
    outcome: Arc<(Verdict, Diagnosis)>,
}

/// The pod at `key`, if it is this scheduler's to place now.
fn schedulable(reader: &Reader, key: &Key) -> Result<Option<(Arc<Object>, PodSpec)>, Status> {
    let Some(pod) = reader.get(PODS, key) else { return Ok(None) };
    if !awaits_node(&pod, &*pod.view()?) {
        return Ok(None);
    }
    let spec = PodSpec::of(&pod)?;
    Ok((spec.scheduler_name == NAME && spec.scheduling_gates.is_empty()).then_some((pod, spec)))
}

impl Scheduler {
    pub(super) async fn attempt(
        &mut self,
        client: &Client,
        key: &Key,
        turn: Turn,
        now: Timestamp,
    ) -> Result<Next, Status> {
        let Some((pod, spec)) = schedulable(client, key)? else {
            self.queue.remove(key);
            return Ok(Next::OnChange);
        };
        let (mut awaited, read_at) = (Vec::new(), client.revision());
        let volumes = Volumes::of(client, &pod, &spec, &mut awaited)?;
        self.blocked.set(key, awaited);
        if let Some(&deadline) = self.assumed.get(key) {
            return self.await_claims(client, &pod, volumes, deadline, now).await;
        }
        let volumes = match (volumes, self.cache.nodes.count()) {
            (Ok(volumes), _) => volumes.into(),
            (Err(_), 0) => Arc::default(),
            (Err(why), nodes) => {
                self.queue.remove(key);
                self.report(client, &pod, UNSCHEDULABLE, &explain_for_all(nodes, &why), None, now).await?;
                return Ok(Next::OnChange);
            }
        };
        let demand = Arc::new(Demand::of(key.namespace(), spec));
        let selected_by = self.cache.prepare_for(&pod, &demand);
        let nominated = pod.view::<PodView>()?.is_nominated.then(|| pod.at("status.nominatedNodeName"));
        let nomination = nominated.map(|node| Nomination { pod: key.clone(), node: node.text().into() });
        let request = Arc::new(Request { demand, volumes, selected_by, nomination });
        self.carry_out(client, &pod, &request, read_at, turn, now).await
    }

    /// `request` takes in the volumes up to the revision `read_at`.
    async fn carry_out(
        &mut self,
        client: &Client,
        pod: &Arc<Object>,
        request: &Arc<Request>,
        read_at: u64,
        turn: Turn,
        now: Timestamp,
    ) -> Result<Next, Status> {
        let ((verdict, diagnosis), held) = (&*self.judge(client, request), self.brake.holds_until(&pod.uid, now));
        let (why, nominated) = match verdict {
            Verdict::Place(node) => return self.place(client, pod, request, node, now).await,
            Verdict::Preempt(_, why) if held.is_some() => (why, request.nominated_node()),
            Verdict::Preempt(preemption, why) => {
                // The report is a change, and so brings on the queue's turn.
                if turn == Turn::Own
                    && self.report(client, pod, UNSCHEDULABLE, why, request.nominated_node(), now).await?
                {
                    self.queue.insert(pod, Arc::clone(request), diagnosis, &self.cache.nodes, read_at);
                    self.queue.retry_group_of(&pod.key);
                    return Ok(Next::OnChange);
                }
                (why, Some(preemption.node.as_str()))
            }
            Verdict::Wait(why) => (why, request.nominated_node()),
            Verdict::Reject(why) => (why, None),
        };
        self.report(client, pod, UNSCHEDULABLE, why, nominated, now).await?;
        // The nomination is stored first: once the victims have gone, nothing else tells whom their room is for.
        if let (Verdict::Preempt(preemption, _), None) = (verdict, held) {
            self.preempt(client, pod, request, preemption, now).await?;
        }
        let nomination = nominated.map(|node| Nomination { pod: pod.key.clone(), node: node.into() });
        let request = Arc::new(Request { nomination, ..Request::clone(request) });
        self.queue.insert(pod, request, diagnosis, &self.cache.nodes, read_at);
        Ok(held.map_or(Next::OnChange, Next::At))
    }

    fn judge(&mut self, reader: &Reader, request: &Arc<Request>) -> Arc<(Verdict, Diagnosis)> {
        let version = self.cache.version;
        if let Some(failure) = self.latest_failure.as_ref().filter(|it| it.version == version && it.request == *request)
        {
            return Arc::clone(&failure.outcome);
        }
        let outcome = Arc::new(Verdict::of(&Filter::new(&self.cache, request), reader));
        if !matches!(outcome.0, Verdict::Place(_)) {
            self.latest_failure =
                Some(Failure { request: Arc::clone(request), version, outcome: Arc::clone(&outcome) });
        }
        outcome
    }

    /// Binds the pod; or first its claims, while a seat is kept for it.
    async fn place(
        &mut self,
        client: &Client,
        pod: &Arc<Object>,
        request: &Request,
        node: &str,
        now: Timestamp,
    ) -> Result<Next, Status> {
        let bindings = self.cache.node(node).and_then(|node| request.volumes.bindings(node.object)).unwrap_or_default();
        if bindings.is_empty() {
            return self.bind(client, pod, Arc::clone(&request.demand), node).await;
        }
        let mut awaited = Vec::new();
        for Binding { claim, volume, .. } in bindings {
            awaited.push((PVCS, claim.clone()));
            awaited.extend(volume.map(|volume| (PVS, volume.clone())));
            // If either has just gone or been taken, the pod is about to hear of it.
            match (client.get(PVCS, claim), volume.map(|volume| client.get(PVS, volume))) {
                (Some(claim), Some(Some(volume))) => drop(reserve(client, &volume, &claim).await?),
                (Some(claim), None) => drop(select_node(client, &claim, node).await?),
                _ => {}
            }
        }
        self.queue.remove(&pod.key);
        self.cache.seat(Seat::new(pod, node, Arc::clone(&request.demand)));
        self.blocked.set(&pod.key, awaited);
        let deadline = after(now, BIND_TIMEOUT);
        self.assumed.insert(pod.key.clone(), deadline);
        Ok(Next::At(deadline))
    }

    async fn await_claims(
        &mut self,
        client: &Client,
        pod: &Object,
        volumes: Result<Volumes, String>,
        deadline: Timestamp,
        now: Timestamp,
    ) -> Result<Next, Status> {
        let Some(Seat { node, demand, .. }) = self.cache.seat_of(&pod.key) else { return Ok(Next::OnChange) };
        let (node, demand) = (node.clone(), Arc::clone(demand));
        let (why, next) = match volumes.and_then(|volumes| self.are_bound(&volumes, &node)) {
            Ok(true) => return self.bind(client, pod, demand, &node).await,
            Ok(false) if now < deadline => return Ok(Next::At(deadline)),
            Ok(false) => ("context deadline exceeded".into(), Next::OnChange),
            Err(why) => {
                self.assumed.remove(&pod.key);
                self.cache.release(&pod.key);
                (why, Next::At(now))
            }
        };
        let message = format!("running PreBind plugin \"VolumeBinding\": binding volumes: {why}");
        self.report(client, pod, "SchedulerError", &message, None, now).await.map(|_| next)
    }

    /// An error if they no longer can be, or not so that `node` may use them.
    fn are_bound(&self, volumes: &Volumes, node: &str) -> Result<bool, String> {
        let node = self.cache.node(node).ok_or_else(|| format!("node {node:?} not found"))?.object;
        let is_taken = volumes.rivals.iter().any(|rival| self.cache.seat_of(rival).is_some());
        if let Some(obstacle) = is_taken.then_some(Obstacle::ClaimInUse).or(volumes.obstacles(node).pop()) {
            return Err(obstacle.to_string());
        }
        let bindings = volumes.bindings(node).unwrap_or_default();
        match bindings.iter().find(|binding| !binding.is_underway) {
            Some(binding) => Err(format!("provisioning failed for PVC {:?}", binding.claim.name())),
            None => Ok(bindings.is_empty()),
        }
    }

    async fn bind(&mut self, client: &Client, pod: &Object, demand: Arc<Demand>, node: &str) -> Result<Next, Status> {
        let bound = client.bind(pod, node).await?;
        self.events.normal(client, pod, "Scheduled", format_args!("Successfully assigned {} to {node}", pod.key)).await;
        self.cache.seat(Seat::new(&bound, node, demand));
        Ok(Next::OnChange)
    }

    /// Deletes the victims, and takes the node from the nominees of lower priority, for whom it may now be too full.
    async fn preempt(
        &mut self,
        client: &Client,
        pod: &Object,
        request: &Request,
        preemption: &Preemption,
        now: Timestamp,
    ) -> Result<(), Status> {
        let Preemption { node, victims } = preemption;
        let why = format!("{NAME}: preempting to accommodate a higher priority pod");
        for Seat { pod: victim, .. } in victims.iter().filter_map(|victim| self.cache.seat_of(victim)) {
            let mut condition = disruption(preemption::REASON, &why);
            condition.set("observedGeneration", victim.generation);
            unless_gone(client.edit_status(victim, |status| set_condition(status, condition.clone(), now)).await)?;
            if victim.deleting.is_none() {
                unless_gone(client.delete(victim, DeleteOptions::default()).await)?;
                let message = format!("Preempted by pod {} on node {node}", pod.uid);
                self.events.normal(client, victim, "Preempted", message).await;
            }
        }
        for nominee in
            self.cache.nominees_for(node).filter(|nominee| nominee.demand.priority() < request.demand.priority())
        {
            unless_gone(client.edit_status(&nominee.pod, |status| drop(status.unset("nominatedNodeName"))).await)?;
        }
        Ok(())
    }

    /// Tells a pod why it is not scheduled and which node it is `nominated` for, and says whether that was news.
    async fn report(
        &mut self,
        client: &Client,
        pod: &Object,
        reason: &str,
        message: &str,
        nominated: Option<&str>,
        now: Timestamp,
    ) -> Result<bool, Status> {
        let condition = json!({
            "type": "PodScheduled",
            "status": "False",
            "reason": reason,
            "message": message,
            "observedGeneration": pod.generation,
        });
        let written = client
            .edit_status(pod, |status| {
                set_condition(status, condition.clone(), now);
                status.set("nominatedNodeName", nominated);
            })
            .await?;
        let is_news = written.revision != pod.revision;
        if is_news {
            self.reported = written.revision;
            self.events.warning(client, pod, "FailedScheduling", message).await;
        }
        Ok(is_news)
    }
}
