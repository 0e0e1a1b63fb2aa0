//! What a wait is waiting for, redrawn in place on stderr if that is a terminal.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use kubeloom::Object;
use kubeloom::readiness::{Readiness, Wait};
use kubeloom_api::text::printable;
use parking_lot::Mutex;

use crate::output::name_of;
use crate::print;

const MAX_LINES: usize = 10;
/// A line that wrapped would spoil the count of lines to erase.
const STOP_WRAPPING: &str = "\x1b[?7l";
const RESUME_WRAPPING: &str = "\x1b[?7h";

/// It erases itself when dropped.
pub struct Progress {
    board: Option<Mutex<Board>>,
    /// Many waits meet the same outage.
    has_warned: AtomicBool,
}

#[derive(Default)]
struct Board {
    /// What each object lacks, by name and namespace.
    pending: BTreeMap<(String, Option<String>), String>,
    lines_drawn: usize,
}

impl Progress {
    pub fn new() -> Self {
        Self { board: io::stderr().is_terminal().then(Mutex::default), has_warned: AtomicBool::new(false) }
    }

    pub fn follow<'a, T>(&'a self, wait: Wait<'a, T>) -> Wait<'a, T> {
        wait.on_progress(|object, state| self.update(object, state)).on_outage(|error| {
            if !self.has_warned.swap(true, Ordering::Relaxed) {
                self.clear();
                warn_of_outage(error);
            }
        })
    }

    pub fn update(&self, object: &Object, state: &Readiness) {
        self.draw(|board| board.update(object, state));
    }

    /// Makes way for other output, until the next update.
    pub fn clear(&self) {
        self.draw(Board::erase);
    }

    fn draw(&self, change: impl FnOnce(&mut Board) -> String) {
        if let Some(board) = &self.board {
            io::stderr().write_all(change(&mut board.lock()).as_bytes()).ok();
        }
    }
}

pub fn warn_of_outage(error: &kubeloom::Error) {
    print::warning(format_args!("{error}; trying again"));
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}

impl Board {
    fn update(&mut self, object: &Object, state: &Readiness) -> String {
        let key = (name_of(object), object.namespace().map(str::to_owned));
        match state {
            Readiness::InProgress(lack) => self.pending.insert(key, lack.clone()),
            _ => self.pending.remove(&key),
        };
        let shown = self.pending.iter().take(MAX_LINES).map(|((name, _), lack)| format!("waiting for {name}: {lack}"));
        let more = self.pending.len().checked_sub(MAX_LINES).filter(|more| *more > 0);
        let lines: Vec<_> = shown.chain(more.map(|more| format!("and {more} more"))).collect();
        let text: String = lines.iter().map(|line| format!("{}\n", printable(line))).collect();
        let erasure = self.erase();
        self.lines_drawn = lines.len();
        format!("{erasure}{STOP_WRAPPING}{text}{RESUME_WRAPPING}")
    }

    fn erase(&mut self) -> String {
        match std::mem::take(&mut self.lines_drawn) {
            0 => String::new(),
            lines => format!("\x1b[{lines}F\x1b[J"),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_drawing_erases_the_last_and_shows_only_what_is_pending() {
        let pod = |name| Object::from(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}}));
        let mut board = Board::default();
        board.update(&pod("a"), &Readiness::InProgress("no node".into()));
        board.update(&pod("b"), &Readiness::InProgress("two\nlines".into()));
        let drawing = board.update(&pod("a"), &Readiness::Ready);
        assert_eq!(drawing, "\x1b[2F\x1b[J\x1b[?7lwaiting for pod/b: two\\nlines\n\x1b[?7h");
        assert_eq!([board.erase(), board.erase()], ["\x1b[1F\x1b[J", ""]);
    }
}
