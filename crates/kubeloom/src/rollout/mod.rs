//! The rollouts of Deployments, StatefulSets and DaemonSets, as `kubectl rollout` handles them.

mod change;
mod history;
mod status;

use std::marker::PhantomData;

use k8s_openapi::api::apps::v1::{DaemonSet, Deployment, StatefulSet};

use change::Action;
pub use change::{Change, Changed};
pub use history::{CHANGE_CAUSE, Revision};
pub use status::RolloutStatus;

use crate::readiness::{Goal, Readiness, Wait, one};
use crate::{Error, ErrorKind, Kind, Named, Object, Result};

/// A [`Kind`] that may have rollouts. For an [`Object`], that is checked before any request.
#[diagnostic::on_unimplemented(message = "`{Self}` has no rollouts; Deployment, StatefulSet and DaemonSet do")]
pub trait RollsOut: Kind {}

impl RollsOut for Deployment {}
impl RollsOut for StatefulSet {}
impl RollsOut for DaemonSet {}
impl RollsOut for Object {}

/// The rollouts of one workload.
///
/// ```no_run
/// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
/// let rollout = client.deployments().named("web").rollout();
/// rollout.restart().await?;
/// if rollout.wait().on_progress(|_, state| println!("{state}")).await.is_err() {
///     rollout.undo().await?;
/// }
/// # Ok(()) }
/// ```
#[must_use]
#[derive(Debug)]
pub struct Rollout<K> {
    target: Named<Object>,
    kind: PhantomData<fn() -> K>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Workload {
    Deployment,
    StatefulSet,
    DaemonSet,
}

impl Workload {
    fn of(target: &Named<Object>) -> Result<Self> {
        match (target.resource().group.as_str(), target.resource().plural.as_str()) {
            ("apps", "deployments") => Ok(Self::Deployment),
            ("apps", "statefulsets") => Ok(Self::StatefulSet),
            ("apps", "daemonsets") => Ok(Self::DaemonSet),
            _ => {
                let resource = crate::discovery::qualified_name(target.resource());
                let error = Error::new(ErrorKind::Unsupported, format!("{resource} have no rollouts"));
                Err(error.with_hint("only deployments, statefulsets and daemonsets do"))
            }
        }
    }
}

impl<K: RollsOut> Named<K> {
    /// Its rollouts.
    pub fn rollout(&self) -> Rollout<K> {
        Rollout { target: self.untyped(), kind: PhantomData }
    }
}

impl<K: RollsOut> Rollout<K> {
    /// Reads how far the latest rollout has come.
    pub async fn status(&self) -> Result<RolloutStatus> {
        Workload::of(&self.target)?;
        RolloutStatus::of(&self.target.require().await?)
    }

    /// Waits until the latest rollout is complete. Progress is reported in the words of [`RolloutStatus`].
    pub fn wait<'a>(&self) -> Wait<'a, K> {
        self.wait_while_at(None)
    }

    /// Like [`wait`](Self::wait), but fails if a Deployment is at another revision. As in kubectl, the revision of
    /// the other workloads is not checked.
    pub fn wait_revision<'a>(&self, revision: i64) -> Wait<'a, K> {
        self.wait_while_at(Some(revision))
    }

    /// Reads the revisions that are kept, oldest first.
    pub async fn history(&self) -> Result<Vec<Revision>> {
        let workload = Workload::of(&self.target)?;
        history::read(&self.target, workload, &self.target.require().await?).await
    }

    /// Reads one revision or, with `None`, the one that [`undo`](Self::undo) would go back to.
    pub async fn revision(&self, number: Option<i64>) -> Result<Revision> {
        change::choose(self.history().await?, number)
    }

    /// Goes back to the revision before the latest.
    pub fn undo(&self) -> Change<K> {
        Change::new(&self.target, Action::Undo(None))
    }

    /// Goes back to a revision of the [history](Self::history).
    pub fn undo_to(&self, revision: i64) -> Change<K> {
        Change::new(&self.target, Action::Undo(Some(revision)))
    }

    /// Replaces every pod, by a rollout that changes only an annotation.
    pub fn restart(&self) -> Change<K> {
        Change::new(&self.target, Action::Restart)
    }

    /// Keeps changes to a Deployment's template from being rolled out.
    pub fn pause(&self) -> Change<K> {
        Change::new(&self.target, Action::SetPaused(true))
    }

    /// Ends a [pause](Self::pause).
    pub fn resume(&self) -> Change<K> {
        Change::new(&self.target, Action::SetPaused(false))
    }

    fn wait_while_at<'a>(&self, revision: Option<i64>) -> Wait<'a, K> {
        let goal = Goal::of_rollouts("is not rolled out", move |object| {
            if let Some((wanted, running)) = revision.zip(status::observed_revision(object))
                && wanted != running
            {
                let why = format!("desired revision ({wanted}) is different from the running revision ({running})");
                return Ok(Readiness::Failed(why));
            }
            Ok(match RolloutStatus::of(object)? {
                RolloutStatus::Complete(_) => Readiness::Ready,
                RolloutStatus::InProgress(why) => Readiness::InProgress(why),
                RolloutStatus::Stalled(why) => Readiness::Failed(why),
            })
        });
        let wait = Wait::new(&self.target.address, goal, one);
        match Workload::of(&self.target) {
            Ok(_) => wait,
            Err(error) => wait.after(async { Err(error) }),
        }
    }
}
