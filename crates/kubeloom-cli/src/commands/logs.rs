//! `kubeloom logs`

use std::num::{NonZeroU64, NonZeroUsize};
use std::time::Duration;

use clap::Args;
use futures_util::{TryStreamExt, future};
use kubeloom::Object;

use crate::error::{Error, Result};
use crate::flags::SelectorText;
use crate::session::Session;
use crate::{duration, pods, print};

/// The lines of each log that a selector shows by default.
const SELECTOR_TAIL: i64 = 10;
/// How much of a line is held back to keep it apart from other logs' lines.
const MAX_LINE: usize = 1 << 20;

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

    /// The log of the run before the last restart
    #[arg(short, long)]
    previous: bool,

    /// Only the last lines; -1 is all [default: all, or 10 with -l]
    #[arg(long, value_name = "LINES", value_parser = clap::value_parser!(i64).range(-1..))]
    tail: Option<i64>,

    /// Only what is younger than this, such as 5m
    #[arg(long, value_name = "DURATION", value_parser = duration::parse, conflicts_with = "since_time")]
    since: Option<Duration>,

    /// Only what came after this time, in RFC 3339
    #[arg(long, value_name = "TIME")]
    since_time: Option<jiff::Timestamp>,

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

    /// How many logs may be followed at once
    #[arg(long, value_name = "COUNT", default_value = "5")]
    max_log_requests: NonZeroUsize,

    /// How long to wait for a workload's first pod
    #[arg(long, value_name = "DURATION", value_parser = duration::parse, default_value = "20s")]
    pod_running_timeout: Duration,
}

impl Logs {
    pub async fn run(self, session: &Session) -> Result<()> {
        if self.all_containers && self.named_container().is_some() {
            return Err(Error::usage("give a container or --all-containers, not both"));
        }
        let pods = self.pods(session).await?;
        let mut sources = Vec::new();
        for pod in &pods {
            sources.extend(self.containers(pod)?.into_iter().map(|container| (pod.name(), container)));
        }
        let (count, interleaved) = (sources.len(), self.follow && sources.len() > 1);
        if self.follow && count > self.max_log_requests.get() {
            return Err(Error::usage(format!("that is {count} logs to follow; add --max-log-requests={count}")));
        }
        let copies = sources.into_iter().map(async |(pod, container)| {
            match self.copy(session, pod, container, interleaved).await {
                Err(Error::Client(error)) if self.ignore_errors => print::line(format!("error: {}", error.message())),
                outcome => outcome,
            }
        });
        if interleaved {
            return future::try_join_all(copies).await.map(drop);
        }
        for copy in copies {
            copy.await?;
        }
        Ok(())
    }

    async fn pods(&self, session: &Session) -> Result<Vec<Object>> {
        let client = session.client().await?;
        let target = match (&self.target, self.selector.labels()?) {
            (Some(target), _) if !self.selector.is_given() => target,
            (Some(_), _) => return Err(Error::usage("give a pod or a selector, not both")),
            (None, None) => return Err(Error::usage("give POD, TYPE/NAME, or a selector with -l that is not blank")),
            (None, Some(labels)) => {
                let found = client.pods().untyped().matching(&labels).list().await?;
                if found.is_empty() {
                    print::note(format_args!("No resources found in {} namespace.", client.namespace()));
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
        let prefix = if self.prefix || self.all_pods { format!("[pod/{pod}/{container}] ") } else { String::new() };
        let mut lines = Lines { prefix, pending: Vec::new(), mid_line: false };
        let logs = session.client().await?.pods().named(pod).logs().container(container);
        let mut pieces = self.options(logs).stream().await?;
        let copy = async {
            while let Some(piece) = pieces.try_next().await? {
                lines.push(&piece);
                print::out(if interleaved { lines.take_whole() } else { std::mem::take(&mut lines.pending) })?;
            }
            print::out(lines.pending)
        };
        session.within_request_timeout(copy).await
    }

    fn options(&self, mut logs: kubeloom::Logs) -> kubeloom::Logs {
        use kubeloom::Logs as Log;
        type Step = fn(Log) -> Log;
        let switches: [(bool, Step); 3] =
            [(self.follow, Log::follow), (self.previous, Log::previous), (self.timestamps, Log::timestamps)];
        logs = switches.into_iter().filter(|(is_set, _)| *is_set).fold(logs, |logs, (_, set)| set(logs));
        let tail = self.tail.or(self.selector.is_given().then_some(SELECTOR_TAIL));
        logs = tail.and_then(|lines| lines.try_into().ok()).into_iter().fold(logs, Log::tail);
        logs = self.since.filter(|age| !age.is_zero()).into_iter().fold(logs, Log::since);
        logs = self.since_time.into_iter().fold(logs, Log::since_time);
        NonZeroU64::new(self.limit_bytes).map(u64::from).into_iter().fold(logs, Log::limit_bytes)
    }
}

/// The bytes of one log that are yet to be printed, with the prefix before each line.
struct Lines {
    prefix: String,
    pending: Vec<u8>,
    mid_line: bool,
}

impl Lines {
    fn push(&mut self, piece: &[u8]) {
        for part in piece.split_inclusive(|&byte| byte == b'\n') {
            if !self.mid_line {
                self.pending.extend(self.prefix.as_bytes());
            }
            self.pending.extend(part);
            self.mid_line = !part.ends_with(b"\n");
        }
    }

    fn take_whole(&mut self) -> Vec<u8> {
        let whole = self.pending.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        let end = if self.pending.len() > MAX_LINE { self.pending.len() } else { whole };
        self.pending.drain(..end).collect()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn lines_get_one_prefix_however_they_are_cut() {
        let mut lines = super::Lines { prefix: "> ".into(), pending: Vec::new(), mid_line: false };
        let printed = ["o", "ne\n\ntw", "o\nthr"].map(|piece| {
            lines.push(piece.as_bytes());
            String::from_utf8(lines.take_whole()).unwrap()
        });
        assert_eq!(printed, ["", "> one\n> \n", "> two\n"]);
        assert_eq!(lines.pending, b"> thr");
    }
}
