//! The macros that the parser leaves as calls, each rewritten with one that it knows.
//!
//! One with two variables, such as `all(key, value, test)`, becomes its namesake with one, over a list of pairs.
//! `optMap` and `optFlatMap` become a `map` over a list of at most one item.

use std::collections::HashMap;
use std::mem::take;
use std::sync::Arc;

use kube_cel::cel::common::ast::operators::INDEX;
use kube_cel::cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedEntryExpr, ListExpr, LiteralValue, MapEntryExpr, MapExpr,
};
use kube_cel::cel::objects::Map;
use kube_cel::cel::parser::Parser;
use kube_cel::cel::{Context, ExecutionError, IdedExpr, ResolveResult, Value as Cel};

use crate::tree::{call, variable};

const PAIRS_OF: &str = "@pairs";
const UNION_OF: &str = "@union";
const PAIR: &str = "@pair";

pub fn add_functions(context: &mut Context<'_>) {
    context.add_function(PAIRS_OF, pairs_of);
    context.add_function(UNION_OF, union_of);
}

/// Rewrites `node` if it is such a macro.
pub fn expand(node: &mut IdedExpr) {
    if let Expr::Call(own) = &mut node.expr
        && let Some(expanded) = over_pairs(own).or_else(|| over_optional(own))
    {
        *node = expanded;
    }
}

fn over_pairs(own: &mut CallExpr) -> Option<IdedExpr> {
    let ([key, value, bodies @ ..], Some(range)) = (own.args.as_mut_slice(), &mut own.target) else { return None };
    let (Expr::Ident(key), Expr::Ident(value)) = (&key.expr, &value.expr) else { return None };
    let name = own.func_name.as_str();
    let mut expanded = comprehension(match (name, bodies.len()) {
        ("all", 1) => "range.all(pair, first)",
        ("exists", 1) => "range.exists(pair, first)",
        ("existsOne" | "exists_one", 1) => "range.exists_one(pair, first)",
        ("transformList" | "transformMap" | "transformMapEntry", 1) => "range.map(pair, first)",
        ("transformList" | "transformMap" | "transformMapEntry", 2) => "range.map(pair, first, second)",
        _ => return None,
    })?;
    if let ("transformMap", [.., result]) = (name, &mut *bodies) {
        let entry =
            EntryExpr::MapEntry(MapEntryExpr { key: variable(key.clone()), value: take(result), optional: false });
        *result = node(Expr::Map(MapExpr { entries: vec![IdedEntryExpr { id: 0, expr: entry }] }));
    }
    expanded.iter_range = call(PAIRS_OF, vec![take(range)]);
    expanded.iter_var = PAIR.into();
    for (body, placeholder) in bodies.iter_mut().zip(["first", "second"]) {
        *find(&mut expanded.loop_step, placeholder)? = bind(key, 0, bind(value, 1, take(body)));
    }
    let expanded = node(Expr::Comprehension(expanded));
    Some(if name.starts_with("transformMap") { call(UNION_OF, vec![expanded]) } else { expanded })
}

fn over_optional(own: &mut CallExpr) -> Option<IdedExpr> {
    let ([name, body], Some(optional)) = (own.args.as_mut_slice(), &mut own.target) else { return None };
    let (Expr::Ident(name), "optMap" | "optFlatMap") = (&name.expr, own.func_name.as_str()) else { return None };
    let mut expanded = comprehension("range.map(item, first)")?;
    let as_list = |optional| node(Expr::List(ListExpr { elements: vec![optional], optional_indices: vec![0] }));
    let is_flat = own.func_name == "optFlatMap";
    expanded.iter_range = as_list(take(optional));
    expanded.iter_var.clone_from(name);
    // The interpreter unwraps an optional that a loop gathers, so that is gathered as a list.
    *find(&mut expanded.loop_step, "first")? = if is_flat { as_list(take(body)) } else { take(body) };
    let result = call("first", vec![node(Expr::Comprehension(expanded))]);
    let empty = node(Expr::List(ListExpr::default()));
    Some(if is_flat { call("first", vec![call("orValue", vec![result, empty])]) } else { result })
}

fn comprehension(template: &str) -> Option<Box<ComprehensionExpr>> {
    let Expr::Comprehension(expanded) = Parser::new().parse(template).ok()?.expr else { return None };
    Some(expanded)
}

fn node(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}

/// The use of a variable among calls and lists.
fn find<'a>(node: &'a mut IdedExpr, name: &str) -> Option<&'a mut IdedExpr> {
    if matches!(&node.expr, Expr::Ident(own) if own == name) {
        return Some(node);
    }
    match &mut node.expr {
        Expr::Call(CallExpr { args: parts, .. }) | Expr::List(ListExpr { elements: parts, .. }) => {
            parts.iter_mut().find_map(|part| find(part, name))
        }
        _ => None,
    }
}

/// `body`, with `name` for one side of the pair. CEL binds a name by a loop of no turns.
fn bind(name: &str, side: i64, body: IdedExpr) -> IdedExpr {
    node(Expr::Comprehension(Box::new(ComprehensionExpr {
        iter_range: node(Expr::List(ListExpr::default())),
        iter_var: "@none".into(),
        iter_var2: None,
        accu_var: name.into(),
        accu_init: call(INDEX, vec![variable(PAIR.into()), node(Expr::Literal(LiteralValue::Int(side.into())))]),
        loop_cond: node(Expr::Literal(LiteralValue::Boolean(false.into()))),
        loop_step: variable(name.into()),
        result: body,
    })))
}

/// A list's items with their positions, or a map's values with their keys.
fn pairs_of(range: Cel) -> ResolveResult {
    let pair = |key: Cel, value: &Cel| Cel::List(Arc::new(vec![key, value.clone()]));
    Ok(Cel::List(Arc::new(match &range {
        Cel::List(items) => (0..).zip(items.iter()).map(|(index, item)| pair(Cel::Int(index), item)).collect(),
        Cel::Map(entries) => entries.map.iter().map(|(key, value)| pair(key.into(), value)).collect(),
        _ => return Err(ExecutionError::NoSuchOverload),
    })))
}

/// One map with the entries of all `maps`, no two of which may share a key.
fn union_of(maps: Arc<Vec<Cel>>) -> ResolveResult {
    let mut union = HashMap::new();
    for entries in maps.iter() {
        let Cel::Map(entries) = entries else { return Err(ExecutionError::NoSuchOverload) };
        for (key, value) in entries.map.iter() {
            if union.insert(key.clone(), value.clone()).is_some() {
                return Err(ExecutionError::function_error("insert", format!("key {key} already exists")));
            }
        }
    }
    Ok(Cel::Map(Map { map: Arc::new(union) }))
}
