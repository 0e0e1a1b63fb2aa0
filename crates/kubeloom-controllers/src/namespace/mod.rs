//! The two ends of a namespace's life.

mod furnishing;
mod teardown;

pub use furnishing::Furnisher;
pub use teardown::NamespaceController;
