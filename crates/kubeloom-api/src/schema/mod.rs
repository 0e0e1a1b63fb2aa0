//! What the fields of an object mean: one structure, for built-in and custom kinds alike, that drives decoding,
//! patches, field ownership and OpenAPI.

mod kubeconfig;
mod layout;
mod order;
mod resources;
mod row;
mod table;

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::{Arc, LazyLock, OnceLock};

use crate::value::Value;

pub use kubeconfig::kubeconfig;
pub(crate) use layout::Slot;
pub use order::in_field_order;
pub use resources::{ResourceInfo, SubresourceInfo, builtin_resources};

/// The type of a value. Cheap to clone.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Type {
    /// Any JSON, kept as it came.
    Any,
    /// `true` or `false`.
    Bool,
    /// A 32-bit integer.
    Int32,
    /// A 64-bit integer.
    Int64,
    /// Any number.
    Float,
    /// Text.
    String,
    /// Bytes, as base64 text.
    Bytes,
    /// An RFC 3339 time, to the second.
    Time,
    /// An RFC 3339 time, to the microsecond.
    MicroTime,
    /// A quantity such as `500m` or `1Gi`.
    Quantity,
    /// An integer or text, such as a port's number or name.
    IntOrString,
    /// A list.
    List(Arc<List>),
    /// An object with free keys.
    Map(Arc<Map>),
    /// An object with known fields.
    Struct(StructRef),
    /// A place in a CustomResourceDefinition that holds a schema or something else. Patches treat it as `Any`.
    SchemaOr(Alternative),
}

/// What a [`Type::SchemaOr`] holds when it is not a schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alternative {
    /// `true` or `false`, as `additionalProperties` may be.
    Bool,
    /// A list of schemas, as `items` may be.
    Schemas,
    /// A list of names, as each of `dependencies` may be.
    Strings,
}

/// The type of a list.
#[derive(Debug)]
pub struct List {
    /// The type of its items.
    pub item: Type,
    /// How server-side apply tells its items apart.
    pub identity: Identity,
}

/// How server-side apply tells a list's items apart (`x-kubernetes-list-type`).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Identity {
    /// It does not: the list is owned and replaced whole.
    Atomic,
    /// By their value.
    Set,
    /// By the values of these fields.
    Keys(Vec<String>),
}

/// The type of an object with free keys.
#[derive(Debug)]
pub struct Map {
    /// The type of its values.
    pub value: Type,
    /// Whether server-side apply owns and replaces it whole.
    pub atomic: bool,
}

/// A shared [`Struct`]. A built-in one is read from the type table when it is first looked at.
#[derive(Clone)]
pub struct StructRef(Source);

#[derive(Clone)]
enum Source {
    Table(&'static table::Entry),
    Built(Arc<Struct>),
    Lazy(Arc<Lazy>),
}

struct Lazy(LazyLock<Struct, Box<dyn FnOnce() -> Struct + Send>>);

// A closure that panics poisons the lock, so nothing that it has left undone can be seen.
impl RefUnwindSafe for Lazy {}

impl std::ops::Deref for StructRef {
    type Target = Struct;

    fn deref(&self) -> &Struct {
        match &self.0 {
            Source::Table(entry) => entry.get(),
            Source::Built(built) => built,
            Source::Lazy(lazy) => &lazy.0,
        }
    }
}

impl fmt::Debug for StructRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            // By name only, since a built-in struct may contain itself.
            Source::Table(entry) => f.write_str(&entry.get().name),
            Source::Built(built) => built.fmt(f),
            Source::Lazy(lazy) => (*lazy.0).fmt(f),
        }
    }
}

/// The type of an object with known fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Struct {
    /// Its name in OpenAPI, such as `io.k8s.api.core.v1.Pod`; empty in a custom resource.
    pub name: String,
    /// Its fields in upstream's order, with inlined structs flattened.
    pub fields: Vec<Field>,
    /// Whether server-side apply owns and replaces it whole.
    pub atomic: bool,
    /// Whether fields that are not listed are kept.
    pub open: bool,
    index: OnceLock<Index>,
}

/// What decoding and encoding ask of a struct for every object, packed tightly.
#[derive(Clone, Debug)]
struct Index {
    /// The [`fingerprint`] of each field's name.
    fingerprints: Box<[u32]>,
    /// The positions of the fields that are written even when they were not given.
    always_written: Box<[usize]>,
    layout: Box<[Slot]>,
}

/// One field of a [`Struct`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Field {
    /// Its name in JSON.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// The value that OpenAPI gives it when absent, which identifies a list item that leaves out a key.
    pub default: Option<Value>,
    /// How a strategic merge patch treats it.
    pub strategy: Strategy,
    /// Whether OpenAPI lists it as required.
    pub required: bool,
    /// The values that OpenAPI lists for it, or for its items; empty where it lists none.
    pub allowed: Vec<String>,
    /// Whether upstream tells its zero value from its absence.
    pub pointer: bool,
    /// When it is left out of JSON.
    pub omit: Omit,
    /// Its protobuf field number, after those of the inlined structs that hold it; empty if it has none.
    pub protobuf: Vec<u32>,
    /// The name of its type in upstream's messages, where that does not follow from `ty`.
    pub(crate) go_type: Option<&'static str>,
}

/// When a field is left out of JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Omit {
    /// Never.
    Never,
    /// When it is an unset pointer, or a zero scalar, list or map (`omitempty`).
    Empty,
    /// Also when it is a zero time (`omitzero`).
    Zero,
}

/// How a strategic merge patch treats a field (`patchStrategy` and `patchMergeKey`).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Strategy {
    /// A list is merged, not replaced.
    pub merge: bool,
    /// The field by which a merged list's items are matched; none for a list of scalars.
    pub merge_key: Option<String>,
    /// An object is replaced, not merged.
    pub replace: bool,
    /// Clients send `$retainKeys` for the object, or for each of the list's items.
    pub retain_keys: bool,
}

impl Struct {
    /// A nameless, closed struct whose fields are owned one by one. `into` makes a [`Type`] of it.
    pub fn new(fields: Vec<Field>) -> Self {
        Self { name: String::new(), fields, atomic: false, open: false, index: OnceLock::new() }
    }

    /// The field `name`.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.find(name).map(|(_, field)| field)
    }

    /// The field `name`, and its position.
    #[inline]
    pub(crate) fn find(&self, name: &str) -> Option<(usize, &Field)> {
        let wanted = fingerprint(name);
        let mut candidates = self.index().fingerprints.iter().zip(self.fields.iter().enumerate());
        candidates.find(|(print, (_, field))| **print == wanted && field.name == name).map(|(_, found)| found)
    }

    /// Its protobuf message.
    pub(crate) fn layout(&self) -> &[Slot] {
        &self.index().layout
    }

    /// The fields that upstream writes even when they were not given.
    pub(crate) fn always_written(&self) -> impl Iterator<Item = &Field> {
        self.index().always_written.iter().filter_map(|&position| self.fields.get(position))
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index {
            fingerprints: self.fields.iter().map(|field| fingerprint(&field.name)).collect(),
            always_written: (0..).zip(&self.fields).filter(|(_, f)| f.is_always_written()).map(|(at, _)| at).collect(),
            layout: layout::of(&self.fields),
        })
    }
}

/// A name's length and end letters, which rule out nearly every other field without reading its name.
fn fingerprint(name: &str) -> u32 {
    let letter = |byte: Option<u8>| u32::from(byte.unwrap_or_default());
    (name.len() as u32) << 16 | letter(name.bytes().next()) << 8 | letter(name.bytes().next_back())
}

impl Field {
    /// An optional field whose value is kept as given, even when zero, as a custom resource's are.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self {
            name: name.into(),
            ty,
            default: None,
            strategy: Strategy::default(),
            required: false,
            allowed: Vec::new(),
            pointer: true,
            omit: Omit::Empty,
            protobuf: Vec::new(),
            go_type: None,
        }
    }

    /// Whether upstream writes it even when it was not given: `omitempty` has no effect on what Go holds in a struct.
    pub fn is_always_written(&self) -> bool {
        use Type::{Any, IntOrString, MicroTime, Quantity, SchemaOr, Struct, Time};
        match self.omit {
            Omit::Never => true,
            Omit::Empty => {
                !self.pointer
                    && matches!(self.ty, Any | IntOrString | MicroTime | Quantity | SchemaOr(_) | Struct(_) | Time)
            }
            Omit::Zero => false,
        }
    }
}

impl From<Struct> for Type {
    fn from(mut built: Struct) -> Self {
        // Its fields may have been changed since a lookup.
        built.index.take();
        Self::Struct(StructRef(Source::Built(Arc::new(built))))
    }
}

impl From<List> for Type {
    fn from(list: List) -> Self {
        Self::List(Arc::new(list))
    }
}

impl From<Map> for Type {
    fn from(map: Map) -> Self {
        Self::Map(Arc::new(map))
    }
}

impl Type {
    /// The type of a built-in kind, of a subresource's kind, of a discovery document, of `PartialObjectMetadata`, or
    /// of `DeleteOptions` or `Status` under `v1`.
    ///
    /// ```
    /// use kubeloom_api::schema::Type;
    ///
    /// let pod = Type::of_kind("v1", "Pod").unwrap();
    /// let containers = pod.child("spec").field("containers").unwrap();
    /// assert_eq!(containers.strategy.merge_key.as_deref(), Some("name"));
    /// ```
    pub fn of_kind(api_version: &str, kind: &str) -> Option<Self> {
        table::kind(api_version, kind)
    }

    /// The built-in struct with this name in OpenAPI, such as `io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta`.
    pub fn named(name: &str) -> Option<Self> {
        table::named(name)
    }

    /// A struct that is built when it is first looked at.
    pub fn lazy_struct(build: impl FnOnce() -> Struct + Send + 'static) -> Self {
        // Its fields may have been changed since a lookup.
        let build = || Struct { index: OnceLock::new(), ..build() };
        Self::Struct(StructRef(Source::Lazy(Arc::new(Lazy(LazyLock::new(Box::new(build)))))))
    }

    /// The type of a schema in a CustomResourceDefinition.
    pub(crate) fn json_schema() -> Self {
        Self::named("io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaProps").unwrap_or(Self::Any)
    }

    /// Where a built-in struct keeps its value with nothing set.
    pub(crate) fn blank_cell(&self) -> Option<&OnceLock<Value>> {
        if let Self::Struct(StructRef(Source::Table(entry))) = self { Some(&entry.blank) } else { None }
    }

    /// The field `name`, if this is a struct that has it.
    pub fn field(&self, name: &str) -> Option<&Field> {
        match self {
            Self::Struct(fields) => fields.field(name),
            _ => None,
        }
    }

    /// The type of the value under `key` in an object of this type; [`Type::Any`] where nothing is known.
    pub fn child(&self, key: &str) -> &Type {
        match self {
            Self::Map(map) => &map.value,
            _ => self.field(key).map_or(&Type::Any, |field| &field.ty),
        }
    }

    /// The type of the items of a list of this type; [`Type::Any`] where nothing is known.
    pub fn item(&self) -> &Type {
        match self {
            Self::List(list) => &list.item,
            _ => &Type::Any,
        }
    }
}
