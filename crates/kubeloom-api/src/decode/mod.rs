//! Strict decoding: JSON becomes what upstream gives back once it has read it into Go types and stored it.
//!
//! The value is changed in place. The walk keeps its position on the stack, so only a change or a fault allocates.

mod bytes;
mod error;
mod parse;
mod path;
#[cfg(test)]
mod tests;
mod time;

use std::borrow::Cow;

use crate::json::ValueExt;
use crate::quantity;
use crate::schema::{Alternative, Field, Identity, List, Omit, Struct, Type};
use crate::value::{Map, Value};
pub use bytes::{base64, is_base64};
pub use error::DecodeError;
use error::Fault;
pub use parse::parse_json;
use path::{Path, Step};
pub(crate) use time::format as format_time;

/// Upstream reports this many unknown or duplicate fields at most.
const MAX_REPORTED: usize = 100;

/// Makes `value` what upstream would store for it, and returns the paths of the unknown fields that were removed.
///
/// Nulls and zero values are dropped or added as Go's struct tags have it, and quantities, times and bytes take their
/// canonical form. Decoding the result again changes nothing.
///
/// ```
/// use kubeloom_api::{decode::decode, schema::Type};
/// use serde_json::json;
///
/// let mut pod = json!({"spec": {"containers": [{"name": "web", "imag": "nginx", "args": []}]}});
/// let unknown = decode(&mut pod, &Type::of_kind("v1", "Pod").unwrap())?;
/// assert_eq!(unknown, ["spec.containers[0].imag"]);
/// assert_eq!(pod["spec"]["containers"], json!([{"name": "web", "resources": {}}]));
/// # Ok::<(), kubeloom_api::decode::DecodeError>(())
/// ```
///
/// # Errors
///
/// When a value does not fit its type. `value` is then left partly decoded.
pub fn decode(value: &mut impl ValueExt, ty: &Type) -> Result<Vec<String>, DecodeError> {
    value.edit_shared(|value| Decoder::default().run(value, &Value::Null, ty))
}

/// As [`decode`], but gives what upstream holds before it stores: a list that was sent empty is still `[]` wherever
/// defaults or field managers can tell that from none.
///
/// # Errors
///
/// As [`decode`].
pub fn decode_as_sent(value: &mut impl ValueExt, ty: &Type) -> Result<Vec<String>, DecodeError> {
    value.edit_shared(|value| decode_changes(value, &Value::Null, ty))
}

/// As [`decode_as_sent`], but passes over the parts that `value` shares with an `earlier` version, which is decoded.
///
/// # Errors
///
/// As [`decode`].
pub fn decode_changes(value: &mut Value, earlier: &Value, ty: &Type) -> Result<Vec<String>, DecodeError> {
    Decoder { is_before_storage: true, ..Decoder::default() }.run(value, earlier, ty)
}

#[derive(Default)]
struct Decoder {
    is_before_storage: bool,
    unknown: Vec<String>,
    error: Option<DecodeError>,
}

impl Decoder {
    fn run(mut self, value: &mut Value, earlier: &Value, ty: &Type) -> Result<Vec<String>, DecodeError> {
        self.value(value, earlier, ty, &Path::ROOT);
        self.error.map_or(Ok(self.unknown), Err)
    }

    fn value(&mut self, value: &mut Value, earlier: &Value, ty: &Type, path: &Path) {
        if value.is_shared_with(earlier) {
            return;
        }
        if value.is_null() {
            *value = zero(ty);
        }
        match (ty, value) {
            (Type::Any, _) | (_, Value::Null) | (Type::String, Value::String(_)) | (Type::Bool, Value::Bool(_)) => {}
            (Type::Struct(known), Value::Object(entries)) => self.fields(entries, earlier, known, path),
            (Type::Map(map), Value::Object(entries)) => {
                for (key, value) in entries.iter_mut() {
                    self.value(value, &earlier[key], &map.value, &path.then(Step::Key(key)));
                }
            }
            (Type::List(list), Value::Array(items)) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.value(item, &earlier[index], &list.item, &path.then(Step::Index(index)));
                }
            }
            (Type::SchemaOr(alternative), value) => self.schema_or(value, *alternative, path),
            (_, value) => {
                if let Err(fault) = scalar(value, ty) {
                    self.fail(fault, ty, path);
                }
            }
        }
    }

    fn fields(&mut self, entries: &mut Map, earlier: &Value, known: &Struct, path: &Path) {
        entries.retain(|key, value| {
            let Some(field) = known.field(key) else {
                if !known.open && self.unknown.len() < MAX_REPORTED {
                    self.unknown.push(path.then(Step::Key(key)).to_string());
                }
                return known.open;
            };
            let is_empty_list = value.as_array().is_some_and(Vec::is_empty) && matches!(field.ty, Type::List(_));
            (is_empty_list && self.is_before_storage && tells_empty_from_none(known, field))
                || self.field(value, &earlier[key], field, &path.then(Step::Field(known, field)))
        });
        for field in known.always_written() {
            if !entries.contains_key(&field.name) {
                let mut value = Value::Null;
                self.field(&mut value, &Value::Null, field, path);
                entries.insert(&field.name, value);
            }
        }
    }

    /// Decodes a field's value, and says whether the field is to be kept.
    fn field(&mut self, value: &mut Value, earlier: &Value, field: &Field, path: &Path) -> bool {
        if !value.is_null() || !(field.pointer || matches!(field.ty, Type::List(_) | Type::Map(_) | Type::Bytes)) {
            self.value(value, earlier, &field.ty, path);
        }
        if field.pointer {
            return field.omit == Omit::Never || !value.is_null();
        }
        if matches!(field.ty, Type::List(_) | Type::Map(_)) && value.is_blank() {
            // Protobuf, in which upstream stores objects, cannot tell empty from absent.
            *value = Value::Null;
        }
        field.is_always_written() || !(value.is_blank() || *value == false || *value == 0)
    }

    /// Upstream reads these with a lenient decoder of their own, which drops unknown fields without a word.
    fn schema_or(&mut self, value: &mut Value, alternative: Alternative, path: &Path) {
        let list_of = |item| List { item, identity: Identity::Atomic }.into();
        let ty = match (&*value, alternative) {
            (Value::Object(_), _) => Type::json_schema(),
            (Value::Bool(_), Alternative::Bool) => return,
            (_, Alternative::Bool) => return self.fail(Fault::NotSchemaOrBool, &Type::Any, path),
            (Value::Array(items), Alternative::Schemas) if !items.is_empty() => list_of(Type::json_schema()),
            (Value::Array(items), Alternative::Strings) if !items.is_empty() => list_of(Type::String),
            _ => return *value = Value::Null,
        };
        let reported = self.unknown.len();
        self.value(value, &Value::Null, &ty, path);
        self.unknown.truncate(reported);
    }

    /// Upstream reads on past most faults and reports the first, but stops at one in a type that parses itself.
    #[cold]
    fn fail(&mut self, fault: Fault, ty: &Type, path: &Path) {
        if self.error.as_ref().is_none_or(|earlier| !earlier.is_final() && error::is_final(ty)) {
            self.error = Some(DecodeError::new(fault, ty, path));
        }
    }
}

/// Field managers see each list that is written even when empty, and an autoscaler's policies get defaults only if
/// absent.
fn tells_empty_from_none(parent: &Struct, list: &Field) -> bool {
    list.omit == Omit::Never || parent.name == "io.k8s.api.autoscaling.v2.HPAScalingRules"
}

/// What null decodes to where it does not mean "unset".
fn zero(ty: &Type) -> Value {
    match ty {
        Type::Any | Type::Time | Type::MicroTime | Type::SchemaOr(_) => Value::Null,
        Type::Bool => false.into(),
        Type::Int32 | Type::Int64 | Type::Float | Type::IntOrString => 0.into(),
        Type::String | Type::Bytes => "".into(),
        Type::Quantity => "0".into(),
        Type::List(_) => Vec::<Value>::new().into(),
        Type::Map(_) | Type::Struct(_) => Value::Object(Map::new()),
    }
}

fn scalar(value: &mut Value, ty: &Type) -> Result<(), Fault> {
    let replacement: Option<Value> = match (ty, &*value) {
        (Type::IntOrString, Value::String(_)) => None,
        (Type::Int32 | Type::IntOrString | Type::Int64, Value::Number(number)) => {
            let fits = |whole| matches!(ty, Type::Int64) || i32::try_from(whole).is_ok();
            if !number.as_i64().is_some_and(fits) {
                return Err(Fault::Mismatch(format!("number {number}")));
            }
            None
        }
        (Type::Float, Value::Number(number)) => number.as_f64().map(float),
        (Type::Time | Type::MicroTime, Value::String(text)) => {
            time::normalise(text, matches!(ty, Type::MicroTime)).map_err(Fault::Time)?
        }
        (Type::Bytes, Value::String(text)) => bytes::normalise(text)?.map(Value::from),
        (Type::Bytes, Value::Array(numbers)) => Some(bytes::from_numbers(numbers)?.into()),
        (Type::Quantity, given) => {
            let text = given.as_str().map_or_else(|| Cow::Owned(given.to_string()), Cow::Borrowed);
            let canonical = quantity::canonical(text.trim()).map_err(|error| Fault::Quantity(error.to_string()))?;
            (given.as_str() != Some(&canonical)).then(|| canonical.into())
        }
        (_, other) => return Err(Fault::mismatch(other)),
    };
    if let Some(replacement) = replacement {
        *value = replacement;
    }
    Ok(())
}

/// Go writes a whole float without a fraction.
fn float(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < i64::MAX as f64 { (number as i64).into() } else { number.into() }
}
