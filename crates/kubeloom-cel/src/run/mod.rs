//! The interpreter, which charges as upstream's does: one for a variable and one for each selection from it, a call's
//! price, and nothing for constants or logic.

mod loops;
mod paths;
mod scope;

pub use scope::{Output, Scope};

use crate::library::price::{NEW_LIST, NEW_MAP};
use crate::library::{self, Arguments};
use crate::literal;
use crate::meter::{Failure, Meter};
use crate::tree::{Call, Expr, Node, descend};
use crate::value::{Outcome, Value};

struct Interpreter<'r, 'a> {
    scope: &'r Scope<'a>,
    meter: &'r Meter,
    /// What the macros around the present expression bind, the innermost last. An error shows only where it is read.
    locals: Vec<(&'r str, Outcome<'a>)>,
}

impl<'r, 'a> Interpreter<'r, 'a> {
    fn evaluate(&mut self, expr: &'r Expr) -> Outcome<'a> {
        self.meter.charge(paths::own_cost(expr))?;
        self.resolve(expr)
    }

    /// Evaluates a branch or a key, where the start of a path is free.
    fn resolve(&mut self, expr: &'r Expr) -> Outcome<'a> {
        self.meter.step(1)?;
        if expr.operands.is_empty() { self.compute(expr) } else { descend(|| self.compute(expr)) }
    }

    fn compute(&mut self, expr: &'r Expr) -> Outcome<'a> {
        match (&expr.node, &expr.operands[..]) {
            (Node::Constant(value), _) => Ok(value.clone()),
            (Node::Name(name), _) => self.variable(name),
            (Node::Select(..) | Node::Index(_), _) => self.path(expr),
            (Node::Call(call), operands) => self.call(call, operands),
            (Node::And, terms) => self.logic(terms, false),
            (Node::Or, terms) => self.logic(terms, true),
            (Node::Conditional, [condition, then, otherwise]) => {
                let branch = if self.test(condition)? { then } else { otherwise };
                self.resolve(branch)
            }
            (Node::List(marks), items) => {
                let meter = self.meter;
                meter.charge(NEW_LIST)?;
                literal::list(items.iter().map(|item| self.evaluate(item)), marks, meter)
            }
            (Node::Map(marks), entries) => {
                let meter = self.meter;
                meter.charge(NEW_MAP)?;
                literal::map(entries.iter().map(|part| self.evaluate(part)), marks, meter)
            }
            (Node::Among(constants), [operand]) => {
                Ok(Value::Bool(constants.get(&self.evaluate(operand)?, self.meter)?.is_some()))
            }
            (Node::Fallback { unwraps }, [optional, fallback]) => match self.evaluate(optional)? {
                Value::Optional(None) => self.evaluate(fallback),
                Value::Optional(Some(held)) if *unwraps => Ok(Value::clone(&held)),
                other => Ok(other),
            },
            (Node::Loop(own), [range, filter @ .., body]) => self.comprehension(own, range, filter.first(), body),
            (Node::Bind(name), [value, body]) => {
                let value = self.attempt(|own| own.evaluate(value))?;
                self.with_local(name, value, body)
            }
            (Node::OptMap { name, is_flat }, [optional, body]) => self.opt_map(optional, name, body, *is_flat),
            _ => Err(Failure::no_overload()),
        }
    }

    fn variable(&self, name: &str) -> Outcome<'a> {
        let local = self.locals.iter().rfind(|(own, _)| *own == name);
        match local.map_or_else(|| self.scope.variable(name), |(_, local)| local.clone())? {
            // Upstream rebuilds an optional that it reads, such as `oldSelf`, from plain JSON.
            Value::Optional(Some(held)) => Value::optional(Some(Value::clone(&held).untyped())),
            value => Ok(value),
        }
    }

    /// Sets an error aside, but not what ends the run.
    fn attempt<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Failure>,
    ) -> Result<Result<T, Failure>, Failure> {
        match work(self) {
            Err(Failure::Error(why)) => self.meter.step(why.len() / 16).map(|()| Err(Failure::Error(why))),
            Err(fatal) => Err(fatal),
            done => Ok(done),
        }
    }

    fn test(&mut self, condition: &'r Expr) -> Result<bool, Failure> {
        if let Value::Bool(flag) = self.evaluate(condition)? { Ok(flag) } else { Err(Failure::no_overload()) }
    }

    /// A term that is `decisive` outweighs the errors of the others, wherever they stand.
    fn logic(&mut self, terms: &'r [Expr], decisive: bool) -> Outcome<'a> {
        let mut verdict = Ok(!decisive);
        for term in terms {
            match self.attempt(|own| own.test(term))? {
                Ok(flag) if flag == decisive => return Ok(Value::Bool(decisive)),
                other => verdict = verdict.and(other),
            }
        }
        verdict.map(Value::Bool)
    }

    fn call(&mut self, call: &Call, operands: &'r [Expr]) -> Outcome<'a> {
        let values = match operands {
            // Upstream computes, and pays for, the second of two even if the first has failed.
            [first, second] => {
                let (first, second) =
                    (self.attempt(|own| own.evaluate(first))?, self.attempt(|own| own.evaluate(second))?);
                first.and_then(|first| Ok(vec![first, second?]))
            }
            _ => operands.iter().map(|operand| self.evaluate(operand)).collect(),
        };
        let values = &values.or_else(|failure| self.meter.charge(1).and(Err(failure)))?;
        let (pattern, authorizer) = (call.pattern.as_deref(), self.scope.authorizer);
        library::call(&call.overloads, &Arguments { name: &call.name, values, meter: self.meter, pattern, authorizer })
    }

    fn with_local(&mut self, name: &'r str, value: Outcome<'a>, body: &'r Expr) -> Outcome<'a> {
        self.locals.push((name, value));
        let result = self.evaluate(body);
        self.locals.pop();
        result
    }

    fn opt_map(&mut self, optional: &'r Expr, name: &'r str, body: &'r Expr, is_flat: bool) -> Outcome<'a> {
        let before = self.meter.spent();
        let held = match self.evaluate(optional)? {
            Value::Optional(Some(held)) => Value::clone(&held),
            Value::Optional(None) => return self.meter.charge(2).and(Value::optional(None)),
            other => return Err(Failure::Error(format!("no such overload: hasValue({})", other.type_name()))),
        };
        // Upstream computes the optional a second time, to unwrap what it has tested.
        self.meter.charge(self.meter.spent() - before + 2 + u64::from(!is_flat))?;
        let mapped = self.with_local(name, Ok(held), body)?;
        if is_flat { Ok(mapped) } else { Value::optional(Some(mapped)) }
    }
}
