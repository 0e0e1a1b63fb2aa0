//! `kubeloom serve`

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use kubeloom::cluster::{Builder, Cluster};

use super::embedded::{Embedded, note_simulated_webhooks};
use crate::error::Result;
use crate::signals::Signals;
use crate::{kubeconfig, print};

/// How long requests under way get to hear why the cluster has failed.
const LAST_ANSWERS: Duration = Duration::from_millis(250);

/// Serve an embedded cluster on loopback until interrupted
#[derive(Args)]
pub struct Serve {
    /// Where to write an administrator's kubeconfig. It appears once the cluster is usable
    #[arg(long, value_name = "FILE")]
    write_kubeconfig: PathBuf,

    /// The port to listen on; 0 takes a free one, or the one that the cluster in --data-dir had
    #[arg(long, value_name = "N", default_value_t = 0)]
    port: u16,

    /// Keep the cluster in this folder, and carry on with the one that is there. Without it, nothing outlives the process
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,

    #[command(flatten)]
    cluster: Embedded,
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        let builder = self.data_dir.iter().fold(Cluster::builder(), Builder::data_dir);
        let (cluster, _) = self.cluster.start(builder, self.cluster.manifests()?).await?;
        note_simulated_webhooks(&cluster);
        let mut signals = Signals::catch()?;
        let endpoint = cluster.listen(self.port).await?;
        kubeconfig::write(&self.write_kubeconfig, &endpoint.kubeconfig())?;
        print::note(format_args!(
            "Serving on {}; its kubeconfig is {}",
            endpoint.url(),
            self.write_kubeconfig.display()
        ));
        tokio::select! {
            _ = signals.next() => Ok(()),
            error = cluster.failure() => {
                tokio::time::sleep(LAST_ANSWERS).await;
                Err(error.into())
            }
        }
    }
}
