//! What a test can see of the requests that reach the cluster, and do to them.
//!
//! Controllers write through the registry and make no requests, so nothing here ever concerns them.

mod fault;
mod hot_loop;
mod injector;
mod interception;
mod log;
mod pattern;
mod report;
mod rights;
mod tap;

use std::sync::{Arc, OnceLock, Weak};

use compact_str::CompactString;

pub use fault::{Effect, Fault};
pub use hot_loop::hot_loop;
pub use injector::{InjectedFault, Injector};
pub use log::{Log, LoggedRequest, RequestLog};
pub use pattern::Pattern;
pub use report::RbacReport;
pub use rights::Rights;
pub use tap::{Fate, Tap};

/// Longer than any name that the API takes. What is kept of a stranger's request has to be bounded.
const MAX_TEXT: usize = 1024;

#[derive(Default)]
pub struct Traffic {
    pub faults: Arc<Injector>,
    pub log: Log,
    pub rights: Arc<Rights>,
    pub tap: OnceLock<Weak<dyn Tap>>,
}

impl Traffic {
    pub fn forget_requests(&self) {
        self.log.clear();
        self.rights.clear();
    }
}

/// `text` as it is remembered. Most names fit inline, so this seldom allocates.
pub fn clipped(text: &str) -> CompactString {
    text.get(..text.floor_char_boundary(MAX_TEXT)).unwrap_or_default().into()
}
