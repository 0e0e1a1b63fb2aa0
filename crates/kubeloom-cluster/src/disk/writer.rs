//! The thread that commits whatever has queued up during the last commit, as one transaction.

use std::io;
use std::iter::once;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use async_trait::async_trait;
use kubeloom_api::status::Status;
use kubeloom_apiserver::{Clock, Durability};
use kubeloom_store::{Change, Store};
use serde_json::{Value, json};
use tokio::sync::{oneshot, watch};

use super::database::{Batch, Database};
use crate::error::DataError;
use crate::host::in_no_time;

/// With this many changes waiting, the store stands still until the disk has caught up.
const BACKLOG: usize = 4096;

/// The owner of the thread. Dropping it writes what is waiting, and closes the database.
pub struct Writer {
    pub progress: Progress,
    queue: SyncSender<Message>,
    thread: Option<JoinHandle<()>>,
}

/// The latest revision that is durable, or why no more will be.
#[derive(Clone)]
pub struct Progress(watch::Receiver<Result<u64, DataError>>);

enum Message {
    Changed(Change),
    Fact(&'static str, Value, oneshot::Sender<()>),
    Stop,
}

impl Writer {
    /// `database` has all that `store` has, and gets its every change from now on.
    pub fn start(database: Database, store: &Store, clock: Arc<Clock>) -> io::Result<Self> {
        let (queue, messages) = mpsc::sync_channel(BACKLOG);
        let kept = store.revision();
        let (report, progress) = watch::channel(Ok(kept));
        let (changes, progress) = (queue.clone(), Progress(progress));
        store.follow("", move |change| {
            change.revision <= kept || changes.send(Message::Changed(change.clone())).is_ok()
        });
        let thread = thread::Builder::new().name("kubeloom-disk".into()).spawn(move || {
            if let Err(error) = run(&database, &clock, &messages, &report) {
                report.send_modify(|progress| *progress = Err(error));
            }
        })?;
        Ok(Self { progress, queue, thread: Some(thread) })
    }

    /// Returns once the fact `name` is durable, and so every change before it.
    pub async fn keep(&self, name: &'static str, fact: Value) -> Result<(), DataError> {
        let (done, kept) = oneshot::channel();
        let _ = self.queue.send(Message::Fact(name, fact, done));
        if kept.await.is_ok() { Ok(()) } else { Err(self.progress.failure().await) }
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let _ = self.queue.send(Message::Stop);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

#[async_trait]
impl Durability for Progress {
    async fn reach(&self, revision: u64) -> Result<(), Status> {
        let mut progress = self.0.clone();
        let is_decided = |now: &Result<u64, _>| !matches!(now, Ok(durable) if *durable < revision);
        match in_no_time(progress.wait_for(is_decided)).await.as_deref() {
            Ok(Ok(_)) => Ok(()),
            Ok(Err(error)) => Err(Status::internal(format_args!("the cluster cannot keep its data: {error}"))),
            Err(_) => Err(Status::internal("the cluster has stopped")),
        }
    }
}

impl Progress {
    /// Returns if a commit fails.
    pub async fn failure(&self) -> DataError {
        let failure = self.0.clone().wait_for(Result::is_err).await.ok().and_then(|now| now.clone().err());
        match failure {
            Some(error) => error,
            None => std::future::pending().await,
        }
    }
}

/// It never takes the store's lock, under which a writer may be waiting for room in the queue.
fn run(
    database: &Database,
    clock: &Clock,
    messages: &Receiver<Message>,
    report: &watch::Sender<Result<u64, DataError>>,
) -> Result<(), DataError> {
    let mut is_stopping = false;
    while !is_stopping && let Ok(first) = messages.recv() {
        let (mut batch, mut waiting) = (Batch::default(), Vec::new());
        for message in once(first).chain(messages.try_iter()).take(BACKLOG) {
            match message {
                Message::Changed(change) => batch.changes.push(change),
                Message::Fact(name, fact, done) => {
                    batch.facts.insert(name, fact);
                    waiting.push(done);
                }
                Message::Stop => is_stopping = true,
            }
        }
        let revision = batch.changes.last().map(|change| change.revision);
        batch.facts.extend(revision.map(|revision| ("revision", revision.into())));
        batch.facts.insert("time", json!(clock.now()));
        database.write(&batch)?;
        if let Some(revision) = revision {
            report.send_modify(|progress| *progress = Ok(revision));
        }
        for done in waiting {
            let _ = done.send(());
        }
    }
    Ok(())
}
