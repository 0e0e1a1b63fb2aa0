//! Logs: one container's as bytes, and those of any number of pods as lines.
//!
//! For lines, `pods` finds the pods and `roster` has each of their containers read. `runs` takes a container's runs in
//! order, and `reader` reads one of them over as many connections as it takes. No task is spawned: all of it happens
//! while `lines` is polled.

mod container;
mod cursor;
mod line;
mod lines;
mod options;
mod pods;
mod reader;
mod roster;
mod runs;
mod splitter;
mod start;
mod status;

use std::marker::PhantomData;
use std::time::Duration;

use bytes::Bytes;
use futures_util::TryStreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use k8s_openapi::api::apps::v1::{DaemonSet, Deployment, ReplicaSet, StatefulSet};
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{Pod, ReplicationController};

pub use line::LogLine;
pub use lines::LogLines;
use options::Options;

use crate::handles::Address;
use crate::{Named, Object, Result, Selection};

/// A read of logs that has yet to be sent. [`lines`](Self::lines) gives those of all its containers. For one pod,
/// awaiting it gives the whole text of one container, with invalid UTF-8 replaced.
///
/// ```no_run
/// # use futures_util::TryStreamExt;
/// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
/// let last_words = client.pods().named("web-0").logs().container("app").previous().tail(20).await?;
///
/// let mut lines = client.jobs().named("nightly").logs().follow().lines();
/// while let Some(line) = lines.try_next().await? {
///     println!("{line}");
/// }
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[must_use = "a log is read when it is awaited, or its lines are polled"]
pub struct Logs<Of = OnePod> {
    address: Address,
    options: Options,
    of: PhantomData<Of>,
}

/// Marks the [`Logs`] of one pod, which can also be read as text or bytes.
#[derive(Debug)]
pub enum OnePod {}

/// Marks the [`Logs`] of a workload or a selection.
#[derive(Debug)]
pub enum ManyPods {}

impl Named<Pod> {
    /// Reads its log.
    pub fn logs(&self) -> Logs {
        Logs::at(&self.address)
    }
}

impl Named<Object> {
    /// Reads the logs of a pod, of a built-in workload's pods or of those that a Service selects. Any other kind is
    /// [`Unsupported`](crate::ErrorKind::Unsupported).
    pub fn logs(&self) -> Logs<ManyPods> {
        Logs::at(&self.address)
    }
}

impl Selection<Pod> {
    /// Reads their logs. Following them never ends. An empty selector is [`Invalid`](crate::ErrorKind::Invalid).
    pub fn logs(&self) -> Logs<ManyPods> {
        Logs::at(&self.address)
    }
}

macro_rules! workloads {
    ($($kind:ty),*) => {$(
        impl Named<$kind> {
            /// Reads the logs of its pods. Following them ends once it is deleted, or is a Job that has ended.
            pub fn logs(&self) -> Logs<ManyPods> {
                Logs::at(&self.address)
            }
        }
    )*};
}

workloads!(DaemonSet, Deployment, Job, ReplicaSet, ReplicationController, StatefulSet);

impl<Of> Logs<Of> {
    /// Chooses the container. Text and bytes need that if the pod has several; lines are by default from all.
    pub fn container(self, name: &str) -> Self {
        self.with(|it| it.container = Some(name.into()))
    }

    /// Lets the API server read from a kubelet whose certificate it cannot verify, such as one that has expired. **The log
    /// may then be anyone's.**
    pub fn insecure_skip_tls_verify_backend(self) -> Self {
        self.with(|it| it.skips_backend_check = true)
    }

    /// Goes on as the log grows. Text and bytes end with the container or the connection; lines outlast both.
    pub fn follow(self) -> Self {
        self.with(|it| it.follow = true)
    }

    /// Begins this many lines before the end of each container's log.
    pub fn tail(self, lines: u32) -> Self {
        self.with(|it| it.tail = Some(lines))
    }

    /// Reads only the container's run before its last restart.
    pub fn previous(self) -> Self {
        self.with(|it| it.previous = true)
    }

    /// Begins this long ago, rounded up to seconds.
    pub fn since(self, age: Duration) -> Self {
        self.with(|it| it.since = Some(age))
    }

    /// Begins at this time. It is refused together with [`since`](Self::since).
    pub fn since_time(self, time: jiff::Timestamp) -> Self {
        self.with(|it| it.since_time = Some(time))
    }

    /// Gives the lines of every container and restart, with none lost or repeated when a connection breaks.
    pub fn lines(self) -> LogLines {
        LogLines::new(|sink| pods::read(self.address, self.options, sink))
    }

    fn at(address: &Address) -> Self {
        Self { address: address.clone(), options: Options::default(), of: PhantomData }
    }

    fn with(mut self, change: impl FnOnce(&mut Options)) -> Self {
        change(&mut self.options);
        self
    }
}

impl Logs<ManyPods> {
    /// Reads only each pod's [default container](Object::default_container), or else its first.
    pub fn default_container(self) -> Self {
        self.with(|it| it.is_default_only = true)
    }
}

impl Logs {
    /// Starts each line of the text with its time, in RFC 3339. A [`LogLine`] has its time in any case.
    pub fn timestamps(self) -> Self {
        self.with(|it| it.timestamps = true)
    }

    /// Ends the text after about this many bytes, even within a line. [`lines`](Self::lines) refuses it.
    pub fn limit_bytes(self, bytes: u64) -> Self {
        self.with(|it| it.limit_bytes = Some(bytes))
    }

    /// Gives the bytes of one connection as they arrive, in pieces that need not end with a line or a character.
    pub async fn stream(self) -> Result<BoxStream<'static, Result<Bytes>>> {
        self.options.request(&self.address)?.stream().await
    }
}

impl IntoFuture for Logs {
    type Output = Result<String>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            // A followed log may outlast the timeout of a whole request.
            let bytes = match self.options.follow {
                true => self.stream().await?.map_ok(Vec::from).try_concat().await?.into(),
                false => self.options.request(&self.address)?.await?,
            };
            Ok(String::from_utf8_lossy(&bytes).into_owned())
        })
    }
}
