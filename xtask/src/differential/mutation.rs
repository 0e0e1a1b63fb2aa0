//! Changes to one field of an object, chosen by the type table.

use fastrand::Rng;
use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::{Field, Type};
use serde_json::{Value, json};

use super::pick;

/// Text that suits a field, by how its name ends. The first match counts.
const FITTING: &[(&[&str], &[&str])] = &[
    (&["path", "dir", "directory"], &["/data", "data/file", "/var/log"]),
    (&["cidr", "cidrs", "ranges", "except"], &["10.9.0.0/16", "10.9.1.0/24", "fd00::/64"]),
    (&["ip", "ips", "addresses", "nameservers"], &["192.0.2.1", "192.0.2.2", "2001:db8::1"]),
    (&["url"], &["https://example.com/hook"]),
    (&["apiversion"], &["v1", "apps/v1"]),
    (&["kind"], &["Deployment", "Secret", "User", "ServiceAccount"]),
    (&["operator"], &["In", "Exists", "Equal"]),
    (&["expression"], &["true", "object.metadata.name == 'web'"]),
    (&["finalizers"], &["example.com/keep"]),
    (&["host", "hosts", "driver", "group"], &["example.com", "web.example.com"]),
    (&[""], &["web", "main", "data"]),
];
const ODD_TEXT: &[&str] = &[
    "",
    "*",
    "Upper",
    "two words",
    "-dash",
    "under_score",
    "a.b",
    "a/b",
    "example.com/a",
    "../up",
    "/root",
    "a:b",
    "1",
    "50%",
    "None",
    "10.1.2.3",
    "é",
    "sixty-four-letters-and-dashes-are-one-more-than-a-label-may-hold",
];
const ODD_NUMBERS: &[i64] = &[-1, 0, 101, 65_536, 1_000_001, 2_147_483_647];

/// Sets or removes one field of `object`, and says which and how. What leads to the field is made as needed.
pub fn mutate(rng: &mut Rng, object: &mut Value, ty: &Type) -> String {
    descend(rng, object, &Field::new("", ty.clone()), ty)
}

/// `ty` is the type of `field`, or of something that it lists or maps to.
fn descend(rng: &mut Rng, value: &mut Value, field: &Field, ty: &Type) -> String {
    let goes_on = field.name.is_empty() || rng.u8(..12) > 0;
    match ty {
        Type::Struct(fields) if goes_on && !fields.fields.is_empty() => {
            if !value.is_object() {
                *value = plausible(rng, field, ty);
            }
            let chosen = choose_field(rng, &fields.fields, value);
            if value.get(&chosen.name).is_some() && rng.u8(..12) == 0 {
                value.unset(&chosen.name);
                return format!(".{} removed", chosen.name);
            }
            format!(".{}{}", chosen.name, descend(rng, value.field(&chosen.name), chosen, &chosen.ty))
        }
        Type::List(list) if goes_on => {
            if value.items().is_empty() || rng.u8(..6) == 0 {
                value.push(plausible(rng, field, &list.item));
            }
            let index = rng.usize(..value.items().len());
            format!("[{index}]{}", descend(rng, &mut value[index], field, &list.item))
        }
        Type::Map(map) if goes_on => {
            let key = if rng.u8(..4) == 0 { pick(rng, ODD_TEXT) } else { plausible_key(rng, &map.value) };
            format!("[{key:?}]{}", descend(rng, value.field(key), field, &map.value))
        }
        _ => {
            *value = if rng.u8(..5) < 3 { plausible(rng, field, ty) } else { implausible(rng, ty) };
            format!(" = {value}")
        }
    }
}

/// Favours fields that hold many others and fields that are set, so that objects grow deep.
fn choose_field<'a>(rng: &mut Rng, fields: &'a [Field], object: &Value) -> &'a Field {
    let weight = |field: &Field| match field.name.as_str() {
        "apiVersion" | "kind" | "status" | "managedFields" => 1,
        "metadata" => 4,
        name => 2 * breadth(&field.ty, 3).isqrt() * if object.get(name).is_some() { 3 } else { 1 },
    };
    let tickets: Vec<_> = fields.iter().flat_map(|field| std::iter::repeat_n(field, weight(field))).collect();
    pick(rng, &tickets)
}

/// How many fields a type has, down to `depth`.
fn breadth(ty: &Type, depth: u8) -> usize {
    match ty {
        Type::Struct(it) if depth > 0 => 1 + it.fields.iter().map(|field| breadth(&field.ty, depth - 1)).sum::<usize>(),
        Type::List(list) => breadth(&list.item, depth),
        _ => 1,
    }
}

/// A value that someone might mean. A struct gets its required fields and its name.
fn plausible(rng: &mut Rng, field: &Field, ty: &Type) -> Value {
    match ty {
        Type::Bool => rng.bool().into(),
        Type::Int32 | Type::Int64 | Type::Float => pick(rng, &[1, 2, 10, 80, 3600]).into(),
        Type::String if !field.allowed.is_empty() => field.allowed[rng.usize(..field.allowed.len())].clone().into(),
        Type::String => {
            let name = field.name.to_lowercase();
            let fitting = FITTING.iter().find(|(endings, _)| endings.iter().any(|ending| name.ends_with(ending)));
            fitting.map(|(_, texts)| pick(rng, texts)).into()
        }
        Type::Bytes => "d2Vi".into(),
        Type::Time | Type::MicroTime => "2026-01-02T03:04:05.000000Z".into(),
        Type::Quantity => pick(rng, &["1", "0.5", "100m", "1024Mi", "2e3"]).into(),
        Type::IntOrString => json!([1, 80, "web", "25%"])[rng.usize(..4)].take(),
        Type::List(list) => json!([plausible(rng, field, &list.item)]),
        Type::Map(map) => json!({plausible_key(rng, &map.value): plausible(rng, field, &map.value)}),
        Type::Struct(it) => {
            let wanted = it.fields.iter().filter(|field| field.required || field.name == "name");
            wanted.map(|field| (field.name.clone(), plausible(rng, field, &field.ty))).collect()
        }
        _ => json!({"type": "string"}),
    }
}

fn plausible_key(rng: &mut Rng, value: &Type) -> &'static str {
    match value {
        Type::Quantity => pick(rng, &["cpu", "memory", "storage", "pods", "hugepages-2Mi", "example.com/gpu"]),
        _ => pick(rng, &["app", "tier", "example.com/role"]),
    }
}

/// A value at or past some limit, and now and then one of the wrong type.
fn implausible(rng: &mut Rng, ty: &Type) -> Value {
    match ty {
        _ if rng.u8(..12) == 0 => json!([null, true, 1.5, "text", [], {}])[rng.usize(..6)].take(),
        Type::Bool => rng.bool().into(),
        Type::Int32 | Type::Int64 | Type::Float => pick(rng, ODD_NUMBERS).into(),
        Type::IntOrString if rng.bool() => pick(rng, ODD_NUMBERS).into(),
        Type::Quantity => pick(rng, &["0", "-1", "0.0001", "1.5Gi", "1GB", ""]).into(),
        Type::List(_) => json!([]),
        Type::Map(_) | Type::Struct(_) => json!({}),
        _ => pick(rng, ODD_TEXT).into(),
    }
}
