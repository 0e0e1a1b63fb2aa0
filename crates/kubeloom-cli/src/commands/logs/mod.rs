//! `kubeloom logs`

mod follow_new;
mod lines;

use std::num::NonZeroU64;
use std::str::FromStr;
use std::time::Duration;

use clap::Args;
use futures_util::{TryStreamExt, future};
use kubeloom::{LabelSelector, Object};

use self::lines::Lines;
use crate::error::{Error, Result};
use crate::flags::SelectorText;
use crate::session::Session;
use crate::{duration, pods, print};

/// The lines of each log that a selector shows by default.
const SELECTOR_TAIL: i64 = 10;
const MAX_LOG_REQUESTS: usize = 5;

/// Print the log of a container
#[derive(Args)]
pub struct Logs {
    /// A pod, or TYPE/NAME of a workload or a Service
    #[arg(value_name = "POD")]
    target: Option<String>,

    /// The same as -c
    #[arg(value_name = "CONTAINER", conflicts_with = "container")]
    inline_container: Option<String>,

    /// The container [default: the annotated one, or the first]
    #[arg(short, long, value_name = "NAME")]
    container: Option<String>,

    /// The pods with these labels
    #[arg(short = 'l', long, value_name = "LABELS", default_value = "", hide_default_value = true)]
    selector: SelectorText,

    /// Every container of each pod
    #[arg(long)]
    all_containers: bool,

    /// Every pod of the workload, with --prefix
    #[arg(long)]
    all_pods: bool,

    /// Go on as the log grows
    #[arg(short, long)]
    follow: bool,

    /// Follow every pod of the workload or selector, those that come later too, across restarts and outages
    #[arg(long)]
    follow_new: bool,

    /// The log of the run before the last restart
    #[arg(short, long)]
    previous: bool,

    /// Only the last lines; -1 is all [default: all, or 10 with -l]
    #[arg(long, value_name = "LINES", value_parser = clap::value_parser!(i64).range(-1..))]
    tail: Option<i64>,

    /// Only what is younger than this, such as 5m
    #[arg(long, value_name = "DURATION", value_parser = duration::parse, default_value = "0s", hide_default_value = true)]
    since: Duration,

    /// Only what came after this time, in RFC 3339
    #[arg(long, value_name = "TIME", default_value = "", hide_default_value = true)]
    since_time: Start,

    /// At most this much of each log; 0 is no limit
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    limit_bytes: u64,

    /// Start each line with its time
    #[arg(long)]
    timestamps: bool,

    /// Start each line with its pod and container
    #[arg(long)]
    prefix: bool,

    /// Go on with the other logs if one fails
    #[arg(long)]
    ignore_errors: bool,

    /// How many logs may be followed at once [default: 5]
    #[arg(long, value_name = "COUNT")]
    max_log_requests: Option<usize>,

    /// Take the log from a kubelet whose certificate the API server cannot verify
    #[arg(long)]
    insecure_skip_tls_verify_backend: bool,

    /// How long to wait for a workload's first pod
    #[arg(long, value_name = "DURATION", value_parser = pods::patience, default_value = "20s")]
    pod_running_timeout: Duration,
}

/// An empty text is no time.
#[derive(Clone, Copy)]
struct Start(Option<jiff::Timestamp>);

impl FromStr for Start {
    type Err = jiff::Error;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        (!text.is_empty()).then(|| text.parse()).transpose().map(Self)
    }
}

enum Subject<'a> {
    Named(&'a str),
    Labelled(LabelSelector),
}

impl Logs {
    pub async fn run(self, session: &Session) -> Result<()> {
        Error::first_fault([
            (self.all_containers && self.named_container().is_some(), "give a container or --all-containers, not both"),
            (!self.since.is_zero() && self.since_time.0.is_some(), "give --since or --since-time, not both"),
        ])?;
        if self.follow_new {
            return self.follow_new(session).await;
        }
        let pods = self.pods(session).await?;
        let mut sources = Vec::new();
        for pod in &pods {
            sources.extend(self.containers(pod)?.into_iter().map(|container| (pod.name(), container)));
        }
        let (count, interleaved) = (sources.len(), self.follow && sources.len() > 1);
        if interleaved && count > self.max_log_requests.unwrap_or(MAX_LOG_REQUESTS) {
            return Err(Error::usage(format!("that is {count} logs to follow; add --max-log-requests={count}")));
        }
        let copies = sources
            .into_iter()
            .map(async |(pod, container)| self.unless_ignored(self.copy(session, pod, container, interleaved).await));
        if interleaved {
            return future::try_join_all(copies).await.map(drop);
        }
        for copy in copies {
            copy.await?;
        }
        Ok(())
    }

    fn unless_ignored(&self, outcome: Result<()>) -> Result<()> {
        match outcome {
            Err(Error::Client(error)) if self.ignore_errors => print::line(format!("error: {}", error.message())),
            outcome => outcome,
        }
    }

    fn subject(&self) -> Result<Subject<'_>> {
        match (&self.target, self.selector.labels()?) {
            (Some(target), _) if !self.selector.is_given() => Ok(Subject::Named(target)),
            (Some(_), _) => Err(Error::usage("give a pod or a selector, not both")),
            (None, None) => Err(Error::usage("give POD, TYPE/NAME, or a selector with -l that is not blank")),
            (None, Some(labels)) => Ok(Subject::Labelled(labels)),
        }
    }

    async fn pods(&self, session: &Session) -> Result<Vec<Object>> {
        let client = session.client().await?;
        let target = match self.subject()? {
            Subject::Named(target) => target,
            Subject::Labelled(labels) => {
                let found = client.pods().untyped().matching(&labels).list().await?;
                if found.is_empty() {
                    print::none_found(Some(client.namespace()));
                }
                return Ok(found);
            }
        };
        let mut found = pods::of(session, pods::target(session, target).await?, self.pod_running_timeout).await?;
        if let ([first, _, ..], false) = (found.as_slice(), self.all_pods) {
            print::note(format_args!("Found {} pods, using pod/{}; --all-pods shows all", found.len(), first.name()));
            found.truncate(1);
        }
        Ok(found)
    }

    fn named_container(&self) -> Option<&str> {
        self.container.as_deref().or(self.inline_container.as_deref()).filter(|name| !name.is_empty())
    }

    fn containers<'a>(&'a self, pod: &'a Object) -> Result<Vec<&'a str>> {
        match self.all_containers {
            true => Ok(pod.container_names().collect()),
            false => Ok(vec![pods::container(pod, self.named_container(), print::note)?]),
        }
    }

    async fn copy(&self, session: &Session, pod: &str, container: &str, interleaved: bool) -> Result<()> {
        let mut lines = Lines::after(self.prefix(pod, container));
        let logs = session.client().await?.pods().named(pod).logs().container(container);
        let mut pieces = self.options(logs).stream().await?;
        let copy = async {
            while let Some(piece) = pieces.try_next().await? {
                lines.push(&piece);
                print::out(if interleaved { lines.take_whole() } else { lines.take_all() })?;
            }
            print::out(lines.take_all())
        };
        session.within_request_timeout(copy).await
    }

    fn prefix(&self, pod: &str, container: &str) -> String {
        if self.prefix || self.all_pods { format!("[pod/{pod}/{container}] ") } else { String::new() }
    }

    fn options(&self, mut logs: kubeloom::Logs) -> kubeloom::Logs {
        use kubeloom::Logs as Log;
        type Step = fn(Log) -> Log;
        let switches: [(bool, Step); 3] =
            [(self.follow, Log::follow), (self.previous, Log::previous), (self.timestamps, Log::timestamps)];
        logs = switches.into_iter().filter(|(is_set, _)| *is_set).fold(self.part(logs), |logs, (_, set)| set(logs));
        NonZeroU64::new(self.limit_bytes).map(u64::from).into_iter().fold(logs, Log::limit_bytes)
    }

    /// The options that hold for one log and for many.
    fn part<Of>(&self, mut logs: kubeloom::Logs<Of>) -> kubeloom::Logs<Of> {
        use kubeloom::Logs as Log;
        let tail = self.tail.or(self.selector.is_given().then_some(SELECTOR_TAIL));
        logs = tail.and_then(|lines| lines.try_into().ok()).into_iter().fold(logs, Log::tail);
        logs = Some(self.since).filter(|age| !age.is_zero()).into_iter().fold(logs, Log::since);
        logs = self.since_time.0.into_iter().fold(logs, Log::since_time);
        if self.insecure_skip_tls_verify_backend { logs.insecure_skip_tls_verify_backend() } else { logs }
    }
}
