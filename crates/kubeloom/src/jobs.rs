//! What a program that runs Jobs asks: where is each, start it unless it is there, and how did it end.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{BuildHasher, RandomState};

use futures_util::TryStreamExt;
use k8s_openapi::api::batch::v1::{Job, JobCondition};
use kube::ResourceExt;
use kube::core::ObjectMeta;

use crate::error::typed;
use crate::readiness::{Goal, Readiness, Wait, one};
use crate::request::backoff;
use crate::{Error, ErrorKind, Named, Resources, Result, Selection};

const SUBMISSION: &str = "kubeloom.dev/submission";

/// Where a Job is in its life.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum JobState {
    /// The server said that there is no such Job.
    Absent,
    /// None of its pods is ready, and none has ended.
    Pending,
    /// A pod is ready or has ended, and the outcome is still open.
    Running,
    /// It starts no pods until it is resumed.
    Suspended,
    /// It has completed.
    Succeeded,
    /// It has given up, and its pods have stopped.
    Failed {
        /// The cause in one word, such as `BackoffLimitExceeded` or `DeadlineExceeded`.
        reason: String,
        /// The cause in the controller's sentence. A [wait](Named::wait) adds what became of the pods, such as an exit code.
        message: String,
    },
    /// It is being deleted, and its name is still taken.
    Deleting,
}

/// How a [submitted](Resources::submit) Job came to exist.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Submission {
    /// This call created it.
    Created(Job),
    /// A Job of that name was there already. Its spec is neither compared nor changed.
    Existing(Job),
    /// This call created it, and the reply was lost.
    Recovered(Job),
}

impl Submission {
    /// The Job as the server has it.
    pub fn job(&self) -> &Job {
        let (Self::Created(job) | Self::Existing(job) | Self::Recovered(job)) = self;
        job
    }
}

impl JobState {
    /// The state of a Job that exists.
    pub fn of(job: &Job) -> Self {
        if job.metadata.deletion_timestamp.is_some() {
            return Self::Deleting;
        }
        // Servers before 1.24 do not count ready pods.
        let counts = job.status.iter().flat_map(|it| [it.ready.or(it.active), it.succeeded, it.failed]);
        match Self::outcome(job) {
            Some(outcome) => outcome,
            None if job.spec.as_ref().is_some_and(|spec| spec.suspend == Some(true)) => Self::Suspended,
            None if counts.flatten().any(|pods| pods > 0) => Self::Running,
            None => Self::Pending,
        }
    }

    /// Whether it has succeeded or failed.
    pub fn is_finished(&self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed { .. })
    }

    fn outcome(job: &Job) -> Option<Self> {
        let conditions = job.status.as_ref()?.conditions.as_ref()?;
        conditions.iter().filter(|condition| condition.status == "True").find_map(|condition| {
            let JobCondition { type_, reason, message, .. } = condition.clone();
            match type_.as_str() {
                "Complete" => Some(Self::Succeeded),
                "Failed" => {
                    Some(Self::Failed { reason: reason.unwrap_or_default(), message: message.unwrap_or_default() })
                }
                _ => None,
            }
        })
    }
}

impl fmt::Display for JobState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Absent => "absent",
            Self::Pending => "pending",
            Self::Running => "running",
            Self::Suspended => "suspended",
            Self::Succeeded => "succeeded",
            Self::Failed { reason, .. } => return write!(f, "failed ({reason})"),
            Self::Deleting => "being deleted",
        })
    }
}

impl Named<Job> {
    /// Reads its state, in one request.
    pub async fn state(&self) -> Result<JobState> {
        Ok(self.get().await?.as_ref().map_or(JobState::Absent, JobState::of))
    }

    /// Waits until it ends, and gives [`Succeeded`](JobState::Succeeded) or [`Failed`](JobState::Failed). To have a
    /// failure as an error, use [`wait_ready`](Self::wait_ready).
    pub fn wait<'a>(&self) -> Wait<'a, JobState> {
        let goal = Goal::new("has not ended", |object| {
            let job = typed(object)?;
            Ok(match (JobState::outcome(&job), JobState::of(&job)) {
                (Some(_), _) => Readiness::Finished,
                (None, JobState::Deleting) => Readiness::Failed("it is being deleted".into()),
                (None, state) => Readiness::InProgress(format!("it is {state}")),
            })
        });
        Wait::new(&self.address, goal, |ended| {
            one(ended).map(|job| JobState::outcome(&job).unwrap_or_else(|| JobState::of(&job)))
        })
        .adding_cause(|state, cause| {
            if let JobState::Failed { message, .. } = state {
                *message += &format!("; {cause}");
            }
        })
    }
}

impl Selection<Job> {
    /// Reads the state of each, in one list.
    pub async fn states(&self) -> Result<Vec<(ObjectMeta, JobState)>> {
        let with_state = |job: Job| {
            let state = JobState::of(&job);
            (job.metadata, state)
        };
        self.list().stream().map_ok(with_state).try_collect().await
    }
}

impl Resources<Job> {
    /// Reads the states of the Jobs with these names, in one list.
    pub async fn states(&self, names: impl IntoIterator<Item: Into<String>>) -> Result<BTreeMap<String, JobState>> {
        let mut states: BTreeMap<_, _> = names.into_iter().map(|name| (name.into(), JobState::Absent)).collect();
        for (metadata, found) in self.all().states().await? {
            if let Some(state) = metadata.name.and_then(|name| states.get_mut(&name)) {
                *state = found;
            }
        }
        Ok(states)
    }

    /// Creates a Job unless one of its name exists, so it is safe to repeat for as long as the Job is kept. If the
    /// reply is lost, it looks for the Job before it tries again. A namesake that is being deleted is a conflict.
    ///
    /// The Job gets the annotation `kubeloom.dev/submission`, whose random value tells it from anybody else's.
    pub async fn submit(&self, job: &Job) -> Result<Submission> {
        let Some(name) = job.metadata.name.as_deref().filter(|name| !name.is_empty()) else {
            let error = Error::new(ErrorKind::Invalid, "a submitted Job needs a metadata.name");
            return Err(error.with_hint("only its name tells whether it exists already; `create` takes a generateName"));
        };
        let (mut job, mark, mut retries) = (job.clone(), unique_mark(), 0);
        job.annotations_mut().insert(SUBMISSION.into(), mark.clone());
        loop {
            let error = match self.create(&job).await {
                Ok(created) => return Ok(Submission::Created(created)),
                Err(error) => error,
            };
            let may_exist = error.is_already_exists() || error.is_outage() && error.kind() != ErrorKind::Throttled;
            if !may_exist {
                return Err(error);
            }
            match self.named(name).get().await? {
                Some(found) if found.metadata.deletion_timestamp.is_some() => {
                    let error = Error::new(ErrorKind::Conflict, format!("the Job {name:?} is being deleted"));
                    return Err(error.with_hint("submit it again when it is gone"));
                }
                Some(found) if found.annotations().get(SUBMISSION) == Some(&mark) => {
                    return Ok(Submission::Recovered(found));
                }
                Some(found) => return Ok(Submission::Existing(found)),
                None if retries >= self.address.client.settings().retries => return Err(error),
                None => tokio::time::sleep(backoff(retries)).await,
            }
            retries += 1;
        }
    }
}

/// Two programs may seed `fastrand` alike, whereas each `RandomState` has keys from the operating system.
fn unique_mark() -> String {
    format!("{:016x}", RandomState::new().hash_one(SUBMISSION))
}
