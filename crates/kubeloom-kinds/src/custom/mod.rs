//! Custom objects: the strategy and the type that one version of a CustomResourceDefinition gives them.

mod columns;
mod resource;
mod versions;

use std::borrow::Cow;
use std::sync::Arc;

use kubeloom_api::go;
use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::{ResourceInfo, Type};
use kubeloom_api::status::{FieldError, Problem, Status};
use kubeloom_api::value::Value;

pub use versions::{Version, Versions};

use super::{Column, Field, Strategy, Traits};
use crate::schema::{Schema, blocks_rules, is_resource_field};
use crate::strategy::Write;

/// One version of a custom resource.
pub struct Custom {
    /// Its names and subresources.
    pub info: ResourceInfo,
    /// Its entry in the CRD's `spec.versions`, without the `schema`, which would be many times the size of its text.
    pub version: Value,
    /// The kind of its lists.
    pub list_kind: String,
    /// What every request for this version is warned of.
    pub warnings: Vec<String>,
    /// All the versions of its CRD.
    pub versions: Arc<Versions>,
    /// It is [a controller's view](Self::in_place) of one object, which a rule that does not compile must not hold up.
    pub is_in_place: bool,
    own: Version,
    /// The revision of the CRD that this was made from.
    defined_at: u64,
}

/// How a custom object was stored.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    /// Its `apiVersion`. A data folder may hold some that do not say.
    pub api_version: Option<&'a str>,
    /// The revision that wrote it.
    pub revision: u64,
}

impl Custom {
    /// The type of its objects.
    pub fn ty(&self) -> &Type {
        &self.own.ty
    }

    /// The same for CEL, in which it is called `name`.
    pub(crate) fn published_type(&self, name: &str) -> Option<kubeloom_cel::Type> {
        self.own.schema.published_type(name)
    }

    /// Prunes a request's object, and gives the paths of the fields that were removed.
    pub fn decode(&self, object: &mut Value) -> Result<Vec<String>, String> {
        self.own.schema.prune(object)
    }

    /// Removes the nulls that the schema does not allow.
    pub fn drop_nulls(&self, object: &mut Value) {
        self.own.schema.drop_nulls(object);
    }

    /// Whether `object` was written under the schema that this version reads it by.
    pub fn is_stored_form(&self, object: Stored<'_>) -> bool {
        self.is_stored_unchanged()
            && object.revision > self.defined_at
            && self.versions.holding(object) == &*self.versions.storage.api_version
            && !self.needs_conversion(object)
    }

    /// Whether [`Self::read`] cannot show `object`: that takes the webhook, or a version that has been removed.
    pub fn needs_conversion(&self, object: Stored<'_>) -> bool {
        let stored = self.versions.holding(object);
        *stored != *self.own.api_version && (self.versions.webhook.is_some() || self.versions.find(stored).is_none())
    }

    /// Brings the `value` of a `stored` object up to date with the version that it is stored in, and into this one.
    pub fn read(&self, stored: Stored<'_>, value: &mut Value) {
        if let Some(version) = self.versions.find(self.versions.holding(stored)) {
            version.fit(value);
        }
        drop(self.own.schema.prune(value));
    }

    /// What is stored for `object`, if that is not the object itself. Any webhook has converted it already.
    pub fn to_stored(&self, object: &Value) -> Option<Value> {
        // Until here a `2.0` stays a double, for rules, policies and the generation.
        let mut stored = go::reread(object);
        if !self.is_stored_unchanged() {
            self.versions.storage.fit(stored.to_mut());
        }
        if let Cow::Owned(stored) = stored { Some(stored) } else { None }
    }

    /// The dotted path that the `scale` subresource has under `name`, such as `specReplicasPath`; or `""`.
    pub fn scale_path(&self, name: &str) -> &str {
        self.version["subresources"]["scale"][name].text().trim_start_matches('.')
    }

    fn is_stored_unchanged(&self) -> bool {
        Arc::ptr_eq(&self.own.schema, &self.versions.storage.schema)
    }

    fn has_status(&self) -> bool {
        self.version["subresources"]["status"].is_object()
    }
}

impl Strategy for Custom {
    fn traits(&self) -> Traits {
        // A new object's status is removed in `prepare`, and not left empty as a built-in kind's is.
        Traits {
            is_costly: true,
            generation: true,
            unconditional_update: false,
            status_on_create: true,
            ..Traits::PLAIN
        }
    }

    fn set_defaults(&self, object: &mut Value) {
        self.own.schema.set_defaults(object);
    }

    fn prepare(&self, object: &mut Value, write: &Write<'_>) -> Result<(), Status> {
        if let Some(old) = write.old {
            if write.subresource == "status" {
                object.copy_field("metadata", old);
                // A status that would be stored as it is already must not make a new revision.
                if object["status"] != old["status"] && *go::reread(&object["status"]) == old["status"] {
                    object.copy_field("status", old);
                }
            }
            return Ok(());
        }
        if self.has_status() {
            object.unset("status");
            let storage = &self.versions.storage.schema;
            if storage.properties.get("status").is_some_and(|status| status.default.is_some()) {
                storage.set_defaults(object);
            }
        }
        Ok(())
    }

    /// Without the subresource, `status` counts like any other field.
    fn is_new_generation(&self, old: &Value, new: &Value) -> bool {
        old.entries().chain(new.entries()).any(|(key, _)| !is_resource_field(key) && old.get(key) != new.get(key))
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        let kind = &write.info.kind;
        if object["kind"] != *kind {
            return object.at("kind").invalid(format_args!("must be {kind}"));
        }
        let faults = if write.subresource == "status" { Schema::status_faults } else { Schema::faults };
        faults(&self.own.schema, &object, write.old).into_iter().for_each(|fault| object.record(fault));
        for path in ["specReplicasPath", "statusReplicasPath"].map(|name| self.scale_path(name)) {
            replica_fault(object.value.at(path), path).into_iter().for_each(|fault| object.record(fault));
        }
        let verdict = self.own.schema.judge(&object, write.old, object.has_fault(blocks_rules));
        verdict.tolerated.iter().for_each(|fault| write.warn(fault.to_string()));
        let uncompiled = verdict.uncompiled.into_iter().filter(|_| !self.is_in_place);
        verdict.faults.into_iter().chain(uncompiled).for_each(|fault| object.record(fault));
        if object.fault_count() > 0 {
            return;
        }
        let held = write.old.map_or(&[][..], |old| old["metadata"]["finalizers"].items());
        let added = object["metadata"]["finalizers"].items().iter().filter(|name| !held.contains(name));
        for name in added.filter(|name| !super::metadata::is_qualified_finalizer(name.text())) {
            write.warn(format!(
                "metadata.finalizers: {name}: prefer a domain-qualified finalizer name \
                 to avoid accidental conflicts with other finalizer writers"
            ));
        }
    }

    fn columns(&self) -> Vec<Column> {
        columns::columns(&self.version["additionalPrinterColumns"])
    }

    fn selectable_fields(&self) -> Vec<(&str, &str)> {
        let fields = self.version["selectableFields"].items().iter();
        fields.filter_map(|field| field["jsonPath"].text().strip_prefix('.')).map(|path| (path, path)).collect()
    }
}

/// What is wrong with a count that the `scale` subresource reads at `path`.
fn replica_fault(count: &Value, path: &str) -> Option<FieldError> {
    let why = match count.as_i64() {
        _ if count.is_null() => return None,
        Some(0..=0x7fff_ffff) => return None,
        Some(..0) => "should be a non-negative integer".to_owned(),
        Some(_) => format!("should be less than or equal to {}", i32::MAX),
        None => {
            let (shown, ty) = count.as_str().map_or((go::text(count), "float64"), |text| (text.to_owned(), "string"));
            format!(".{path} accessor error: {shown} is of the type {ty}, expected int64")
        }
    };
    Some(FieldError::new(format!(".{path}"), Problem::Invalid(count.int().to_string()), why))
}
