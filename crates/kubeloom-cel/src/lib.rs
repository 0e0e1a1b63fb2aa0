//! Kubernetes' CEL: the checker, the cost estimate and evaluation, over declared variables.
//!
//! The caller declares variables and their [`Type`]s in an [`Environment`], compiles a [`Program`] once, and runs it
//! in a [`Scope`] that borrows JSON. Which expressions compile, what they cost and how they fail all follow upstream.
//!
//! No CEL crate is used. None estimates or meters cost as upstream does, which takes a hand in every step of checking
//! and of evaluation, and none reads JSON in place by a schema. That would leave one as a parser only.
//!
//! This crate must not know kinds: what the variables are called, where their types come from, or how a verdict is
//! reported.
//!
//! ```
//! use kubeloom_cel::{Environment, Program, Scope, Type};
//!
//! let environment = Environment::default().variable("object", Type::DYN);
//! let program = Program::compile("object.replicas <= 5", &environment)?;
//! assert_eq!(program.result_type(), &Type::BOOL);
//!
//! let (object, mut budget) = (kubeloom_api::value::json!({"replicas": 3}), 1_000);
//! let mut scope = Scope::default();
//! scope.bind("object", &object);
//! assert_eq!(scope.run(&program, &mut budget)?.as_bool(), Some(true));
//! assert_eq!(budget, 997);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod environment;
mod estimate;
mod fold;
mod issues;
mod library;
mod literal;
mod meter;
mod names;
mod program;
pub mod re2;
mod run;
mod syntax;
mod tree;
mod types;
mod value;

pub use environment::Environment;
pub use library::{is_url, is_url_with_host};
pub use meter::Failure;
pub use names::{escape, is_reserved};
pub use program::{CompileError, Program};
pub use run::{Output, Scope};
pub use types::Type;
pub use value::{Authorizer, Check, Decision};
