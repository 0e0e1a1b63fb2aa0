//! What an object can be found by.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

/// The path of the field that holds an object's name.
pub const NAME: &str = "metadata.name";
/// The path of the field that holds an object's namespace.
pub const NAMESPACE: &str = "metadata.namespace";
/// The path of the field that holds an object's uid.
pub const UID: &str = "metadata.uid";

/// Something other than its key by which the store finds an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term<'a> {
    /// It has this label with this value.
    Label(&'a str, &'a str),
    /// It has this label.
    HasLabel(&'a str),
    /// The field at this dotted path has this text, which is empty for an absent one. A field is indexed from the
    /// first time that anybody asks for it.
    Field(&'a str, &'a str),
    /// It has an owner with this uid.
    Owner(&'a str),
    /// Its writer has [filed it](crate::Record::indexed) in this index under this value.
    Indexed(&'a str, &'a str),
}

/// Stands for a term in a map, which then holds no copy of its text. Two terms may share one, so whatever is found by a
/// digest is only a candidate.
pub(crate) type Digest = u64;

pub(crate) fn digest(term: impl Hash) -> Digest {
    FixedState::default().hash_one(term)
}
