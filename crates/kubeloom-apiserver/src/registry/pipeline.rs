//! Showing a write to webhooks and policies, and taking back what a webhook has made of it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use async_trait::async_trait;
use kubeloom_api::decode::decode;
use kubeloom_api::json::ValueExt;
use kubeloom_api::ownership::Managers;
use kubeloom_api::schema::Type;
use kubeloom_api::status::{FieldError, Problem, Status};
use kubeloom_api::user::User;
use kubeloom_api::value::{Value, json};
use kubeloom_store::Object;

use super::attempt::{API_SERVER, Attempt};
use super::update::stale;
use super::{Call, FieldValidation};
use crate::admission::{Operation, Pipeline};
use crate::catalog::{Catalog, Resource};

#[async_trait]
impl Pipeline for Attempt<'_> {
    fn catalog(&self) -> Arc<Catalog> {
        self.call.registry.catalog()
    }

    fn options(&self) -> Value {
        let sent = self.call.sent_options;
        let written = || json!({"fieldManager": sent.field_manager, "fieldValidation": sent.field_validation});
        let (kind, mut options) = match self.operation {
            Operation::Create => ("CreateOptions", written()),
            Operation::Update => ("UpdateOptions", written()),
            Operation::Delete => ("DeleteOptions", Value::serialized(&self.deletion)),
            Operation::Connect => return Value::Null,
        };
        options.set("kind", kind);
        options.set("apiVersion", "meta.k8s.io/v1");
        options.set("dryRun", self.call.dry_run.then_some(["All"]));
        options.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, it| !it.is_null() && *it != ""));
        options
    }

    async fn show(&self, object: &Value, version: &Resource) -> Result<[Value; 2], Status> {
        let managers = self.managers.lock().clone();
        let new = if object.is_null() { Value::Null } else { self.whole(object.clone(), &managers, version).await? };
        let old = match self.old.zip(self.old_as_seen()) {
            Some((old, seen)) => self.whole(seen.into_owned(), &old.stored.managers, version).await?,
            None => Value::Null,
        };
        Ok([new, old])
    }

    async fn adopt(&self, mut object: Value, version: &Resource) -> Result<Value, Status> {
        if !self.is_of_own_kind() {
            let (api_version, kind) = self.type_of_request();
            decode(&mut object, &Type::of_kind(&api_version, kind).unwrap_or(Type::Any)).map_err(Status::internal)?;
            return Ok(object);
        }
        self.adopt_managers(&object.field("metadata").unset("managedFields").unwrap_or_default());
        let lenient = Call { field_validation: FieldValidation::Ignore, ..self.call.subcall(version, self.call.user) };
        if version.api_version == self.call.resource.api_version {
            // Upstream validates what a patch adds before it prunes that, as it does for an apply.
            let draft = lenient.decode_applied(object, &version.ty, Managers::default()).map_err(Status::internal)?;
            self.is_new_generation.fetch_or(draft.is_new_generation, Ordering::Relaxed);
            object = draft.object;
        } else {
            lenient.decode(&mut object, &version.ty, &[]).map_err(Status::internal)?;
        }
        version.strategy.set_defaults(&mut object);
        lenient.drop_empty_lists(&mut object, &Value::Null)?;
        let mut object = self.call.convert(object, version, self.call.resource).await?;
        if let Some(custom) = &self.call.resource.custom {
            custom.decode(&mut object).map_err(Status::internal)?;
        }
        self.call.place(&mut object)?;
        self.old.map_or(Ok(()), |old| self.check_same_object(old.stored, &object["metadata"]))?;
        Ok(object)
    }

    async fn load(&self, stored: &Object, resource: &Resource) -> Result<Value, Status> {
        self.call.subcall(resource, self.call.user).load(stored).await
    }

    async fn replace_status(&self, stored: &Object, status: Value) -> Result<(), Status> {
        let (catalog, user) = (self.catalog(), User::api_server());
        let call = self.call.subcall(catalog.require(&stored.resource)?, &user);
        let call = Call { subresource: "status", manager: API_SERVER, ..call };
        call.edit(stored, &|object| object.set("status", status.clone())).await.map(drop)
    }
}

impl Attempt<'_> {
    /// Whether the call's object is one of its resource, and not a Scale, an Eviction or the like.
    fn is_of_own_kind(&self) -> bool {
        self.call.resource.kind_of(self.call.subresource)[2] == self.call.resource.info.kind
    }

    fn type_of_request(&self) -> (String, &str) {
        match self.call.resource.kind_of(self.call.subresource) {
            ["", version, kind] => (version.to_owned(), kind),
            [group, version, kind] => (format!("{group}/{version}"), kind),
        }
    }

    async fn whole(&self, mut object: Value, managers: &Managers, version: &Resource) -> Result<Value, Status> {
        if self.is_of_own_kind() {
            object = self.call.convert(object, self.call.resource, version).await?;
            managers.show_in(&mut object);
        } else {
            let (api_version, kind) = self.type_of_request();
            object.set("apiVersion", api_version);
            object.set("kind", kind);
        }
        Ok(object)
    }

    /// Refuses a patch that makes an update one of another object, or of another version of this one.
    fn check_same_object(&self, stored: &Object, metadata: &Value) -> Result<(), Status> {
        let immutable = |field: &str| {
            let problem = Problem::Invalid(metadata[field].to_string());
            let fault = FieldError::new(format!("metadata.{field}"), problem, "field is immutable");
            Err(Status::invalid(self.call.resource.qualified_kind(), metadata["name"].text(), &[fault]))
        };
        match metadata["resourceVersion"].text().parse() {
            Ok(revision @ 1..) if revision != stored.revision => {
                Err(stale(self.call.resource.qualified(), stored.name()))
            }
            _ if metadata["name"] != stored.name() => immutable("name"),
            _ if !metadata["uid"].is_blank() && metadata["uid"] != stored.uid.as_str() => immutable("uid"),
            _ => Ok(()),
        }
    }

    /// A webhook that removes `managedFields` clears them.
    fn adopt_managers(&self, patched: &Value) {
        match if patched.is_null() { Some(Managers::default()) } else { Managers::parse(patched) } {
            Some(managers) => *self.managers.lock() = managers,
            None => self.call.warn(
                ".metadata.managedFields was in an invalid state after admission; this could be caused by an outdated \
                 mutating admission controller; please fix your requests",
            ),
        }
    }
}
