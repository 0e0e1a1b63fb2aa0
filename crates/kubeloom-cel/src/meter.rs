//! What one run has spent, and why it may give nothing.
//!
//! Cost is counted as upstream counts it. That leaves some work nearly free, such as comparing nested lists or doubling
//! one thirty times, which upstream ends with a timeout or not at all. So steps and bytes are counted as well.

use std::cell::Cell;

/// What one run may cost.
const MAX_COST: u64 = 1_000_000;
/// So many that ordinary expressions reach the limit by their cost long before they would by their steps.
const STEPS_PER_COST: u64 = 64;
const BYTES_PER_STEP: usize = 128;
/// How many bytes one run may build in all.
const MAX_BYTES: usize = 64 << 20;

/// Why a program gave nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// It met an error, such as an absent field.
    #[error("{0}")]
    Error(String),
    /// It passed what one run may take: a cost of 1,000,000, or 64 MiB.
    #[error("operation cancelled: actual cost limit exceeded")]
    CostLimit,
    /// It cost more than the caller's budget had left.
    #[error("validation failed due to running out of cost budget, no further validation rules will be run")]
    OutOfBudget,
}

impl Failure {
    pub(crate) fn new(why: impl ToString) -> Self {
        Self::Error(why.to_string())
    }

    /// A value of type `dyn` turned out not to fit.
    pub(crate) fn no_overload() -> Self {
        Self::new("no such overload")
    }

    /// Whether it ends the run, where an error may yet be outweighed, as by `|| true`.
    pub(crate) fn is_fatal(&self) -> bool {
        !matches!(self, Self::Error(_))
    }
}

#[derive(Default)]
pub(crate) struct Meter {
    cost: Cell<u64>,
    steps: Cell<u64>,
    bytes: Cell<usize>,
}

impl Meter {
    pub fn spent(&self) -> u64 {
        self.cost.get().max(self.steps.get() / STEPS_PER_COST)
    }

    /// Adds to upstream's cost.
    pub fn charge(&self, cost: u64) -> Result<(), Failure> {
        self.cost.update(|spent| spent.saturating_add(cost));
        if self.spent() > MAX_COST { Err(Failure::CostLimit) } else { Ok(()) }
    }

    /// Counts values visited.
    pub fn step(&self, steps: usize) -> Result<(), Failure> {
        self.steps.update(|taken| taken.saturating_add(steps as u64));
        self.charge(0)
    }

    /// Counts bytes read.
    pub fn scan(&self, bytes: usize) -> Result<(), Failure> {
        self.step(bytes / BYTES_PER_STEP)
    }

    /// Counts bytes that are about to be allocated.
    pub fn build(&self, bytes: usize) -> Result<(), Failure> {
        self.bytes.update(|built| built.saturating_add(bytes));
        if self.bytes.get() > MAX_BYTES { Err(Failure::CostLimit) } else { self.step(bytes / 32) }
    }
}
