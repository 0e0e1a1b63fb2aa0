//! The verbs, each written once for every kind.
//!
//! A write goes: decode, default, admit, prepare, validate, store. Nothing here waits or knows of HTTP, so the
//! controllers call the same code that requests do.

mod agent;
mod binding;
mod catalog;
mod create;
mod definitions;
mod delete;
mod ownership;
mod update;
mod versions;

use std::cell::{Cell, RefCell};
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use kubeloom_api::decode::{decode, decode_as_sent};
use kubeloom_api::json::ValueExt;
use kubeloom_api::ownership::Managers;
use kubeloom_api::schema::Type;
use kubeloom_api::status::Status;
use parking_lot::{Mutex, MutexGuard, RwLock};
use serde_json::Value;

pub use agent::Agent;
pub use binding::assign;
pub use catalog::{Catalog, Group, Resource, type_fields};
pub use create::random_suffix;
pub use delete::{DeleteOptions, Deleted, FOREGROUND_FINALIZER, ORPHAN_FINALIZER, Preconditions, Propagation};
pub use ownership::{Draft, MAX_MANAGER_LENGTH, manager_fault};

use definitions::Served;

use crate::auth::{Access, User};
use crate::clock::Clock;
use crate::disk::Progress;
use crate::logs::Logs;
use crate::outcomes::PodRules;
use crate::quota::Ledger;
use crate::store::{Key, Object, Store};
use crate::traffic::Rights;
use crate::{admission, kinds};

/// A cluster's objects, and the resources through which they are reached.
pub struct Registry {
    pub store: Store,
    pub clock: Clock,
    pub ledger: Ledger,
    pub logs: Logs,
    pub pod_rules: PodRules,
    pub max_pods: usize,
    /// How far the disk has followed the store. Unset in a cluster that lives in memory.
    pub progress: OnceLock<Progress>,
    catalog: RwLock<Served>,
    allocation: Mutex<()>,
}

impl Registry {
    pub fn new(clock: Clock) -> Self {
        let store = Store::default();
        for resource in Catalog::builtin().resources() {
            if let Some(bytes) = resource.rules.traits().history_limit {
                store.limit_history(&resource.stored_as, bytes);
            }
        }
        Self {
            catalog: RwLock::new(Served::new(&store)),
            store,
            clock,
            ledger: Ledger::default(),
            logs: Logs::default(),
            pod_rules: PodRules::default(),
            max_pods: admission::MAX_PODS,
            progress: OnceLock::new(),
            allocation: Mutex::new(()),
        }
    }

    pub fn with_max_pods(self, max_pods: usize) -> Self {
        Self { max_pods, ..self }
    }

    /// Keeps others from picking an address until the caller has stored the one that it picks.
    pub fn lock_allocation(&self) -> MutexGuard<'_, ()> {
        self.allocation.lock()
    }

    /// Returns once no crash can undo what has been read or written so far, so that a client may hear of it.
    pub async fn durable(&self) -> Result<(), Status> {
        match self.progress.get() {
            Some(progress) => progress.reach(self.store.revision()).await,
            None => Ok(()),
        }
    }

    /// What is served now.
    pub fn catalog(&self) -> Arc<Catalog> {
        let fresh = self.catalog.read().fresh();
        fresh.unwrap_or_else(|| self.catalog.write().rebuild(&self.store))
    }
}

/// What to do about fields that the kind does not have (`fieldValidation`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strictness {
    Ignore,
    #[default]
    Warn,
    Strict,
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
    pub rights: Option<&'a Rights>,
    /// The name that the writer's fields are owned under.
    pub manager: &'a str,
    pub dry_run: bool,
    pub strictness: Strictness,
    /// What the caller should hear, whether or not the call succeeds.
    pub warnings: RefCell<Vec<String>>,
    /// Whether a pod came with `overhead: {}`. Decoding drops that, but admission tells it from none.
    pub sent_empty_overhead: Cell<bool>,
}

/// A write in progress, as kinds and admission see it.
pub struct Write<'a> {
    call: &'a Call<'a>,
    /// The object that is being replaced; none for a create.
    pub old: Option<&'a Value>,
    pub now: Timestamp,
}

impl<'a> std::ops::Deref for Write<'a> {
    type Target = Call<'a>;

    fn deref(&self) -> &Call<'a> {
        self.call
    }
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
            dry_run: false,
            strictness: Strictness::default(),
            warnings: RefCell::default(),
            sent_empty_overhead: Cell::default(),
        }
    }

    pub fn get(&self, name: &str) -> Result<Arc<Object>, Status> {
        let object = self.find(name).ok_or_else(|| Status::not_found(self.resource.qualified(), name))?;
        self.resource.check_convertible(&object).map(|()| object)
    }

    /// Notes a right that the call needs beyond that of its request.
    pub fn needs(&self, access: &Access<'_>) {
        self.rights.iter().for_each(|rights| rights.note(self.user, access));
    }

    /// Sends the caller a `Warning` header.
    pub fn warn(&self, text: impl Into<String>) {
        let (text, mut warnings) = (text.into(), self.warnings.borrow_mut());
        if !warnings.contains(&text) {
            warnings.push(text);
        }
    }

    /// Brings `object` into the form of `ty`, and deals with unknown and `duplicates` fields as the call asks.
    /// The error is the cause alone, since each verb words its own answer around it.
    pub fn decode(&self, object: &mut Value, ty: &Type, duplicates: &[String]) -> Result<(), String> {
        let unknown = self.prune(object, ty)?;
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
        let pruned = self.prune(&mut object, ty)?;
        let has_status = self.resource.subresource("status").is_some();
        let counts = |path: &String| !(has_status && path.starts_with("status."));
        let is_new_generation = self.custom_rules(ty).is_some() && pruned.iter().any(counts);
        Ok(Draft { object, managers: Some(managers), is_new_generation })
    }

    /// Decodes `object`, and gives the paths of the unknown fields that it has lost.
    fn prune(&self, object: &mut Value, ty: &Type) -> Result<Vec<String>, String> {
        // An empty list asks for the owners to be cleared, and decoding would make it look absent.
        if object["metadata"]["managedFields"].as_array().is_some_and(Vec::is_empty) {
            object.field("metadata").field("managedFields").push(serde_json::Map::new());
        }
        self.sent_empty_overhead.set(object["spec"]["overhead"].as_object().is_some_and(serde_json::Map::is_empty));
        match self.custom_rules(ty) {
            Some(custom) => custom.decode(object),
            None => decode_as_sent(object, ty).map_err(|error| error.to_string()),
        }
    }

    /// Once defaults and owners have seen the empty lists that a built-in object was sent with, they count as absent.
    fn drop_empty_lists(&self, object: &mut Value) -> Result<(), Status> {
        if self.resource.custom.is_none() && has_empty_list(object) {
            decode(object, &self.resource.ty).map_err(Status::internal)?;
        }
        Ok(())
    }

    /// A type with a name is a built-in one, such as that of a custom resource's `scale`.
    fn custom_rules(&self, ty: &Type) -> Option<&kinds::Custom> {
        self.resource.custom.as_deref().filter(|_| matches!(ty, Type::Struct(own) if own.name.is_empty()))
    }

    /// Warns of unknown or duplicate fields, ignores them, or gives them back as an error, as the call asks.
    pub fn report(&self, faults: Vec<String>) -> Result<(), Vec<String>> {
        match self.strictness {
            Strictness::Strict if !faults.is_empty() => return Err(faults),
            Strictness::Warn => faults.into_iter().take(MAX_FIELD_WARNINGS).for_each(|fault| self.warn(fault)),
            Strictness::Strict | Strictness::Ignore => {}
        }
        Ok(())
    }

    fn find(&self, name: &str) -> Option<Arc<Object>> {
        self.registry.store.get(&self.resource.stored_as, &Key::new(self.namespace, name))
    }

    fn begin<'w>(&'w self, old: Option<&'w Value>) -> Write<'w> {
        Write { call: self, old, now: self.registry.clock.now() }
    }

    /// Held from before an address is picked until the object that holds it is stored.
    fn allocation_turn(&self) -> Option<MutexGuard<'a, ()>> {
        self.resource.rules.traits().allocates.then(|| self.registry.lock_allocation())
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

fn has_empty_list(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty() || items.iter().any(has_empty_list),
        Value::Object(entries) => entries.values().any(has_empty_list),
        _ => false,
    }
}

/// Warnings travel in headers, which clients read only so many of.
const MAX_FIELD_WARNINGS: usize = 50;

impl Write<'_> {
    /// Raises the generation if `object` is a new one as it stands. A kind calls this itself if a field that it goes
    /// on to drop counts too.
    pub fn count_generation(&self, object: &mut Value) {
        if self.old.is_some_and(|old| self.resource.rules.is_new_generation(old, object)) {
            self.raise_generation(object);
        }
    }

    fn raise_generation(&self, object: &mut Value) {
        if let Some(old) = self.old {
            object.field("metadata").set("generation", old["metadata"]["generation"].int().saturating_add(1));
        }
    }

    /// Makes the changes that are the server's to make.
    fn prepare(&self, object: &mut Value) -> Result<(), Status> {
        if self.resource.custom.is_none() {
            kinds::drop_gated_fields(&self.resource.info.kind, object);
        }
        self.resource.rules.prepare(object, self)
    }

    /// The last steps before the store, the same for a create and an update.
    fn vet(&self, object: &Value) -> Result<(), Status> {
        let errors = kinds::validate(object, self);
        if !errors.is_empty() {
            return Err(Status::invalid(self.resource.qualified_kind(), object["metadata"]["name"].text(), &errors));
        }
        admission::check(object, self)?;
        kinds::warn_if_inert(object, self);
        Ok(())
    }
}
