//! The `policy` group.

mod disruption_budget;

pub use disruption_budget::DisruptionBudget;
