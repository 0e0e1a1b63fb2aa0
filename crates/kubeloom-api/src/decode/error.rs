//! Decoding errors, worded as upstream's, which name Go's types.

use super::path::{Path, Step};
use crate::schema::Type;
use crate::value::Value;

/// A value that does not fit its type. It displays as upstream's message, which does not always say where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct DecodeError {
    message: String,
    path: String,
    /// The JSON types that were found and wanted, if those are the fault.
    mismatch: Option<(String, &'static str)>,
    is_final: bool,
}

pub(super) enum Fault {
    /// What was found instead, such as `string` or `number 1.5`.
    Mismatch(String),
    /// What was found in a list that was given for bytes.
    NotByte(String),
    /// The offset at which the text stops being base64.
    Base64(usize),
    Quantity(String),
    Time(String),
    NotSchemaOrBool,
}

impl Fault {
    pub(super) fn mismatch(found: &Value) -> Self {
        Self::Mismatch(json_kind(found).to_owned())
    }
}

impl DecodeError {
    /// The exact path of the value, such as `spec.containers[0].resources.limits.cpu`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What is wrong, in words for a manifest's author.
    pub fn advice(&self) -> String {
        match self.mismatch.as_ref().map(|(found, wanted)| (found.as_str(), *wanted)) {
            Some((found @ ("number" | "bool"), "string")) => {
                format!("expected string, found {found}; put it in quotes")
            }
            Some((found, wanted)) => format!("expected {wanted}, found {found}"),
            None => self.message.clone(),
        }
    }

    pub(super) fn new(fault: Fault, ty: &Type, path: &Path) -> Self {
        let mismatch = if let Fault::Mismatch(found) = &fault { Some((found.clone(), json_name(ty))) } else { None };
        let message = match fault {
            Fault::Mismatch(found) => cannot_unmarshal(&found, &expected(ty, path), path),
            Fault::NotByte(found) => cannot_unmarshal(&found, "uint8", path),
            Fault::Base64(offset) => format!("illegal base64 data at input byte {offset}"),
            Fault::Quantity(message) | Fault::Time(message) => message,
            Fault::NotSchemaOrBool => "boolean or JSON schema expected".to_owned(),
        };
        Self { message, path: path.to_string(), mismatch, is_final: is_final(ty) }
    }

    pub(super) fn is_final(&self) -> bool {
        self.is_final
    }
}

/// Whether a fault in a value of this type ends upstream's decoding.
pub(super) fn is_final(ty: &Type) -> bool {
    matches!(ty, Type::Quantity | Type::Time | Type::MicroTime | Type::IntOrString | Type::Any)
}

pub(super) fn json_kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "bool",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn json_name(ty: &Type) -> &'static str {
    match ty {
        Type::Bool => "bool",
        Type::Int32 | Type::Int64 => "integer",
        Type::IntOrString => "integer or string",
        Type::Float => "number",
        Type::String | Type::Time | Type::MicroTime | Type::Quantity | Type::Bytes => "string",
        Type::List(_) => "array",
        Type::Any | Type::SchemaOr(_) | Type::Map(_) | Type::Struct(_) => "object",
    }
}

/// Go names the innermost struct, then every field from the root, without indexes or keys.
fn cannot_unmarshal(found: &str, expected: &str, path: &Path) -> String {
    let fields = path.steps_back().filter_map(|step| match step {
        Step::Field(owner, field) => Some((owner.name.as_str(), field.name.as_str())),
        Step::Key(_) | Step::Index(_) => None,
    });
    let (owners, mut names): (Vec<_>, Vec<_>) = fields.unzip();
    names.reverse();
    let place = match owners.first().and_then(|owner| owner.rsplit('.').next()) {
        Some(owner) => format!("struct field {owner}.{}", names.join(".")),
        None => "value".to_owned(),
    };
    format!("json: cannot unmarshal {found} into Go {place} of type {expected}")
}

/// Go's name for the type at `path`: the one that the table records for its field, or else the plain one.
fn expected(ty: &Type, path: &Path) -> String {
    let recorded = path.steps_back().enumerate().find_map(|(depth, step)| match step {
        // `[]T` and `map[K]T` both name their element after the bracket.
        Step::Field(_, field) => Some(field.go_type.and_then(|name| name.splitn(depth + 1, ']').nth(depth))),
        Step::Key(_) | Step::Index(_) => None,
    });
    recorded.flatten().filter(|_| !is_final(ty)).map_or_else(|| plain_name(ty), str::to_owned)
}

fn plain_name(ty: &Type) -> String {
    match ty {
        Type::Any | Type::SchemaOr(_) => "interface {}".to_owned(),
        Type::Bool => "bool".to_owned(),
        Type::Int32 | Type::IntOrString => "int32".to_owned(),
        Type::Int64 => "int64".to_owned(),
        Type::Float => "float64".to_owned(),
        Type::String | Type::Time | Type::MicroTime | Type::Quantity => "string".to_owned(),
        Type::Bytes => "[]uint8".to_owned(),
        Type::List(list) => format!("[]{}", plain_name(&list.item)),
        Type::Map(map) => format!("map[string]{}", plain_name(&map.value)),
        Type::Struct(known) => match known.name.rsplitn(3, '.').collect::<Vec<_>>()[..] {
            [name, package, _] => format!("{package}.{name}"),
            _ => "map[string]interface {}".to_owned(),
        },
    }
}
