//! One call of a verb, and the first stage of a write: decoding its object.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use kubeloom_api::decode::{decode, decode_changes};
use kubeloom_api::json::ValueExt;
use kubeloom_api::ownership::Managers;
use kubeloom_api::schema::Type;
use kubeloom_api::status::Status;
use kubeloom_api::user::User;
use kubeloom_api::value::{Map, Value};
use kubeloom_kinds::Warnings;
use kubeloom_kinds::custom::Custom;
use kubeloom_store::{Author, Key, Object};

use super::{Draft, Registry};
use crate::admission::Ticket;
use crate::auth::RightsRecorder;
use crate::catalog::Resource;

/// Warnings travel in headers, which clients read only so many of.
const MAX_FIELD_WARNINGS: usize = 50;

/// What to do about fields that the kind does not have (`fieldValidation`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FieldValidation {
    Ignore,
    #[default]
    Warn,
    Strict,
}

/// The options of a write as its sender spelt them, for admission to see. Those that it left out are empty.
#[derive(Clone, Copy, Default)]
pub struct WriteOptions<'a> {
    pub field_manager: &'a str,
    pub field_validation: &'a str,
}

/// One request to the registry: who addresses what, and how.
pub struct Call<'a> {
    pub registry: &'a Registry,
    pub resource: &'a Resource,
    /// Empty for the object itself.
    pub subresource: &'a str,
    /// Empty for a cluster-scoped resource, or for all namespaces.
    pub namespace: &'a str,
    pub user: &'a User,
    /// Where the rights that the user turns out to need are noted. A controller's are not.
    pub rights: Option<&'a dyn RightsRecorder>,
    /// The name that the writer's fields are owned under.
    pub manager: &'a str,
    /// The serial number of the request that it serves. A controller makes none.
    pub request: Option<u64>,
    pub dry_run: bool,
    pub field_validation: FieldValidation,
    pub sent_options: WriteOptions<'a>,
    /// It carries out a request that has passed admission as a whole, such as an eviction.
    pub is_admitted: bool,
    /// What the caller should hear, whether or not the call succeeds.
    pub warnings: Warnings,
    /// Whether a pod came with `overhead: {}`. Decoding drops that, but admission tells it from none.
    pub sent_empty_overhead: AtomicBool,
    /// Counts it as in flight, once it has met something that may make it wait.
    pub ticket: Arc<OnceLock<Ticket>>,
}

impl<'a> Call<'a> {
    /// A real write to the object itself, which warns of unknown fields.
    pub fn new(registry: &'a Registry, resource: &'a Resource, namespace: &'a str, user: &'a User) -> Self {
        Self {
            registry,
            resource,
            subresource: "",
            namespace,
            user,
            rights: None,
            manager: "",
            request: None,
            dry_run: false,
            field_validation: FieldValidation::default(),
            sent_options: WriteOptions::default(),
            is_admitted: false,
            warnings: Warnings::default(),
            sent_empty_overhead: AtomicBool::default(),
            ticket: Arc::default(),
        }
    }

    /// A further call that is part of this one, and so in flight for as long.
    pub(super) fn subcall(&self, resource: &'a Resource, user: &'a User) -> Self {
        Self {
            request: self.request,
            ticket: Arc::clone(&self.ticket),
            ..Self::new(self.registry, resource, self.namespace, user)
        }
    }

    /// A step of this call, once that has passed admission.
    pub(super) fn admitted_step(&self, resource: &'a Resource, subresource: &'a str) -> Self {
        let Self { user, manager, dry_run, .. } = *self;
        Self { subresource, manager, dry_run, is_admitted: true, ..self.subcall(resource, user) }
    }

    pub(super) fn author(&self) -> Author<'_> {
        Author { user: &self.user.name, manager: self.manager, request: self.request }
    }

    /// The object `name` as it is stored, which may be in another version.
    pub fn get(&self, name: &str) -> Result<Arc<Object>, Status> {
        self.find(name).ok_or_else(|| Status::not_found(self.resource.qualified(), name))
    }

    /// Sends the caller a `Warning` header.
    pub fn warn(&self, text: impl Into<String>) {
        self.warnings.add(text);
    }

    /// Brings `object` into the form of `ty`, and deals with unknown and `duplicates` fields as the call asks.
    /// The error is the cause alone, since each verb words its own answer around it.
    pub fn decode(&self, object: &mut Value, ty: &Type, duplicates: &[String]) -> Result<(), String> {
        self.decode_after(&Value::Null, object, ty, duplicates)
    }

    /// As [`Self::decode`], for an object that was made from a copy of the stored one, `old`.
    pub fn decode_after(
        &self,
        old: &Value,
        object: &mut Value,
        ty: &Type,
        duplicates: &[String],
    ) -> Result<(), String> {
        let unknown = self.prune(object, old, ty)?;
        if let Some(custom) = self.custom_rules(ty) {
            custom.drop_nulls(object);
        }
        let duplicates = duplicates.iter().map(|path| format!("duplicate field {path:?}"));
        let faults: Vec<_> = duplicates.chain(unknown.iter().map(|path| format!("unknown field {path:?}"))).collect();
        self.report(faults).map_err(|faults| format!("strict decoding error: {}", faults.join(", ")))
    }

    /// As [`Self::decode`], for the result of an apply. Upstream leaves its nulls for validation to refuse, and says
    /// nothing of the unknown fields that the check of the intent lets through.
    pub fn decode_applied(&self, mut object: Value, ty: &Type, managers: Managers) -> Result<Draft, String> {
        let pruned = self.prune(&mut object, &Value::Null, ty)?;
        let has_status = self.resource.subresource("status").is_some();
        let counts = |path: &String| !(has_status && path.starts_with("status."));
        let is_new_generation = self.custom_rules(ty).is_some() && pruned.iter().any(counts);
        Ok(Draft { object, managers: Some(managers), is_new_generation })
    }

    /// Decodes `object`, and gives the paths of the unknown fields that it has lost.
    fn prune(&self, object: &mut Value, old: &Value, ty: &Type) -> Result<Vec<String>, String> {
        // An empty list asks for the owners to be cleared, and decoding would make it look absent.
        if object["metadata"]["managedFields"].as_array().is_some_and(Vec::is_empty) {
            object.field("metadata").field("managedFields").push(Map::new());
        }
        let is_empty = object["spec"]["overhead"].as_object().is_some_and(Map::is_empty);
        self.sent_empty_overhead.store(is_empty, Ordering::Relaxed);
        match self.custom_rules(ty) {
            Some(custom) => custom.decode(object),
            None => decode_changes(object, old, ty).map_err(|error| error.to_string()),
        }
    }

    /// Once defaults and owners have seen the empty lists that a built-in object was sent with, they count as absent.
    pub(super) fn drop_empty_lists(&self, object: &mut Value, old: &Value) -> Result<(), Status> {
        if self.resource.custom.is_none() && has_empty_list(object, old) {
            decode(object, &self.resource.ty).map_err(Status::internal)?;
        }
        Ok(())
    }

    /// A type with a name is a built-in one, such as that of a custom resource's `scale`.
    fn custom_rules(&self, ty: &Type) -> Option<&Custom> {
        self.resource.custom.as_deref().filter(|_| matches!(ty, Type::Struct(own) if own.name.is_empty()))
    }

    /// Warns of unknown or duplicate fields, ignores them, or gives them back as an error, as the call asks.
    pub fn report(&self, faults: Vec<String>) -> Result<(), Vec<String>> {
        match self.field_validation {
            FieldValidation::Strict if !faults.is_empty() => return Err(faults),
            FieldValidation::Warn => faults.into_iter().take(MAX_FIELD_WARNINGS).for_each(|fault| self.warn(fault)),
            FieldValidation::Strict | FieldValidation::Ignore => {}
        }
        Ok(())
    }

    pub(super) fn find(&self, name: &str) -> Option<Arc<Object>> {
        self.registry.store.get(&self.resource.stored_as, &Key::new(self.namespace, name))
    }

    /// Puts `object` in the call's namespace, unless it names another.
    pub fn place(&self, object: &mut Value) -> Result<(), Status> {
        let metadata = object.field("metadata");
        match metadata["namespace"].text() {
            _ if !self.resource.info.namespaced => drop(metadata.unset("namespace")),
            "" => metadata.set("namespace", self.namespace),
            own if own == self.namespace => {}
            _ => {
                let why = "the namespace of the provided object does not match the namespace sent on the request";
                return Err(Status::bad_request(why));
            }
        }
        Ok(())
    }
}

/// What `value` shares with the stored `old` one has none.
fn has_empty_list(value: &Value, old: &Value) -> bool {
    match value {
        _ if value.is_shared_with(old) => false,
        Value::Array(items) => {
            items.is_empty() || (0..).zip(items).any(|(index, item)| has_empty_list(item, &old[index]))
        }
        Value::Object(entries) => {
            entries.iter().any(|(key, field)| field.is_collection() && has_empty_list(field, &old[key]))
        }
        _ => false,
    }
}
