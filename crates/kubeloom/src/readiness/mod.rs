//! Whether an object has become what its manifest asks for, and if not, why.

mod cause;
mod changes;
mod deadline;
mod follow;
mod goal;
mod obstacle;
mod summary;
mod tally;
mod together;
mod wait;

pub use kubeloom_api::readiness::Readiness;
pub(crate) use kubeloom_api::readiness::{condition, missed_deadline};
use kubeloom_api::readiness::{
    convention, expires, explanation, is_being_deleted, is_built_in, is_ended_job, is_job, pod,
};

pub(crate) use cause::{Clues, SEARCH};
pub(crate) use goal::Goal;
pub use together::together;
pub use wait::Wait;
pub(crate) use wait::{DEFAULT_TIMEOUT, one};
