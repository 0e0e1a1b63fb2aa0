//! Recording a run.

use super::Cluster;
use crate::report::Recorder;

impl Cluster {
    /// Begins to record.
    pub fn record(&self) -> Recorder {
        Recorder::begin(&self.plane)
    }
}
