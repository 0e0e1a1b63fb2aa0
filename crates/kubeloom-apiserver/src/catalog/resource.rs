//! One resource in one API version, and how its objects go into the store and come out.

use std::collections::BTreeSet;
use std::sync::Arc;

use compact_str::CompactString;
use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::{ResourceInfo, SubresourceInfo, Type};
use kubeloom_api::status::Qualified;
use kubeloom_api::value::Value;
use kubeloom_kinds::Strategy;
use kubeloom_kinds::custom::{Custom, Stored, Versions};
use kubeloom_store::Record;

/// One resource in one API version.
pub struct Resource {
    /// Its names, verbs and subresources.
    pub info: ResourceInfo,
    /// Such as `batch/v1`.
    pub api_version: String,
    /// The type of its objects.
    pub ty: Type,
    /// What sets its kind apart.
    pub strategy: Arc<dyn Strategy>,
    /// The same strategy, if a CRD gave it.
    pub custom: Option<Arc<Custom>>,
    /// The name that its objects are stored under, such as `jobs.batch`.
    pub stored_as: Arc<str>,
    /// Its `kind` and `apiVersion`, as the start of a JSON object's fields.
    pub(crate) type_fields: String,
    /// The paths of the fields that a selector may name.
    selectable: Arc<[CompactString]>,
}

impl Resource {
    pub(crate) fn new(info: ResourceInfo, ty: Type, strategy: Arc<dyn Strategy>) -> Self {
        let api_version = info.api_version();
        let stored_as = match strategy.traits().conversion {
            Some(conversion) => conversion.stored_as.into(),
            None => Qualified { name: &info.plural, group: &info.group }.to_string().into(),
        };
        let paths: BTreeSet<_> = strategy.selectable_fields().into_iter().map(|(_, path)| path.into()).collect();
        Self {
            type_fields: type_fields(&api_version, &info.kind),
            api_version,
            ty,
            strategy,
            custom: None,
            selectable: paths.into_iter().collect(),
            stored_as,
            info,
        }
    }

    pub(super) fn custom(custom: Custom) -> Self {
        let custom = Arc::new(custom);
        let plain = Self::new(custom.info.clone(), custom.ty().clone(), Arc::clone(&custom) as _);
        Self { custom: Some(custom), ..plain }
    }

    /// For a custom object, [the resource](Custom::in_place) through which a controller changes it.
    pub(crate) fn in_place(&self, object: &Record) -> Option<Self> {
        Some(Self::custom(self.custom.as_ref()?.in_place(stored(object))))
    }

    /// The kind of its lists.
    pub fn list_kind(&self) -> String {
        self.custom.as_ref().map_or_else(|| format!("{}List", self.info.kind), |custom| custom.list_kind.clone())
    }

    /// The resource as most errors name it.
    pub fn qualified(&self) -> Qualified<'_> {
        Qualified { name: &self.info.plural, group: &self.info.group }
    }

    /// The kind as validation errors name it.
    pub fn qualified_kind(&self) -> Qualified<'_> {
        Qualified { name: &self.info.kind, group: &self.info.group }
    }

    /// The subresource `name`, if it has one.
    pub fn subresource(&self, name: &str) -> Option<&SubresourceInfo> {
        self.info.subresources.iter().find(|subresource| subresource.name == name)
    }

    /// The group, version and kind of what `subresource` takes; with none, of the resource's own objects.
    pub(crate) fn kind_of(&self, subresource: &str) -> [&str; 3] {
        match self.subresource(subresource).filter(|part| part.kind != self.info.kind) {
            Some(part) => [&part.group, &part.version, &part.kind],
            None => [&self.info.group, &self.info.version, &self.info.kind],
        }
    }

    /// Whether a stored object's bytes are already what this version shows.
    pub fn is_stored_form(&self, object: &Record) -> bool {
        self.strategy.traits().conversion.is_none()
            && self.custom.as_ref().is_none_or(|custom| object.is_converted || custom.is_stored_form(stored(object)))
    }

    /// Whether this version can show a stored object only once the registry has converted it.
    pub fn needs_conversion(&self, object: &Record) -> bool {
        self.custom.as_ref().is_some_and(|custom| !object.is_converted && custom.needs_conversion(stored(object)))
    }

    /// The versions of a custom resource, if a webhook converts between them.
    pub(crate) fn converted_versions(&self) -> Option<&Versions> {
        Some(&*self.custom.as_ref()?.versions).filter(|versions| versions.webhook.is_some())
    }

    /// A stored object, which needs no conversion, as this version shows it.
    pub fn load(&self, object: &Record) -> Value {
        let mut value = object.to_value();
        if let Some(conversion) = self.strategy.traits().conversion {
            (conversion.from_stored)(&mut value);
        }
        if let Some(custom) = self.custom.as_ref().filter(|_| !self.is_stored_form(object)) {
            custom.read(stored(object), &mut value);
        }
        value.set("apiVersion", self.api_version.as_str());
        value.set("kind", self.info.kind.as_str());
        value
    }

    /// The stored form of an object of this version, or of one that a webhook has converted for the store.
    pub fn freeze(&self, value: &Value) -> Record {
        let converted = match &self.custom {
            Some(custom) => custom.to_stored(value),
            None => self.strategy.traits().conversion.map(|conversion| {
                let mut stored = value.clone();
                (conversion.to_stored)(&mut stored);
                stored
            }),
        };
        let value = converted.as_ref().unwrap_or(value);
        let record = self.record(value);
        let record = if self.strategy.traits().is_revisited { record.keeping(value) } else { record };
        record.stored_in(self.custom.as_ref().map(|custom| Arc::clone(&custom.versions.storage.api_version)))
    }

    /// `value`, which is in the stored form already, with all that the store is to find it by.
    pub fn record(&self, value: &Value) -> Record {
        let record = Record::new(Arc::clone(&self.stored_as), value);
        record.indexed(self.strategy.index(value)).selectable_by(&self.selectable, value)
    }
}

pub fn stored(record: &Record) -> Stored<'_> {
    Stored { api_version: record.stored_version.as_deref(), revision: record.revision }
}

/// `kind` and `apiVersion` as the start of a JSON object's fields.
pub fn type_fields(api_version: &str, kind: &str) -> String {
    format!(r#""kind":{},"apiVersion":{},"#, Value::from(kind), Value::from(api_version))
}
