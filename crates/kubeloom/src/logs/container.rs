//! One container of one pod: which runs it has, and the way to their logs.
//!
//! The watch only says when to look. What is known of the container always comes from a read of the pod, so it never
//! goes back in time.

use std::fmt::Display;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::TryStreamExt;
use futures_util::future::{Either, select};
use futures_util::stream::BoxStream;
use kubeloom_api::json::ValueExt;
use tokio::sync::{Semaphore, watch};
use tokio::time::{Instant, sleep, timeout};

use super::LogLine;
use super::lines::{Report, Sink};
use super::options::Options;
use super::splitter::{Entry, Splitter};
use super::status::{Run, Status};
use crate::handles::Outage;
use crate::{Client, Error, ErrorKind, Named, Object, Result};

/// How many logs that have an end are fetched at once.
const FETCHES: usize = 16;
/// How often a pod is looked at once it has left the watched selection.
const POLL: Duration = Duration::from_secs(5);
/// How long a log that should be ending may be silent. One from a node that has died never ends.
const STALL: Duration = Duration::from_secs(30);

pub(super) type Body = BoxStream<'static, Result<Bytes>>;

/// What all the readers of one stream have in common.
#[derive(Clone)]
pub(super) struct Shared {
    client: Client,
    pub options: Arc<Options>,
    pub sink: Sink,
    pub began: Instant,
    pub fetches: Arc<Semaphore>,
}

impl Shared {
    pub fn new(client: Client, options: Options, sink: Sink) -> Self {
        let fetches = Arc::new(Semaphore::new(FETCHES));
        Self { client, options: Arc::new(options), sink, began: Instant::now(), fetches }
    }
}

/// What the watch last saw of a container.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct News {
    pub status: Status,
    pub is_watched: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Present,
    Deleted,
    /// Another pod has its name.
    Replaced,
}

pub(super) struct Container {
    pub shared: Shared,
    pub status: Status,
    /// Whether it was there when the stream began.
    pub is_first: bool,
    pod: Named<Object>,
    uid: String,
    name: String,
    fate: Fate,
    news: watch::Receiver<News>,
}

impl Container {
    pub fn new(shared: Shared, pod: &Object, name: &str, news: watch::Receiver<News>, is_first: bool) -> Self {
        let (status, uid) = (news.borrow().status.clone(), pod.at("metadata.uid").text().into());
        let pod = shared.client.pods().within(pod.namespace().unwrap_or_default()).named(pod.name()).untyped();
        Self { shared, status, is_first, pod, uid, name: name.into(), fate: Fate::Present, news }
    }

    pub fn is_gone(&self) -> bool {
        self.fate != Fate::Present
    }

    /// Whether the stream waits for what is yet to be printed.
    pub fn is_followed(&self) -> bool {
        self.shared.options.follow && self.news.has_changed().is_ok()
    }

    /// How many runs it is known to have had.
    pub fn runs_seen(&self) -> u32 {
        let news = self.news.borrow();
        news.status.runs.iter().chain(&self.status.runs).map(|run| run.restart.saturating_add(1)).max().unwrap_or(0)
    }

    /// Waits until its status has changed or it is gone. It returns `false` if the stream no longer waits for that.
    pub async fn await_change(&mut self) -> Result<bool> {
        let known = self.status.clone();
        loop {
            let News { status, is_watched } = self.news.borrow_and_update().clone();
            let is_followed = self.is_followed();
            if status != known || !is_watched {
                self.look().await?;
            }
            if self.is_gone() || self.status != known {
                return Ok(true);
            }
            match (is_followed, is_watched) {
                (false, _) => return Ok(false),
                (true, true) => drop(self.news.changed().await),
                (true, false) => drop(timeout(POLL, self.news.changed()).await),
            }
        }
    }

    /// Reads the pod, for as long as an outage makes that take. It returns whether there was one.
    pub async fn look(&mut self) -> Result<bool> {
        let (mut outage, mut has_failed) = (answered(), false);
        while let Err(error) = self.look_once().await {
            if !outage.outlasts(&error) {
                return Err(error);
            }
            has_failed = true;
            self.shared.sink.send(Report::Setback(error, outage.duration())).await;
            sleep(outage.pause()).await;
        }
        Ok(has_failed)
    }

    async fn look_once(&mut self) -> Result<()> {
        match self.pod.get().await? {
            Some(pod) if *pod.at("metadata.uid") == self.uid => self.status = Status::of(&pod, &self.name),
            Some(_) => self.fate = Fate::Replaced,
            None => self.fate = Fate::Deleted,
        }
        Ok(())
    }

    /// Opens the log of a run. A request can name only the current or the previous run of whichever pod has the name,
    /// so it looks afterwards, and gives `None` if that has become another.
    pub async fn open(&mut self, run: &Run, options: Options) -> Result<Option<Body>> {
        let (container, skips_backend_check) = (Some(self.name.clone()), self.shared.options.skips_backend_check);
        let options =
            Options { container, skips_backend_check, previous: run.is_previous, timestamps: true, ..options };
        let body = options.request(&self.pod.address)?.stream().await?;
        self.look_once().await?;
        Ok((self.fate != Fate::Replaced && self.status.leads_to(run)).then_some(body))
    }

    /// The next entry of an open log, or `None` at a clean end.
    pub async fn next_entry(&self, run: &Run, body: &mut Body, splitter: &mut Splitter) -> Result<Option<Entry>> {
        loop {
            if let Some(entry) = splitter.next() {
                return Ok(Some(entry));
            }
            let Some(chunk) = self.next_chunk(run, body).await? else {
                let lacking = |complaint| Error::new(ErrorKind::NotFound, format!("the answer is {complaint:?}"));
                return splitter.complaint().map(lacking).map_or(Ok(None), Err);
            };
            splitter.push(&chunk);
        }
    }

    /// A log may be silent for as long as its run is known to go on.
    async fn next_chunk(&self, run: &Run, body: &mut Body) -> Result<Option<Bytes>> {
        let stall = async {
            let is_live = |news: &News| news.is_watched && news.status.find(&run.id).is_some_and(|it| it.is_running);
            self.news.clone().wait_for(|news| !is_live(news)).await.ok();
            sleep(STALL).await;
        };
        match select(body.try_next(), pin!(stall)).await {
            Either::Left((chunk, _)) => chunk,
            Either::Right(_) => Err(self.error(ErrorKind::Connection, "it has stalled")),
        }
    }

    pub async fn give(&self, run: &Run, entry: Entry) {
        let (namespace, pod) = (self.pod.namespace().unwrap_or_default().into(), self.pod.name().into());
        let Entry { time, text, is_continued } = entry;
        let line =
            LogLine { namespace, pod, container: self.name.clone(), restart: run.restart, time, text, is_continued };
        self.shared.sink.send(Report::Line(line)).await;
    }

    pub async fn report_loss(&self, loss: impl Display) {
        self.shared.sink.send(Report::Loss(self.error(ErrorKind::Expired, loss))).await;
    }

    pub fn error(&self, kind: ErrorKind, cause: impl Display) -> Error {
        let (namespace, pod) = (self.pod.namespace().unwrap_or_default(), self.pod.name());
        Error::new(kind, format!("in the log of {namespace}/{pod}/{}: {cause}", self.name))
    }
}

/// No outage yet, of a server that has answered: it has listed the pod.
pub(super) fn answered() -> Outage {
    let mut outage = Outage::default();
    outage.end();
    outage
}
