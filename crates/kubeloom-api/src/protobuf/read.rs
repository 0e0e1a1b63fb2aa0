//! From protobuf to a decoded object.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::SignedDuration;

use super::wire::Wire;
use super::{EPOCH, MAGIC};
use crate::decode::{self, DecodeError};
use crate::extent::{Extent, MAX_DEPTH};
use crate::json::ValueExt;
use crate::schema::{Alternative, Struct, Type};
use crate::value::{Map, Value};

const EMPTY: Wire = Wire::Bytes(&[]);

/// Why a body could not be read as protobuf.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProtobufError {
    /// The body does not begin with `k8s\0`.
    #[error("provided data does not appear to be a protobuf message, expected prefix [107 56 115 0]")]
    NotProtobuf,
    /// The envelope names a kind that is not built in.
    #[error("no kind {kind:?} is registered for version {api_version:?}")]
    UnknownKind {
        /// The `apiVersion` in the envelope.
        api_version: String,
        /// The `kind` in the envelope.
        kind: String,
    },
    /// The body ends inside a value.
    #[error("unexpected EOF")]
    Truncated,
    /// A tag or a number is not valid protobuf.
    #[error("proto: illegal tag or integer")]
    Malformed,
    /// A value's encoding does not suit the type of its field.
    #[error("proto: wrong wireType for a field")]
    WrongEncoding,
    /// Messages are nested too deeply.
    #[error("proto: messages are nested more than {MAX_DEPTH} deep")]
    TooDeep,
    /// A time is outside the years 0 to 9999.
    #[error("proto: a time is outside the years 0 to 9999")]
    TimeOutOfRange,
    /// A field that holds raw JSON holds something else.
    #[error("proto: a raw field does not hold JSON: {0}")]
    RawJson(#[from] serde_json::Error),
    /// A value, such as a quantity, is not valid for its type.
    #[error(transparent)]
    Invalid(#[from] DecodeError),
}

/// The object in a protobuf `body`, with its `apiVersion` and `kind`, as [`decode::decode`] leaves the same object
/// given in JSON. Fields that this version of Kubernetes does not know are skipped, as upstream skips them.
///
/// # Errors
///
/// When `body` is not the protobuf encoding of a built-in kind.
pub fn decode(body: &[u8]) -> Result<Value, ProtobufError> {
    let [type_meta, object] = Wire::Bytes(body.strip_prefix(MAGIC).ok_or(ProtobufError::NotProtobuf)?).fields()?;
    let [api_version, kind] = type_meta.unwrap_or(EMPTY).fields()?;
    let (api_version, kind) = (text(api_version)?, text(kind)?);
    // Clients send these options under the version of whatever they delete.
    let Some(ty) = Type::of_kind(if kind == "DeleteOptions" { "v1" } else { &api_version }, &kind) else {
        return Err(ProtobufError::UnknownKind { api_version, kind });
    };
    let mut value = Value::Null;
    read(&mut value, object.unwrap_or(EMPTY), &ty, 0)?;
    value.set("apiVersion", api_version);
    value.set("kind", kind);
    decode::decode(&mut value, &ty)?;
    Ok(value)
}

/// Reads one occurrence of a field into `slot`. It adds to a list, a map or a struct, and replaces anything else.
fn read(slot: &mut Value, wire: Wire, ty: &Type, depth: usize) -> Result<(), ProtobufError> {
    if depth > MAX_DEPTH {
        return Err(ProtobufError::TooDeep);
    }
    *slot = match ty {
        Type::Struct(known) => return read_struct(slot, wire, known, &[], depth + 1),
        Type::List(list) => return read_items(slot, wire, &list.item, depth + 1),
        Type::Map(map) => return read_entry(slot, wire, &map.value, depth + 1),
        Type::SchemaOr(alternative) => schema_or(wire, *alternative, depth)?,
        Type::Bool => (wire.varint()? != 0).into(),
        Type::Int32 => (wire.varint()? as i32).into(),
        Type::Int64 => (wire.varint()? as i64).into(),
        Type::Float => wire.double()?.into(),
        Type::String => text(Some(wire))?.into(),
        Type::Bytes => STANDARD.encode(wire.bytes()?).into(),
        Type::Time | Type::MicroTime => time(wire, matches!(ty, Type::MicroTime))?,
        Type::Quantity => match wire.fields()? {
            [None] => "0".into(),
            [given] => text(given)?.into(),
        },
        Type::IntOrString => match wire.fields()? {
            [is_text, number, _] if varint(is_text)? == 0 => (varint(number)? as i32).into(),
            [_, _, given] => text(given)?.into(),
        },
        Type::Any => match wire.fields()?.map(|raw| raw.unwrap_or(EMPTY).bytes()) {
            [Ok([])] => Value::Null,
            [json] => raw_json(json?, depth)?,
        },
    };
    Ok(())
}

/// An inlined struct is a message of its own but not an object of its own: `inlined` holds the numbers that led to it.
fn read_struct(
    slot: &mut Value,
    wire: Wire,
    known: &Struct,
    inlined: &[u32],
    depth: usize,
) -> Result<(), ProtobufError> {
    if slot.is_null() {
        *slot = Value::Object(Map::new());
    }
    let mut reader = wire.message()?;
    while let Some((number, wire)) = reader.field()? {
        let found = known.fields.iter().find_map(|field| {
            let (numbers, rest) = field.protobuf.split_at_checked(inlined.len() + 1)?;
            (numbers.split_last() == Some((&number, inlined))).then_some((field, numbers, rest))
        });
        match found {
            Some((field, _, [])) => read(slot.field(&field.name), wire, &field.ty, depth)?,
            Some((_, numbers, _)) => read_struct(slot, wire, known, numbers, depth)?,
            None => {}
        }
    }
    Ok(())
}

fn read_items(slot: &mut Value, wire: Wire, item: &Type, depth: usize) -> Result<(), ProtobufError> {
    let mut push = |wire| {
        let mut value = Value::Null;
        read(&mut value, wire, item, depth).map(|()| slot.push(value))
    };
    if !matches!((wire, item), (Wire::Bytes(_), Type::Bool | Type::Int32 | Type::Int64)) {
        return push(wire);
    }
    let mut packed = wire.message()?;
    while !packed.is_empty() {
        push(Wire::Varint(packed.varint()?))?;
    }
    Ok(())
}

fn read_entry(slot: &mut Value, wire: Wire, ty: &Type, depth: usize) -> Result<(), ProtobufError> {
    let [key, given] = wire.fields()?;
    let mut value = Value::Null;
    match (given, ty) {
        (None, _) => {}
        // A map's value cannot repeat, so a list there is wrapped in a message.
        (Some(wrapper), Type::List(list)) => value = repeated(wrapper, 1, &list.item, depth + 1)?,
        (Some(wire), _) => read(&mut value, wire, ty, depth)?,
    }
    slot.set(&text(key)?, value);
    Ok(())
}

/// The list in field `wanted` of a message; null if it has no items.
fn repeated(message: Wire, wanted: u32, item: &Type, depth: usize) -> Result<Value, ProtobufError> {
    let mut items = Value::Null;
    let mut reader = message.message()?;
    while let Some((number, wire)) = reader.field()? {
        if number == wanted {
            read_items(&mut items, wire, item, depth)?;
        }
    }
    Ok(items)
}

fn schema_or(wire: Wire, alternative: Alternative, depth: usize) -> Result<Value, ProtobufError> {
    let schema_type = Type::json_schema();
    let [first, second] = wire.fields()?;
    let (schema, mut value) = match alternative {
        Alternative::Bool => (second, (varint(first)? != 0).into()),
        Alternative::Schemas => (first, repeated(wire, 2, &schema_type, depth + 1)?),
        Alternative::Strings => (first, repeated(wire, 2, &Type::String, depth + 1)?),
    };
    if let Some(schema) = schema.filter(|_| !value.is_array()) {
        value = Value::Null;
        read(&mut value, schema, &schema_type, depth)?;
    }
    Ok(value)
}

fn raw_json(json: &[u8], depth: usize) -> Result<Value, ProtobufError> {
    let value = serde_json::from_slice(json)?;
    if depth + Extent::of(&value).depth > MAX_DEPTH { Err(ProtobufError::TooDeep) } else { Ok(value) }
}

fn time(wire: Wire, micro: bool) -> Result<Value, ProtobufError> {
    if wire.bytes()?.is_empty() {
        return Ok(Value::Null);
    }
    let [seconds, nanoseconds] = wire.fields()?;
    let microseconds = if micro { varint(nanoseconds)? as i32 / 1000 } else { 0 };
    let elapsed = SignedDuration::from_secs(varint(seconds)? as i64);
    let elapsed = elapsed.saturating_add(SignedDuration::from_micros(microseconds.into()));
    let time = EPOCH.checked_add(elapsed).ok().filter(|time| time.year() >= 0);
    Ok(decode::format_time(time.ok_or(ProtobufError::TimeOutOfRange)?, micro))
}

fn text(field: Option<Wire>) -> Result<String, ProtobufError> {
    Ok(String::from_utf8_lossy(field.unwrap_or(EMPTY).bytes()?).into_owned())
}

fn varint(field: Option<Wire>) -> Result<u64, ProtobufError> {
    field.map_or(Ok(0), Wire::varint)
}
