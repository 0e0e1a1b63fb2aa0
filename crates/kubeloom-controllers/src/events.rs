//! Records core/v1 Events, thinned out as upstream's are: a repeat raises a count, many alike are combined, and
//! an object that has used up its burst gets one more every five minutes.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::fmt::Display;
use std::mem;
use std::sync::Arc;

use compact_str::{CompactString, ToCompactString};
use foldhash::HashMap;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::time::{after, stamp};
use kubeloom_api::value::{Value, json};
use kubeloom_apiserver::{Client, Defaulted, Reader};
use kubeloom_kinds::resources::EVENTS;
use kubeloom_store::{Key, Object};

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
    /// By which of their optional fields they lack. Events with the same fields need be decoded and owned only once.
    prototypes: HashMap<[bool; 5], Defaulted>,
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
        Self { component, recent: HashMap::default(), earlier: HashMap::default(), prototypes: HashMap::default() }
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
        &mut self,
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
        let optional = [about.namespace(), origin.field_path, origin.host, &entry.reason, message];
        let fill = |event: &mut Value| {
            let (time, api_version) = (stamp(entry.last), kind.api_version());
            let (name, uid, revision) = (about.name(), &about.uid, about.revision.to_compact_string());
            set_texts(event.field("metadata"), [("namespace", entry.key.namespace()), ("name", entry.key.name())]);
            set_texts(event.field("source"), [("component", self.component), ("host", origin.host)]);
            let subject = event.field("involvedObject");
            set_texts(subject, [("apiVersion", &api_version), ("kind", &kind.kind), ("fieldPath", origin.field_path)]);
            set_texts(
                subject,
                [("namespace", about.namespace()), ("name", name), ("uid", uid), ("resourceVersion", &revision)],
            );
            set_texts(event, [("type", r#type), ("reason", &entry.reason), ("message", message)]);
            set_texts(event, [("reportingComponent", self.component), ("reportingInstance", origin.host)]);
            set_texts(event, [("firstTimestamp", &time), ("lastTimestamp", &time)]);
        };
        let event = match self.prototypes.entry(optional.map(str::is_empty)) {
            Entry::Occupied(prototype) => prototype.get().refilled(entry.last, fill),
            Entry::Vacant(place) => {
                let mut event = json!({"count": 1});
                fill(&mut event);
                place.insert(client.defaulted(EVENTS, event)?).clone()
            }
        };
        client.create_from(EVENTS, event).await
    }
}

/// An empty one is left out.
fn set_texts<const N: usize>(object: &mut Value, fields: [(&str, &str); N]) {
    fields.into_iter().filter(|(_, text)| !text.is_empty()).for_each(|(field, text)| object.set(field, text));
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
    use kubeloom_api::user::User;
    use kubeloom_apiserver::Registry;
    use kubeloom_apiserver::admission::Chain;
    use kubeloom_kinds::resources::{CONFIG_MAPS, NODES};
    use kubeloom_store::Store;

    use super::*;

    #[tokio::test]
    async fn an_event_is_the_same_whichever_came_before_it() {
        let registry =
            Registry::new(Store::default(), Arc::default(), Arc::default(), Chain::default(), Arc::default());
        let client = Client::new(Arc::new(registry), User::admin(), "kubelet");
        let mut used = Recorder::new("kubelet");
        let choices = [["", "a", "b"].map(|host| (host, "")), ["", "a", "b"].map(|host| (host, "spec.containers{a}"))];
        for (round, (host, field_path)) in choices.concat().repeat(2).into_iter().enumerate() {
            let cases = [(NODES, "one"), (CONFIG_MAPS, "two"), (NODES, ""), (CONFIG_MAPS, "")];
            for ((resource, message), has_reason) in cases.into_iter().flat_map(|case| [(case, true), (case, false)]) {
                let name = format!("{resource}-{round}-{}-{has_reason}", message.len());
                let reason = if has_reason { name.as_str() } else { "" };
                let about = client.create(resource, json!({"metadata": {"namespace": "default", "name": name}})).await;
                let (about, mut written) = (about.unwrap(), Vec::new());
                for recorder in [&mut used, &mut Recorder::new("kubelet")] {
                    recorder.record(&client, &about, Origin { host, field_path }, "Normal", reason, &message).await;
                    let event = client.list(EVENTS, "").into_iter().max_by_key(|event| event.revision).unwrap();
                    let mut fields = event.to_value();
                    fields.set("metadata", event.managers.to_value()[0]["fieldsV1"].clone());
                    assert_eq!(fields.unset("firstTimestamp"), fields.unset("lastTimestamp"));
                    assert_eq!(fields["reason"].text(), reason);
                    written.push(fields);
                }
                assert_eq!(written[0], written[1]);
            }
        }
    }

    #[test]
    fn a_spent_burst_refills_slowly() {
        let (mut history, now) = (History::default(), after(Timestamp::UNIX_EPOCH, 1000));
        assert_eq!((0..100).filter(|_| history.admits(now)).count(), 25);
        assert!(!history.admits(after(now, 299)));
        assert_eq!((0..100).filter(|_| history.admits(after(now, 600))).count(), 2);
    }
}
