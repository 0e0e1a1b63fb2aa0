//! Types as OpenAPI schemas, under upstream's names, which `kubectl explain` shows.

use crate::json::ValueExt;
use crate::schema::{Alternative, Field, Identity, Struct, Type};
use crate::value::{Map, Value, json};

const META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1";
const EXTENSIONS: &str = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1";
/// The structs whose references upstream leaves bare, since it does not describe them. `explain` can tell.
const UNDESCRIBED: [(&str, &[&str]); 2] = [
    ("IngressRule", &["http"]),
    ("JSONSchemaProps", &["additionalItems", "additionalProperties", "example", "externalDocs", "items", "not"]),
];

/// The named schemas of a document.
#[derive(Default)]
pub(super) struct Schemas(Map);

pub(super) fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

impl Schemas {
    /// Names a schema, and returns a reference to it.
    pub(super) fn define(&mut self, name: &str, schema: Value) -> Value {
        self.0.insert(name, schema);
        reference(name)
    }

    pub(super) fn mark_kind(&mut self, name: &str, group_version_kind: Value) {
        if let Some(schema) = self.0.get_mut(name)
            && !schema["x-kubernetes-group-version-kind"].items().contains(&group_version_kind)
        {
            schema.field("x-kubernetes-group-version-kind").push(group_version_kind);
        }
    }

    /// The schema of a built-in type. Whatever it refers to gets defined.
    pub(super) fn describe(&mut self, ty: &Type) -> Value {
        self.within(ty, None)
    }

    pub(super) fn finish(self) -> Map {
        self.0
    }

    /// The schema of the type of `field`, or of its elements.
    fn within(&mut self, ty: &Type, field: Option<&Field>) -> Value {
        let date_time = || json!({"type": "string", "format": "date-time"});
        match ty {
            Type::Bool => json!({"type": "boolean"}),
            Type::Int32 => json!({"type": "integer", "format": "int32"}),
            Type::Int64 => json!({"type": "integer", "format": "int64"}),
            Type::Float => json!({"type": "number", "format": "double"}),
            Type::Bytes => json!({"type": "string", "format": "byte"}),
            Type::String => match field.filter(|field| !field.allowed.is_empty()) {
                Some(field) => json!({"type": "string", "enum": field.allowed}),
                None => json!({"type": "string"}),
            },
            Type::List(list) => json!({"type": "array", "items": self.element(&list.item, field)}),
            Type::Map(map) => json!({"type": "object", "additionalProperties": self.element(&map.value, field)}),
            Type::Struct(known) => self.structure(&known.name),
            Type::Time => self.define(&format!("{META}.Time"), date_time()),
            Type::MicroTime => self.define(&format!("{META}.MicroTime"), date_time()),
            Type::Quantity => self.define(
                "io.k8s.apimachinery.pkg.api.resource.Quantity",
                json!({"oneOf": [{"type": "string"}, {"type": "number"}]}),
            ),
            Type::IntOrString => self.define(
                "io.k8s.apimachinery.pkg.util.intstr.IntOrString",
                json!({"format": "int-or-string", "oneOf": [{"type": "integer"}, {"type": "string"}]}),
            ),
            Type::SchemaOr(alternative) => {
                let other = match alternative {
                    Alternative::Bool => "Bool",
                    Alternative::Schemas => "Array",
                    Alternative::Strings => "StringArray",
                };
                self.define(&format!("{EXTENSIONS}.JSONSchemaPropsOr{other}"), json!({}))
            }
            Type::Any => match field.and_then(|field| field.go_type) {
                Some("v1.FieldsV1") => self.define(&format!("{META}.FieldsV1"), json!({"type": "object"})),
                Some("runtime.RawExtension") => {
                    self.define("io.k8s.apimachinery.pkg.runtime.RawExtension", json!({"type": "object"}))
                }
                _ => self.define(&format!("{EXTENSIONS}.JSON"), json!({})),
            },
        }
    }

    /// The elements of lists and maps default to their zero value.
    fn element(&mut self, ty: &Type, field: Option<&Field>) -> Value {
        let mut schema = self.within(ty, field);
        match ty {
            Type::Struct(_) => schema = json!({"default": {}, "allOf": [schema]}),
            Type::String => schema.set("default", ""),
            Type::Int32 | Type::Int64 => schema.set("default", 0),
            _ => {}
        }
        schema
    }

    /// Goes by name to the table, because a field's copy of a struct may differ from it in atomicity.
    fn structure(&mut self, name: &str) -> Value {
        if !self.0.contains_key(name)
            && let Some(Type::Struct(known)) = Type::named(name)
        {
            // Claimed first, since a struct may contain itself.
            self.define(name, Value::Null);
            let schema = self.properties(&known);
            self.define(name, schema);
        }
        reference(name)
    }

    fn properties(&mut self, known: &Struct) -> Value {
        let mut schema = json!({"type": "object"});
        for field in &known.fields {
            schema.field("properties").set(&field.name, self.property(known, field));
            if field.required {
                schema.field("required").push(field.name.as_str());
            }
        }
        if known.atomic {
            schema.set("x-kubernetes-map-type", "atomic");
        }
        schema
    }

    fn property(&mut self, owner: &Struct, field: &Field) -> Value {
        let mut schema = self.within(&field.ty, Some(field));
        if schema.get("$ref").is_some() && is_described(owner, field) {
            // OpenAPI 3.0 ignores whatever stands beside a reference.
            schema = json!({"allOf": [schema]});
        }
        let strategy = &field.strategy;
        let strategies =
            [(strategy.merge, "merge"), (strategy.replace, "replace"), (strategy.retain_keys, "retainKeys")];
        let strategies: Vec<_> = strategies.into_iter().filter_map(|(applies, name)| applies.then_some(name)).collect();
        let (list_type, keys) = match &field.ty {
            Type::List(list) => match &list.identity {
                Identity::Atomic => (Some("atomic"), None),
                Identity::Set => (Some("set"), None),
                Identity::Keys(keys) => (Some("map"), Some(keys.clone())),
            },
            _ => (None, None),
        };
        let facts: [(_, Value); _] = [
            ("default", field.default.clone().into()),
            ("x-kubernetes-patch-strategy", (!strategies.is_empty()).then(|| strategies.join(",")).into()),
            ("x-kubernetes-patch-merge-key", strategy.merge_key.clone().into()),
            ("x-kubernetes-list-type", list_type.into()),
            ("x-kubernetes-list-map-keys", keys.into()),
            ("x-kubernetes-map-type", map_type(&field.ty).into()),
        ];
        for (key, value) in facts.into_iter().filter(|(_, value)| !value.is_null()) {
            schema.set(key, value);
        }
        schema
    }
}

fn is_described(owner: &Struct, field: &Field) -> bool {
    let owner = owner.name.rsplit('.').next().unwrap_or_default();
    !UNDESCRIBED.iter().any(|(name, fields)| *name == owner && fields.contains(&field.name.as_str()))
}

/// What a field must say of its atomicity, beyond what its type's own schema says.
fn map_type(ty: &Type) -> Option<&'static str> {
    let (atomic, implied) = match ty {
        Type::Map(map) => (map.atomic, false),
        Type::Struct(own) => {
            (own.atomic, matches!(Type::named(&own.name), Some(Type::Struct(shared)) if shared.atomic))
        }
        _ => return None,
    };
    (atomic != implied).then_some(if atomic { "atomic" } else { "granular" })
}
