//! A webhook, as a configuration or a CRD registers it.

use std::collections::BTreeMap;

use kubeloom::cluster::{Cluster, Unreachable};
use kubeloom::{Client, LabelSelector, Manifest, Object, Result};
use kubeloom_api::json::ValueExt;
use serde_json::Value;

use super::is_builtin;
use crate::print;

pub struct Webhook {
    /// For a conversion webhook, its CRD's.
    pub name: String,
    pub client_config: Value,
    /// The API groups whose objects it may be sent.
    groups: Vec<String>,
}

impl Webhook {
    pub fn all_in(object: &Value) -> Vec<Self> {
        let admission = |hook: &Value| {
            let groups = hook["rules"].items().iter().flat_map(|rule| rule["apiGroups"].items());
            Self::new(&hook["name"], hook, groups)
        };
        match (object["apiVersion"].text(), object.at("spec.conversion.strategy").text()) {
            ("admissionregistration.k8s.io/v1", _) => object["webhooks"].items().iter().map(admission).collect(),
            ("apiextensions.k8s.io/v1", "Webhook") => {
                let hook = object.at("spec.conversion.webhook");
                vec![Self::new(object.at("metadata.name"), hook, [object.at("spec.group")])]
            }
            _ => Vec::new(),
        }
    }

    fn new<'a>(name: &Value, hook: &Value, groups: impl IntoIterator<Item = &'a Value>) -> Self {
        let groups = groups.into_iter().map(|group| group.text().to_owned()).collect();
        Self { name: name.text().into(), client_config: hook["clientConfig"].clone(), groups }
    }

    /// The namespace and name of its Service. None if it has a URL.
    pub fn service(&self) -> Option<(&str, &str)> {
        let service = &self.client_config["service"];
        Some((service["namespace"].as_str()?, service["name"].as_str()?))
    }

    /// Whether loading `manifests` could lead to a call. Controllers make built-in objects that no manifest shows.
    pub fn may_see<'a>(&self, mut manifests: impl Iterator<Item = &'a Manifest>) -> bool {
        self.groups.iter().any(|group| group == "*" || is_builtin(group))
            || manifests.any(|it| self.groups.iter().any(|group| group == it.group()))
    }

    /// Whether a pod behind its Service has run a container, and so lacks no node, image, Secret or volume.
    pub async fn has_started_pod(&self, client: &Client) -> Result<bool> {
        let Some((namespace, name)) = self.service() else { return Ok(false) };
        // The server has yet to judge these names, so they are kept out of a request's path.
        let services = client.services().untyped().everywhere().list().await?;
        let service = services.iter().find(|it| (it.namespace(), it.name()) == (Some(namespace), name));
        let selector = service.map(|it| LabelSelector::from_labels(it.at("spec.selector")));
        let Some(selector) = selector.filter(|selector| !selector.is_empty()) else { return Ok(false) };
        Ok(client.pods().untyped().within(namespace).matching(&selector).list().await?.iter().any(has_started))
    }

    pub fn remedy(&self, why: &Unreachable) -> String {
        match (why, self.service()) {
            (Unreachable::NotListening(_), _) => "start its server first, or change --webhook-timeout".into(),
            (Unreachable::NoCaBundle, _) => "put the certificate of its server's CA there".into(),
            (_, Some((namespace, name))) => {
                format!(
                    "give the Service a ready pod, or run the webhook yourself with --route {namespace}/{name}=PORT"
                )
            }
            (_, None) => "change its clientConfig".into(),
        }
    }
}

pub fn is_configuration(manifest: &Manifest) -> bool {
    manifest.group() == "admissionregistration.k8s.io" && manifest.kind().ends_with("WebhookConfiguration")
}

/// Lists the webhooks behind simulated pods, in one line for each Service.
pub fn note_simulated(cluster: &Cluster) {
    let mut by_service = BTreeMap::<_, Vec<_>>::new();
    for webhook in cluster.simulated_webhooks() {
        let name = if webhook.is_conversion { format!("the conversion of {}", webhook.name) } else { webhook.name };
        let names = by_service.entry(webhook.service).or_default();
        if !names.contains(&name) {
            names.push(name);
        }
    }
    for (service, names) in by_service {
        print::note(format_args!(
            "Webhooks that are not called, since the pods of Service {service} are simulated: {}. To have them called, \
             run their server and pass --route {service}=PORT.",
            names.join(", ")
        ));
    }
}

fn has_started(pod: &Object) -> bool {
    let has_run = |status: &Value| status["state"].get("waiting").is_none() || status["restartCount"].int() > 0;
    match pod.at("status.phase").text() {
        "Pending" => pod.at("status.initContainerStatuses").items().iter().any(has_run),
        phase => phase == "Running",
    }
}
