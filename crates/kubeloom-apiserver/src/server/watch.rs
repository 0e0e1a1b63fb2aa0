//! The watch verb.
//!
//! A watcher holds no events: it reads on from the store's shared history when its client is ready for more. So a slow
//! one delays nobody, and ends with a 410 once the history has left it behind.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream;
use http::StatusCode;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::value::json;
use kubeloom_store::{Change, Expired, Paging, Record, Watch};
use tokio::sync::watch::Receiver;
use tokio::task::coop::consume_budget;
use tokio::task::yield_now;
use tokio::time::{Instant, sleep_until};

use super::handler::Handler;
use super::list::revision_in;
use super::query::{OptionFaults, Query};
use super::render::{CHUNK, Renderer, take_turns};
use super::reply::{self, Reply};
use super::selection::Selection;
use super::websocket::Relay;
use super::{ApiServer, Body};

/// How many events go into one piece of the stream, at most.
const BATCH: usize = 128;
const BOOKMARK_INTERVAL: Duration = Duration::from_secs(60);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(3600);

impl Handler<'_> {
    pub async fn watch(&self) -> Result<Reply, Status> {
        let (query, store, selection) = (self.request.query, &self.call.registry.store, self.selection()?);
        check_options(query)?;
        let (asked, streams_list) = (revision_in(query)?.filter(|asked| *asked > 0), query.switch("sendInitialEvents"));
        let (initial, revision) = if streams_list.unwrap_or(asked.is_none()) {
            self.asked_revision()?;
            let page = self.page(&selection, Paging::WHOLE).await?.unwrap_or_default();
            (page.records, page.revision)
        } else {
            (Vec::new(), asked.unwrap_or_else(|| store.revision()))
        };
        let seconds = query.number::<i64>("timeoutSeconds")?.filter(|seconds| *seconds > 0);
        let timeout =
            seconds.map_or(DEFAULT_TIMEOUT, |seconds| Duration::from_secs(seconds.min(i32::MAX.into()).unsigned_abs()));
        let bookmarks = query.flag("allowWatchBookmarks");
        let watcher = Watcher {
            server: Arc::clone(self.server),
            watch: store.watch(&self.call.resource.stored_as, selection.hint(), revision),
            renderer: self.renderer.clone(),
            selection,
            stage: Stage::Listing { rest: initial.into_iter(), announce_end: bookmarks && streams_list == Some(true) },
            sent: revision,
            alive: self.server.alive.clone(),
            deadline: Instant::now() + timeout,
            next_bookmark: bookmarks.then(|| Instant::now() + BOOKMARK_INTERVAL),
        };
        let chunks = stream::unfold(watcher, |mut watcher| async { Some((watcher.next_chunk().await?, watcher)) });
        let encoding = self.renderer.format.encoding;
        let mut reply = reply::new(StatusCode::OK, encoding.watch_content_type(), Body::stream(chunks));
        reply.extensions_mut().insert(Relay::of_watch(self.request.head, encoding)?);
        Ok(reply)
    }
}

struct Watcher {
    server: Arc<ApiServer>,
    watch: Watch,
    renderer: Renderer,
    selection: Selection,
    stage: Stage,
    /// The revision up to which the client has had all of its events.
    sent: u64,
    alive: Receiver<()>,
    deadline: Instant,
    next_bookmark: Option<Instant>,
}

enum Stage {
    Listing { rest: std::vec::IntoIter<Arc<Record>>, announce_end: bool },
    Following,
    Ended,
}

impl Watcher {
    async fn next_chunk(&mut self) -> Option<Vec<u8>> {
        let mut out = Vec::new();
        while out.is_empty() {
            // A long backlog must not keep this thread from its other connections.
            if self.selection.is_slow {
                yield_now().await
            } else {
                consume_budget().await
            }
            self.renderer.now = self.server.registry.clock.now();
            let written = match self.stage {
                Stage::Listing { .. } => self.list(&mut out),
                Stage::Following => self.follow(&mut out).await,
                Stage::Ended => return None,
            };
            if let Err(status) = written {
                out.extend(self.fail(&status));
            }
        }
        if let Err(status) = self.server.durable().await {
            return Some(self.fail(&status));
        }
        Some(take_turns(out.len() > CHUNK && self.renderer.may_parse(), out).await)
    }

    /// Ends the watch, and gives its last event.
    fn fail(&mut self, status: &Status) -> Vec<u8> {
        self.stage = Stage::Ended;
        self.renderer.format.encoding.error_event(status)
    }

    fn list(&mut self, out: &mut Vec<u8>) -> Result<(), Status> {
        let Stage::Listing { rest, announce_end } = &mut self.stage else { return Ok(()) };
        for object in rest.by_ref().take(BATCH) {
            self.renderer.write_event(out, "ADDED", &object, object.revision)?;
        }
        if rest.len() == 0 {
            if *announce_end {
                self.write_bookmark(out, true)?;
            }
            self.stage = Stage::Following;
        }
        Ok(())
    }

    /// Writes the changes that there are, or else waits for a reason to look again.
    async fn follow(&mut self, out: &mut Vec<u8>) -> Result<(), Status> {
        let (changes, reached) = self.watch.read(BATCH).map_err(|Expired { oldest }| {
            Status::new(Reason::Expired, format!("too old resource version: {} ({oldest})", self.sent))
        })?;
        self.sent = reached;
        self.write_changes(out, &changes).await?;
        let now = Instant::now();
        if self.next_bookmark.is_some_and(|due| due.min(self.deadline) <= now) {
            self.write_bookmark(out, false)?;
            self.next_bookmark = Some(now + BOOKMARK_INTERVAL);
        }
        if self.deadline <= now {
            self.stage = Stage::Ended;
        } else if changes.is_empty() && out.is_empty() {
            tokio::select! {
                // The last changes are sent before the end.
                biased;
                () = self.watch.changed() => {}
                () = self.server.registry.retired(&self.renderer.resource) => self.stage = Stage::Ended,
                _ = self.alive.changed() => self.stage = Stage::Ended,
                () = sleep_until(self.next_bookmark.map_or(self.deadline, |due| due.min(self.deadline))) => {}
            }
        }
        Ok(())
    }

    /// An object that enters or leaves the selection is added or deleted, as far as this client can tell.
    async fn write_changes(&self, out: &mut Vec<u8>, changes: &[Change<Record>]) -> Result<(), Status> {
        let selected = |object: &&Arc<Record>| self.selection.matches(object);
        let mut write = |old: Option<&Arc<Record>>, new: Option<&Arc<Record>>, revision| {
            let (event, object) = match (old.filter(selected), new.filter(selected)) {
                (None, Some(new)) => ("ADDED", new),
                (Some(_), Some(new)) => ("MODIFIED", new),
                (Some(old), None) => ("DELETED", old),
                (None, None) => return Ok(()),
            };
            self.renderer.write_event(out, event, object, revision)
        };
        if !self.selection.may_need_conversion() {
            return changes.iter().try_for_each(|change| write(change.old(), change.current(), change.revision));
        }
        let sides = |change: &Change<Record>| [change.old(), change.current()].map(|it| it.filter(selected).cloned());
        let mut steps: Vec<_> = changes.iter().map(sides).collect();
        let mut shown = Vec::new();
        for [old, new] in &mut steps {
            // What an update replaces matters only to a selector.
            shown.extend(old.as_mut().filter(|_| new.is_none() || self.selection.reads_content()));
            shown.extend(new);
        }
        Box::pin(self.server.registry.present(&self.renderer.resource, shown)).await?;
        steps
            .iter()
            .zip(changes)
            .try_for_each(|([old, new], change)| write(old.as_ref(), new.as_ref(), change.revision))
    }

    fn write_bookmark(&self, out: &mut Vec<u8>, ends_list: bool) -> Result<(), Status> {
        let mut metadata = json!({"resourceVersion": self.sent.to_string()});
        if ends_list {
            metadata.set("annotations", json!({"k8s.io/initial-events-end": "true"}));
        }
        self.renderer.write_bookmark(out, &metadata)
    }
}

fn check_options(query: &Query<'_>) -> Result<(), Status> {
    const MATCH: &str = "resourceVersionMatch";
    let (rule, streams, mut faults) =
        (query.text(MATCH), query.get("sendInitialEvents").is_some(), OptionFaults::default());
    let why = "sendInitialEvents requires setting resourceVersionMatch to NotOlderThan";
    faults.forbid_if(streams && rule != "NotOlderThan", MATCH, why);
    let why = "resourceVersionMatch is forbidden for watch unless sendInitialEvents is provided";
    faults.forbid_if(!streams && !rule.is_empty(), MATCH, why);
    if !matches!(rule, "" | "NotOlderThan") {
        faults.unsupported(MATCH, rule, &["NotOlderThan"]);
    }
    faults.conclude("ListOptions")
}
