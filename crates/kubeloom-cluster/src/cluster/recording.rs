//! Recording a run.

use super::Cluster;
use crate::report::Recorder;

impl Cluster {
    /// Records every change, request and fault from now until the [`Recorder`] is dropped, for a page that shows the
    /// run. A cluster that nobody records pays nothing for this.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("run.html");
    /// let cluster = kubeloom_cluster::Cluster::start().await?;
    /// let recorder = cluster.record();
    /// // Run the code under test.
    /// recorder.recording().save(path)?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn record(&self) -> Recorder {
        Recorder::begin(&self.plane)
    }
}
