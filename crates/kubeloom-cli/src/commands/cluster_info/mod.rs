//! `kubeloom cluster-info`

mod dump;

use clap::{Args, Subcommand};
use kubeloom::Object;
use kubeloom_api::json::ValueExt;

use crate::error::Result;
use crate::print;
use crate::session::Session;

/// Print where the API server and the add-on Services can be reached
///
/// An add-on is a Service in kube-system, or in -n, that is labelled kubernetes.io/cluster-service=true.
#[derive(Args)]
pub struct ClusterInfo {
    #[command(subcommand)]
    action: Option<Action>,

    /// kubectl passes over these.
    #[arg(hide = true)]
    strays: Vec<String>,
}

#[derive(Subcommand)]
enum Action {
    Dump(dump::Dump),
}

impl ClusterInfo {
    pub async fn run(self, session: &Session) -> Result<()> {
        match (self.action, self.strays.first()) {
            (_, Some(word)) => print::warning(format_args!("{word} is ignored; the one subcommand is dump")),
            (Some(Action::Dump(dump)), None) => return dump.run(session).await,
            (None, None) => {}
        }
        let client = session.client().await?;
        let server = client.server().unwrap_or_default();
        let services = client.services().within(session.explicit_namespace().unwrap_or("kube-system")).untyped();
        let listed = services.labelled("kubernetes.io/cluster-service", "true").list().await;
        if let Ok(services) = &listed {
            print::line(format_args!("Kubernetes control plane is running at {server}"))?;
            for service in services {
                let title = service.at("metadata.labels")["kubernetes.io/name"].as_str().filter(|it| !it.is_empty());
                print::line(format_args!(
                    "{} is running at {}",
                    title.unwrap_or(service.name()),
                    link(server, service)
                ))?;
            }
        }
        print::out("\nTo further debug and diagnose cluster problems, use 'kubectl cluster-info dump'.\n")?;
        Ok(listed.map(drop)?)
    }
}

/// Each port at the load balancer if there is one, and otherwise the first through the API server's proxy.
fn link(server: &str, service: &Object) -> String {
    let (name, ports) = (service.name(), service.at("spec.ports").items());
    if let Some(ingress) = service.at("status.loadBalancer.ingress").get(0) {
        let host = ingress["ip"].as_str().unwrap_or(ingress["hostname"].text());
        return ports.iter().map(|port| format!("http://{host}:{} ", port["port"])).collect();
    }
    let target = match ports.first().map(|port| (port["name"].text(), port["port"].int())) {
        Some((port @ "https", _) | (port, 443)) => format!("https:{name}:{port}"),
        None | Some(("", _)) => name.to_owned(),
        Some((port, _)) => format!("{name}:{port}"),
    };
    format!("{server}/api/v1/namespaces/{}/services/{target}/proxy", service.namespace().unwrap_or_default())
}
