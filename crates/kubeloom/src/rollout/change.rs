//! The writes that steer a rollout: undo, restart, pause and resume.

use std::marker::PhantomData;

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use serde_json::{Map, Value, json};

use super::{Revision, Workload, history};
use crate::apply::LAST_APPLIED;
use crate::debug::debug_by;
use crate::error::typed;
use crate::{Error, ErrorKind, Kind, Named, Object, Patch, Result};

const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";

/// The annotations of a Deployment that belong to no one revision, and that an undo therefore leaves alone.
const BOOKKEEPING: [&str; 6] = [
    LAST_APPLIED,
    "deployment.kubernetes.io/revision",
    "deployment.kubernetes.io/revision-history",
    "deployment.kubernetes.io/desired-replicas",
    "deployment.kubernetes.io/max-replicas",
    "deprecated.deployment.rollback.to",
];

/// A change to a rollout that has yet to be sent.
#[must_use = "a change is sent when it is awaited"]
pub struct Change<K> {
    target: Named<Object>,
    action: Action,
    dry_run: bool,
    manager: Option<String>,
    kind: PhantomData<fn() -> K>,
}

debug_by!(Change<K> { target, dry_run });

/// What came of a [`Change`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Changed<K> {
    /// The workload as it now is.
    pub object: K,
    /// Whether nothing was sent, because the workload already was paused, resumed or at that template.
    pub skipped: bool,
    /// The revision that an undo went back to, by the number that it had.
    pub revision: Option<i64>,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Undo(Option<i64>),
    Restart,
    SetPaused(bool),
}

impl<K: Kind> Change<K> {
    pub(super) fn new(target: &Named<Object>, action: Action) -> Self {
        Self { target: target.clone(), action, dry_run: false, manager: None, kind: PhantomData }
    }

    /// Has the server check everything and answer as usual, but store nothing.
    pub fn dry_run(self) -> Self {
        Self { dry_run: true, ..self }
    }

    /// Names the owner of the fields that this change sets; `kubeloom` by default.
    pub fn field_manager(self, name: impl Into<String>) -> Self {
        Self { manager: Some(name.into()), ..self }
    }

    async fn send(self) -> Result<Changed<K>> {
        let workload = Workload::of(&self.target)?;
        if matches!(self.action, Action::SetPaused(_)) && workload != Workload::Deployment {
            return Err(Error::new(ErrorKind::Unsupported, "only a Deployment can be paused and resumed"));
        }
        let mut object = self.target.require().await?;
        let is_paused = object.at("spec.paused").flag();
        let (patch, revision) = match self.action {
            Action::SetPaused(paused) => {
                let patch = Patch::merge(json!({"spec": {"paused": paused.then_some(true)}}));
                ((paused != is_paused).then_some(patch), None)
            }
            _ if is_paused => {
                let error = Error::new(ErrorKind::Invalid, format!("the Deployment {:?} is paused", object.name()));
                return Err(error.with_hint("resume its rollout first"));
            }
            Action::Restart => (Some(restart(&object, Timestamp::now())), None),
            Action::Undo(number) => {
                let revision = choose(history::read(&self.target, workload, &object).await?, number)?;
                (undo(&object, workload, &revision), Some(revision.number))
            }
        };
        let skipped = patch.is_none();
        if let Some(patch) = patch {
            let mut write = self.target.patch(patch);
            if let Some(manager) = self.manager {
                write = write.field_manager(manager);
            }
            object = if self.dry_run { write.dry_run() } else { write }.await?;
        }
        Ok(Changed { object: typed(&object)?, skipped, revision })
    }
}

impl<K: Kind> IntoFuture for Change<K> {
    type Output = Result<Changed<K>>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.send())
    }
}

/// The time is in whole seconds, unless the last restart was in the same one and the template would not change.
fn restart(workload: &Value, now: Timestamp) -> Patch {
    let last = workload.at("spec.template.metadata.annotations")[RESTARTED_AT].text().parse::<Timestamp>();
    let is_repeat = last.is_ok_and(|last| last.as_second() == now.as_second());
    let time = if is_repeat { format!("{now:.9}") } else { format!("{now:.0}") };
    Patch::merge(json!({"spec": {"template": {"metadata": {"annotations": {RESTARTED_AT: time}}}}}))
}

pub(super) fn choose(history: Vec<Revision>, number: Option<i64>) -> Result<Revision> {
    let kept: Vec<_> = history.iter().map(|revision| revision.number).collect();
    let wanted = number.or_else(|| kept.iter().copied().nth_back(1));
    history.into_iter().find(|revision| Some(revision.number) == wanted).ok_or_else(|| {
        let message = match number {
            Some(number) => format!("unable to find specified revision {number} in history"),
            None => "no last revision to roll back to".into(),
        };
        Error::new(ErrorKind::Invalid, message).with_hint(format!("the revisions that are kept are {kept:?}"))
    })
}

/// The patch that restores a revision, unless the workload has its template.
fn undo(object: &Value, workload: Workload, revision: &Revision) -> Option<Patch> {
    // Older controllers record a `creationTimestamp` of null, which newer servers leave out.
    let comparable = |template: &Value| {
        let mut template = template.clone();
        template.field("metadata").unset("creationTimestamp");
        template
    };
    if comparable(object.at("spec.template")) == comparable(&revision.template) {
        return None;
    }
    let mut operations = vec![json!({"op": "replace", "path": "/spec/template", "value": revision.template})];
    if workload == Workload::Deployment {
        let own = object.at("metadata.annotations").entries().filter(|(key, _)| BOOKKEEPING.contains(key));
        let recorded = revision.record.at("metadata.annotations").entries();
        let annotations = own.chain(recorded.filter(|(key, _)| !BOOKKEEPING.contains(key)));
        let annotations: Map<_, _> = annotations.map(|(key, value)| (key.to_owned(), value.clone())).collect();
        operations.push(json!({"op": "add", "path": "/metadata/annotations", "value": annotations}));
    }
    Some(Patch::json(operations.into()))
}
