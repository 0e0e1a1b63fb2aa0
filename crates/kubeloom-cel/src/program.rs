//! From source to a program: parsing, the estimate and the check.

use std::collections::BTreeSet;
use std::thread;

use kube_cel::cel::IdedExpr;
use kube_cel::cel::parser::Parser;

use crate::checker::{Checker, Refusal};
use crate::cost;
use crate::types::Variable;

const MAX_LENGTH: usize = 16 << 10;
/// How deeply upstream lets brackets nest.
const MAX_BRACKETS: u16 = 249;
/// The parser recurses once for each operator, so it gets a stack that the longest source cannot exhaust.
const PARSER_STACK: usize = 512 << 20;

/// A checked expression, which a [`Scope`](crate::Scope) can run.
pub struct Program {
    pub(crate) expression: IdedExpr,
    /// How many levels the expression has.
    pub(crate) depth: usize,
    read: BTreeSet<String>,
    result: Option<&'static str>,
    cost: u64,
}

impl Program {
    /// Compiles an expression that may read `variables`. This starts a thread, so keep the program for later runs.
    pub fn compile(source: &str, variables: &[Variable<'_>]) -> Result<Self, Refusal> {
        parse(source, |mut expression| {
            // The checker rewrites the expression, and upstream prices it as it was written.
            let cost = cost::estimate(&expression, variables);
            let mut checker = Checker::new(variables, false);
            let result = checker.check(&mut expression)?.name();
            Ok(Self { expression, depth: checker.deepest, read: checker.read, result, cost })
        })
    }

    /// Checks an expression that will not be run, and gives its [`result_type`](Self::result_type). Unlike in
    /// [`compile`](Self::compile), a function that is not known here is [unsupported](Refusal::Unsupported), since
    /// upstream may offer it in that place.
    pub fn check(source: &str, variables: &[Variable<'_>]) -> Result<Option<&'static str>, Refusal> {
        parse(source, |mut expression| Ok(Checker::new(variables, true).check(&mut expression)?.name()))
    }

    /// Whether it reads a variable of this name. One that a loop binds counts too.
    pub fn reads(&self, variable: &str) -> bool {
        self.read.contains(variable)
    }

    /// The type of its result, if that is known to be `bool`, `double`, `int` or `string`.
    pub fn result_type(&self) -> Option<&'static str> {
        self.result
    }

    /// What one run is estimated to cost at worst: upstream's figure, or a lower one.
    pub fn cost(&self) -> u64 {
        self.cost
    }
}

/// Parses `source`, and hands the tree to `then` on the same large stack.
fn parse<T: Send>(source: &str, then: impl FnOnce(IdedExpr) -> Result<T, Refusal> + Send) -> Result<T, Refusal> {
    if source.len() > MAX_LENGTH {
        return Err(Refusal::Unsupported(format!("it is longer than {MAX_LENGTH} bytes")));
    }
    let work = || {
        let parsed = Parser::new().max_recursion_depth(MAX_BRACKETS).enable_optional_syntax(true).parse(source);
        then(parsed.map_err(|errors| Refusal::Invalid(errors.to_string()))?)
    };
    thread::scope(|scope| {
        let parser = thread::Builder::new().stack_size(PARSER_STACK).spawn_scoped(scope, work);
        let outcome = parser.map_err(|error| Refusal::Unsupported(error.to_string()))?.join();
        outcome.unwrap_or_else(|_| Err(Refusal::Invalid("ERROR: Syntax error".into())))
    })
}
