//! Tests that reach inside a cluster. Those that need only its API are in `tests/it`.

mod forks;
mod outbound;
mod panics;
mod placement;
mod restart;
mod services_and_storage;
mod waiting;
