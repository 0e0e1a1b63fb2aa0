//! The disturbed runs of one depth.

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::Arc;

use super::token::Token;
use super::trace::Baseline;
use super::writes::Stored;

/// A run that the program has borne, with the writes that it made after the last disturbance.
pub type Borne = (Token, Vec<Stored>);

/// Its tokens are made as they are needed, since pairs may run to millions.
pub struct Round {
    baseline: Arc<Baseline>,
    earlier: Vec<Borne>,
    tried: RefCell<HashSet<Token>>,
}

impl Round {
    /// Each of the `earlier` runs, with one more disturbance.
    pub fn after(earlier: Vec<Borne>, baseline: &Arc<Baseline>) -> Self {
        Self { baseline: Arc::clone(baseline), earlier, tried: RefCell::default() }
    }

    pub fn len(&self) -> usize {
        self.earlier.iter().map(|(_, writes)| writes.len()).sum::<usize>() * self.baseline.disturbances().count()
    }

    pub fn untried(&self) -> impl Iterator<Item = Token> {
        let further = self.earlier.iter().map(|(token, writes)| (token, self.baseline.triggers(writes)));
        let tokens = further.flat_map(|(token, triggers)| triggers.into_iter().map(|trigger| token.and(trigger)));
        tokens.filter(|token| !self.tried.borrow().contains(token))
    }

    pub fn tick_off(&self, token: Token) {
        self.tried.borrow_mut().insert(token);
    }
}
