//! The latest requests.

use std::collections::VecDeque;
use std::fmt;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use compact_str::CompactString;
use http::Uri;
use jiff::Timestamp;
use kubeloom_apiserver::auth::Access;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::{Effect, Pattern, clipped};

const CAPACITY: usize = 10_000;
const MILESTONE: u64 = 500;

#[derive(Default)]
pub struct Log {
    ring: Mutex<Ring>,
    begun: AtomicU64,
    milestones: Notify,
}

/// How many requests there have been, whether or not the log was cleared.
#[derive(Clone, Copy, PartialEq)]
pub struct Counts {
    pub begun: u64,
    pub ended: u64,
    /// Until when a client may be pausing, to repeat a write that met a conflict.
    pub retries_end: Option<Instant>,
}

#[derive(Default)]
struct Ring {
    requests: VecDeque<LoggedRequest>,
    dropped: u64,
    ended: u64,
    /// How many conflicts have come in a row, and the end of a pause that doubles with each, as a client's does.
    contention: Option<(u8, Instant)>,
    auditors: Vec<Auditor>,
}

/// Says whether it wants to hear more.
type Auditor = Box<dyn Fn(&LoggedRequest) -> bool + Send>;

/// A copy of the request log, which is a slice of requests, oldest first.
#[derive(Clone, Debug, Serialize)]
pub struct RequestLog {
    items: Vec<LoggedRequest>,
    dropped: u64,
}

/// A request and its outcome. A part that it does not have is `""`.
///
/// It is displayed as `create jobs.batch default/nightly: 201`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct LoggedRequest {
    #[serde(skip)]
    pub(crate) serial: u64,
    time: Timestamp,
    pub(crate) user: CompactString,
    verb: CompactString,
    group: CompactString,
    resource: CompactString,
    subresource: CompactString,
    namespace: CompactString,
    pub(crate) name: CompactString,
    uri: CompactString,
    pub(crate) code: Option<u16>,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub(crate) message: CompactString,
    /// What an injected fault did to it.
    #[serde(skip)]
    pub(crate) fault: Option<Effect>,
}

impl Log {
    /// Gives the serial number of a new request.
    pub fn count_beginning(&self) -> u64 {
        self.begun.fetch_add(1, Ordering::Relaxed)
    }

    pub fn push(&self, request: LoggedRequest) {
        let mut ring = self.ring.lock();
        ring.ended += 1;
        ring.auditors.retain(|auditor| auditor(&request));
        // A name that is taken is no reason to try again, unless it is to count an Event.
        if request.code == Some(409) && (request.verb != "create" || request.resource == "events") {
            ring.note_conflict();
        }
        if ring.ended.is_multiple_of(MILESTONE) {
            self.milestones.notify_waiters();
        }
        if ring.requests.len() == CAPACITY {
            ring.requests.pop_front();
            ring.dropped += 1;
        }
        ring.requests.push_back(request);
    }

    /// Calls `auditor` with every request that ends from now on, under the log's lock, until it returns false.
    pub fn audit(&self, auditor: impl Fn(&LoggedRequest) -> bool + Send + 'static) {
        self.ring.lock().auditors.push(Box::new(auditor));
    }

    pub fn read(&self, pattern: &Pattern) -> RequestLog {
        let ring = self.ring.lock();
        let items = ring.requests.iter().filter(|request| pattern.matches(request)).cloned().collect();
        RequestLog { items, dropped: ring.dropped }
    }

    pub fn clear(&self) {
        let mut ring = self.ring.lock();
        (ring.requests, ring.dropped) = Default::default();
    }

    pub fn counts(&self) -> Counts {
        let Ring { ended, contention, .. } = *self.ring.lock();
        Counts { begun: self.begun.load(Ordering::Relaxed), ended, retries_end: contention.map(|(_, end)| end) }
    }

    /// Waits for some more requests, gives those since `read` had ended, and moves that on.
    pub async fn after(&self, read: &mut u64) -> Vec<LoggedRequest> {
        self.milestones.notified().await;
        let ring = self.ring.lock();
        let unread = ring.ended - std::mem::replace(read, ring.ended);
        ring.requests.iter().rev().take(unread.try_into().unwrap_or(CAPACITY)).cloned().collect()
    }
}

impl Ring {
    fn note_conflict(&mut self) {
        let now = Instant::now();
        let streak = self.contention.filter(|(_, end)| now < *end).map_or(0, |(streak, _)| streak.saturating_add(1));
        self.contention = Some((streak, now + Duration::from_millis((20 << streak.min(6)).clamp(100, 700))));
    }
}

impl RequestLog {
    /// How many older requests have made room for these. Unless it is 0, a request may be absent and yet have been made.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }
}

impl Deref for RequestLog {
    type Target = [LoggedRequest];

    fn deref(&self) -> &[LoggedRequest] {
        &self.items
    }
}

impl<'a> IntoIterator for &'a RequestLog {
    type Item = &'a LoggedRequest;
    type IntoIter = std::slice::Iter<'a, LoggedRequest>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.iter()
    }
}

impl LoggedRequest {
    pub(crate) fn new(serial: u64, time: Timestamp, access: &Access<'_>, uri: &Uri) -> Self {
        Self {
            serial,
            time,
            verb: clipped(access.verb),
            group: clipped(access.group),
            resource: clipped(access.resource),
            subresource: clipped(access.subresource),
            namespace: clipped(access.namespace),
            name: clipped(access.name),
            uri: clipped(uri.path_and_query().map_or("", |target| target.as_str())),
            ..Self::default()
        }
    }

    /// The same for requests that differ only in their times and queries.
    pub(crate) fn likeness(&self) -> String {
        format!("{} {} {self}", self.user, self.uri.split('?').next().unwrap_or_default())
    }

    /// Whether it failed or got no reply. To find nothing to get is no failure.
    pub(crate) fn is_refused(&self) -> bool {
        match self.code {
            // The resource is not served.
            Some(404) if self.message.is_empty() => true,
            // A recorder tries to count an Event again before it makes one.
            Some(404) => self.verb != "get" && self.resource != "events",
            code => code.is_none_or(|code| code >= 400),
        }
    }

    /// When it arrived, on the cluster's clock.
    pub fn time(&self) -> SystemTime {
        self.time.into()
    }

    /// The name of the user that it acted as.
    pub fn user(&self) -> &str {
        &self.user
    }

    /// Its verb, as RBAC names it.
    pub fn verb(&self) -> &str {
        &self.verb
    }

    /// The API group of its resource.
    pub fn group(&self) -> &str {
        &self.group
    }

    /// Its resource, such as `jobs`. A request for discovery or health has none.
    pub fn resource(&self) -> &str {
        &self.resource
    }

    /// Its subresource, such as `status`.
    pub fn subresource(&self) -> &str {
        &self.subresource
    }

    /// The namespace in its path.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// The object's name: from the path, from the body of a create, or from the field selector of a list or a watch.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its path and query as they were sent, up to 1 KiB.
    pub fn uri(&self) -> &str {
        &self.uri
    }

    /// The status code of its reply. There is none if the reply was lost, or the client gave up first.
    pub fn code(&self) -> Option<u16> {
        self.code
    }

    /// Why it was refused, in the words of the reply, up to 1 KiB.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for LoggedRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = if self.resource.is_empty() { &self.uri } else { &self.resource };
        let before_name = if self.namespace.is_empty() { " " } else { "/" };
        let parts = [
            ("", &self.verb),
            (" ", subject),
            (".", &self.group),
            ("/", &self.subresource),
            (" ", &self.namespace),
            (before_name, &self.name),
        ];
        for (separator, part) in parts.iter().filter(|(_, part)| !part.is_empty()) {
            write!(f, "{separator}{}", part.escape_debug())?;
        }
        match self.code {
            Some(code) => write!(f, ": {code}"),
            None => f.write_str(": no reply"),
        }
    }
}
