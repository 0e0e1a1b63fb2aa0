//! `kubeloom expose`

use clap::Args;
use kubeloom::generate::{self, Exposure};
use kubeloom::{Object, ResourceInfo};
use kubeloom_api::json::ValueExt;

use super::create::{Derived, Overrides};
use crate::error::{Error, Result};
use crate::flags::lists::{Pairs, items, pairs};
use crate::print;
use crate::session::Session;

/// Create a Service for a pod, a Deployment, a ReplicaSet, a ReplicationController or another Service
#[derive(Args)]
pub struct Expose {
    #[command(flatten)]
    derived: Derived,

    #[command(flatten)]
    service: Service,

    #[command(flatten)]
    overrides: Overrides,
}

#[derive(Args)]
struct Service {
    /// The Service's name [default: the object's]
    #[arg(long)]
    name: Option<String>,

    /// Its labels [default: the object's]
    #[arg(short, long, value_name = "KEY=VALUE,...", value_parser = pairs)]
    labels: Option<Pairs>,

    /// The labels of the pods that it leads to [default: the object's selector, or a pod's labels]
    #[arg(long, value_name = "KEY=VALUE,...", value_parser = pairs)]
    selector: Option<Pairs>,

    /// The ports that it serves on [default: all that the object declares]
    #[arg(long, value_name = "PORT,...")]
    port: Option<String>,

    /// TCP, UDP or SCTP [default: what the object declares for each port, or TCP]
    #[arg(long)]
    protocol: Option<String>,

    /// The number or name of the pods' port [default: the number that it serves on]
    #[arg(long, value_name = "PORT")]
    target_port: Option<String>,

    /// ClusterIP, NodePort, LoadBalancer or ExternalName [default: ClusterIP]
    #[arg(long = "type", value_name = "TYPE")]
    service_type: Option<String>,

    /// Its address, or None for a headless Service [default: the server's choice]
    #[arg(long, value_name = "ADDRESS")]
    cluster_ip: Option<String>,

    /// An address outside the cluster that is routed to a node, and is to lead to it
    #[arg(long, value_name = "ADDRESS")]
    external_ip: Option<String>,

    /// With --type=LoadBalancer, the address to ask for
    #[arg(long, value_name = "ADDRESS")]
    load_balancer_ip: Option<String>,

    /// ClientIP, to keep each client with one pod; or None
    #[arg(long, value_name = "AFFINITY")]
    session_affinity: Option<String>,
}

impl Expose {
    pub async fn run(self, session: &Session) -> Result<()> {
        let exposure = self.service.exposure()?;
        // kubectl names the namespace only in its own dry run, so a saved copy has none.
        let shown_namespace = session.explicit_namespace().filter(|_| self.derived.writing.is_client_only());
        let derive = |_: &ResourceInfo, mut exposed: Object| {
            generate::normalize(&mut exposed)?;
            let mut service = self.overrides.applied_to(exposure.of(&exposed)?)?;
            shown_namespace.into_iter().for_each(|namespace| service.field("metadata").set("namespace", namespace));
            Ok(service)
        };
        self.derived.create_each(session, "kubectl-expose", "exposed", derive).await
    }
}

impl Service {
    fn exposure(self) -> Result<Exposure> {
        let number = |text: &str| text.parse().map_err(|_| Error::usage(format!("--port takes numbers, not {text:?}")));
        let mut exposure = Exposure::default();
        exposure.name = self.name.unwrap_or_default();
        exposure.labels = self.labels.unwrap_or_default();
        exposure.selector = self.selector.unwrap_or_default();
        exposure.ports = items(&self.port.unwrap_or_default()).map(number).collect::<Result<_>>()?;
        exposure.protocol = self.protocol.unwrap_or_default();
        exposure.target_port = self.target_port.unwrap_or_default();
        exposure.service_type = self.service_type.unwrap_or_default();
        exposure.cluster_ip = self.cluster_ip.unwrap_or_default();
        exposure.external_ip = self.external_ip.unwrap_or_default();
        exposure.load_balancer_ip = self.load_balancer_ip.unwrap_or_default();
        exposure.session_affinity = self.session_affinity.unwrap_or_default();
        if !exposure.load_balancer_ip.is_empty() && exposure.service_type != "LoadBalancer" {
            print::warning("--load-balancer-ip has no effect without --type=LoadBalancer");
        }
        Ok(exposure)
    }
}
