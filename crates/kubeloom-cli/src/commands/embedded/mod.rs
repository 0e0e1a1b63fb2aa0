//! What `sandbox` and `serve` share: an embedded cluster with manifests loaded.

mod load;
mod needs;
mod pending;
mod warnings;
mod webhook;

use std::collections::HashSet;
use std::time::Duration;

use clap::Args;
use jiff::Timestamp;
use kubeloom::apply::Report;
use kubeloom::cluster::{Builder, Cluster, PodRule, Route};
use kubeloom::{Client, Manifest, Manifests};
use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::builtin_resources;

use load::Loader;
pub use webhook::note_simulated as note_simulated_webhooks;

use crate::error::{Error, Result};
use crate::flags::{Controllers, Files};
use crate::globals::given;
use crate::{duration, print};

#[derive(Args)]
pub struct Embedded {
    #[command(flatten)]
    files: Files,

    /// The namespace of the objects that name none, and of the kubeconfig. It is created if need be
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,

    /// Exit with 1 if the cluster warns about a manifest, as it does of one that it stores but does not act on, or that
    /// a webhook should have seen and did not
    #[arg(long)]
    warnings_as_errors: bool,

    /// How many simulated nodes to start. With 0, pods stay Pending
    #[arg(long, value_name = "N", default_value_t = 3)]
    nodes: usize,

    #[arg(long, value_name = "LIST", default_value = "all", help = Controllers::HELP, long_help = Controllers::long_help())]
    pub controllers: Controllers,

    /// How many pods the cluster may hold. A further one is refused
    #[arg(long, value_name = "N", default_value_t = 150_000)]
    max_pods: usize,

    /// What simulated containers do, such as 'image=backup first=2 run=30s exit=1'. May be repeated
    ///
    /// Which: selector=LABELS, image=NAME, container=NAME, first=N. What: run=DURATION, run=forever, exit=CODE, oom,
    /// pull-error, ready-after=DURATION, never-ready, log=LINE, times=N, and for the pod behind an admission webhook, deny
    /// or deny=MESSAGE. The first rule that fits a container holds.
    #[arg(long = "pod-rule", value_name = "RULE")]
    pod_rules: Vec<PodRule>,

    /// Call the webhooks behind this Service at a port of 127.0.0.1, where you run their server. May be repeated
    ///
    /// The server's certificate has to be for NAME.NAMESPACE.svc, and each webhook's caBundle has to vouch for it.
    #[arg(long = "route", value_name = "NAMESPACE/NAME=PORT")]
    routes: Vec<Route>,

    /// How long loading waits for a webhook's server to become ready and listen, before it goes on without it
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = duration::parse)]
    webhook_timeout: Duration,

    /// Stop the cluster's clock now, or at TIME such as 2030-01-01T00:00:00Z. POST /kubeloom/v1/advance?by=1h moves it
    #[arg(long, value_name = "TIME", require_equals = true)]
    manual_clock: Option<Option<Timestamp>>,

    /// Run each container's command and args as a process of this machine, and allow exec. There is no image, volume
    /// or isolation: whoever may create a pod, or exec in one, can then run code as you
    #[arg(long)]
    pub run_commands: bool,
}

impl Embedded {
    /// Reads the manifests, and reports every flaw that shows without a cluster.
    pub fn manifests(&self) -> Result<Manifests> {
        let manifests = self.files.read()?;
        match manifests.check() {
            flaws if flaws.is_empty() => Ok(without_offspring(&manifests)),
            flaws => Err(Error::Several(flaws.iter().map(ToString::to_string).collect())),
        }
    }

    pub fn has_manual_clock(&self) -> bool {
        self.manual_clock.is_some()
    }

    /// Starts the cluster, and returns once its controllers have acted on the manifests.
    pub async fn start(&self, builder: Builder, manifests: Manifests) -> Result<(Cluster, Report)> {
        let cluster = self.start_empty(builder).await?;
        let report = self.load(&cluster, manifests).await?;
        Ok((cluster, report))
    }

    pub async fn start_empty(&self, builder: Builder) -> Result<Cluster> {
        let builder = self.pod_rules.iter().cloned().fold(builder, Builder::pod_rule);
        let builder = self.routes.iter().cloned().fold(builder, Builder::route);
        let builder = match self.manual_clock {
            Some(Some(time)) => builder.manual_clock_at(time),
            Some(None) => builder.manual_clock(),
            None => builder,
        };
        let builder = if self.run_commands { builder.run_commands() } else { builder };
        let builder = builder.controllers(self.controllers.0.iter().copied());
        let builder = builder.kubeconfig_namespace(self.namespace_or_default());
        Ok(builder.nodes(self.nodes).max_pods(self.max_pods).start().await?)
    }

    pub async fn load(&self, cluster: &Cluster, manifests: Manifests) -> Result<Report> {
        let client = Client::builder().on_warning(|text| print::warning(text)).embedded(cluster);
        Loader::new(self, cluster, client, manifests).run().await
    }

    fn namespace(&self) -> Option<&str> {
        given(&self.namespace)
    }

    fn namespace_or_default(&self) -> &str {
        self.namespace().unwrap_or("default")
    }
}

pub fn is_builtin(group: &str) -> bool {
    builtin_resources().iter().any(|resource| resource.group == group)
}

/// Whether its controller makes pods, or it is one.
pub fn is_workload(manifest: &Manifest) -> bool {
    matches!(
        (manifest.group(), manifest.kind()),
        ("", "Pod" | "ReplicationController")
            | ("apps", "DaemonSet" | "Deployment" | "ReplicaSet" | "StatefulSet")
            | ("batch", "CronJob" | "Job")
    )
}

/// A copy of a whole namespace holds what its workloads had made. They will make that anew.
fn without_offspring(manifests: &Manifests) -> Manifests {
    let workloads: HashSet<_> =
        manifests.iter().filter(|it| is_workload(it)).map(|it| (it.namespace(), it.kind(), it.name())).collect();
    let is_offspring = |manifest: &Manifest| {
        let mut owners = manifest.value().at("metadata.ownerReferences").items().iter();
        is_workload(manifest)
            && owners.any(|owner| {
                owner["controller"].flag()
                    && workloads.contains(&(manifest.namespace(), owner["kind"].text(), owner["name"].text()))
            })
    };
    manifests.iter().filter(|it| !is_offspring(it)).cloned().collect()
}
