//! What validation says about one field.

use std::fmt::{self, Display};

/// One fault in one field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldError {
    /// Where, such as `spec.containers[0].name`.
    pub path: String,
    /// The class of fault.
    pub problem: Problem,
    /// What the rule is. May be empty.
    pub detail: String,
}

/// A class of fault. Those that quote the offending value hold it as JSON text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Problem {
    /// The field must be set.
    Required,
    /// The field may not be set or changed here.
    Forbidden,
    /// The value is longer than allowed.
    TooLong,
    /// The list has this many items, which is more than allowed.
    TooMany(usize),
    /// The value breaks a rule.
    Invalid(String),
    /// The value has the wrong type.
    WrongType(String),
    /// The value is not among those allowed.
    Unsupported(String),
    /// The value must be unique, and is not.
    Duplicate(String),
    /// The value names something that does not exist.
    NotFound(String),
    /// The server could not judge it.
    Internal,
}

impl Problem {
    /// The `reason` of the Status cause that reports this problem.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Required => "FieldValueRequired",
            Self::Forbidden => "FieldValueForbidden",
            Self::Internal => "InternalError",
            Self::TooLong => "FieldValueTooLong",
            Self::TooMany(_) => "FieldValueTooMany",
            Self::Invalid(_) => "FieldValueInvalid",
            Self::WrongType(_) => "FieldValueTypeInvalid",
            Self::Unsupported(_) => "FieldValueNotSupported",
            Self::Duplicate(_) => "FieldValueDuplicate",
            Self::NotFound(_) => "FieldValueNotFound",
        }
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Required => f.write_str("Required value"),
            Self::Forbidden => f.write_str("Forbidden"),
            Self::Internal => f.write_str("Internal error"),
            Self::TooLong => f.write_str("Too long"),
            Self::TooMany(count) => write!(f, "Too many: {count}"),
            Self::Invalid(value) | Self::WrongType(value) if value.is_empty() => f.write_str("Invalid value"),
            Self::Invalid(value) | Self::WrongType(value) => write!(f, "Invalid value: {value}"),
            Self::Unsupported(value) => write!(f, "Unsupported value: {value}"),
            Self::Duplicate(value) => write!(f, "Duplicate value: {value}"),
            Self::NotFound(value) => write!(f, "Not found: {value}"),
        }
    }
}

impl FieldError {
    /// A fault at `path`.
    pub fn new(path: impl Into<String>, problem: Problem, detail: impl Display) -> Self {
        Self { path: path.into(), problem, detail: detail.to_string() }
    }

    /// The fault without its path.
    pub fn description(&self) -> String {
        match self.detail.as_str() {
            "" => self.problem.to_string(),
            detail => format!("{}: {detail}", self.problem),
        }
    }
}

impl Display for FieldError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.description())
    }
}
