//! What can be wrong with a manifest, and where.

use std::{fmt, io};

use kubeloom_api::decode::DecodeError;
use kubeloom_api::yaml::YamlError;

use crate::{Error, ErrorKind};

/// A line of a manifest file. It displays as `file:line`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file's path, or the name that a stream was given.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
}

/// Why manifests cannot be read or used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ManifestError {
    /// A file or stream gave no text.
    #[error("cannot read {file}: {cause}")]
    Unreadable {
        /// Its path or name.
        file: String,
        /// Why not.
        cause: io::Error,
    },
    /// A folder holds no manifest file.
    #[error("{folder} holds no .json, .yaml or .yml file; subfolders are read only when asked for")]
    NoFiles {
        /// Its path.
        folder: String,
    },
    /// A text is neither YAML nor JSON.
    #[error("{file}:{}:{}: {}", .cause.line, .cause.column, .cause.message)]
    Syntax {
        /// Its path or name.
        file: String,
        /// The fault and its place.
        cause: YamlError,
    },
    /// An object is not what its kind requires.
    #[error("{}{}{flaw}", prefix(.location), prefix(.object))]
    Flawed {
        /// Where the flaw is, if the object was read from a text.
        location: Option<Location>,
        /// The object, such as `deployment.apps/web`, if it says what it is.
        object: Option<String>,
        /// What is wrong with it.
        flaw: Box<Flaw>,
    },
}

/// What is wrong with one object.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Flaw {
    /// It is a list or a scalar.
    #[error("expected an object with apiVersion, kind and metadata")]
    NotAnObject,
    /// It cannot be written as JSON.
    #[error("not representable as JSON: {0}")]
    NotJson(serde_json::Error),
    /// A field that identifies it is not set, or is not text.
    #[error("{0} must be set, as text")]
    Missing(&'static str),
    /// A field that identifies it is the empty string.
    #[error("{0} may not be empty")]
    Empty(&'static str),
    /// It is a list whose `items` are null, as a template that gave nothing leaves them.
    #[error("its items are not set; write `items: []` if there are none")]
    NoItems,
    /// It is a list among the items of another.
    #[error("a list cannot be an item of another; give its items instead")]
    NestedList,
    /// A value in its `metadata` has the wrong type, as `namespace: 2030` has.
    #[error("invalid value for {:?}: {}", .0.path(), .0.advice())]
    InvalidMetadata(DecodeError),
    /// Its kind has no such field.
    #[error("unknown field {path:?}{}", .nearest.as_ref().map(|name| format!("; did you mean {name:?}?")).unwrap_or_default())]
    UnknownField {
        /// The field, such as `spec.replica`.
        path: String,
        /// The real field that is spelt most like it.
        nearest: Option<String>,
    },
    /// A value does not fit its field's type.
    #[error("invalid value for {:?}: {}", .0.path(), .0)]
    InvalidValue(DecodeError),
    /// It names another namespace than the one that all the manifests were [given](super::Manifests::with_namespace).
    #[error("it names the namespace {named:?}, and cannot be put into {wanted:?}; leave its namespace out")]
    OtherNamespace {
        /// The one that it names.
        named: String,
        /// The one that was given.
        wanted: String,
    },
    /// Its `apiVersion` is no longer served.
    #[error("{api_version} {kind} was removed in Kubernetes {release}; use {replacement}")]
    Removed {
        /// The version that the object names.
        api_version: String,
        /// Its kind.
        kind: String,
        /// The first release without it, such as `1.16`.
        release: &'static str,
        /// What took its place: an `apiVersion`, or else a feature.
        replacement: String,
    },
}

impl From<ManifestError> for Error {
    fn from(error: ManifestError) -> Self {
        Self::new(ErrorKind::Invalid, &error).with_source(error)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

fn prefix(part: &Option<impl fmt::Display>) -> String {
    part.as_ref().map(|part| format!("{part}: ")).unwrap_or_default()
}
