//! The types of values, with what the cost estimate needs to know of their sizes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Arc, LazyLock};

use kubeloom_api::schema::Identity;

use crate::names::is_reserved;

/// The type of a variable or an expression. It prints as upstream prints an expression's result type.
///
/// Equality ignores bounds, formats and list identities, and tells objects apart by name.
#[derive(Clone)]
pub struct Type {
    pub(crate) kind: Kind,
    parameters: Option<Arc<[Type]>>,
    pub(crate) max_size: u64,
    pub(crate) identity: Option<Arc<Identity>>,
    /// It is a timestamp that JSON holds without a time of day.
    pub(crate) is_date: bool,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Kind {
    Dyn,
    Any,
    Null,
    Bool,
    Int,
    Uint,
    Double,
    String,
    Bytes,
    Duration,
    Timestamp,
    List,
    Map,
    Optional,
    Type,
    Object(Arc<Object>),
    /// A library's own type, by name.
    Opaque(&'static str),
    /// One that the checker has yet to infer.
    Unknown(usize),
    /// That of an expression whose mistake has been reported. It fits anywhere, so that none is reported twice.
    Error,
}

type Fields = BTreeMap<String, Type>;
/// An object's fields, and its hidden ones.
type Members = (Fields, BTreeSet<String>);

pub(crate) struct Object {
    name: String,
    members: LazyLock<Members, Box<dyn FnOnce() -> Members + Send>>,
}

impl Object {
    pub fn fields(&self) -> &Fields {
        &self.members.0
    }

    /// The fields that it declares and expressions cannot select, as JSON spells them.
    pub fn hidden(&self) -> &BTreeSet<String> {
        &self.members.1
    }

    /// A reserved word finds its field without the escape too.
    pub fn field(&self, identifier: &str) -> Option<&Type> {
        let escaped = || is_reserved(identifier).then(|| self.fields().get(&format!("__{identifier}__"))).flatten();
        self.fields().get(identifier).or_else(escaped)
    }
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Type {
    /// Anything: what is done with it is checked when the expression runs.
    pub const DYN: Self = Self::of(Kind::Dyn);
    /// As [`DYN`](Self::DYN), under the name that a device's attributes have.
    pub const ANY: Self = Self::of(Kind::Any);
    /// `null_type`
    pub const NULL: Self = Self::of(Kind::Null);
    /// `bool`
    pub const BOOL: Self = Self::of(Kind::Bool);
    /// `int`
    pub const INT: Self = Self::of(Kind::Int);
    /// `uint`
    pub const UINT: Self = Self::of(Kind::Uint);
    /// `double`, even where JSON has a whole number.
    pub const DOUBLE: Self = Self::of(Kind::Double);
    /// `string`
    pub const STRING: Self = Self::of(Kind::String);
    /// `bytes`, which JSON holds in base64.
    pub const BYTES: Self = Self::of(Kind::Bytes);
    /// A duration, which JSON holds as a string such as `1h30m`.
    pub const DURATION: Self = Self::of(Kind::Duration);
    /// A timestamp, which JSON holds in RFC 3339.
    pub const TIMESTAMP: Self = Self::of(Kind::Timestamp);
    /// A timestamp, which JSON holds as a day such as `2030-01-31`.
    pub const DATE: Self = Self { kind: Kind::Timestamp, parameters: None, max_size: 0, identity: None, is_date: true };
    /// What `quantity('1Gi')` gives.
    pub const QUANTITY: Self = Self::opaque("kubernetes.Quantity");

    pub(crate) const ERROR: Self = Self::of(Kind::Error);

    pub(crate) const fn of(kind: Kind) -> Self {
        Self { kind, parameters: None, max_size: 0, identity: None, is_date: false }
    }

    pub(crate) const fn opaque(name: &'static str) -> Self {
        Self::of(Kind::Opaque(name))
    }

    pub(crate) fn generic(kind: Kind, parameters: impl Into<Arc<[Self]>>) -> Self {
        Self { parameters: Some(parameters.into()), ..Self::of(kind) }
    }

    /// `list(item)`
    pub fn list(item: Self) -> Self {
        Self::generic(Kind::List, [item])
    }

    /// `map(key, value)`
    pub fn map(key: Self, value: Self) -> Self {
        Self::generic(Kind::Map, [key, value])
    }

    /// `optional_type(value)`, which is empty where JSON has null.
    pub fn optional(value: Self) -> Self {
        Self::generic(Kind::Optional, [value])
    }

    /// An object with these fields. One whose name is no identifier is declared [escaped](crate::escape).
    pub fn object(name: impl Into<String>, fields: impl IntoIterator<Item = (impl Into<String>, Self)>) -> Self {
        let fields: Vec<_> = fields.into_iter().map(|(name, ty)| (name.into(), ty)).collect();
        Self::lazy_object(name, || fields)
    }

    /// An object whose fields are listed when an expression first selects one, for large or recursive types.
    pub fn lazy_object<F: IntoIterator<Item = (String, Self)>>(
        name: impl Into<String>,
        fields: impl FnOnce() -> F + Send + 'static,
    ) -> Self {
        Self::lazy_object_hiding(name, || (fields(), BTreeSet::new()))
    }

    /// The same with hidden fields too, which have no type or no identifier. They count only in `==`.
    pub fn lazy_object_hiding<F: IntoIterator<Item = (String, Self)>>(
        name: impl Into<String>,
        members: impl FnOnce() -> (F, BTreeSet<String>) + Send + 'static,
    ) -> Self {
        let list = || {
            let (fields, hidden) = members();
            (fields.into_iter().collect(), hidden)
        };
        Self::of(Kind::Object(Arc::new(Object { name: name.into(), members: LazyLock::new(Box::new(list)) })))
    }

    /// Bounds the bytes of a string, the items of a list or the entries of a map, for the cost estimate.
    #[must_use]
    pub fn at_most(self, max_size: u64) -> Self {
        Self { max_size, ..self }
    }

    /// Makes a list a set or a map: its order does not count in `==`, and `+` merges.
    #[must_use]
    pub fn identified_by(self, identity: &Identity) -> Self {
        Self { identity: (*identity != Identity::Atomic).then(|| Arc::new(identity.clone())), ..self }
    }

    /// What later expressions know of a policy's variable of this type: objects, optionals and the libraries' own
    /// types have become `dyn`.
    #[must_use]
    pub fn erased(&self) -> Self {
        match &self.kind {
            Kind::List | Kind::Map => self.map_parameters(Self::erased),
            Kind::Optional | Kind::Type | Kind::Object(_) | Kind::Opaque(_) => Self::DYN,
            plain => Self::of(plain.clone()),
        }
    }

    pub(crate) fn parameters(&self) -> &[Self] {
        self.parameters.as_deref().unwrap_or_default()
    }

    pub(crate) fn map_parameters(&self, each: impl FnMut(&Self) -> Self) -> Self {
        match &self.parameters {
            Some(parameters) => Self::generic(self.kind.clone(), parameters.iter().map(each).collect::<Arc<_>>()),
            None => self.clone(),
        }
    }

    /// The type of a list's items, of a map's values or of what an optional holds.
    pub(crate) fn element(&self) -> Option<&Self> {
        self.parameters().last().filter(|_| self.kind != Kind::Type)
    }

    /// What it holds, if it is an optional.
    pub(crate) fn held(&self) -> Option<&Self> {
        self.element().filter(|_| self.kind == Kind::Optional)
    }

    pub(crate) fn is_dyn(&self) -> bool {
        matches!(self.kind, Kind::Dyn | Kind::Any)
    }

    /// Its name without parameters.
    pub(crate) fn name(&self) -> &str {
        match &self.kind {
            Kind::Dyn => "dyn",
            Kind::Any => "google.protobuf.Any",
            Kind::Null => "null_type",
            Kind::Bool => "bool",
            Kind::Int => "int",
            Kind::Uint => "uint",
            Kind::Double => "double",
            Kind::String => "string",
            Kind::Bytes => "bytes",
            Kind::Duration => "google.protobuf.Duration",
            Kind::Timestamp => "google.protobuf.Timestamp",
            Kind::List => "list",
            Kind::Map => "map",
            Kind::Optional => "optional_type",
            Kind::Type => "type",
            Kind::Object(object) => &object.name,
            Kind::Opaque(name) => name,
            Kind::Unknown(_) => "_var",
            Kind::Error => "!error!",
        }
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.parameters() == other.parameters()
    }
}

/// `{:#}` gives the shorter names that compile errors use.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::Any if f.alternate() => f.write_str("any"),
            Kind::Null if f.alternate() => f.write_str("null"),
            Kind::Duration if f.alternate() => f.write_str("duration"),
            Kind::Timestamp if f.alternate() => f.write_str("timestamp"),
            Kind::Unknown(number) => write!(f, "_var{number}"),
            _ => f.write_str(self.name()),
        }?;
        for (index, parameter) in self.parameters().iter().enumerate() {
            f.write_str(if index == 0 { "(" } else { ", " })?;
            parameter.fmt(f)?;
        }
        f.write_str(if self.parameters.is_some() { ")" } else { "" })
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
