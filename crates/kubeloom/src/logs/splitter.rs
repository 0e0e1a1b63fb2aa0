//! From the bytes of a log with timestamps to its lines, however they are cut into chunks.

use bytes::BytesMut;
use jiff::Timestamp;

const MAX_LINE: usize = 1 << 20;
const MAX_COMPLAINT_CHARS: usize = 200;

/// A line, or a part of a long one. A log gives the same entries each time that it is read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Entry {
    pub time: Timestamp,
    pub text: String,
    pub is_continued: bool,
}

#[derive(Default)]
pub(super) struct Splitter {
    buffer: BytesMut,
    /// How much of the buffer is known to hold no line's end.
    searched: usize,
    last_time: Option<Timestamp>,
    is_mid_line: bool,
    /// What came before the first timestamp: the end of a line that began before `sinceTime`, or no log at all.
    preamble: Option<String>,
}

impl Splitter {
    pub fn push(&mut self, chunk: &[u8]) {
        self.buffer.extend_from_slice(chunk);
    }

    pub fn next(&mut self) -> Option<Entry> {
        loop {
            let (bytes, is_continued) = self.cut()?;
            let text = String::from_utf8_lossy(&bytes);
            let text = text.strip_suffix('\n').map_or(&*text, |line| line.strip_suffix('\r').unwrap_or(line));
            let stamped = self.stamped(text);
            self.is_mid_line = is_continued;
            match stamped.or(self.last_time.map(|time| (time, text))) {
                Some((time, text)) => {
                    (self.last_time, self.preamble) = (Some(time), None);
                    return Some(Entry { time, text: text.into(), is_continued });
                }
                None => self.preamble = Some(excerpt(text)),
            }
        }
    }

    /// How many bytes have come since the last entry.
    pub fn pending(&self) -> usize {
        self.buffer.len()
    }

    /// The line that the bytes ended in, if they did.
    pub fn unfinished(&self) -> Option<Entry> {
        let text = String::from_utf8_lossy(&self.buffer);
        let continuation = self.last_time.filter(|_| self.is_mid_line).map(|time| (time, &*text));
        let (time, text) = continuation.or_else(|| self.stamped(&text))?;
        Some(Entry { time, text: text.into(), is_continued: false })
    }

    /// What the bytes ended with, if that is no part of a log. A kubelet writes its errors there, after a 200.
    pub fn complaint(&self) -> Option<String> {
        match self.buffer.first() {
            Some(first) if self.is_mid_line || first.is_ascii_digit() => None,
            Some(_) => Some(excerpt(&String::from_utf8_lossy(&self.buffer))),
            None => self.preamble.clone(),
        }
    }

    /// The next line with its end, or as much of it as fits and `true`.
    fn cut(&mut self) -> Option<(BytesMut, bool)> {
        let unsearched = self.buffer.get(self.searched..self.buffer.len().min(MAX_LINE + 1)).unwrap_or_default();
        let (length, is_continued) = match unsearched.iter().position(|&byte| byte == b'\n') {
            Some(end) => (self.searched + end + 1, false),
            None if self.buffer.len() > MAX_LINE => {
                let starts_character = |at: &usize| self.buffer.get(*at).is_some_and(|byte| byte & 0xc0 != 0x80);
                ((MAX_LINE - 3..=MAX_LINE).rfind(starts_character).unwrap_or(MAX_LINE), true)
            }
            None => {
                self.searched = self.buffer.len();
                return None;
            }
        };
        self.searched = 0;
        Some((self.buffer.split_to(length), is_continued))
    }

    fn stamped<'a>(&self, line: &'a str) -> Option<(Timestamp, &'a str)> {
        let (time, text) = line.split_once(' ').filter(|_| !self.is_mid_line)?;
        Some((time.parse().ok()?, text))
    }
}

fn excerpt(text: &str) -> String {
    text.chars().take(MAX_COMPLAINT_CHARS).collect()
}
