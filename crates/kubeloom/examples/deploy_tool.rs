//! A deploy tool. It labels a release, shows what would change, applies it, waits until it is ready and prunes what it
//! leaves out. If the release fails, the one before it is put back.
//!
//! ```sh
//! cargo run -p kubeloom --example deploy_tool                                   # two releases, on an embedded cluster
//! cargo run -p kubeloom --example deploy_tool -- KUBECONFIG NAMESPACE NAME PATH # your manifests, on your cluster
//! ```

use std::error::Error;
use std::io::Write;
use std::time::Duration;

use kubeloom::apply::Prune;
use kubeloom::{Client, Manifests};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The label that tells one release's objects from another's.
const INSTANCE: &str = "app.kubernetes.io/instance";

/// Makes the client's namespace hold the release `name`. If the release fails, the error tells what was and was not
/// rolled back. Nothing is after an outage, or if only pruning has failed.
pub async fn deploy(client: &Client, name: &str, manifests: Manifests, log: &mut impl Write) -> Result<()> {
    let manifests = manifests.with_label(INSTANCE, name).with_namespace(client.namespace())?;
    let apply = client.apply(manifests).server_side().field_manager("deploy-tool");
    let apply = apply.prune(Prune::labelled(INSTANCE, name));
    write!(log, "{}", apply.diff().await)?;

    let report = apply.wait().timeout(Duration::from_secs(600)).or_roll_back().await?;
    for applied in &report.applied {
        writeln!(log, "{} is {}", applied.manifest, applied.readiness)?;
    }
    for leftover in report.pruned() {
        writeln!(log, "{leftover} was pruned")?;
    }
    for (leftover, reason) in report.spared() {
        writeln!(log, "{leftover} was kept: {reason}")?;
    }
    Ok(())
}

/// One version of a small application. Each has a Secret of its own, which its pods need for as long as they run.
pub fn shop(version: u32) -> Result<Manifests> {
    let text = format!(
        "
apiVersion: v1
kind: Namespace
metadata: {{name: shop}}
---
apiVersion: v1
kind: Secret
metadata: {{name: keys-{version}}}
stringData: {{password: swordfish-{version}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: web}}
spec:
  replicas: 2
  progressDeadlineSeconds: 5
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec:
      containers:
      - {{name: web, image: 'shop:{version}', envFrom: [secretRef: {{name: keys-{version}}}]}}
"
    );
    Ok(Manifests::parse("shop.yaml", &text)?)
}

#[cfg(not(test))]
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    use kubeloom::cluster::{Cluster, Outcome, PodRule};

    let log = &mut std::io::stdout();
    match &Vec::from_iter(std::env::args().skip(1))[..] {
        [kubeconfig, namespace, name, path] => {
            let client = Client::builder().kubeconfig(kubeconfig).namespace(namespace).connect().await?;
            Ok(deploy(&client, name, Manifests::read(path)?, log).await.map_err(|error| error.to_string())?)
        }
        [] => {
            let cluster = Cluster::start().await?;
            cluster.add_pod_rule(PodRule::new(Outcome::new().pull_error()).image("shop:2")).await;
            let client = Client::builder().namespace("shop").embedded(&cluster);
            deploy(&client, "shop", shop(1)?, log).await?;
            if let Err(error) = deploy(&client, "shop", shop(2)?, log).await {
                println!("{error}");
            }
            Ok(())
        }
        _ => Err("expected no arguments, or KUBECONFIG NAMESPACE NAME PATH".into()),
    }
}
