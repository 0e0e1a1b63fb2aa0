//! What the caller declares: variables, and the types of their values.

/// A name that an expression may read.
#[derive(Clone, Copy)]
pub struct Variable<'a> {
    /// What expressions call it.
    pub name: &'a str,
    /// None if nothing is known of its value.
    pub ty: Option<&'a dyn Type>,
    /// Expressions see its value inside an `optional`, which is empty for null.
    pub is_optional: bool,
}

/// What is known of a JSON value before there is one. A schema implements this, so that it need not be copied.
pub trait Type: Sync {
    /// What sort of value it is.
    fn class(&self) -> Class;

    /// What it stands for when it is a string, if not for text.
    fn format(&self) -> Option<Format>;

    /// The type of a declared field. Such a field counts as absent when it is null.
    fn field(&self, name: &str) -> Option<&dyn Type>;

    /// Whether an expression may select this field, declared or not, and is not checked from there on.
    fn is_unchecked_field(&self, name: &str) -> bool;

    /// The type of a map's values: those under the keys that are not declared fields.
    fn values(&self) -> Option<&dyn Type>;

    /// The type of a list's items.
    fn items(&self) -> Option<&dyn Type>;

    /// The most bytes of a string, items of a list or entries of a map, for the cost estimate; 0 for any other value.
    fn max_size(&self) -> u64;
}

impl dyn Type + '_ {
    /// The type of the value under `key`.
    pub(crate) fn child(&self, key: &str) -> Option<&dyn Type> {
        self.field(key).or_else(|| self.values())
    }
}

/// The sorts of value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// It may be of several sorts.
    Dyn,
    /// `true` or `false`.
    Bool,
    /// A whole number.
    Int,
    /// A number that is a `double` even when it is whole.
    Double,
    /// Text, or what its [`Format`] says.
    String,
    /// A list that equals only those with the same order.
    List,
    /// A list whose order does not count.
    UnorderedList,
    /// An object or a map.
    Object,
}

/// The values that JSON holds as strings. A string that does not parse stays one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `bytes`, in base64.
    Bytes,
    /// A `timestamp`, as the day that it starts in UTC.
    Date,
    /// A `timestamp`, in RFC 3339.
    DateTime,
    /// A `duration`, as [`kubeloom_api::time::duration`] reads it.
    Duration,
}
