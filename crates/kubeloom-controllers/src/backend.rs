//! What a call to a Service reaches, as its EndpointSlices and the kubelet have it.

use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;
use kubeloom_apiserver::webhook::{Backend, ServiceReference, ServiceResolver};
use kubeloom_kinds::resources::{ENDPOINT_SLICES, PODS, SERVICES};
use kubeloom_store::{Key, Store, Term};

use crate::endpoints::SERVICE_LABEL;
use crate::outcomes::{PodRules, Subject};
use crate::runtime::has_command;

/// Resolves a webhook's Service to its first ready endpoint.
pub struct EndpointResolver {
    /// The cluster's objects.
    pub store: Store,
    /// What its simulated containers do.
    pub pod_rules: Arc<PodRules>,
    /// Whether a container's command is a process of this machine.
    pub runs_commands: bool,
}

impl ServiceResolver for EndpointResolver {
    fn resolve(&self, ServiceReference { namespace, name, port, .. }: &ServiceReference) -> Result<Backend, String> {
        let service = self.store.get(SERVICES, &Key::new(namespace, name));
        let spec = service.ok_or_else(|| format!("service {name:?} not found"))?.at("spec");
        if spec["type"] == "ExternalName" {
            return Ok(Backend::Server { host: spec["externalName"].text().into(), port: *port });
        }
        let served = spec["ports"]
            .items()
            .iter()
            .find(|served| served["port"] == i64::from(*port) && served["protocol"] == "TCP");
        let served = served.ok_or_else(|| format!("no service port {port} found for service {name:?}"))?;
        let in_slice = |slice: Value| {
            let target = slice["ports"].items().iter().find(|port| port["name"].text() == served["name"].text())?;
            let port = u16::try_from(target["port"].as_i64()?).ok()?;
            let mut ready = slice["endpoints"].items().iter().filter(|it| it["conditions"]["ready"] != false);
            ready.find_map(|endpoint| self.behind(endpoint, namespace, port))
        };
        let slices = self.store.find(ENDPOINT_SLICES, namespace, Term::Label(SERVICE_LABEL, name));
        let found = slices.iter().find_map(|slice| in_slice(slice.to_value()));
        found.ok_or_else(|| format!("no endpoints available for service {name:?}"))
    }
}

impl EndpointResolver {
    /// None for a pod that has gone since.
    fn behind(&self, endpoint: &Value, namespace: &str, port: u16) -> Option<Backend> {
        if endpoint["targetRef"]["kind"] != "Pod" {
            return Some(Backend::Server { host: endpoint["addresses"][0].text().into(), port });
        }
        let name = endpoint["targetRef"]["name"].text();
        let pod = self.store.get(PODS, &Key::new(namespace, name))?.to_value();
        // A container need not declare the port that it listens on.
        let declares =
            |container: &&Value| container["ports"].items().iter().any(|it| it["containerPort"] == i64::from(port));
        let all = pod["spec"]["containers"].items();
        let listeners = all.iter().find(declares).map_or(all, std::slice::from_ref);
        let outcomes: Vec<_> = listeners.iter().map(|it| self.pod_rules.outcome_of(&running(&pod, it))).collect();
        let is_process = |(container, outcome): (_, &Option<_>)| outcome.is_none() && has_command(container);
        Some(if self.runs_commands && listeners.iter().zip(&outcomes).any(is_process) {
            Backend::Server { host: "localhost".into(), port }
        } else {
            Backend::Simulated { pod: name.into(), denial: outcomes.into_iter().flatten().find_map(|it| it.denial) }
        })
    }
}

/// The present run of a main container.
fn running<'a>(pod: &'a Value, container: &'a Value) -> Subject<'a> {
    let name = container["name"].text();
    let status = pod["status"]["containerStatuses"].items().iter().find(|status| status["name"] == name);
    let attempt = status.map_or(0, |status| status["restartCount"].int());
    Subject { pod, name, image: container["image"].text(), is_main: true, attempt }
}
