//! From source to a program: parsing, checking, the estimate and folding.

use std::collections::BTreeSet;
use std::fmt;

use crate::environment::Environment;
use crate::issues::Issues;
use crate::tree::Expr;
use crate::types::Type;
use crate::{check, estimate, fold, syntax};

/// A checked expression, which any number of [`Scope`](crate::Scope)s and threads can run.
pub struct Program {
    pub(crate) tree: Expr,
    read: BTreeSet<String>,
    max_cost: u64,
}

/// Why an expression is refused. It prints as upstream words it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CompileError {
    /// Its syntax or its types are wrong. Each mistake begins `ERROR: <input>:1:5:`, and quotes its line.
    #[error("compilation failed: {0}")]
    Invalid(String),
    /// A part of it that is constant always fails, such as `int('a')`.
    #[error("program instantiation failed: {0}")]
    Unrunnable(String),
}

impl Program {
    /// Compiles an expression that may read what `environment` declares.
    pub fn compile(source: &str, environment: &Environment) -> Result<Self, CompileError> {
        let mut issues = Issues::default();
        let checked = syntax::parse(source, environment.has_bind, &mut issues).map(|mut tree| {
            let read = check::check(&mut tree, environment, &mut issues);
            (tree, read)
        });
        let Some((mut tree, read)) = checked.filter(|_| issues.count() == 0) else {
            return Err(CompileError::Invalid(issues.render(source)));
        };
        let max_cost = estimate::max_cost(&tree, environment);
        fold::fold(&mut tree).map_err(|why| CompileError::Unrunnable(why.to_string()))?;
        Ok(Self { tree, read, max_cost })
    }

    /// Whether it reads a variable of this name. One that a loop binds counts too.
    pub fn reads(&self, variable: &str) -> bool {
        self.read.contains(variable)
    }

    /// The type of what it gives.
    pub fn result_type(&self) -> &Type {
        &self.tree.ty
    }

    /// What upstream estimates that one run costs at worst, from the bounds of the variables' types.
    pub fn max_cost(&self) -> u64 {
        self.max_cost
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").field("result_type", self.result_type()).finish_non_exhaustive()
    }
}
