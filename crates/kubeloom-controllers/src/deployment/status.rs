//! A Deployment's counts, and its `Available`, `Progressing` and `ReplicaFailure` conditions.

use jiff::Timestamp;
use kubeloom_api::time::{after, to_the_second};

use super::view::{DeploymentStatus, Rollout, Set};
use crate::condition::Condition;
use crate::controller::Next;
use crate::replicas::{REPLICA_FAILURE, SetStatus};

const PROGRESSING: &str = "Progressing";
const COMPLETE: &str = "NewReplicaSetAvailable";
const PAUSED: &str = "DeploymentPaused";
const RESUMED: &str = "DeploymentResumed";
const TIMED_OUT: &str = "ProgressDeadlineExceeded";

impl DeploymentStatus {
    /// Sets `Progressing`, unless it has this status and reason already.
    pub fn set_progress(&mut self, status: &str, reason: &str, message: String, now: Timestamp) {
        self.set(Condition::new(PROGRESSING, status, reason, message, now));
    }

    /// Sets `Progressing` to say that the ReplicaSet of this name has been created.
    pub fn note_creation(&mut self, set: &str, now: Timestamp) {
        self.set_progress("True", "NewReplicaSetCreated", format!("Created new replica set {set:?}"), now);
    }

    /// Whether `Progressing` was last written before the `new` set was created. Those are two writes, and without the
    /// second the end of the last rollout would pass for the end of this one.
    fn predates(&self, new: &Set) -> bool {
        self.progress().is_some_and(|progress| {
            progress.reason != RESUMED
                && progress.last_update_time <= Some(new.object.created)
                && !progress.message.contains(&format!("{:?}", new.object.name()))
                && !new.was_rolled_back_to()
        })
    }

    fn progress(&self) -> Option<&Condition> {
        Condition::find(&self.conditions, PROGRESSING)
    }

    fn progress_reason(&self) -> &str {
        self.progress().map_or("", |condition| &condition.reason)
    }

    fn set(&mut self, new: Condition) {
        let old = Condition::find(&self.conditions, &new.r#type);
        if old.is_none_or(|old| old.status != new.status || old.reason != new.reason) {
            self.renew(new);
        }
    }

    /// As upstream, the condition that was updated last comes last.
    fn renew(&mut self, mut new: Condition) {
        new.last_update_time = new.last_transition_time;
        if let Some(old) = Condition::find(&self.conditions, &new.r#type).filter(|old| old.status == new.status) {
            new.last_transition_time = old.last_transition_time;
        }
        self.remove(&new.r#type);
        self.conditions.push(new);
    }

    fn remove(&mut self, r#type: &str) {
        self.conditions.retain(|condition| condition.r#type != r#type);
    }

    fn has_advanced_from(&self, old: &Self) -> bool {
        self.updated_replicas > old.updated_replicas
            || self.replicas - self.updated_replicas < old.replicas - old.updated_replicas
            || self.ready_replicas > old.ready_replicas
            || self.available_replicas > old.available_replicas
    }
}

impl Rollout<'_> {
    /// Whether the new set has all the pods, and all are available.
    pub fn is_complete(&self) -> bool {
        let counts = [self.updated(), self.reported(|set| set.replicas), self.reported(|set| set.available_replicas)];
        counts == [self.deployment.spec.replicas; 3]
    }

    /// The status, and when the passing of time alone will change it.
    pub fn status(&self, now: Timestamp) -> (DeploymentStatus, Next) {
        let available = self.reported(|set| set.available_replicas);
        let mut status = DeploymentStatus {
            observed_generation: self.object.generation,
            replicas: self.reported(|set| set.replicas),
            updated_replicas: self.updated(),
            ready_replicas: self.reported(|set| set.ready_replicas),
            available_replicas: available,
            unavailable_replicas: (self.total(Set::size) - available).clamp(0, i32::MAX.into()),
            ..self.deployment.status.clone()
        };
        let (holds, reason, message) = match available >= self.deployment.spec.fewest_available() {
            true => ("True", "MinimumReplicasAvailable", "Deployment has minimum availability."),
            false => ("False", "MinimumReplicasUnavailable", "Deployment does not have minimum availability."),
        };
        status.set(Condition::new("Available", holds, reason, message, now));
        let mut next = Next::OnChange;
        match self.deployment.spec.progress_deadline() {
            _ if self.object.deleting.is_some() => {}
            Some(seconds) => next = self.track_progress(&mut status, seconds, now),
            None => status.remove(PROGRESSING),
        }
        match self.sets().rev().find_map(|set| Condition::find(&set.view.status.conditions, REPLICA_FAILURE)) {
            Some(failure) => status.set(failure.clone()),
            None => status.remove(REPLICA_FAILURE),
        }
        (status, next)
    }

    fn reported(&self, count: impl Fn(&SetStatus) -> i64) -> i64 {
        self.total(|set| count(&set.view.status))
    }

    fn updated(&self) -> i64 {
        self.new.as_ref().map_or(0, |set| set.view.status.replicas)
    }

    fn track_progress(&self, status: &mut DeploymentStatus, deadline: i64, now: Timestamp) -> Next {
        if self.deployment.spec.paused {
            if status.progress_reason() != TIMED_OUT {
                status.set_progress("Unknown", PAUSED, "Deployment is paused".into(), now);
            }
            return Next::OnChange;
        }
        match (status.progress_reason(), &self.new) {
            (PAUSED, _) => status.set_progress("Unknown", RESUMED, "Deployment is resumed".into(), now),
            ("", Some(new)) => {
                let message = format!("Found new replica set {:?}", new.object.name());
                status.set_progress("True", "FoundNewReplicaSet", message, now);
            }
            (_, Some(new)) if status.predates(new) => status.note_creation(new.object.name(), now),
            // Once a rollout is over, neither scaling nor the loss of a pod starts the deadline again.
            (COMPLETE, _) if status.replicas == status.updated_replicas => return Next::OnChange,
            _ => {}
        }
        let subject = match &self.new {
            Some(new) => format!("ReplicaSet {:?}", new.object.name()),
            None => format!("Deployment {:?}", self.object.name()),
        };
        if self.is_complete() {
            status.set_progress("True", COMPLETE, format!("{subject} has successfully progressed."), now);
        } else if status.has_advanced_from(&self.deployment.status) {
            let message = format!("{subject} is progressing.");
            status.renew(Condition::new(PROGRESSING, "True", "ReplicaSetUpdated", message, now));
        }
        let running = status.progress().filter(|progress| ![COMPLETE, TIMED_OUT].contains(&progress.reason.as_str()));
        match running.and_then(|progress| progress.last_update_time).map(|updated| after(updated, deadline)) {
            // The time of the last progress was rounded down, so the deadline's own second still counts.
            Some(due) if to_the_second(now) <= due => return Next::At(after(due, 1)),
            Some(_) => status.set_progress("False", TIMED_OUT, format!("{subject} has timed out progressing."), now),
            None => {}
        }
        Next::OnChange
    }
}
