//! Label and field selectors, with upstream's grammars and messages.

mod field;
mod grammar;
mod label;

pub use field::{FieldSelector, FieldTerm};
pub use label::LabelSelector;

use crate::go::aggregate;
use crate::status::FieldError;

/// The longest selector text that is parsed, in bytes.
pub const MAX_LENGTH: usize = 1 << 20;

/// Why a selector was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SelectorError {
    /// The text is longer than [`MAX_LENGTH`].
    #[error("the selector is longer than the limit of {MAX_LENGTH} bytes")]
    TooLong,
    /// The text breaks the grammar.
    #[error("{0}")]
    Syntax(String),
    /// One requirement in the text is at fault.
    #[error("unable to parse requirement: {0}")]
    Requirement(Box<SelectorError>),
    /// Keys or values are not fit for labels, or for their operator.
    #[error("{}", aggregate(.0))]
    Invalid(Vec<FieldError>),
    /// An entry of `matchExpressions` has an unknown operator.
    #[error("{0:?} is not a valid label selector operator")]
    Operator(String),
    /// A part of a selector that is written as an object has the wrong JSON type.
    #[error("{0} has the wrong type")]
    WrongType(&'static str),
}

fn within_limit(text: &str) -> Result<&str, SelectorError> {
    if text.len() > MAX_LENGTH { Err(SelectorError::TooLong) } else { Ok(text) }
}
