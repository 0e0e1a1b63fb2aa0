//! The verbs as the cluster's own parts use them.

use std::ops::Deref;
use std::sync::Arc;

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::ownership::Managers;
use kubeloom_api::status::Status;
use kubeloom_api::user::User;
use kubeloom_api::value::{Value, json};
use kubeloom_store::{Author, Object, Record};

use super::{Call, Defaulted, DeleteOptions, Deleted, Draft, FieldValidation, Reader, Registry, Revision};
use crate::catalog::Resource;

/// A [`Reader`] that also writes, as one user. A write goes through every stage but authorization, and may wait.
///
/// Each change names the version that the decision was based on, and is a conflict if that is no longer current.
#[derive(Clone)]
pub struct Client {
    reader: Reader,
    user: User,
    manager: &'static str,
}

impl Client {
    /// `manager` is the name that its fields are owned under, such as `kube-controller-manager`.
    pub fn new(registry: Arc<Registry>, user: User, manager: &'static str) -> Self {
        Self { reader: Reader::new(registry), user, manager }
    }

    /// The same field manager, as another user.
    pub fn acting_as(&self, user: User) -> Self {
        Self { reader: self.reader.clone(), user, manager: self.manager }
    }

    /// Whom it writes as, and its field manager.
    pub fn identity(&self) -> (&User, &'static str) {
        (&self.user, self.manager)
    }

    /// Creates `object`, in the namespace that it names. It needs no `apiVersion` or `kind`.
    pub async fn create(&self, resource: &str, object: Value) -> Result<Arc<Object>, Status> {
        self.create_from(resource, self.defaulted(resource, object)?).await
    }

    /// The first half of [`Self::create`], which need be done only once for many copies.
    pub fn defaulted(&self, resource: &str, mut object: Value) -> Result<Defaulted, Status> {
        let (catalog, namespace) = (self.catalog(), object["metadata"]["namespace"].text().to_owned());
        let call = self.call(catalog.require(resource)?, &namespace, "");
        call.decode(&mut object, &call.resource.ty, &[]).map_err(Status::bad_request)?;
        call.defaulted(object.into())
    }

    /// The second half.
    pub async fn create_from(&self, resource: &str, object: Defaulted) -> Result<Arc<Object>, Status> {
        let (catalog, namespace) = (self.catalog(), object.namespace().to_owned());
        Box::pin(self.call(catalog.require(resource)?, &namespace, "").create_from(object)).await
    }

    /// Changes anything but the status.
    pub async fn edit(&self, object: &Record, change: impl Fn(&mut Value) + Sync) -> Result<Arc<Object>, Status> {
        self.edit_through("", object, &change).await
    }

    /// Changes the status; `change` is given that field.
    pub async fn edit_status(
        &self,
        object: &Record,
        change: impl Fn(&mut Value) + Sync,
    ) -> Result<Arc<Object>, Status> {
        self.edit_through("status", object, &|object| change(object.field("status"))).await
    }

    /// Applies `status` by force: this manager's earlier fields go, and those of others stay.
    pub async fn apply_status(&self, object: &Record, status: Value) -> Result<Arc<Object>, Status> {
        let resource = self.resource_of(object)?;
        let call = self.call(&resource, object.namespace(), "status");
        let metadata = json!({"name": object.name(), "resourceVersion": object.revision.to_string()});
        let intent = json!({"apiVersion": resource.api_version, "kind": resource.info.kind, "metadata": metadata, "status": status});
        Box::pin(call.revise(object.name(), &Forced { call: &call, intent })).await
    }

    /// Changes the object as a write to `subresource` may.
    pub async fn edit_through(
        &self,
        subresource: &str,
        object: &Record,
        change: &(dyn Fn(&mut Value) + Sync),
    ) -> Result<Arc<Object>, Status> {
        let resource = self.resource_of(object)?;
        Box::pin(self.call(&resource, object.namespace(), subresource).edit(object, change)).await
    }

    /// Assigns a pod to a node.
    pub async fn bind(&self, pod: &Record, node: &str) -> Result<Arc<Object>, Status> {
        let metadata = json!({"name": pod.name(), "uid": pod.uid});
        let binding = json!({"metadata": metadata, "target": {"kind": "Node", "name": node}});
        let resource = self.resource_of(pod)?;
        Box::pin(self.call(&resource, pod.namespace(), "binding").bind(pod.name(), binding, Some(pod))).await
    }

    /// Deletes `object` in any version, but not a namesake that has taken its place.
    pub async fn delete(&self, object: &Record, mut options: DeleteOptions) -> Result<Deleted, Status> {
        options.preconditions.uid = Some(object.uid.to_string());
        let resource = self.resource_of(object)?;
        Box::pin(self.call(&resource, object.namespace(), "").delete(object.name(), &options)).await
    }

    /// Deletes `object` as one of a collection, so that admission is not told its name.
    pub async fn delete_member(&self, object: &Record, options: &DeleteOptions) -> Result<Deleted, Status> {
        let resource = self.resource_of(object)?;
        Box::pin(self.call(&resource, object.namespace(), "").delete_member(object.name(), options)).await
    }

    /// Deletes `object` as the API server itself does, with no admission. Its finalizers hold.
    pub async fn discard(&self, object: &Record) -> Result<Deleted, Status> {
        let resource = self.resource_of(object)?;
        let call = Call { is_admitted: true, ..self.call(&resource, object.namespace(), "") };
        Box::pin(call.delete(object.name(), &DeleteOptions::default())).await
    }

    /// Removes this version of `object` as the end of a lease in etcd does: with no admission, whatever its finalizers.
    /// One that has been written to since stays.
    pub fn expire(&self, object: &Arc<Object>) {
        self.reader.0.store.remove(object, Author { user: &self.user.name, manager: self.manager, request: None }).ok();
    }

    fn resource_of(&self, object: &Record) -> Result<Arc<Resource>, Status> {
        let catalog = self.catalog();
        let resource = catalog.require(&object.resource)?;
        Ok(resource.in_place(object).map_or_else(|| Arc::clone(resource), Arc::new))
    }

    fn call<'a>(&'a self, resource: &'a Resource, namespace: &'a str, subresource: &'a str) -> Call<'a> {
        let call = Call::new(&self.reader.0, resource, namespace, &self.user);
        Call { subresource, manager: self.manager, field_validation: FieldValidation::Strict, ..call }
    }
}

/// An apply that takes over the fields that others own.
struct Forced<'a> {
    call: &'a Call<'a>,
    intent: Value,
}

#[async_trait]
impl Revision for Forced<'_> {
    async fn draft(&self, old: &Value, managers: &Managers) -> Result<Draft, Status> {
        let (object, managers) = self.call.apply(self.call.writer(), old, managers, &self.intent, true).await?;
        self.call.decode_applied(object, &self.call.resource.ty, managers).map_err(Status::bad_request)
    }
}

impl Deref for Client {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &self.reader
    }
}
