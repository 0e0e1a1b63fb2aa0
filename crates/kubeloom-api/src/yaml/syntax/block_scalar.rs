//! Scalars after a `|` or a `>`.

use super::Result;
use super::cursor::{Cursor, is_blank};

/// What becomes of the line breaks at the end.
#[derive(PartialEq)]
enum Chomping {
    Strip,
    Clip,
    Keep,
}

impl Cursor<'_> {
    /// `indent` is the first column that lies inside the enclosing collection.
    pub(super) fn block_scalar(&mut self, indent: usize) -> Result<String> {
        let (folds, indent) = (self.peek() == Some(b'>'), indent.max(1));
        self.at += 1;
        let (chomping, step) = self.header()?;
        let mut empty_lines = String::new();
        let stated = step.map(|step| indent - 1 + step);
        let widest = self.empty_lines(stated.unwrap_or(usize::MAX), &mut empty_lines)?;
        let margin = stated.unwrap_or(widest.max(indent));

        let (mut text, mut line_end, mut follows_prose) = (String::new(), None, false);
        while self.column() == margin && self.peek().is_some() {
            let line = self.take_rest_of_line();
            let is_prose = folds && !line.starts_with(is_blank);
            if is_prose && follows_prose && line_end == Some('\n') {
                line_end = empty_lines.is_empty().then_some(' ');
            }
            text.extend(line_end);
            text.extend([&empty_lines, line]);
            (line_end, follows_prose) = (self.take_break(), is_prose);
            empty_lines.clear();
            self.empty_lines(margin, &mut empty_lines)?;
        }
        text.extend(line_end.filter(|_| chomping != Chomping::Strip));
        if chomping == Chomping::Keep {
            text.push_str(&empty_lines);
        }
        Ok(text)
    }

    /// Reads the rest of the first line, which may say how far the text is indented.
    fn header(&mut self) -> Result<(Chomping, Option<usize>)> {
        let (mut chomping, mut step) = (Chomping::Clip, None);
        loop {
            match self.peek() {
                Some(b'-') if chomping == Chomping::Clip => chomping = Chomping::Strip,
                Some(b'+') if chomping == Chomping::Clip => chomping = Chomping::Keep,
                Some(digit @ b'1'..=b'9') if step.is_none() => step = Some(usize::from(digit - b'0')),
                _ => break,
            }
            self.at += 1;
        }
        if !self.skip_line_end() && self.peek().is_some() {
            return Err(self.error("text after | or > starts on the next line; quote it if the sign is part of it"));
        }
        Ok((chomping, step))
    }

    /// Collects the breaks of empty lines, and stops at the `margin` of the next line or at its text, whichever is
    /// first. Gives the furthest column that it reached.
    fn empty_lines(&mut self, margin: usize, breaks: &mut String) -> Result<usize> {
        let mut widest = 0;
        loop {
            while self.column() < margin && self.take(b' ') {}
            if self.column() < margin && self.peek() == Some(b'\t') {
                return Err(self.tab_error());
            }
            widest = widest.max(self.column());
            let Some(next) = self.take_break() else { return Ok(widest) };
            breaks.push(next);
        }
    }
}
