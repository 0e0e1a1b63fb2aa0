//! Cordons a node, evicts its pods, and waits until they are gone.

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::{BoxFuture, join_all};
use k8s_openapi::api::core::v1::Node;
use kubeloom_api::json::ValueExt;
use tokio::time::Instant;

use super::evict::Options;
use super::{DrainError, Drained, Hazard, PodName, hazard};
use crate::readiness::together;
use crate::{Error, ErrorKind, Named, Object, Result};

impl Named<Node> {
    /// Cordons it, evicts its pods as fast as their PodDisruptionBudgets allow, and waits until they are gone. As with
    /// kubectl, it evicts nothing if a pod is a [hazard](Hazard) that it was not told about.
    ///
    /// ```no_run
    /// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
    /// let node = client.nodes().named("node-1");
    /// node.drain().ignore_daemon_sets().await?;
    /// node.uncordon().await?;
    /// # Ok(()) }
    /// ```
    pub fn drain(&self) -> Drain {
        Drain { node: self.clone(), accepted: Vec::new(), options: Options::default() }
    }
}

/// A drain that has yet to begin.
#[derive(Debug)]
#[must_use = "a drain begins when it is awaited"]
pub struct Drain {
    node: Named<Node>,
    accepted: Vec<Hazard>,
    options: Options,
}

/// A pod that is to be evicted.
struct Tenant {
    name: PodName,
    handle: Named<Object>,
    uid: String,
}

impl Drain {
    /// Leaves the pods of DaemonSets running.
    pub fn ignore_daemon_sets(self) -> Self {
        self.accepting(Hazard::DaemonSet)
    }

    /// Also evicts the pods that no controller will replace, as kubectl's `--force` does.
    pub fn evict_unmanaged(self) -> Self {
        self.accepting(Hazard::Unmanaged)
    }

    /// Also evicts the pods that have `emptyDir` volumes, whose data is then lost.
    pub fn delete_empty_dir_data(self) -> Self {
        self.accepting(Hazard::EmptyDir)
    }

    /// Gives each pod this long to stop, rounded up to seconds, instead of the time that it asks for.
    pub fn grace_period(mut self, period: Duration) -> Self {
        self.options.grace_period = Some(period);
        self
    }

    /// Bounds the evictions and the wait together; five minutes by default. Each pod is tried at least once.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.options.timeout = timeout;
        self
    }

    /// Has the server check the cordon and each eviction, once, but change nothing. No eviction then counts against a
    /// budget, so only a budget that allows none refuses.
    pub fn dry_run(mut self) -> Self {
        self.options.dry_run = true;
        self
    }

    fn accepting(mut self, hazard: Hazard) -> Self {
        self.accepted.push(hazard);
        self
    }

    async fn run(self) -> Result<Drained, DrainError> {
        let started = Instant::now();
        // A drain that is refused should leave the node in service. But pods may arrive until it is cordoned.
        self.node.cordon().dry_run().await?;
        let survey = self.survey().await?;
        let (tenants, skipped) = if self.options.dry_run { survey } else { self.cordon_and_survey().await? };
        let outcomes = self.evict(&tenants, started).await;

        let (mut drained, mut remaining) = (Drained { evicted: Vec::new(), skipped }, Vec::new());
        for (Tenant { name, .. }, outcome) in tenants.into_iter().zip(outcomes) {
            match outcome {
                Ok(()) => drained.evicted.push(name),
                Err(reason) => remaining.push((name, reason)),
            }
        }
        if remaining.is_empty() { Ok(drained) } else { Err(DrainError::Incomplete { drained, remaining }) }
    }

    /// A failure takes back the cordon, unless the node had one before.
    async fn cordon_and_survey(&self) -> Result<(Vec<Tenant>, Vec<PodName>), DrainError> {
        if self.node.require().await?.spec.is_some_and(|spec| spec.unschedulable == Some(true)) {
            return self.survey().await;
        }
        let outcome = match self.node.cordon().await {
            Ok(_) => self.survey().await,
            // It may have been stored all the same.
            Err(error) if error.is_outage() => Err(error.into()),
            Err(error) => return Err(error.into()),
        };
        match outcome {
            Err(cause) => match self.node.uncordon().await {
                Ok(_) => Err(cause),
                Err(error) => Err(DrainError::LeftCordoned { cause: cause.into(), error }),
            },
            survey => survey,
        }
    }

    /// The pods to evict, and those to leave.
    async fn survey(&self) -> Result<(Vec<Tenant>, Vec<PodName>), DrainError> {
        let pods = self.node.address.client.pods().untyped();
        let (mut tenants, mut skipped, mut refused) = (Vec::new(), Vec::new(), Vec::new());
        for pod in pods.everywhere().with_field("spec.nodeName", self.node.name()).list().await? {
            let name = PodName::of(&pod);
            if hazard::is_mirror(&pod) {
                skipped.push(name);
                continue;
            }
            let hazards = hazard::hazards(&pod, self.has_daemon_set(&pod).await?);
            refused.extend(hazards.iter().filter(|it| !self.accepted.contains(it)).map(|it| (name.clone(), *it)));
            if hazards.contains(&Hazard::DaemonSet) {
                skipped.push(name);
            } else {
                let handle = pods.within(&name.namespace).named(&name.name);
                tenants.push(Tenant { name, handle, uid: pod.at("metadata.uid").text().to_owned() });
            }
        }
        if refused.is_empty() { Ok((tenants, skipped)) } else { Err(DrainError::Refused(refused)) }
    }

    async fn has_daemon_set(&self, pod: &Object) -> Result<bool> {
        let Some((namespace, name)) = pod.namespace().zip(hazard::daemon_set_of(pod)) else { return Ok(false) };
        self.node.address.client.daemon_sets().within(namespace).named(name).exists().await
    }

    /// All at once, so that no pod waits behind another's budget.
    async fn evict(&self, tenants: &[Tenant], started: Instant) -> Vec<Result<()>> {
        let mut outcomes = join_all(tenants.iter().map(|it| self.options.insist(&it.handle, &it.uid, started))).await;
        if self.options.dry_run {
            return outcomes;
        }
        let leaving = tenants.iter().zip(&mut outcomes).filter(|(_, outcome)| outcome.is_ok());
        let (ends, outcomes_of_leaving): (Vec<_>, Vec<_>) =
            leaving.map(|(it, outcome)| (self.options.end_of(&it.handle, &it.uid, started), outcome)).unzip();
        for (outcome, end) in outcomes_of_leaving.into_iter().zip(together(ends).collect::<Vec<_>>().await) {
            *outcome = end.unwrap_or_else(|| Err(Error::new(ErrorKind::Timeout, "it was evicted, but not seen to go")));
        }
        outcomes
    }
}

impl IntoFuture for Drain {
    type Output = Result<Drained, DrainError>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}
