//! The write of one object, as far as it is the same client-side and server-side.

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use super::warning::Warnings;
use super::{Applied, Applier, Change, Mode, Purpose, Warning, client_side, load, server_side};
use crate::manifests::Manifest;
use crate::request::retry_while;
use crate::{Error, Named, Object, Resources, Result, Write};

const REVISION: &str = "metadata.resourceVersion";

/// One manifest, and the handles that reach its object. The server's warnings through them go to `warnings`.
#[derive(Clone)]
pub(super) struct Target<'a> {
    pub applier: &'a Applier,
    pub manifest: &'a Manifest,
    pub is_server_side: bool,
    pub resources: Resources<Object>,
    pub handle: Named<Object>,
    pub warnings: &'a Warnings,
}

pub(super) struct Written {
    pub change: Change,
    /// For a diff or a rollback, the object as it was.
    pub before: Option<Object>,
    pub object: Object,
}

/// A write that failed, and what it had done by then.
pub(super) struct Failure {
    pub error: Error,
    pub trace: Option<Trace>,
}

pub(super) enum Trace {
    /// The first of its requests was stored.
    Stored(Box<Applied>),
    /// The old object was deleted. The text tells what came of that.
    Deleted(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, trace: None }
    }
}

impl<'a> Target<'a> {
    pub fn new(
        applier: &'a Applier,
        resources: &Resources<Object>,
        manifest: &'a Manifest,
        warnings: &'a Warnings,
    ) -> Self {
        let (mut resources, heard) = (resources.clone(), warnings.clone());
        resources.address.client = applier.client.warning_to(move |text| heard.add(Warning::Server(text.to_owned())));
        let handle = resources.named(manifest.name());
        let mut target = Self { applier, manifest, is_server_side: false, handle, resources, warnings };
        target.is_server_side = match applier.mode {
            Mode::ClientSide => false,
            Mode::AnyMeans => !client_side::has_room_for_annotation(target.wanted()),
            Mode::ServerSide | Mode::Forced => true,
        };
        target
    }

    pub async fn write(&self) -> Result<Written, Failure> {
        let outcome = match retry_while(|outcome| self.was_overtaken(outcome), || self.attempt()).await {
            Err(Failure { error, trace: None }) if self.may_recreate(&error) => {
                client_side::recreate(self, error).await
            }
            outcome => outcome,
        };
        if outcome.as_ref().is_ok_and(|written| !written.object.at("metadata.deletionTimestamp").is_null()) {
            self.warnings.add(Warning::BeingDeleted);
        }
        outcome
    }

    /// What the report keeps of a write.
    pub fn record(&self, written: Written) -> Applied {
        let mut handle = self.resources.named(written.object.name());
        // Later warnings are not this write's.
        handle.address.client = self.applier.client.clone();
        let as_written = self.applier.rolls_back.then(|| written.object.clone());
        Applied { as_written, ..Applied::new(self.manifest.clone(), handle, written) }
    }

    /// The manifest, in the namespace that it goes to.
    pub fn wanted(&self) -> Value {
        let mut object = self.manifest.value_in(self.resources.namespace());
        if self.applier.mode == Mode::AnyMeans {
            load::forget_origin(&mut object);
        }
        object
    }

    pub fn manager(&self) -> &str {
        let default = if self.is_server_side { server_side::MANAGER } else { client_side::MANAGER };
        self.applier.manager.as_deref().unwrap_or(default)
    }

    pub async fn send<M>(&self, write: Write<'_, Object, M>) -> Result<Object> {
        let write = write.field_manager(self.manager()).field_validation(self.applier.validation);
        if self.applier.purpose == Purpose::Store { write.await } else { write.dry_run().await }
    }

    /// For a rollback, ties a write to the revision that was read, so that all the difference is this write's doing.
    pub fn pin(&self, body: &mut Value, live: &Value) {
        if self.applier.rolls_back {
            body.field("metadata").set_default("resourceVersion", live.at(REVISION).clone());
        }
    }

    fn may_recreate(&self, error: &Error) -> bool {
        // A conflict that comes of `pin` is no fault of the object.
        let is_pinned = || self.applier.rolls_back && self.wanted().at(REVISION).is_null();
        self.applier.recreation.is_some()
            && !self.is_server_side
            && !self.manifest.name().is_empty()
            && client_side::calls_for_recreation(error)
            && !(error.is_conflict() && is_pinned())
    }

    async fn attempt(&self) -> Result<Written, Failure> {
        match self.is_server_side {
            _ if self.manifest.name().is_empty() => Ok(load::create(self).await?),
            true => server_side::apply(self).await,
            false => client_side::apply(self).await,
        }
    }

    /// Whether another writer got in between our read and our write. A dry run keeps the revision that it started
    /// from, so a diff can tell that it would show that writer's change as ours.
    fn was_overtaken(&self, outcome: &Result<Written, Failure>) -> bool {
        match outcome {
            Ok(Written { before, object, .. }) => {
                self.applier.purpose == Purpose::Diff
                    && before.as_ref().is_some_and(|it| it.at(REVISION) != object.at(REVISION))
            }
            Err(Failure { trace: Some(_), .. }) => false,
            Err(Failure { error, .. }) if self.is_server_side => {
                self.applier.rolls_back && error.is_conflict() && !server_side::is_about_fields(error)
            }
            Err(Failure { error, .. }) => error.is_conflict() || error.is_already_exists(),
        }
    }
}
