//! All the functions that a program can call.

use std::sync::LazyLock;

use kube_cel::KubeCelExt;
use kube_cel::cel::{Context, ExecutionError};

use crate::tree::{call, text};
use crate::{library, macros, memory};

pub static FUNCTIONS: LazyLock<Context<'static>> = LazyLock::new(|| {
    let mut context = Context::default().with_all();
    library::add_functions(&mut context);
    macros::add_functions(&mut context);
    memory::add_functions(&mut context);
    context
});

/// The interpreter does not list its functions, but says so when it is asked to call one that it lacks.
pub fn has_function(name: &str) -> bool {
    let outcome = FUNCTIONS.resolve(&call(name, vec![text(""); 3]));
    !matches!(outcome, Err(ExecutionError::UndeclaredReference(_)))
}
