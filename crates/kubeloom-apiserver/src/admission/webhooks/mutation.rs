//! Calling the mutating webhooks in turn, and some of them once more.

use std::mem::take;
use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::patch;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;

use super::configuration::{Hook, ReinvocationPolicy};
use super::review::{self, Allowed, Stage};
use crate::admission::Attributes;
use crate::admission::matching::Version;
use crate::webhook::Webhooks;

/// What the first round of an attempt leaves for the second. That takes place, for all plugins, if a webhook has
/// changed the object.
#[derive(Default)]
pub struct Reinvocation {
    /// The object as the first round left it, if there is to be a second.
    outcome: Option<Value>,
    /// The webhooks that ask to be called again, and have seen the object as it is.
    current: Vec<Arc<Hook>>,
    /// Those for which it has changed since.
    outdated: Vec<Arc<Hook>>,
}

impl Reinvocation {
    pub fn is_wanted(&self) -> bool {
        self.outcome.is_some()
    }

    fn note_change(&mut self) {
        self.outdated.append(&mut self.current);
    }
}

pub async fn run(
    client: &Webhooks,
    hooks: &[Arc<Hook>],
    object: &mut Value,
    attributes: &Attributes<'_>,
) -> Result<(), Status> {
    let mut state = take(&mut *attributes.effects.reinvocation.lock());
    let (is_second_round, mut has_changed) = (state.is_wanted(), false);
    if state.outcome.take().is_some_and(|outcome| outcome != *object) {
        state.note_change();
    }
    for hook in hooks {
        if is_second_round && !state.outdated.iter().any(|outdated| Arc::ptr_eq(outdated, hook)) {
            continue;
        }
        let Some((version, request)) = hook.request_for(object, attributes).await? else { continue };
        let allowed = review::call(client, hook, Stage::Mutating, request, attributes).await?;
        if let Some(patched) = patched(allowed, hook, &version, attributes).await? {
            *object = patched;
            has_changed = true;
            state.note_change();
        }
        if hook.reinvocation_policy == ReinvocationPolicy::IfNeeded {
            state.current.push(Arc::clone(hook));
        }
    }
    state.outcome = (has_changed && !is_second_round).then(|| object.clone());
    *attributes.effects.reinvocation.lock() = state;
    Ok(())
}

/// The call's object after the patch, if that changes it. A patch that does not fit is an error under any policy.
async fn patched(
    Allowed { patch, object }: Allowed,
    hook: &Hook,
    version: &Version,
    attributes: &Attributes<'_>,
) -> Result<Option<Value>, Status> {
    if patch.is_blank() {
        return Ok(None);
    }
    if object.is_null() {
        return Err(Status::internal(format_args!(
            "admission webhook {:?} attempted to modify the object, which is not supported for this operation",
            hook.name
        )));
    }
    let mut patched = object.clone();
    patch::json(&mut patched, &patch).map_err(|error| {
        Status::internal(format_args!("the patch of webhook {:?} does not apply: {error}", hook.name))
    })?;
    if patched == object {
        return Ok(None);
    }
    attributes.pipeline.adopt(patched, version.resource(attributes)).await.map(Some)
}
