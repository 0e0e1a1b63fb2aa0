//! Joins a container's log to the stream of an attachment, which has only what is printed after it is made.
//!
//! The log is read before the attaching and again after it. Whatever the first reading has is not in the stream, and
//! whatever the second lacks is. So only what lies between the two, which is mostly nothing, has to be compared.

use std::time::Duration;

use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use k8s_openapi::api::core::v1::Pod;

use super::session::{Events, ExecEvent};
use crate::{Logs, Named, Result};

/// How far the stream may be behind the log. Output that comes later than this is taken for new.
const LAG: Duration = Duration::from_millis(500);
/// How much of one text is looked for in another.
const SAMPLE: usize = 1 << 10;

pub(super) struct Backlog {
    pod: Named<Pod>,
    container: Option<String>,
    has_terminal: bool,
    earlier: Vec<u8>,
}

impl Backlog {
    /// To be called before the attaching.
    pub async fn read(pod: Named<Pod>, container: Option<String>, has_terminal: bool) -> Result<Self> {
        let unread = Self { pod, container, has_terminal, earlier: Vec::new() };
        Ok(Self { earlier: unread.log().await?, ..unread })
    }

    pub async fn followed_by(mut self, live: Events) -> Result<Events> {
        let (later, mut live, mut ahead) = (self.log().await?, live.fuse(), Vec::new());
        let between = gained(&later, &self.earlier);
        if !between.is_empty() {
            self.earlier.extend(missed_by(&mut live, between, &mut ahead).await);
        }
        let missed = (!self.earlier.is_empty()).then(|| Ok(ExecEvent::Stdout(self.earlier.into())));
        Ok(stream::iter(missed.into_iter().chain(ahead)).chain(live).boxed())
    }

    async fn log(&self) -> Result<Vec<u8>> {
        let logs = self.container.as_deref().into_iter().fold(self.pod.logs(), Logs::container);
        let log = logs.stream().await?.map_ok(Vec::from).try_concat().await?;
        Ok(if self.has_terminal { with_carriage_returns(&log) } else { log })
    }
}

/// What a log has gained since it was `earlier`. It may have lost its start, or be that of another run.
fn gained<'a>(log: &'a [u8], earlier: &[u8]) -> &'a [u8] {
    let after_its_end = || {
        let end = earlier.rchunks(SAMPLE).next()?;
        log.get(places_of(end, log).next()? + end.len()..)
    };
    log.strip_prefix(earlier).or_else(after_its_end).unwrap_or(log)
}

/// The part of `log` that `live` lacks. The rest is left out only once `live` has given all of it, for which that is
/// read into `ahead`. So in doubt it repeats, and does not drop.
async fn missed_by<'a>(
    live: &mut (impl Stream<Item = Result<ExecEvent>> + Unpin),
    log: &'a [u8],
    ahead: &mut Vec<Result<ExecEvent>>,
) -> &'a [u8] {
    let mut parts = None;
    while let Ok(Some(event)) = tokio::time::timeout(LAG, live.next()).await {
        ahead.push(event);
        let Some(Ok(ExecEvent::Stdout(bytes) | ExecEvent::Stderr(bytes))) = ahead.last() else { break };
        let (missed, awaited) = parts.unwrap_or_else(|| log.split_at(before(log, bytes).len()));
        match awaited.strip_prefix(bytes.as_ref()) {
            _ if bytes.starts_with(awaited) => return missed,
            Some(rest) => parts = Some((missed, rest)),
            None => break,
        }
    }
    log
}

/// The part of `log` that seems to precede a stream which begins with `first`.
fn before<'a>(log: &'a [u8], first: &[u8]) -> &'a [u8] {
    let sample = first.get(..SAMPLE).unwrap_or(first);
    // containerd logs no line before it is whole.
    let sample = sample.iter().rposition(|&byte| byte == b'\n').and_then(|end| sample.get(..=end)).unwrap_or(sample);
    let candidates = || places_of(sample, log).rev().filter_map(|start| log.get(..start));
    // The line "12" is not to be found in "112".
    candidates().find(|part| matches!(part, [] | [.., b'\n'])).or_else(|| candidates().next()).unwrap_or(log)
}

fn places_of(sample: &[u8], log: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
    log.windows(sample.len().max(1)).enumerate().filter_map(move |(start, window)| (window == sample).then_some(start))
}

/// containerd takes them from the ends of a terminal's lines.
fn with_carriage_returns(log: &[u8]) -> Vec<u8> {
    let parts = log.split_inclusive(|&byte| byte == b'\n').flat_map(|line| match line.strip_suffix(b"\n") {
        Some(text) if !text.ends_with(b"\r") => [text, b"\r\n"],
        _ => [line, b""],
    });
    parts.flatten().copied().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_is_cut_where_the_stream_begins() {
        let cases = [
            ("a\nb\nc\n", "b\n", "a\n"),
            ("a\nb\n", "a\nb\nunfinished", ""),
            ("a\n$ ", "$ ", "a\n"),
            ("a\nb\n", "new\n", "a\nb\n"),
            ("a\nb\na\n", "a\n", "a\nb\n"),
            ("11\n12\n112\n", "12\n", "11\n"),
            ("a\nbc\n", "c\n", "a\nb"),
            ("a\n", "", "a\n"),
        ];
        for (log, first, missed) in cases {
            assert_eq!(before(log.as_bytes(), first.as_bytes()), missed.as_bytes(), "{log:?}, {first:?}");
        }
    }

    #[tokio::test]
    async fn only_what_the_stream_goes_on_to_repeat_is_left_out() {
        let log = "first\nok\nimportant\n";
        let cases = [
            (&["ok\n", "impor", "tant\nnew\n", "more\n"][..], "first\n"),
            (&["ok\n", "new\n"], log),
            (&["ok\n", "impor"], log),
            (&[], log),
        ];
        for (pieces, missed) in cases {
            let events = || pieces.iter().map(|piece| ExecEvent::Stdout(piece.as_bytes().into()));
            let (mut live, mut ahead) = (stream::iter(events().map(Ok)), Vec::new());
            assert_eq!(missed_by(&mut live, log.as_bytes(), &mut ahead).await, missed.as_bytes(), "{pieces:?}");
            let kept: Vec<_> = stream::iter(ahead).chain(live).try_collect().await.unwrap();
            assert_eq!(kept, Vec::from_iter(events()));
        }
    }

    #[test]
    fn a_log_that_has_lost_its_start_is_not_repeated() {
        let lines = |from, to| String::from_iter((from..to).map(|number| format!("{number}\n"))).into_bytes();
        assert_eq!(gained(&lines(0, 9), &lines(0, 5)), lines(5, 9));
        assert_eq!(gained(&lines(100, 2000), &lines(0, 1000)), lines(1000, 2000));
        assert_eq!(gained(&lines(7, 9), &lines(0, 5)), lines(7, 9));
    }

    #[test]
    fn each_line_for_a_terminal_has_one_carriage_return() {
        assert_eq!(with_carriage_returns(b"a\n\nb\r\n$ "), b"a\r\n\r\nb\r\n$ ");
    }
}
