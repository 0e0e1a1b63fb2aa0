//! Does once, when a program is compiled, what depends only on constants.
//!
//! It folds exactly what upstream folds, since that is free when the program runs, and its errors refuse the program.

use crate::library::{self, CONVERSIONS, price::Price};
use crate::literal;
use crate::meter::{Failure, Meter};
use crate::re2::Pattern;
use crate::tree::{Call, Expr, Node, descend};
use crate::value::{List, MapBuilder, Value};

pub fn fold(expr: &mut Expr) -> Result<(), Failure> {
    expr.operands.iter_mut().try_for_each(|operand| descend(|| fold(operand)))?;
    let constants = || expr.operands.iter().filter_map(Expr::constant).cloned().map(Ok);
    let (is_constant, meter) = (expr.operands.iter().all(|own| own.constant().is_some()), &Meter::default());
    let (node, kept) = match &mut expr.node {
        Node::List(marks) if is_constant => (Node::Constant(literal::list(constants(), marks, meter)?), 0),
        Node::Map(marks) if is_constant => (Node::Constant(literal::map(constants(), marks, meter)?), 0),
        Node::Call(call) => match simplify(call, &expr.operands)? {
            Some(simpler) => simpler,
            None => return Ok(()),
        },
        Node::Index(_) => return expr.operands.get(1).and_then(Expr::constant).map_or(Ok(()), check_key),
        _ => return Ok(()),
    };
    expr.node = node;
    expr.operands.truncate(kept);
    Ok(())
}

/// Upstream's refusal of a constant index names its type in Go.
fn check_key(key: &Value<'_>) -> Result<(), Failure> {
    let go_type = match key {
        Value::Null => "types.Null",
        Value::Bytes(_) => "types.Bytes",
        Value::Duration(_) => "types.Duration",
        Value::Timestamp(_) => "types.Timestamp",
        Value::List(_) => "*types.baseList",
        Value::Map(_) => "*types.baseMap",
        _ => return Ok(()),
    };
    Err(Failure::Error(format!("invalid qualifier type: {go_type}")))
}

/// What takes a call's place, if anything does, and how many of its operands that keeps.
fn simplify(call: &mut Call, operands: &[Expr]) -> Result<Option<(Node, usize)>, Failure> {
    let [first, second] = [0, 1].map(|index| operands.get(index).and_then(Expr::constant));
    Ok(match (call.name.as_str(), first, second) {
        (name @ ("or" | "orValue"), ..) => Some((Node::Fallback { unwraps: name == "orValue" }, 2)),
        (name, Some(value), _) if CONVERSIONS.contains(&name) => {
            Some((Node::Constant(library::convert_constant(&call.overloads, value)?), 0))
        }
        ("@in", _, Some(Value::List(list))) if matches!(call.overloads[..], [only] if only.price == Price::Member) => {
            among(list)?
        }
        ("matches" | "find" | "findAll", _, Some(Value::String(source))) => {
            call.pattern = Some(Box::new(Pattern::parse(source).map_err(Failure::new)?));
            None
        }
        _ => None,
    })
}

fn among(list: &List<'static>) -> Result<Option<(Node, usize)>, Failure> {
    let mut set = MapBuilder::default();
    for item in list.iter() {
        let item @ (Value::Bool(_) | Value::Int(_) | Value::Uint(_) | Value::Double(_) | Value::String(_)) = item?
        else {
            return Ok(None);
        };
        set.set(item, Some(Value::Null), &Meter::default())?;
    }
    Ok(Some(if list.len() == 0 { (Node::Constant(Value::Bool(false)), 0) } else { (Node::Among(set.finish()?), 1) }))
}
