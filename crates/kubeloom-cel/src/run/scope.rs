//! The values of variables, and running programs over them.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use kubeloom_api::value::Value as Json;

use super::Interpreter;
use crate::meter::{Failure, Meter};
use crate::program::{CompileError, Program};
use crate::types::Type;
use crate::value::{AUTHORIZER, Authorizer, Check, Outcome, RESOURCE_CHECK, Value};

/// The values of variables, for any number of runs. It borrows their JSON, and copies none of it.
#[derive(Default)]
pub struct Scope<'a> {
    variables: Vec<(&'a str, Outcome<'a>)>,
    members: HashMap<&'a str, Member<'a>>,
    pub(super) authorizer: Option<&'a dyn Authorizer>,
    /// What is left of the present run's budget, unless it has been overdrawn.
    budget: Cell<Option<u64>>,
}

struct Member<'a> {
    program: Result<&'a Program, &'a CompileError>,
    value: RefCell<Option<Outcome<'a>>>,
}

impl<'a> Scope<'a> {
    /// Gives a variable the value of JSON that has no schema, in place of any that it had.
    pub fn bind(&mut self, name: &'a str, json: &'a Json) {
        self.set(name, Value::of_json(json, None));
    }

    /// The same for JSON that is read as `ty` says. Fields are then selected by their [escaped](crate::escape) names,
    /// and are absent if they are null or not declared.
    pub fn bind_as(&mut self, name: &'a str, json: &'a Json, ty: &'a Type) {
        self.set(name, Value::of_json(json, Some(ty)));
    }

    /// Makes a variable the object whose members are computed by these programs, each at most once and only when it
    /// is selected. Its error shows there, and its cost is taken from that run's budget. A scope has one such object.
    pub fn bind_lazily(
        &mut self,
        name: &'a str,
        members: impl IntoIterator<Item = (&'a str, Result<&'a Program, &'a CompileError>)>,
    ) {
        self.set(name, Ok(Value::Lazy));
        self.members =
            members.into_iter().map(|(name, program)| (name, Member { program, value: RefCell::default() })).collect();
    }

    /// Binds `authorizer`, and `authorizer.requestResource` to a check that lacks only its verb.
    pub fn authorize(&mut self, authorizer: &'a dyn Authorizer, request_resource: Check) {
        self.authorizer = Some(authorizer);
        self.set("authorizer", Ok(Value::Check(AUTHORIZER, Arc::default())));
        self.set("authorizer.requestResource", Ok(Value::Check(RESOURCE_CHECK, Arc::new(request_resource))));
    }

    /// Evaluates `program`, and takes its cost from `budget` whether or not it fails.
    pub fn run(&self, program: &Program, budget: &mut u64) -> Result<Output<'a>, Failure> {
        let outer = self.budget.replace(Some(*budget));
        let outcome = self.evaluate(program);
        *budget = self.budget.replace(outer).unwrap_or(0);
        outcome.map(Output)
    }

    fn set(&mut self, name: &'a str, value: Outcome<'a>) {
        self.variables.retain(|(own, _)| *own != name);
        self.variables.push((name, value));
    }

    fn evaluate(&self, program: &Program) -> Outcome<'a> {
        let meter = Meter::default();
        let outcome = Interpreter { scope: self, meter: &meter, locals: Vec::new() }.evaluate(&program.tree);
        self.budget.update(|budget| budget?.checked_sub(meter.spent()));
        self.budget.get().map_or(Err(Failure::OutOfBudget), |_| outcome)
    }

    pub(super) fn variable(&self, name: &str) -> Outcome<'a> {
        let bound = self.variables.iter().find(|(own, _)| *own == name);
        bound.map_or_else(|| Err(Failure::Error(format!("no such attribute(s): {name}"))), |(_, value)| value.clone())
    }

    pub(super) fn member(&self, name: &str) -> Option<Outcome<'a>> {
        let Member { program, value } = self.members.get(name)?;
        let refuse = |verb, why: &dyn fmt::Display| {
            Failure::Error(format!("composited variable {name:?} fails to {verb}: {why}"))
        };
        // Through `dyn(variables)`, a member can come to select itself.
        let Ok(mut value) = value.try_borrow_mut() else {
            return Some(Err(refuse("evaluate", &"it depends on itself")));
        };
        let compute = || match self.evaluate(program.map_err(|why| refuse("compile", why))?) {
            Err(failure) if failure != Failure::OutOfBudget => Err(refuse("evaluate", &failure)),
            outcome => outcome,
        };
        Some(value.get_or_insert_with(compute).clone())
    }
}

/// What a program gave.
#[derive(Clone)]
pub struct Output<'a>(Value<'a>);

impl Output<'_> {
    /// Its value, if it is a `bool`.
    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(flag) = self.0 { Some(flag) } else { None }
    }

    /// Its value, if it is a `string`.
    pub fn as_str(&self) -> Option<&str> {
        self.0.as_str()
    }

    /// Whether it is `null`.
    pub fn is_null(&self) -> bool {
        matches!(self.0, Value::Null)
    }

    /// The name of its type, such as `int` or `map`.
    pub fn type_name(&self) -> String {
        self.0.type_name()
    }
}

impl fmt::Debug for Output<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)
    }
}
