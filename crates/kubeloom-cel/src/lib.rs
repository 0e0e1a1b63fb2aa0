//! Kubernetes' CEL: the checker, the cost estimate and evaluation, over declared variables.
//!
//! The caller declares each [`Variable`] with its [`Type`], compiles a [`Program`] once, and runs it in a [`Scope`]
//! that holds JSON values. The `kube-cel` crate parses and interprets. This one checks what it parses, corrects it
//! where it would give another verdict than upstream, and bounds its time, memory and stack.
//!
//! It must not know kinds: what the variables are called, where their types come from, or how a verdict is reported.
//!
//! ```
//! use kubeloom_cel::{Program, Scope, Variable};
//!
//! let object = Variable { name: "object", ty: None, is_optional: false };
//! let program = Program::compile("object.replicas <= 5", &[object])?;
//!
//! let mut scope = Scope::default();
//! scope.bind(object, &serde_json::json!({"replicas": 3}));
//! let mut budget = 1_000;
//! assert_eq!(scope.run(&program, &mut budget)?.as_bool(), Some(true));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checker;
mod convert;
mod cost;
mod functions;
mod library;
mod macros;
mod memory;
mod meter;
mod names;
mod program;
pub mod re2;
mod scope;
mod tree;
mod types;

pub use checker::Refusal;
pub use names::mentions;
pub use program::Program;
pub use scope::{Failure, Output, Scope};
pub use types::{Class, Format, Type, Variable};
