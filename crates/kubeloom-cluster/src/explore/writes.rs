//! Counting a run's writes, so that another run can tell when the same one has come.

use std::collections::HashMap;

use super::token::{Turn, Write};

#[derive(Default)]
pub struct Writes {
    pub stored: Vec<Stored>,
    /// That of the next request, by each target that it may be.
    turns: HashMap<Write, Turn>,
}

#[derive(Clone)]
pub struct Stored {
    pub write: Write,
    /// Among the requests for its object.
    pub turn: Turn,
    /// Among those for any object of its resource.
    pub turn_among_all: Turn,
}

impl Writes {
    pub fn next_turn(&self, target: &Write) -> Turn {
        self.turns.get(target).copied().unwrap_or_default()
    }

    pub fn count_stored(&mut self, write: Write) {
        let [turn, turn_among_all] = self.advance(&write, |turn| Turn { stored: turn.stored + 1, idle: 0 });
        self.stored.push(Stored { write, turn, turn_among_all });
    }

    pub fn count_idle(&mut self, write: &Write) {
        self.advance(write, |turn| Turn { idle: turn.idle + 1, ..turn });
    }

    fn advance(&mut self, write: &Write, next: impl Fn(Turn) -> Turn) -> [Turn; 2] {
        [write.clone(), write.to_any_object()].map(|target| {
            let turn = self.turns.entry(target).or_default();
            std::mem::replace(turn, next(*turn))
        })
    }
}
