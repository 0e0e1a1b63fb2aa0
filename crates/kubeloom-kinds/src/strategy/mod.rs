//! What a kind can add to the one pipeline.

mod write;

use jiff::Timestamp;
use kubeloom_api::names::dns_subdomain;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use serde::Serialize;

pub use write::{Cluster, Warnings, Write};

use crate::check::{Field, Format};
use crate::index::Entry;
use crate::table::Column;

/// Keeps an owner until the garbage collector has released its dependents.
pub const ORPHAN_FINALIZER: &str = "orphan";
/// Keeps an owner until the garbage collector has deleted its dependents.
pub const FOREGROUND_FINALIZER: &str = "foregroundDeletion";

/// What a delete does to the objects that the deleted one owns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Propagation {
    /// They are deleted after it.
    Background,
    /// They are deleted before it.
    Foreground,
    /// They stay.
    Orphan,
}

/// What sets one kind apart. A write meets these in the order in which they are declared.
pub trait Strategy: Send + Sync {
    /// Plain facts about it.
    fn traits(&self) -> Traits {
        Traits::PLAIN
    }

    /// Fills in what the object leaves out. Runs on every decoded object, before admission, and leaves it in the
    /// form that decoding gives.
    fn set_defaults(&self, _object: &mut Value) {}

    /// The same for the next version of `old`, whose defaults are set. A kind with many can spare what the two share.
    fn set_defaults_after(&self, _old: &Value, object: &mut Value) {
        self.set_defaults(object);
    }

    /// The object as field managers see it, if it has a default that must wait for `prepare`.
    fn with_late_defaults(&self, _object: &Value) -> Option<Value> {
        None
    }

    /// Sets what the server decides, after admission has made its changes. By now a new object has its name and
    /// uid, and the pipeline has kept `status` apart from the rest.
    fn prepare(&self, _object: &mut Value, _write: &Write<'_>) -> Result<(), Status> {
        Ok(())
    }

    /// Whether the step from `old` to `new` raises `metadata.generation`, in a kind that has one.
    fn is_new_generation(&self, old: &Value, new: &Value) -> bool {
        old["spec"] != new["spec"]
    }

    /// Reports every fault outside `metadata`.
    fn validate(&self, _object: Field<'_>, _write: &Write<'_>) {}

    /// What else the store should find the object by.
    fn index(&self, _object: &Value) -> Vec<Entry> {
        Vec::new()
    }

    /// Why the object may not be deleted, if it may not.
    fn objection_to_deletion(&self, _object: &Value) -> Option<&'static str> {
        None
    }

    /// How many seconds a deleted object has to wind down, given what the request asked; none for a kind that
    /// goes at once.
    fn grace_period(&self, _object: &Value, _requested: Option<i64>) -> Option<i64> {
        None
    }

    /// Changes an object when its deletion is first asked for.
    fn begin_deletion(&self, _object: &mut Value, _now: Timestamp) {}

    /// Whether something other than `metadata.finalizers` keeps a deleted object in the store. While it does, the
    /// object has no grace period and a further delete changes nothing.
    fn outlives_deletion(&self, _object: &Value) -> bool {
        false
    }

    /// The columns of its table, all of them.
    fn columns(&self) -> Vec<Column>;

    /// Each label that a field selector may name, with the dotted path that it reads in the stored object.
    /// `metadata.name` and `metadata.namespace` are offered by all.
    fn selectable_fields(&self) -> Vec<(&str, &str)> {
        Vec::new()
    }
}

/// For [`Strategy::selectable_fields`], those whose label is their path.
pub fn at_own_paths<'a>(labels: &[&'a str]) -> Vec<(&'a str, &'a str)> {
    labels.iter().map(|label| (*label, *label)).collect()
}

/// Plain facts about a kind.
#[derive(Clone, Copy)]
pub struct Traits {
    /// The format of its objects' names.
    pub name: Format,
    /// A finalizer that is not one of Kubernetes' own needs a domain, as in most of the oldest kinds.
    pub qualified_finalizers: bool,
    /// It has `metadata.generation`.
    pub generation: bool,
    /// A create may bring its own `status`.
    pub status_on_create: bool,
    /// A PUT to a name that is free creates the object.
    pub create_on_update: bool,
    /// An update may leave out `resourceVersion`.
    pub unconditional_update: bool,
    /// A delete answers with the object, not with a Status.
    pub returns_deleted: bool,
    /// Checking even a small object may take long, as where it holds expressions or rules that multiply out.
    pub is_costly: bool,
    /// An object that has just been written is likely to be read and written again, and so worth keeping parsed.
    pub is_revisited: bool,
    /// How many bytes of history the store keeps for it, if not the usual amount.
    pub history_limit: Option<usize>,
    /// Whether a delete can orphan its dependents, or wait for them.
    pub heeds_propagation: bool,
    /// What a delete that does not say does to dependents.
    pub propagation: Propagation,
    /// The warning for a delete that does not say.
    pub propagation_warning: Option<&'static str>,
    /// How its objects are kept, if as those of another version or group.
    pub conversion: Option<Conversion>,
}

impl Traits {
    /// What a kind has unless it says otherwise.
    pub const PLAIN: Self = Self {
        name: dns_subdomain,
        qualified_finalizers: false,
        generation: false,
        status_on_create: false,
        create_on_update: false,
        unconditional_update: true,
        returns_deleted: false,
        is_costly: false,
        is_revisited: false,
        history_limit: None,
        heeds_propagation: true,
        propagation: Propagation::Background,
        propagation_warning: None,
        conversion: None,
    };

    /// What most built-in kinds have.
    pub const BUILT_IN: Self = Self { qualified_finalizers: true, ..Self::PLAIN };

    /// What the newer built-in kinds have: an update names a version, and any name will do for a finalizer.
    pub const RECENT: Self = Self { unconditional_update: false, ..Self::PLAIN };
}

/// How a kind maps to the one whose objects it shares.
#[derive(Clone, Copy)]
pub struct Conversion {
    /// The resource that the objects are stored under.
    pub stored_as: &'static str,
    /// Turns an object into the stored form.
    pub to_stored: fn(&mut Value),
    /// Turns it back.
    pub from_stored: fn(&mut Value),
}
