//! Undoes the write of one object. Each attempt starts from what is stored, so it can be repeated after a lost reply.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::Type;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::{fields, managers, pods};
use crate::apply::server_side::owners;
use crate::apply::{Applied, content, uid, vacancy};
use crate::handles::Outage;
use crate::request::{is_overtaken, retry_while};
use crate::{Error, ErrorKind, FieldValidation, Manifest, Named, Object, Result};

/// For how long from its start a rollback goes on after outages.
const PATIENCE: Duration = Duration::from_secs(60);

/// What a rollback has come to before a step.
pub(super) struct Context<'a> {
    pub started: Instant,
    /// The uids that it has deleted.
    pub going: &'a HashSet<String>,
    /// The uids that must stay with the objects which it has left, each with the reason.
    pub needed: HashMap<&'a str, String>,
}

impl Context<'_> {
    /// Repeats `attempt` after outages.
    async fn persist<F: Future<Output = Result<()>>>(&self, attempt: impl Fn() -> F) -> Result<()> {
        let mut outage = Outage::default();
        loop {
            match attempt().await {
                Err(error) if self.started.elapsed() < PATIENCE && outage.outlasts(&error) => {
                    sleep(outage.pause()).await
                }
                outcome => return outcome,
            }
        }
    }
}

pub(super) struct Step<'a> {
    pub manifest: &'a Manifest,
    /// `None` if the object did not exist.
    pub before: Option<&'a Object>,
    pub written: &'a Object,
    handle: &'a Named<Object>,
}

impl<'a> Step<'a> {
    /// One for each object that was changed, even if it was written twice.
    pub fn all_of(applied: &[&'a Applied]) -> Vec<Self> {
        let (mut steps, mut places) = (Vec::<Self>::new(), HashMap::new());
        for Applied { manifest, before, as_written, handle, .. } in applied {
            let Some(written) = as_written else { continue };
            let place = *places.entry(uid(written)).or_insert(steps.len());
            match steps.get_mut(place) {
                Some(first) => first.written = written,
                None => steps.push(Self { manifest, before: before.as_ref(), written, handle }),
            }
        }
        steps.retain(|step| step.before != Some(step.written));
        steps
    }

    pub async fn undo(&self, context: &Context<'_>) -> Result<()> {
        let Some(before) = self.before else { return context.persist(|| self.delete(context)).await };
        context.persist(|| self.restore(before)).await?;
        if !pods::may_be_stuck(before, self.written) {
            return Ok(());
        }
        context.persist(|| pods::delete_stuck(self.handle, before)).await.map_err(|error| {
            let problem = "its spec was restored, but an unready pod of the failed revision may hold it up";
            Error::new(error.kind(), format!("{problem}: {}", error.message())).with_source(error)
        })
    }

    /// It takes two writes, since the server gives each field that a write changes to the writer.
    async fn restore(&self, before: &Object) -> Result<()> {
        if uid(before) != uid(self.written) {
            return Err(conflict("it was deleted and created anew, and the old one cannot be brought back"));
        }
        let ty = self.manifest.builtin_type().unwrap_or(Type::Any);
        let (old, new) = (content(before), content(self.written));
        self.edit(|current| {
            **current = fields::revert(&old, &new, current, &ty).map_err(overwritten)?;
            Ok(())
        })
        .await?;
        self.edit(|current| {
            managers::revert(before, self.written, current);
            Ok(())
        })
        .await
    }

    async fn edit(&self, change: impl Fn(&mut Object) -> Result<()> + Sync) -> Result<()> {
        let mut verdict = Ok(());
        let edit = self.handle.edit(|current| verdict = self.require_same(current).and_then(|()| change(current)));
        // What the server once stored needs no check, and it may write `managedFields` in another form.
        edit.field_manager(managers::ROLLBACK).field_validation(FieldValidation::Warn).await?;
        verdict
    }

    async fn delete(&self, Context { going, needed, .. }: &Context<'_>) -> Result<()> {
        // A server-side apply does not fail on an object that another has created since it looked.
        if owners(self.written).len() > 1 {
            return Err(conflict("another writer created it at the same time"));
        }
        if let Some(reason) = needed.get(uid(self.written)) {
            return Err(conflict(reason));
        }
        let attempt = || async {
            let Some(current) = self.handle.get().await? else { return Ok(Ok(())) };
            self.require_same(&current)?;
            self.require_untouched(&current)?;
            vacancy::require(&self.handle.address.client, &current, going).await?;
            let delete = self.handle.delete().if_uid(uid(&current)).if_exists();
            Ok(delete.if_resource_version(current.at("metadata.resourceVersion").text()).await)
        };
        retry_while(is_overtaken, attempt).await?
    }

    fn require_same(&self, current: &Object) -> Result<()> {
        if uid(current) == uid(self.written) { Ok(()) } else { Err(conflict("another object now has its name")) }
    }

    /// Controllers fill in and scale a new object, which does not make it theirs.
    fn require_untouched(&self, current: &Object) -> Result<()> {
        if let Some(manager) = managers::newcomer(self.written, current) {
            return Err(conflict(&format!("{manager:?} has written to it since")));
        }
        let mut changed = fields::overwritten(&without_ca(content(self.written)), &without_ca(content(current)));
        changed.retain(|path| !matches!(path.as_str(), "spec.replicas" | "metadata.finalizers"));
        if changed.is_empty() { Ok(()) } else { Err(overwritten(changed)) }
    }
}

/// Without the CA bundles of a webhook configuration, an APIService or a CRD, which an injector may keep up.
fn without_ca(mut object: Value) -> Value {
    let hooks = (0..object["webhooks"].items().len()).map(|index| format!("/webhooks/{index}/clientConfig"));
    for place in hooks.chain(["/spec", "/spec/conversion/webhook/clientConfig"].map(String::from)) {
        object.pointer_mut(&place).and_then(|holder| holder.unset("caBundle"));
    }
    object
}

fn overwritten(paths: Vec<String>) -> Error {
    conflict(&format!("another writer has since changed {}", paths.join(", ")))
}

fn conflict(reason: &str) -> Error {
    Error::new(ErrorKind::Conflict, reason)
}
