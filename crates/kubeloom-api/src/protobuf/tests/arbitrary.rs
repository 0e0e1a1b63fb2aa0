// Seeded values that fit a type, valid or not. The conformance suite `protobuf` includes this file.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{Alternative, Type};

const SCHEMA: &str = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaProps";

/// A value of type `ty` in which each field that protobuf can carry is set with a chance of `density`.
pub fn arbitrary(rng: &mut Rng, ty: &Type, density: f32) -> Value {
    let some = |rng: &mut Rng, ty: &Type| Vec::from_iter((0..rng.u8(1..3)).map(|_| arbitrary(rng, ty, density)));
    let choices = match ty {
        Type::Struct(known) => {
            // A schema holds many others, so they have to thin out.
            let inner = if known.name == SCHEMA { density.powi(2) / 12.0 } else { density };
            let chosen =
                Vec::from_iter(known.fields.iter().filter(|it| !it.protobuf.is_empty() && rng.f32() < density));
            return chosen.into_iter().map(|field| (field.name.clone(), arbitrary(rng, &field.ty, inner))).collect();
        }
        Type::List(list) => return some(rng, &list.item).into(),
        Type::Map(map) => return ["b", "a/é"].into_iter().zip(some(rng, &map.value)).collect(),
        Type::SchemaOr(alternative) => {
            let schema = Type::named(SCHEMA).unwrap_or(Type::Any);
            match alternative {
                _ if rng.bool() => return arbitrary(rng, &schema, density),
                Alternative::Bool => json!([true, false]),
                Alternative::Schemas => return some(rng, &schema).into(),
                Alternative::Strings => return some(rng, &Type::String).into(),
            }
        }
        Type::Bool => json!([true, false]),
        Type::Int32 => json!([0, 1, 300, -1, i32::MAX, i32::MIN]),
        Type::Int64 => json!([0, 1, 300, -1, i64::MAX, i64::MIN]),
        Type::Float => json!([0, 3, -2, 0.1, -1.5e300]),
        Type::String => json!(["", "one", "two", "\"é\"\n<\u{1f9f6}>", "long".repeat(33)]),
        Type::Bytes => json!(["", "AA==", "/+7dzA=="]),
        Type::Time => {
            json!(["2026-01-02T03:04:05Z", "1970-01-01T00:00:00Z", "1815-12-10T00:00:01Z", "9999-12-31T23:59:59Z"])
        }
        Type::MicroTime => json!(["2026-01-02T03:04:05.000006Z", "1969-12-31T23:59:59.250000Z"]),
        Type::Quantity => json!(["0", "-1", "100m", "1Gi", "2e3"]),
        Type::IntOrString => json!([0, 80, -1, "", "25%"]),
        _ => json!([{}, {"a": [1, null, {"b": "é"}]}, [true], "text", 1.5]),
    };
    rng.choice(choices.as_array().into_iter().flatten().collect::<Vec<_>>()).cloned().unwrap_or_default()
}
