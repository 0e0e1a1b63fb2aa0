//! Finds lines, and the signs between nodes, in the text that is being edited.

use std::ops::Range;

use crate::yaml::syntax::{Content, Node};

const BLANKS: [char; 2] = [' ', '\t'];
const BREAKS: [char; 2] = ['\n', '\r'];
const SPACES: [char; 4] = [' ', '\t', '\n', '\r'];

#[derive(Clone, Copy)]
pub(super) struct Source<'a>(pub(super) &'a str);

impl<'a> Source<'a> {
    pub(super) fn before(self, at: usize) -> &'a str {
        self.0.get(..at).unwrap_or_default()
    }

    pub(super) fn after(self, at: usize) -> &'a str {
        self.0.get(at..).unwrap_or_default()
    }

    pub(super) fn within(self, span: Range<usize>) -> &'a str {
        self.0.get(span).unwrap_or_default()
    }

    /// The offset at which `rest`, an end of the text, starts.
    fn start_of(self, rest: &str) -> usize {
        self.0.len() - rest.len()
    }

    /// How the first line ends.
    pub(super) fn newline(self) -> &'static str {
        let rest = self.after(self.line_end(0));
        ["\r\n", "\r"].into_iter().find(|newline| rest.starts_with(newline)).unwrap_or("\n")
    }

    pub(super) fn line_start(self, at: usize) -> usize {
        self.before(at).rfind(BREAKS).map_or(0, |at| at + 1)
    }

    fn line_end(self, at: usize) -> usize {
        self.after(at).find(BREAKS).map_or(self.0.len(), |length| at + length)
    }

    pub(super) fn next_line(self, at: usize) -> usize {
        let rest = self.after(self.line_end(at));
        self.start_of(rest.strip_prefix("\r\n").or(rest.strip_prefix(BREAKS)).unwrap_or(rest))
    }

    pub(super) fn column(self, at: usize) -> usize {
        at - self.line_start(at)
    }

    /// The indentation of the line that holds `at`.
    pub(super) fn margin(self, at: usize) -> &'a str {
        let start = self.line_start(at);
        self.within(start..self.past_blanks(start))
    }

    /// Whether its lines hold nothing else but a comment.
    pub(super) fn stands_alone(self, span: &Range<usize>) -> bool {
        self.before(span.start).trim_end_matches(BLANKS).chars().next_back().is_none_or(|it| BREAKS.contains(&it))
            && self.after(self.past_blanks(span.end)).starts_with(['#', '\n', '\r'])
    }

    /// The start of the line at `at` or, if a list item begins there, of the comments right above it at its column.
    /// Comments that hold an item of their own are not about this one.
    pub(super) fn heading_start(self, at: usize) -> usize {
        let is_item = |text: &str| text.strip_prefix('-').is_some_and(|rest| rest.starts_with(SPACES));
        let (line, margin) = (self.line_start(at), self.margin(at));
        let mut start = line;
        while is_item(self.after(at))
            && let Some(above) = self.line_above(start)
            && let Some(comment) = self.after(above).strip_prefix(margin).and_then(|rest| rest.strip_prefix('#'))
        {
            if is_item(comment.trim_start_matches(BLANKS)) {
                return line;
            }
            start = above;
        }
        start
    }

    /// Where the entry starts whose key is at `key`: there, or at the `?` before it.
    pub(super) fn entry_start(self, key: usize) -> usize {
        self.before(key).trim_end_matches(BLANKS).strip_suffix('?').map_or(key, str::len)
    }

    fn line_above(self, line: usize) -> Option<usize> {
        let before = self.before(line);
        Some(self.line_start(before.strip_suffix("\r\n").or(before.strip_suffix(BREAKS))?.len()))
    }

    pub(super) fn past_blanks(self, at: usize) -> usize {
        self.start_of(self.after(at).trim_start_matches(BLANKS))
    }

    /// Where the first thing after `at` starts that is neither white space nor a comment.
    pub(super) fn next_sign(self, mut at: usize) -> usize {
        loop {
            at = self.start_of(self.after(at).trim_start_matches(SPACES));
            if !self.after(at).starts_with('#') {
                return at;
            }
            at = self.line_end(at);
        }
    }

    /// The end of the colon or dash that follows `at`, and of any anchor and tag after it.
    pub(super) fn past_indicator(self, at: usize) -> usize {
        self.past_properties(self.next_sign(at) + 1)
    }

    fn past_properties(self, mut end: usize) -> usize {
        while let rest = self.after(self.past_blanks(end))
            && rest.starts_with(['&', '!'])
        {
            end = self.start_of(rest.trim_start_matches(|it| !SPACES.contains(&it)));
        }
        end
    }

    /// Where a node's last character ends.
    pub(super) fn end_of(self, node: &Node<'_>) -> usize {
        let last = match &node.content {
            Content::Mapping(entries) => entries.last().map(|(_, value)| value),
            Content::Sequence(items) => items.last(),
            _ => None,
        };
        match last {
            Some(last) if node.end == node.at => self.end_of(last),
            None if node.end == node.at => self.past_properties(node.at),
            _ => node.at + self.within(node.at..node.end).trim_end_matches(SPACES).len(),
        }
    }
}
