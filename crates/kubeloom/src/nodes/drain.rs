//! Cordons a node, evicts its pods, and waits until they are gone.

use std::time::Duration;

use futures_util::future::BoxFuture;
use k8s_openapi::api::core::v1::Node;
use tokio::time::Instant;

use super::evict::Options;
use super::removal::{Fate, Listener, Removal};
use super::survey::{Criteria, Survey};
use super::{DrainError, Drained, Hazard, PodName, Progress};
use crate::debug::debug_by;
use crate::{LabelSelector, Named};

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
        let (criteria, options) = Default::default();
        Drain { node: self.clone(), cordons: true, criteria, options, listener: Box::new(|_, _| {}) }
    }
}

/// A drain that has yet to begin.
#[must_use = "a drain begins when it is awaited"]
pub struct Drain {
    node: Named<Node>,
    cordons: bool,
    criteria: Criteria,
    options: Options,
    listener: Box<Listener>,
}

debug_by!(Drain { node, cordons, criteria, options });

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

    /// Only the pods that `labels` select; the others are no hazard either. An empty selector is
    /// [`Invalid`](crate::ErrorKind::Invalid).
    pub fn matching(mut self, labels: &LabelSelector) -> Self {
        self.criteria.labels = Some(labels.clone());
        self
    }

    /// Deletes the pods instead of evicting them, whatever their PodDisruptionBudgets say.
    pub fn disable_eviction(mut self) -> Self {
        self.options.deletes = true;
        self
    }

    /// Gives up on a pod, without failing, once it is this long past its `deletionTimestamp`, as one on a dead node is.
    pub fn abandon_after(mut self, patience: Duration) -> Self {
        self.criteria.patience = Some(patience);
        self
    }

    /// Leaves the cordon to the caller, who may want it to outlast a refusal, or to be on several nodes first.
    pub fn without_cordon(self) -> Self {
        Self { cordons: false, ..self }
    }

    /// Asks again at this interval when an eviction is refused, even in a dry run. By default the pause grows to three
    /// seconds.
    pub fn retry_every(mut self, interval: Duration) -> Self {
        self.options.interval = Some(interval);
        self
    }

    /// Sets [how many pods one request lists](crate::List::page_size).
    pub fn page_size(mut self, pods: u32) -> Self {
        self.criteria.page_size = Some(pods);
        self
    }

    /// Calls `listener` as each pod's turn comes and ends.
    pub fn on_progress(self, listener: impl Fn(&PodName, Progress<'_>) + Send + Sync + 'static) -> Self {
        Self { listener: Box::new(listener), ..self }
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

    /// Tells which pods it would evict, and only reads. Unlike a [dry run](Self::dry_run) it asks no budget.
    pub async fn plan(&self) -> Result<Drained, DrainError> {
        let survey = self.survey().await?;
        self.announce(&survey);
        Ok(Drained { evicted: survey.tenants.into_iter().map(|it| it.name).collect(), ..survey.left })
    }

    fn accepting(mut self, hazard: Hazard) -> Self {
        self.criteria.accepted.push(hazard);
        self
    }

    async fn run(self) -> Result<Drained, DrainError> {
        let started = Instant::now();
        let survey = self.prepare().await?;
        self.announce(&survey);
        let removal = Removal { options: &self.options, criteria: &self.criteria, listener: &*self.listener, started };
        let (mut drained, mut remaining) = (survey.left, Vec::new());
        for (name, fate) in removal.run(&survey.tenants).await {
            match fate {
                Fate::Gone => drained.evicted.push(name),
                Fate::Abandoned => drained.abandoned.push(name),
                Fate::Remains(reason) => remaining.push((name, reason)),
            }
        }
        if remaining.is_empty() { Ok(drained) } else { Err(DrainError::Incomplete { drained, remaining }) }
    }

    /// A drain that is refused should leave the node in service. But pods may arrive until it is cordoned.
    async fn prepare(&self) -> Result<Survey, DrainError> {
        if !self.cordons {
            // A node that does not exist has no pods, and would pass for drained.
            self.node.untyped().require().await?;
            return self.survey().await;
        }
        self.node.cordon().dry_run().await?;
        let survey = self.survey().await?;
        if self.options.dry_run { Ok(survey) } else { self.cordon_and_survey().await }
    }

    /// A failure takes back the cordon, unless the node had one before.
    async fn cordon_and_survey(&self) -> Result<Survey, DrainError> {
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

    async fn survey(&self) -> Result<Survey, DrainError> {
        self.criteria.survey(&self.node.address.client, self.node.name()).await
    }

    fn announce(&self, survey: &Survey) {
        survey.accepted.iter().for_each(|(pod, hazard)| (self.listener)(pod, Progress::Accepted(*hazard)));
    }
}

impl IntoFuture for Drain {
    type Output = Result<Drained, DrainError>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}
