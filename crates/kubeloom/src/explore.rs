//! Exploring a program that is written on this client.

use kubeloom_cluster::explore::{Connect, Explore, Outcome};
use kubeloom_cluster::{Cluster, Service};

use crate::Client;

/// Looks for the bugs in `program` that take a crash, a lost reply, a conflict or a stale watch.
///
/// It is run on copies of `cluster`, in paused time: undisturbed, and then once for each of its writes and each
/// disturbance. It is called again after a kill, an error or a panic, and has to end in the same state every time.
///
/// ```
/// # use kubeloom::{build, cluster::Cluster};
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let cluster = Cluster::start().await?;
/// let exploration = kubeloom::explore(&cluster, async |client| {
///     client.config_maps().named("settings").apply(&build::config_map("settings").build()).await?;
///     Ok(())
/// })
/// .await?;
/// assert!(exploration.is_clean(), "{exploration}");
/// # Ok(()) }
/// ```
pub fn explore(
    cluster: &Cluster,
    program: impl AsyncFn(Client) -> Outcome + Send + Sync + 'static,
) -> Explore<'_, Client> {
    Explore::closure(cluster, program)
}

impl Connect for Client {
    fn connect(service: Service) -> Self {
        Self::builder().served_by(service)
    }
}
