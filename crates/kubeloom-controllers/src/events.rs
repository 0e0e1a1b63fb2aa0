//! Records core/v1 Events, thinned out as upstream's are: a repeat raises a count, many alike are combined, and
//! an object that has used up its burst gets one more every five minutes.

use std::collections::{HashMap, VecDeque};
use std::fmt::Display;
use std::mem;
use std::sync::Arc;

use compact_str::CompactString;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::time::{after, stamp};
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::EVENTS;
use kubeloom_store::{Key, Object};
use serde_json::json;

const BURST: usize = 25;
const SECONDS_PER_EVENT: i64 = 300;
/// After this many messages with one reason, further ones share an event...
const MOST_ALIKE: usize = 9;
/// ...until that reason has not come up for this long.
const ALIKE_SECONDS: i64 = 600;
const COMBINED: &str = "(combined from similar events): ";
/// The histories of between this many objects and twice as many are kept.
const REMEMBERED_OBJECTS: usize = 512;
/// Leaves room in an event's name for its suffix.
const MAX_NAME_PREFIX: usize = 236;

/// Writes the events of one component. An event that cannot be written is dropped, since none is worth failing for.
#[derive(Clone)]
pub struct Recorder {
    component: &'static str,
    /// Each history is shared with forks until its next event.
    recent: HashMap<Subject, Arc<History>>,
    earlier: HashMap<Subject, Arc<History>>,
}

/// Where a node's event comes from. Both are empty for the control plane's.
#[derive(Clone, Copy, Default)]
pub struct Origin<'a> {
    pub host: &'a str,
    /// The part of the object that is concerned, such as `spec.containers{web}`.
    pub field_path: &'a str,
}

/// An object's uid, a part of it and a type of event, so that routine events do not crowd out warnings.
type Subject = (CompactString, CompactString, &'static str);

#[derive(Clone, Default)]
struct History {
    /// When the whole burst is available again.
    refilled: Timestamp,
    written: VecDeque<Written>,
}

#[derive(Clone)]
struct Written {
    reason: CompactString,
    /// None for the event that combines several.
    message: Option<String>,
    key: Key,
    last: Timestamp,
}

impl Recorder {
    /// `component` is the events' source, such as `replicaset-controller`.
    pub fn new(component: &'static str) -> Self {
        Self { component, recent: HashMap::new(), earlier: HashMap::new() }
    }

    pub async fn normal(&mut self, client: &Client, about: &Object, reason: &str, message: impl Display) {
        self.record(client, about, Origin::default(), "Normal", reason, &message).await;
    }

    pub async fn warning(&mut self, client: &Client, about: &Object, reason: &str, message: impl Display) {
        self.record(client, about, Origin::default(), "Warning", reason, &message).await;
    }

    pub async fn record(
        &mut self,
        client: &Client,
        about: &Object,
        origin: Origin<'_>,
        r#type: &'static str,
        reason: &str,
        message: &dyn Display,
    ) {
        let now = client.now();
        let subject = (about.uid.clone(), origin.field_path.into(), r#type);
        let mut kept = self.recent.remove(&subject).or_else(|| self.earlier.remove(&subject)).unwrap_or_default();
        let history = Arc::make_mut(&mut kept);
        if history.admits(now) {
            let (mut entry, message) = history.place(reason, message.to_string(), now, || new_key(client, about, now));
            let mut outcome = self.write(client, about, origin, r#type, &entry, &message).await;
            // While the write waited, another component came to the same name.
            if outcome.as_ref().is_err_and(|status| status.reason == Reason::AlreadyExists) {
                entry.key = new_key(client, about, now);
                outcome = self.write(client, about, origin, r#type, &entry, &message).await;
            }
            if let Err(status) = outcome {
                tracing::debug!(key = %about.key, reason, %status, "an event was dropped");
            }
            history.written.truncate(BURST);
            history.written.push_front(entry);
        }
        if self.recent.len() >= REMEMBERED_OBJECTS {
            self.earlier = mem::take(&mut self.recent);
        }
        self.recent.insert(subject, kept);
    }

    async fn write(
        &self,
        client: &Client,
        about: &Object,
        origin: Origin<'_>,
        r#type: &str,
        entry: &Written,
        message: &str,
    ) -> Result<Arc<Object>, Status> {
        if let Some(event) = client.get(EVENTS, &entry.key) {
            return client
                .edit(&event, |event| {
                    event.set("count", event["count"].int().saturating_add(1));
                    event.set("message", message);
                    event.set("lastTimestamp", stamp(entry.last));
                })
                .await;
        }
        let catalog = client.catalog();
        let kind = &catalog.stored_as(&about.resource).ok_or_else(|| Status::internal("unserved kind"))?.info;
        let event = json!({
            "metadata": {"namespace": entry.key.namespace(), "name": entry.key.name()},
            "involvedObject": {
                "apiVersion": kind.api_version(),
                "kind": kind.kind,
                "namespace": about.namespace(),
                "name": about.name(),
                "uid": about.uid,
                "resourceVersion": about.revision.to_string(),
                "fieldPath": origin.field_path,
            },
            "type": r#type,
            "reason": entry.reason,
            "message": message,
            "source": {"component": self.component, "host": origin.host},
            "reportingInstance": origin.host,
            "reportingComponent": self.component,
            "count": 1,
            "firstTimestamp": stamp(entry.last),
            "lastTimestamp": stamp(entry.last),
        });
        client.create(EVENTS, event).await
    }
}

/// The suffix is upstream's, a time in nanoseconds, plus the store's revision. So even on a clock that stands still,
/// no component repeats a name, before a restart or after it, and an object's events are listed in order.
fn new_key(reader: &Reader, about: &Object, now: Timestamp) -> Key {
    let namespace = if about.namespace().is_empty() { "default" } else { about.namespace() };
    let prefix = if about.name().len() > MAX_NAME_PREFIX { about.uid.as_str() } else { about.name() };
    Key::new(namespace, &format!("{prefix}.{:x}", now.as_nanosecond() + i128::from(reader.revision())))
}

impl History {
    /// Takes one event out of the burst, if one is left.
    fn admits(&mut self, now: Timestamp) -> bool {
        let refilled = after(self.refilled.max(now), SECONDS_PER_EVENT);
        let admitted = refilled <= after(now, BURST as i64 * SECONDS_PER_EVENT);
        if admitted {
            self.refilled = refilled;
        }
        admitted
    }

    /// The event that a message belongs in, taken out of the history or new, and the text that it then shows.
    fn place(
        &mut self,
        reason: &str,
        text: String,
        now: Timestamp,
        new_key: impl FnOnce() -> Key,
    ) -> (Written, String) {
        let is_alike = |other: &&Written| other.reason == reason && after(other.last, ALIKE_SECONDS) >= now;
        let is_other = |other: &&Written| other.message.as_ref() != Some(&text);
        let combined = self.written.iter().filter(is_alike).filter(is_other).count() >= MOST_ALIKE;
        let (message, shown) = if combined { (None, format!("{COMBINED}{text}")) } else { (Some(text.clone()), text) };
        let repeated = self.written.iter().position(|other| other.reason == reason && other.message == message);
        let key = repeated.and_then(|index| self.written.remove(index)).map_or_else(new_key, |other| other.key);
        (Written { reason: reason.into(), message, key, last: now }, shown)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spent_burst_refills_slowly() {
        let (mut history, now) = (History::default(), after(Timestamp::UNIX_EPOCH, 1000));
        assert_eq!((0..100).filter(|_| history.admits(now)).count(), 25);
        assert!(!history.admits(after(now, 299)));
        assert_eq!((0..100).filter(|_| history.admits(after(now, 600))).count(), 2);
    }
}
