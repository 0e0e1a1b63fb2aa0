//! Takes entries out of a collection's text, and puts new ones in.

use std::ops::Range;

use serde_json::Value;

use super::source::Source;
use super::spell::{self, Spelling};
use crate::json::ValueExt;

/// A key with its value, or an item with its dash.
pub(super) struct Entry {
    pub(super) span: Range<usize>,
    pub(super) is_kept: bool,
}

pub(super) struct Splices<'a> {
    pub(super) source: Source<'a>,
    pub(super) spelling: Spelling<'a>,
    splices: Vec<(Range<usize>, String)>,
}

impl<'a> Splices<'a> {
    pub(super) fn new(source: Source<'a>) -> Self {
        Self { source, spelling: Spelling::of(source), splices: Vec::new() }
    }

    pub(super) fn replace(&mut self, span: Range<usize>, text: impl Into<String>) {
        self.splices.push((span, text.into()));
    }

    /// Texts that are inserted at one place keep their order.
    pub(super) fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.replace(at..at, text);
    }

    /// Removes a span, and its lines if it has them to itself. A list item takes its heading with it.
    pub(super) fn cut(&mut self, span: Range<usize>) {
        let source = self.source;
        if source.stands_alone(&span) {
            self.replace(source.heading_start(span.start)..source.next_line(span.end), "");
        } else {
            // A comment needs the blank before it.
            let end = Some(source.past_blanks(span.end)).filter(|at| !source.after(*at).starts_with('#'));
            self.replace(span.start..end.unwrap_or(span.end), "");
        }
    }

    /// Changes a collection that is laid out by indentation. `added` is a list or a mapping, as that is.
    pub(super) fn block(&mut self, entries: &[Entry], added: &Value) {
        let source = self.source;
        entries.iter().filter(|entry| !entry.is_kept).for_each(|entry| self.cut(entry.span.clone()));
        let Some(last) = entries.last().filter(|_| !added.is_blank()) else { return };
        let (column, mut at) = (source.column(last.span.start), source.next_line(last.span.end));
        // A comment that is indented further is about the last entry.
        while source.margin(at).len() > column && source.after(source.past_blanks(at)).starts_with('#') {
            at = source.next_line(at);
        }
        self.insert(at, spell::block(added, column));
    }

    /// Changes a collection whose closing bracket is at `closing`.
    pub(super) fn flow(&mut self, entries: &[Entry], added: &Value, closing: usize) {
        let source = self.source;
        let comma_of = |it: &Entry| Some(source.next_sign(it.span.end)).filter(|at| source.after(*at).starts_with(','));
        let with_comma = |it: &Entry| it.span.start..comma_of(it).map_or(it.span.end, |comma| comma + 1);
        entries.iter().filter(|entry| !entry.is_kept).for_each(|entry| self.cut(with_comma(entry)));

        let margin = source.margin(entries.last().map_or(closing, |last| last.span.start));
        let added = self.spelling.flow_entries(added, margin);
        let Some(last) = entries.last() else { return self.insert(closing, added.join(", ")) };
        if comma_of(last).is_none() {
            // JSON allows no comma after the last entry.
            match entries.iter().rfind(|entry| entry.is_kept).map(comma_of) {
                Some(Some(comma)) if added.is_empty() => self.cut(comma..comma + 1),
                Some(None) if !added.is_empty() => self.insert(last.span.end, ","),
                _ => {}
            }
        }
        match with_comma(last) {
            _ if added.is_empty() => {}
            span if source.stands_alone(&span) => {
                self.insert(source.next_line(span.end), format!("{margin}{}\n", added.join(&format!(",\n{margin}"))));
            }
            span => self.insert(span.end, format!("{}{}", if last.is_kept { " " } else { "" }, added.join(", "))),
        }
    }

    pub(super) fn apply(mut self) -> String {
        self.splices.sort_by_key(|(span, _)| span.start);
        let (mut text, mut copied, newline) = (String::new(), 0, self.source.newline());
        for (span, new) in &self.splices {
            text += self.source.within(copied..span.start);
            text += &new.replace('\n', newline);
            copied = copied.max(span.end);
        }
        text + self.source.after(copied)
    }
}
