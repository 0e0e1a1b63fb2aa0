//! One line of a log, and where it is from.

use std::fmt::{self, Display, Write};

use kubeloom_api::text::steers_terminal;

/// A line that a container printed.
///
/// It displays as `[pod/container] text`, and with `{:#}` as `TIME [namespace/pod/container#restart] text`. Characters
/// that could steer a terminal are escaped there, and are in [`text`](Self::text) as they came.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogLine {
    /// The pod's namespace.
    pub namespace: String,
    /// The pod's name.
    pub pod: String,
    /// The container's name.
    pub container: String,
    /// How often the container had been restarted: 0 in its first run.
    pub restart: u32,
    /// When it was printed, by the node's clock.
    pub time: jiff::Timestamp,
    /// What was printed, without the line's end, and with invalid UTF-8 replaced.
    pub text: String,
    /// Whether it goes on in the container's next line. A line of over 1 MiB, its time included, comes in parts.
    pub is_continued: bool,
}

impl Display for LogLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [namespace, pod, container, text] =
            [&self.namespace, &self.pod, &self.container, &self.text].map(Printable);
        match f.alternate() {
            true => write!(f, "{:.9} [{namespace}/{pod}/{container}#{}] {text}", self.time, self.restart),
            false => write!(f, "[{pod}/{container}] {text}"),
        }
    }
}

struct Printable<'a>(&'a String);

impl Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|letter| match steers_terminal(letter) && letter != '\t' {
            true => write!(f, "{}", letter.escape_default()),
            false => f.write_char(letter),
        })
    }
}
