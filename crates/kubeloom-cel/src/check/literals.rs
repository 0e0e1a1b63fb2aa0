//! The mistakes that literals show once types are known: a malformed duration, time, pattern or format string, and a
//! list or a map of mixed types.

use super::mismatch;
use crate::issues::Issues;
use crate::library;
use crate::library::printf::{self, Piece, Verb};
use crate::re2::Pattern;
use crate::tree::{Call, Expr, Node, descend};
use crate::types::Type;

/// Within a call of `format`, elements `may_mix`.
pub fn validate(expr: &Expr, mut may_mix: bool, issues: &mut Issues) {
    let operands = &expr.operands[..];
    match &expr.node {
        Node::Call(call) if call.name == "format" => {
            may_mix = true;
            if let [template, Expr { node: Node::List(_), operands: arguments, .. }] = operands
                && let Some(template) = template.constant().and_then(|template| template.as_str())
                && let Err((at, why)) = format_call(template, arguments)
            {
                issues.report(at.unwrap_or(expr.at), why);
            }
        }
        Node::Call(call) => argument(call, operands, issues),
        Node::List(marks) if !may_mix => {
            misfits(operands.iter().zip(marks.iter().copied())).take(1).for_each(|(at, why)| issues.report(at, why));
        }
        Node::Map(marks) if !may_mix => {
            let keys = misfits(operands.iter().step_by(2).map(|key| (key, false)));
            let values = misfits(operands.iter().skip(1).step_by(2).zip(marks.iter().copied()));
            keys.chain(values).for_each(|(at, why)| issues.report(at, why));
        }
        _ => {}
    }
    operands.iter().for_each(|operand| descend(|| validate(operand, may_mix, issues)));
}

/// Checks a call's first argument. For `matches` as a function that is the text, which upstream takes for the pattern.
fn argument(call: &Call, operands: &[Expr], issues: &mut Issues) {
    let Some(argument) = operands.get(usize::from(call.is_method)) else { return };
    let is_valid = match (call.name.as_str(), argument.constant()) {
        ("duration" | "timestamp", Some(value)) => library::convert_constant(&call.overloads, value).is_ok(),
        ("matches", Some(value)) => value.as_str().is_none_or(|source| Pattern::parse(source).is_ok()),
        _ => true,
    };
    if !is_valid {
        issues.report(argument.at, format_args!("invalid {} argument", call.name));
    }
}

/// The elements whose type is not the first one's.
fn misfits<'e>(elements: impl Iterator<Item = (&'e Expr, bool)>) -> impl Iterator<Item = (usize, String)> {
    let mut types = elements.map(|(own, is_marked)| (own.at, own.ty.held().filter(|_| is_marked).unwrap_or(&own.ty)));
    let wanted = types.next().map(|(_, ty)| ty);
    types.filter_map(move |(at, ty)| wanted.filter(|wanted| *wanted != ty).map(|wanted| (at, mismatch(wanted, ty))))
}

fn format_call(template: &str, arguments: &[Expr]) -> Result<(), (Option<usize>, String)> {
    let mut used = 0;
    for piece in printf::pieces(template, arguments.len()) {
        if let Piece::Clause { verb, argument, .. } = piece.map_err(|why| (None, why))? {
            used += 1;
            if let Some(Expr { at, ty, .. }) = unprintable(&arguments[argument], verb) {
                return Err((Some(*at), verb.refusal(ty.name())));
            }
        }
    }
    match arguments.len() {
        given if given > used => {
            Err((None, format!("too many arguments supplied to string.format (expected {used}, got {given})")))
        }
        _ => Ok(()),
    }
}

/// The argument, or the element within it, that `verb` cannot print.
fn unprintable(argument: &Expr, verb: Verb) -> Option<&Expr> {
    if argument.ty != Type::DYN && !verb.takes(&argument.ty.kind) {
        return Some(argument);
    }
    let is_literal = matches!(argument.node, Node::List(_) | Node::Map(_));
    argument.operands.iter().filter(|_| is_literal).find_map(|element| unprintable(element, verb))
}
