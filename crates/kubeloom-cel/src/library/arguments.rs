//! What a function is given.

use crate::meter::{Failure, Meter};
use crate::re2::Pattern;
use crate::value::{Authorizer, List, Value};

#[derive(Clone, Copy)]
pub struct Arguments<'c, 'a> {
    /// The function's own name.
    pub name: &'c str,
    /// A method's receiver comes first.
    pub values: &'c [Value<'a>],
    pub meter: &'c Meter,
    /// The regular expression among them, if it is a constant.
    pub pattern: Option<&'c Pattern>,
    pub authorizer: Option<&'c dyn Authorizer>,
}

/// The contents of the argument at an index, which must match a pattern.
macro_rules! argument {
    ($arguments:expr, $index:expr, $pattern:pat => $contents:expr) => {
        match $arguments.values.get($index) {
            Some($pattern) => Ok($contents),
            _ => Err($crate::meter::Failure::no_overload()),
        }
    };
}
pub(super) use argument;

impl<'c, 'a> Arguments<'c, 'a> {
    pub(super) fn value(&self, index: usize) -> Result<&'c Value<'a>, Failure> {
        self.values.get(index).ok_or_else(Failure::no_overload)
    }

    pub(super) fn text(&self, index: usize) -> Result<&'c str, Failure> {
        argument!(self, index, Value::String(text) => &**text)
    }

    pub(super) fn int(&self, index: usize) -> Result<i64, Failure> {
        argument!(self, index, Value::Int(number) => *number)
    }

    pub(super) fn list(&self, index: usize) -> Result<&'c List<'a>, Failure> {
        argument!(self, index, Value::List(list) => list)
    }

    /// A count that may be left out or negative, and then sets no limit.
    pub(super) fn limit(&self, index: usize) -> usize {
        self.int(index).ok().and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX)
    }
}
