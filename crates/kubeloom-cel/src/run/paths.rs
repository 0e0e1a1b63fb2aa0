//! Selections and indexing, such as `self.ports[0].?name`.

use super::Interpreter;
use crate::meter::Failure;
use crate::tree::{Access, Expr, Node, descend};
use crate::value::{Outcome, Value};

/// Where a path has led so far. Once it has met an optional, what is missing further on is no error.
enum Reached<'a> {
    Certain(Value<'a>),
    Optional(Option<Value<'a>>),
}

/// What a path costs apart from its steps. One that is only tested, or that starts at a conditional, has no such cost.
pub fn own_cost(expr: &Expr) -> u64 {
    let mut start = expr;
    while let (Node::Select(_, Access::Plain | Access::Optional) | Node::Index(_), [operand, ..]) =
        (&start.node, &start.operands[..])
    {
        start = operand;
    }
    match (&expr.node, &start.node) {
        (Node::Select(_, Access::Test), _) | (_, Node::Conditional) => 0,
        (Node::Name(_) | Node::Select(..) | Node::Index(_), _) => 1,
        _ => 0,
    }
}

impl<'r, 'a> Interpreter<'r, 'a> {
    pub(super) fn path(&mut self, expr: &'r Expr) -> Outcome<'a> {
        match (self.follow(expr)?, &expr.node) {
            (Reached::Optional(found), Node::Select(_, Access::Test)) => Ok(Value::Bool(found.is_some())),
            (Reached::Optional(found), _) => Value::optional(found),
            (Reached::Certain(value), _) => Ok(value),
        }
    }

    fn follow(&mut self, expr: &'r Expr) -> Result<Reached<'a>, Failure> {
        let (Node::Select(_, access) | Node::Index(access), [operand, key @ ..]) = (&expr.node, &expr.operands[..])
        else {
            // Upstream selects from the plain JSON that an optional holds, as if it had no schema.
            return Ok(match self.resolve(expr)? {
                Value::Optional(held) => Reached::Optional(held.map(|held| Value::clone(&held).untyped())),
                value => Reached::Certain(value),
            });
        };
        let (container, is_optional) = match descend(|| self.follow(operand))? {
            Reached::Certain(value) => (value, *access != Access::Plain),
            Reached::Optional(Some(value)) => (value, true),
            absent => return Ok(absent),
        };
        let found = match (&expr.node, key) {
            (Node::Select(field, _), _) => {
                self.select(&container, field)?.ok_or_else(|| missing(is_optional, "no such key", field))
            }
            (_, [key]) => {
                let (key, complaint) = (
                    self.resolve(key)?,
                    if matches!(container, Value::List(_)) { "index out of bounds" } else { "no such key" },
                );
                self.index(&container, &key)?.ok_or_else(|| missing(is_optional, complaint, &key))
            }
            _ => return Err(Failure::no_overload()),
        };
        self.meter.charge((found.is_ok() || *access == Access::Test || !is_optional).into())?;
        match found {
            Ok(value) => Ok(if is_optional { Reached::Optional(Some(value)) } else { Reached::Certain(value) }),
            Err(failure) => failure.map_or(Ok(Reached::Optional(None)), Err),
        }
    }

    fn select(&self, container: &Value<'a>, field: &str) -> Result<Option<Value<'a>>, Failure> {
        match container {
            Value::Map(map) => self.read(map.select(field)),
            Value::Lazy => self.scope.member(field).transpose(),
            Value::List(_) => Err(Failure::new("unsupported index type 'string' in list")),
            _ => Ok(None),
        }
    }

    fn index(&self, container: &Value<'a>, key: &Value<'a>) -> Result<Option<Value<'a>>, Failure> {
        match (container, key) {
            (_, Value::String(field)) => self.meter.scan(field.len()).and_then(|()| self.select(container, field)),
            (Value::Map(map), _) => map.get(key, self.meter),
            (Value::List(list), _) => match key.as_double() {
                Some(index) if index.fract() != 0.0 => {
                    Err(Failure::Error(format!("unsupported index value {key} in list")))
                }
                Some(index) => self.read(list.get(index as usize).filter(|_| index >= 0.0)),
                None => Err(Failure::Error(format!("unsupported index type '{}' in list", key.type_name()))),
            },
            _ => Ok(None),
        }
    }

    /// Bytes are decoded each time that they are read from JSON.
    fn read(&self, found: Option<Outcome<'a>>) -> Result<Option<Value<'a>>, Failure> {
        if let Some(Ok(Value::Bytes(bytes))) = &found {
            self.meter.scan(bytes.len())?;
        }
        found.transpose()
    }
}

/// The error of a step that finds nothing, unless it may.
fn missing(is_optional: bool, complaint: &str, key: impl std::fmt::Display) -> Option<Failure> {
    (!is_optional).then(|| Failure::Error(format!("{complaint}: {key}")))
}
