//! Pod Security: a namespace's labels choose the standard that its pods must meet, and the one that they are warned of.

mod baseline;
mod checks;
mod namespace;
mod pod;
mod policy;
mod restricted;

use std::collections::HashMap;

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::{
    CRON_JOBS, DAEMON_SETS, DEPLOYMENTS, JOBS, NAMESPACES, POD_TEMPLATES, PODS, REPLICA_SETS, REPLICATION_CONTROLLERS,
    STATEFUL_SETS,
};
use kubeloom_store::Key;

use self::pod::Pod;
use self::policy::{Policy, Standard};
use super::{Attributes, Plugin};

pub struct PodSecurity;

#[async_trait]
impl Plugin for PodSecurity {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.is_write()
            && match (&*attributes.resource.stored_as, attributes.subresource) {
                (PODS, "" | "ephemeralcontainers") | (NAMESPACES, "") => true,
                (resource, "") => template_path(resource).is_some(),
                _ => false,
            }
    }

    async fn check(&self, object: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        let resource = &*attributes.resource.stored_as;
        if resource == NAMESPACES {
            return namespace::check(object, attributes);
        }
        let Some(namespace) = attributes.store.get(NAMESPACES, &Key::new("", attributes.namespace)) else {
            return Ok(());
        };
        let policy = Policy::from_labels(|key| namespace.label(key));
        let pod = match template_path(resource) {
            _ if policy.is_privileged() => return Ok(()),
            // A workload is never refused: its pods will be.
            Some(path) => object.at(path),
            None if attributes.old.is_some_and(|old| !runs_new_image(object, old)) => return Ok(()),
            None => match complaint(object, policy.enforce) {
                Some(why) => return Err(attributes.forbidden(object, format!("violates {why}"))),
                None if policy.warn == policy.enforce => return Ok(()),
                None => object,
            },
        };
        if let Some(why) = complaint(pod, policy.warn) {
            attributes.warnings.add(format!("would violate {why}"));
        }
        Ok(())
    }
}

/// Where the objects of `resource` have a template for pods, if they do.
pub fn template_path(resource: &str) -> Option<&'static str> {
    match resource {
        DAEMON_SETS | DEPLOYMENTS | JOBS | REPLICA_SETS | REPLICATION_CONTROLLERS | STATEFUL_SETS => {
            Some("spec.template")
        }
        CRON_JOBS => Some("spec.jobTemplate.spec.template"),
        POD_TEMPLATES => Some("template"),
        _ => None,
    }
}

/// Other updates are exempt, so that a pod from before its namespace's labels can still lose a finalizer or a gate.
fn runs_new_image(pod: &Value, old: &Value) -> bool {
    let images: HashMap<_, _> = Pod::new(old).containers().map(|it| (it["name"].text(), &it["image"])).collect();
    Pod::new(pod).containers().any(|container| images.get(container["name"].text()) != Some(&&container["image"]))
}

/// The standard and all that a pod or a template does against it, if it does anything.
fn complaint(pod: &Value, standard: Standard) -> Option<String> {
    let violations = checks::violations(Pod::new(pod), standard);
    let violations: Vec<_> = violations.map(|it| format!("{} ({})", it.reason, it.detail)).collect();
    (!violations.is_empty()).then(|| format!("PodSecurity \"{standard}\": {}", violations.join(", ")))
}
