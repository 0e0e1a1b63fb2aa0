//! The verbs as the cluster's own controllers use them.

use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Qualified, Status};
use serde_json::Value;

use super::create::Outline;
use super::update::stale;
use super::{Call, DeleteOptions, Deleted, Registry, Resource, Strictness};
use crate::auth::User;
use crate::store::Object;

/// A part of the control plane that writes objects. It goes through the whole pipeline except authorization.
///
/// Each change names the version that the decision was based on, and is a conflict if that is no longer current.
pub struct Agent {
    pub registry: Arc<Registry>,
    manager: &'static str,
    user: User,
}

impl Agent {
    /// `manager` is the name that its fields are owned under, such as `kube-controller-manager`.
    pub fn new(registry: Arc<Registry>, manager: &'static str) -> Self {
        Self { registry, manager, user: User { name: format!("system:{manager}"), ..User::admin() } }
    }

    /// Creates `object`, in the namespace that it names. It needs no `apiVersion` or `kind`.
    pub fn create(&self, resource: &str, object: Value) -> Result<Arc<Object>, Status> {
        self.create_from(resource, self.outline(resource, object)?)
    }

    /// The first half of [`Self::create`], which need be done only once for many copies.
    pub fn outline(&self, resource: &str, mut object: Value) -> Result<Outline, Status> {
        let namespace = object["metadata"]["namespace"].text().to_owned();
        self.call(&*self.resource(resource)?, &namespace, "", |call| {
            call.decode(&mut object, &call.resource.ty, &[]).map_err(Status::bad_request)?;
            call.outline(object.into())
        })
    }

    pub fn create_from(&self, resource: &str, outline: Outline) -> Result<Arc<Object>, Status> {
        let namespace = outline.namespace().to_owned();
        self.call(&*self.resource(resource)?, &namespace, "", |call| call.create_from(outline))
    }

    /// Changes anything but the status.
    pub fn edit(&self, object: &Object, change: impl Fn(&mut Value)) -> Result<Arc<Object>, Status> {
        self.edit_through("", object, change)
    }

    /// Changes the status; `change` is given that field.
    pub fn edit_status(&self, object: &Object, change: impl Fn(&mut Value)) -> Result<Arc<Object>, Status> {
        self.edit_through("status", object, |object| change(object.field("status")))
    }

    /// Changes the object as a write to `subresource` may.
    pub fn edit_through(
        &self,
        subresource: &str,
        object: &Object,
        change: impl Fn(&mut Value),
    ) -> Result<Arc<Object>, Status> {
        self.call_on(object, subresource, |call| {
            call.update(object.name(), |old| {
                if old["metadata"]["resourceVersion"].text().parse() != Ok(object.revision) {
                    return Err(stale(call.resource.qualified(), object.name()));
                }
                let mut new = old.clone();
                change(&mut new);
                call.decode(&mut new, &call.resource.ty, &[]).map_err(Status::bad_request)?;
                Ok(new)
            })
        })
    }

    /// Assigns a pod to a node.
    pub fn bind(&self, pod: &Object, node: &str) -> Result<Arc<Object>, Status> {
        let now = self.registry.clock.now();
        self.edit_through("binding", pod, |pod| super::binding::assign(pod, node, now))
    }

    /// Deletes `object` in any version, but not a namesake that has taken its place.
    pub fn delete(&self, object: &Object, mut options: DeleteOptions) -> Result<Deleted, Status> {
        options.preconditions.uid = Some(object.uid.to_string());
        self.call_on(object, "", |call| call.delete(object.name(), &options))
    }

    fn resource(&self, name: &str) -> Result<Arc<Resource>, Status> {
        let unserved = || Status::not_found(Qualified { name: "resources", group: "" }, name);
        self.registry.catalog().stored_as(name).cloned().ok_or_else(unserved)
    }

    fn call_on<T>(
        &self,
        object: &Object,
        subresource: &str,
        verb: impl FnOnce(&Call<'_>) -> Result<T, Status>,
    ) -> Result<T, Status> {
        let resource = self.resource(&object.resource)?;
        let in_place = resource.custom.as_ref().map(|custom| custom.in_place(&resource.info, object));
        self.call(in_place.as_ref().unwrap_or(&resource), object.namespace(), subresource, verb)
    }

    fn call<T>(
        &self,
        resource: &Resource,
        namespace: &str,
        subresource: &str,
        verb: impl FnOnce(&Call<'_>) -> Result<T, Status>,
    ) -> Result<T, Status> {
        let call = Call::new(&self.registry, resource, namespace, &self.user);
        verb(&Call { subresource, manager: self.manager, strictness: Strictness::Strict, ..call })
    }
}
