//! A CRD version's `openAPIV3Schema`, read once into the form that every write walks.
//!
//! A CRD is checked against it once, and each of its custom objects on every write.

mod cel;
mod compile;
mod email;
mod extensions;
mod formats;
mod keywords;
mod place;
mod properties;
mod published;
mod rules;
mod shape;
mod validate;

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use compact_str::CompactString;
use kubeloom_api::decode::{DecodeError, decode};
use kubeloom_api::schema::{Field, List, Map, Struct, Type};
use kubeloom_api::status::FieldError;
use kubeloom_api::value::Value;

pub use cel::{Declared, OLD_SELF};
pub use formats::is_known_format;
use keywords::Keywords;
use place::Place;
use properties::Properties;
pub use published::built_in_type;
pub use rules::blocks_rules;
use rules::{Rule, Verdict};
pub use validate::NO_FIELD;

pub const EMBEDDED: &str = "x-kubernetes-embedded-resource";
pub const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
pub const LIST_KEYS: &str = "x-kubernetes-list-map-keys";
pub const LIST_TYPE: &str = "x-kubernetes-list-type";
pub const MAP_TYPE: &str = "x-kubernetes-map-type";
pub const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
pub const RULES: &str = "x-kubernetes-validations";

const OBJECT_META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";

/// What a value may be. A CRD has hundreds, so what few of them have is kept out of line.
pub struct Schema {
    keywords: Arc<Keywords>,
    pub properties: Properties,
    required: Box<[CompactString]>,
    /// The schema of the values under keys that `properties` does not list.
    pub additional: Option<Arc<Schema>>,
    /// It says `additionalProperties: false`.
    is_closed: bool,
    /// It is the `true` of `additionalProperties: true`.
    is_anything: bool,
    pub items: Option<Arc<Schema>>,
    /// It is a whole object, with `apiVersion`, `kind` and `metadata`.
    pub is_resource: bool,
    alternatives: Option<Box<Alternatives>>,
    pub rules: Box<[Rule]>,
    /// It has rules, or a schema below it has.
    pub has_rules: bool,
    /// It is a set, a map list or an embedded resource, or a schema below it is.
    has_extensions: bool,
    declared: OnceLock<Option<Box<Declared>>>,
}

/// Further schemas for the same value.
struct Alternatives {
    all_of: Box<[Arc<Schema>]>,
    any_of: Box<[Arc<Schema>]>,
    one_of: Box<[Arc<Schema>]>,
    not: Option<Arc<Schema>>,
}

impl Deref for Schema {
    type Target = Keywords;

    fn deref(&self) -> &Keywords {
        &self.keywords
    }
}

/// The fields that every resource has, whatever its schema says.
pub fn is_resource_field(key: &str) -> bool {
    matches!(key, "apiVersion" | "kind" | "metadata")
}

impl Schema {
    /// How an object, which replaces `old` if there is one, breaks the schema, apart from its rules.
    pub fn faults(&self, object: &Value, old: Option<&Value>) -> Vec<FieldError> {
        let values = validate::faults(&Place::root(self, object, old));
        [values, self.embedded_faults(object), self.list_faults(object, old)].concat()
    }

    /// The same for a write through `status`, which upstream checks against that field's schema, and words from there.
    pub fn status_faults(&self, object: &Value, old: Option<&Value>) -> Vec<FieldError> {
        let root = Place::root(self, object, old);
        let status = root.children().filter(|child| child.to_string() == "status");
        let mut faults: Vec<_> = status.flat_map(|status| validate::faults(&status)).collect();
        for fault in &mut faults {
            if let Some(rest) = fault.detail.strip_prefix("status") {
                fault.detail = rest.strip_prefix('.').unwrap_or(rest).to_owned();
            }
        }
        [faults, self.list_faults(object, old)].concat()
    }

    /// What its rules say of an object, which replaces `old` if there is one.
    pub fn judge(&self, object: &Value, old: Option<&Value>, is_blocked: bool) -> Verdict {
        if self.has_rules && is_blocked {
            Verdict::blocked()
        } else {
            Verdict::of(&Place::root(self, object, old), true)
        }
    }

    /// The faults of the first check that `default` fails. Rules see it as its own old value, and then as a new one.
    pub fn default_faults(&self, default: &Value) -> Vec<FieldError> {
        let own = || if self.is_resource { extensions::embedded_resource(default) } else { Vec::new() };
        let checks: [&dyn Fn() -> Vec<FieldError>; 4] = [
            &|| [own(), self.embedded_faults(default)].concat(),
            &|| validate::faults(&Place::root(self, default, None)),
            &|| Verdict::of(&Place::root(self, default, Some(default)), false).faults,
            &|| Verdict::of(&Place::root(self, default, None), false).faults,
        ];
        checks.iter().map(|check| check()).find(|faults| !faults.is_empty()).unwrap_or_default()
    }

    /// The schema at a path such as `.a['b.c']`, and the path as faults spell it.
    pub fn follow(&self, mut path: &str) -> Option<(String, &Self)> {
        let (mut spelt, mut schema) = (String::new(), self);
        while !path.is_empty() {
            let key;
            (key, path) = match path.strip_prefix('.') {
                Some(rest) => {
                    let (key, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
                    (key.to_owned(), rest)
                }
                None => quoted_key(path.strip_prefix("['")?)?,
            };
            spelt.extend(if schema.properties.contains_key(&key) { [".", &key, ""] } else { ["[", &key, "]"] });
            schema = schema.child(&key)?;
        }
        Some((spelt, schema))
    }

    /// The schema of the value under `key`.
    pub fn child(&self, key: &str) -> Option<&Self> {
        self.properties.get(key).or(self.additional.as_deref())
    }

    /// The same structure as a built-in kind has, for patches and field ownership. Each object's fields are listed when
    /// they are first looked at, since custom objects tend to use a small part of their schema.
    pub fn to_type(self: &Arc<Self>) -> Type {
        match (self.ty.as_str(), &self.items, &self.additional) {
            _ if self.int_or_string => Type::IntOrString,
            ("boolean", ..) => Type::Bool,
            ("integer", ..) => Type::Int64,
            ("number", ..) => Type::Float,
            ("string", ..) => Type::String,
            ("array", Some(items), _) => List { item: items.to_type(), identity: self.identity.clone() }.into(),
            ("object", _, Some(values)) if self.properties.is_empty() && !self.is_resource => {
                Map { value: values.to_type(), atomic: self.atomic }.into()
            }
            (ty, ..) if ty == "object" || self.is_resource => {
                let schema = Arc::clone(self);
                Type::lazy_struct(move || schema.to_struct())
            }
            _ => Type::Any,
        }
    }

    fn to_struct(&self) -> Struct {
        let own = self.properties.iter().filter(|(name, _)| !(self.is_resource && is_resource_field(name)));
        let own = own.map(|(name, schema)| {
            let mut field = Field::new(name, schema.to_type());
            field.default.clone_from(&schema.default);
            field
        });
        let common = [("apiVersion", Type::String), ("kind", Type::String), ("metadata", metadata_type())];
        let common = common.into_iter().filter(|_| self.is_resource).map(|(name, ty)| Field::new(name, ty));
        let mut fields: Vec<_> = common.chain(own).collect();
        fields.shrink_to_fit();
        let mut built = Struct::new(fields);
        built.atomic = self.atomic;
        // Where no field is declared, any may be applied, and is then pruned.
        built.open =
            self.preserves_unknown || self.additional.is_some() || (built.fields.is_empty() && !self.is_closed);
        built
    }
}

/// The key that `text` begins with, up to its `']`, and the rest.
fn quoted_key(text: &str) -> Option<(String, &str)> {
    let (mut key, mut letters) = (String::new(), text.chars());
    loop {
        key.push(match letters.next()? {
            '\'' => return Some((key, letters.as_str().strip_prefix(']')?)),
            '\\' => "\x07\x08\x0c\n\r\t\x0b'\\".chars().nth(r"abfnrtv'\".find(letters.next()?)?)?,
            letter => letter,
        });
    }
}

fn metadata_type() -> Type {
    Type::named(OBJECT_META).unwrap_or(Type::Any)
}

/// Decodes a resource's `metadata`, and gives the paths within it of the unknown fields that were removed.
pub fn decode_metadata(metadata: &mut Value) -> Result<Vec<String>, DecodeError> {
    decode(metadata, &metadata_type())
}
