//! Building the interpreter's syntax trees, which are also the only way to call its functions.

use kube_cel::cel::common::ast::{CallExpr, Expr, LiteralValue};
use kube_cel::cel::{Context, IdedExpr, ResolveResult, Value as Cel};

pub fn call(function: &str, args: Vec<IdedExpr>) -> IdedExpr {
    IdedExpr { id: 0, expr: Expr::Call(CallExpr { func_name: function.to_owned(), target: None, args }) }
}

pub fn variable(name: String) -> IdedExpr {
    IdedExpr { id: 0, expr: Expr::Ident(name) }
}

pub fn text(literal: &str) -> IdedExpr {
    IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::String(literal.into())) }
}

/// Calls a function of `context` as a method of the first of `values`.
pub fn call_method(context: &Context<'_>, name: &str, values: &[Cel]) -> ResolveResult {
    let mut scope = context.new_inner_scope();
    let mut operands = values.iter().enumerate().map(|(index, value)| {
        scope.add_variable_from_value(format!("@{index}"), value.clone());
        variable(format!("@{index}"))
    });
    let method =
        CallExpr { func_name: name.to_owned(), target: operands.next().map(Box::new), args: operands.collect() };
    scope.resolve(&IdedExpr { id: 0, expr: Expr::Call(method) })
}
