//! The built-in types, read from the tables that `cargo xtask generate` writes.
//!
//! A cluster must start in milliseconds, so the first use only finds where each struct's text is, and a struct is
//! parsed when something looks inside it. Structs refer to each other by table entry, which allows cycles.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use super::row::{Row, list};
use super::{Alternative, Field, Identity, List, Map, Omit, Source, Struct, StructRef, Type};

/// In order of name.
static STRUCTS: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let paragraphs = include_str!("generated/types.txt").split("\n\n");
    let entries = paragraphs.filter_map(|text| {
        let ([name], _) = Row::all(text).next()?.split();
        Some(Entry { name, text, parsed: OnceLock::new(), blank: OnceLock::new() })
    });
    entries.collect()
});

static KINDS: LazyLock<HashMap<(&str, &str), Type>> = LazyLock::new(|| {
    let rows = Row::all(include_str!("generated/kinds.txt")).map(Row::split);
    rows.filter_map(|([api_version, kind, name], _)| Some(((api_version, kind), named(name)?))).collect()
});

pub(super) struct Entry {
    name: &'static str,
    text: &'static str,
    parsed: OnceLock<Struct>,
    pub(super) blank: OnceLock<crate::value::Value>,
}

impl Entry {
    pub(super) fn get(&self) -> &Struct {
        self.parsed.get_or_init(|| {
            let mut rows = Row::all(self.text);
            let atomic = rows.next().is_some_and(|head| head.facts().any(|(fact, _)| fact == "atomic"));
            Struct { name: self.name.to_owned(), atomic, ..Struct::new(rows.map(field).collect()) }
        })
    }
}

pub(super) fn kind(api_version: &str, kind: &str) -> Option<Type> {
    let key = match (api_version, kind) {
        // Upstream no longer publishes this version, but takes it still. It has the same fields.
        ("policy/v1beta1", "Eviction") => ("policy/v1", kind),
        ("meta.k8s.io/v1beta1", "PartialObjectMetadata") => ("meta.k8s.io/v1", kind),
        // The core group's discovery documents name no version.
        ("", "APIVersions" | "APIResourceList") => ("v1", kind),
        key => key,
    };
    KINDS.get(&key).cloned()
}

pub(super) fn named(name: &str) -> Option<Type> {
    let position = STRUCTS.binary_search_by_key(&name, |entry| entry.name).ok()?;
    Some(Type::Struct(StructRef(Source::Table(STRUCTS.get(position)?))))
}

fn field(row: Row) -> Field {
    let ([name, numbers, ty], facts) = row.split();
    let mut field = Field { pointer: ty.starts_with('*'), omit: Omit::Never, ..Field::new(name, Type::Any) };
    field.protobuf = numbers.split('.').filter_map(|number| number.parse().ok()).collect();
    let (mut identity, mut atomic) = (Identity::Atomic, None);
    for (fact, value) in facts.facts() {
        match fact {
            "omitempty" => field.omit = Omit::Empty,
            "omitzero" => field.omit = Omit::Zero,
            "required" => field.required = true,
            "merge" => field.strategy.merge = true,
            "replace" => field.strategy.replace = true,
            "retainKeys" => field.strategy.retain_keys = true,
            "mergeKey" => field.strategy.merge_key = Some(value.to_owned()),
            "set" => identity = Identity::Set,
            "keys" => identity = Identity::Keys(list(value)),
            "atomic" => atomic = Some(true),
            "granular" => atomic = Some(false),
            "default" => field.default = serde_json::from_str(value).ok(),
            "enum" => field.allowed = list(value),
            "go" => field.go_type = Some(value),
            _ => debug_assert!(false, "the type table has an unknown fact: {fact}"),
        }
    }
    field.ty = parse_type(ty.trim_start_matches('*'), identity, atomic);
    field
}

/// `identity` and `atomic` are what a field says of its outermost type.
fn parse_type(text: &str, identity: Identity, atomic: Option<bool>) -> Type {
    let inner = |text| parse_type(text, Identity::Atomic, None);
    if let Some(item) = text.strip_prefix("[]") {
        return List { item: inner(item), identity }.into();
    }
    if let Some(value) = text.strip_prefix("map:") {
        return Map { value: inner(value), atomic: atomic.unwrap_or_default() }.into();
    }
    match text {
        "any" => Type::Any,
        "bool" => Type::Bool,
        "int32" => Type::Int32,
        "int64" => Type::Int64,
        "double" => Type::Float,
        "string" => Type::String,
        "bytes" => Type::Bytes,
        "time" => Type::Time,
        "microtime" => Type::MicroTime,
        "quantity" => Type::Quantity,
        "int|string" => Type::IntOrString,
        "schema|bool" => Type::SchemaOr(Alternative::Bool),
        "schema|schemas" => Type::SchemaOr(Alternative::Schemas),
        "schema|strings" => Type::SchemaOr(Alternative::Strings),
        name => match (named(name), atomic) {
            (Some(Type::Struct(shared)), Some(atomic)) => Struct { atomic, ..Struct::clone(&shared) }.into(),
            (found, _) => {
                debug_assert!(found.is_some(), "the type table lacks {name}");
                found.unwrap_or(Type::Any)
            }
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::builtin_resources;

    #[test]
    fn every_struct_parses_and_finds_its_fields() {
        assert!(STRUCTS.is_sorted_by_key(|entry| entry.name));
        for parsed in STRUCTS.iter().map(Entry::get) {
            for field in &parsed.fields {
                assert!(std::ptr::eq(parsed.field(&field.name).unwrap(), field), "{}.{}", parsed.name, field.name);
                assert!(!field.protobuf.is_empty() || ["apiVersion", "kind"].contains(&field.name.as_str()));
            }
        }
    }

    #[test]
    fn every_resource_has_a_type() {
        for resource in builtin_resources() {
            let ty = Type::of_kind(&resource.api_version(), &resource.kind).unwrap();
            assert!(ty.field("apiVersion").is_some() && ty.field("kind").is_some(), "{}", resource.kind);
        }
        for (api_version, kind) in [("autoscaling/v1", "Scale"), ("policy/v1", "Eviction"), ("v1", "DeleteOptions")] {
            assert!(Type::of_kind(api_version, kind).is_some(), "{kind}");
        }
        assert!(Type::of_kind("v1", "Deployment").is_none());
    }

    #[test]
    fn fields_carry_their_facts() {
        let spec = Type::named("io.k8s.api.core.v1.PodSpec").unwrap();
        let volumes = spec.field("volumes").unwrap();
        assert!(volumes.strategy.merge && volumes.strategy.retain_keys);
        assert_eq!(volumes.ty.item().field("configMap").unwrap().protobuf, [2, 19]);

        let Type::List(ports) = spec.child("containers").item().child("ports") else { panic!("not a list") };
        assert_eq!(ports.identity, Identity::Keys(list("containerPort,protocol")));
        let protocol = ports.item.field("protocol").unwrap();
        assert_eq!((&protocol.default, &protocol.allowed), (&Some("TCP".into()), &list("SCTP,TCP,UDP")));
    }

    #[test]
    fn a_field_overrides_the_atomicity_of_its_struct() {
        let is_atomic = |ty: &Type| matches!(ty, Type::Struct(fields) if fields.atomic);
        assert!(is_atomic(&Type::named("io.k8s.api.core.v1.ObjectReference").unwrap()));
        assert!(!is_atomic(Type::of_kind("v1", "PersistentVolume").unwrap().child("spec").child("claimRef")));
    }
}
