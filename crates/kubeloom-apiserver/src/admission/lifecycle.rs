//! Objects go only into namespaces, and under CRDs, that exist and are not on their way out.

use std::sync::Arc;

use async_trait::async_trait;
use kubeloom_api::status::{Qualified, Status};
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::{CRDS, NAMESPACES};
use kubeloom_store::{Key, Object};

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
            Operation::Update | Operation::Connect => attributes.resource.info.namespaced,
        }
    }

    async fn mutate(&self, object: &mut Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        match (attributes.operation, attributes.old) {
            (Operation::Create, _) => check_namespace(object, attributes),
            (Operation::Delete, Some(namespace)) => {
                Err(attributes.forbidden(namespace, "this namespace may not be deleted"))
            }
            // Objects outlast a namespace whose finalizer was removed by hand, and can then only be deleted.
            _ => namespace_of(attributes).map(drop),
        }
    }
}

/// Less strict, for a cluster without [`NamespaceLifecycle`]: a namespace that is on its way out will do.
pub struct NamespaceExists;

#[async_trait]
impl Plugin for NamespaceExists {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.resource.info.namespaced && attributes.operation != Operation::Connect
    }

    async fn check(&self, _: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        namespace_of(attributes).map(drop)
    }
}

pub struct CrdLifecycle;

#[async_trait]
impl Plugin for CrdLifecycle {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.operation == Operation::Create && attributes.resource.custom.is_some()
    }

    async fn mutate(&self, object: &mut Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        check_crd(object, attributes)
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
    let (name, namespace) = (attributes.namespace, namespace_of(attributes)?);
    if namespace.deleting.is_some() {
        let why = format!("unable to create new content in namespace {name} because it is being terminated");
        let cause = format!("namespace {name} is being terminated");
        return Err(attributes.forbidden(object, why).caused_by("NamespaceTerminating", cause, "metadata.namespace"));
    }
    attributes.effects.depend_on(namespace);
    Ok(())
}

fn namespace_of(attributes: &Attributes<'_>) -> Result<Arc<Object>, Status> {
    let absent = || Status::not_found(Qualified { name: NAMESPACES, group: "" }, attributes.namespace);
    attributes.store.get(NAMESPACES, &Key::new("", attributes.namespace)).ok_or_else(absent)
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
