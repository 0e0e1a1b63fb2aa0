//! Events about an object.
//!
//! An Event is named after what it says, so a repeat finds the first with no memory of it: from another replica, or
//! after a restart.

use futures_util::future::BoxFuture;
use kubeloom_api::json::ValueExt;
use kubeloom_api::time::stamp;
use serde_json::{Value, json};

use super::{Observed, hashed_name};
use crate::debug::debug_by;
use crate::handles::present;
use crate::request::retry_while;
use crate::{Error, Kind, Named, Object, Patch, Resources, Result};

const MAX_NAME: usize = 253;
/// What `events.k8s.io` allows, through which the same Event can be read.
const MAX_MESSAGE_BYTES: usize = 1024;
const CUT: &str = "...";

/// An [Event](Observed::record_event) that has yet to be recorded.
#[must_use = "an Event is recorded when it is awaited"]
pub struct RecordEvent<K> {
    object: Observed<K>,
    severity: &'static str,
    reason: String,
    message: String,
    reporter: String,
}

debug_by!(RecordEvent<K> { object, severity, reason });

impl<K: Kind> Observed<K> {
    /// Records an Event of the type `Normal`, which `kubectl describe` shows. The reason is one word in CamelCase, and
    /// a message is cut to 1,024 bytes. The same Event again raises the count of the first.
    ///
    /// In a namespace that is being deleted it records nothing and succeeds, so that it cannot keep a finalizer from
    /// being removed.
    pub fn record_event(&self, reason: &str, message: impl ToString) -> RecordEvent<K> {
        let mut message = message.to_string();
        if message.len() > MAX_MESSAGE_BYTES {
            message.replace_range(message.floor_char_boundary(MAX_MESSAGE_BYTES - CUT.len()).., CUT);
        }
        let (object, reason) = (self.clone(), reason.into());
        RecordEvent { object, severity: "Normal", reason, message, reporter: "kubeloom".into() }
    }

    /// Records an [Event](Self::record_event) of the type `Warning`.
    pub fn record_warning(&self, reason: &str, message: impl ToString) -> RecordEvent<K> {
        RecordEvent { severity: "Warning", ..self.record_event(reason, message) }
    }
}

impl<K: Kind> Named<K> {
    /// Reads the object for its uid, and records an Event as [`Observed::record_event`] does.
    pub fn record_event(&self, reason: &str, message: impl ToString) -> RecordEvent<K> {
        self.unobserved().record_event(reason, message)
    }

    /// Records an [Event](Self::record_event) of the type `Warning`.
    pub fn record_warning(&self, reason: &str, message: impl ToString) -> RecordEvent<K> {
        self.unobserved().record_warning(reason, message)
    }
}

impl<K: Kind> RecordEvent<K> {
    /// Names the program that the Event is from; `kubeloom` by default.
    pub fn reported_by(self, reporter: impl Into<String>) -> Self {
        Self { reporter: reporter.into(), ..self }
    }

    async fn run(self) -> Result<()> {
        let event = self.event().await?;
        // That is where the server wants the Events of an object with no namespace.
        let namespace = self.object.namespace().unwrap_or("default");
        let events = self.object.address.client.events().within(namespace).untyped();
        let is_race = |error: &Error| error.is_conflict() || error.is_already_exists();
        let was_overtaken = |outcome: &Result<()>| outcome.as_ref().is_err_and(is_race);
        match retry_while(was_overtaken, || count(&events, &event)).await {
            Err(error) if error.is_in_terminating_namespace() => Ok(()),
            outcome => outcome,
        }
    }

    async fn event(&self) -> Result<Object> {
        let Self { object, severity, reason, message, reporter } = self;
        let subject = self.subject().await?;
        let identity = json!([subject["uid"], severity, reason, message, reporter]).to_string();
        let time = stamp(object.address.client.now());
        Ok(Object::from(json!({
            "metadata": {"name": hashed_name(object.name(), &identity, MAX_NAME)},
            "involvedObject": subject,
            "type": severity,
            "reason": reason,
            "message": message,
            "source": {"component": reporter},
            "reportingComponent": reporter,
            "firstTimestamp": time,
            "lastTimestamp": time,
            "count": 1,
        })))
    }

    /// `kubectl describe` looks Events up by all of these but the `apiVersion`.
    async fn subject(&self) -> Result<Value> {
        let (object, resource) = (&self.object, self.object.resource());
        let (kind, uid) = match &object.uid {
            Some(uid) if !resource.kind.is_empty() => (json!(resource.kind), json!(uid)),
            _ => object.current().await.map(|stored| (json!(stored.kind()), stored.at("metadata.uid").clone()))?,
        };
        let (version, name, namespace) = (resource.api_version(), object.name(), object.namespace());
        Ok(json!({"apiVersion": version, "kind": kind, "namespace": namespace, "name": name, "uid": uid}))
    }
}

/// Creates the Event, or raises its count.
async fn count(events: &Resources<Object>, event: &Object) -> Result<()> {
    let named = events.named(event.name());
    // An empty patch reads it, with the rights that operators commonly have on Events: `create` and `patch`.
    if let Some(known) = present(named.patch(Patch::merge(json!({}))).await)? {
        let metadata = json!({"resourceVersion": known.at("metadata.resourceVersion")});
        let count = known["count"].int().saturating_add(1).min(i32::MAX.into());
        let patch = json!({"metadata": metadata, "count": count, "lastTimestamp": event["lastTimestamp"]});
        // It may have expired since.
        if present(named.patch(Patch::merge(patch)).await)?.is_some() {
            return Ok(());
        }
    }
    events.create(event).await.map(drop)
}

impl<K: Kind> IntoFuture for RecordEvent<K> {
    type Output = Result<()>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}
