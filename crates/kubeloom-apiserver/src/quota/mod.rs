//! What the objects of a namespace use, as its ResourceQuotas count it.
//!
//! Admission and `status.used` both read one running total, which follows the store change by change. An admitted
//! write reserves its share until it is stored, so writers that race cannot pass a limit together.

mod ledger;
mod scope;
mod usage;

pub use ledger::Ledger;
pub(crate) use usage::{Usage, UsageDelta};
pub use usage::{changes_usage, resource_counted_by};
