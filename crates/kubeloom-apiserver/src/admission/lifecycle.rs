//! Objects go only into namespaces, and under CRDs, that exist and are not on their way out.

use async_trait::async_trait;
use kubeloom_api::status::{Qualified, Status};
use kubeloom_kinds::resources::{CRDS, NAMESPACES};
use kubeloom_store::Key;
use serde_json::Value;

use super::{Attributes, Operation, Plugin};

const PERMANENT: [&str; 3] = ["default", "kube-public", "kube-system"];

pub struct NamespaceLifecycle;

#[async_trait]
impl Plugin for NamespaceLifecycle {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        match attributes.operation {
            // A review only asks, whatever namespace it asks about.
            Operation::Create => attributes.resource.info.group != "authorization.k8s.io",
            Operation::Delete => &*attributes.resource.stored_as == NAMESPACES && PERMANENT.contains(&attributes.name),
            Operation::Update | Operation::Connect => false,
        }
    }

    async fn mutate(&self, object: &mut Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        match attributes.old {
            Some(namespace) => Err(attributes.forbidden(namespace, "this namespace may not be deleted")),
            None => check_open(object, attributes),
        }
    }
}

/// The commit holds a create to the same, since its namespace or CRD may have been emptied in the meantime.
pub fn check_open(object: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
    check_namespace(object, attributes).and_then(|()| check_crd(object, attributes))
}

fn check_namespace(object: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
    if !attributes.resource.info.namespaced {
        return Ok(());
    }
    let name = attributes.namespace;
    match attributes.store.get(NAMESPACES, &Key::new("", name)) {
        None => Err(Status::not_found(Qualified { name: NAMESPACES, group: "" }, name)),
        Some(namespace) if namespace.deleting.is_some() => {
            let why = format!("unable to create new content in namespace {name} because it is being terminated");
            let cause = format!("namespace {name} is being terminated");
            Err(attributes.forbidden(object, why).caused_by("NamespaceTerminating", cause, "metadata.namespace"))
        }
        Some(namespace) => {
            attributes.effects.depend_on(namespace);
            Ok(())
        }
    }
}

fn check_crd(object: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
    if attributes.resource.custom.is_none() {
        return Ok(());
    }
    let crd = attributes.store.get(CRDS, &Key::new("", &attributes.resource.stored_as));
    let refusal = || attributes.forbidden(object, "create not allowed while custom resource definition is terminating");
    attributes.effects.depend_on(crd.filter(|crd| crd.deleting.is_none()).ok_or_else(refusal)?);
    Ok(())
}
