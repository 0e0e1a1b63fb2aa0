//! The calls that bind names or test for a field, and so are no functions.

use crate::tree::{Access, Expr, Fold, Loop, Node};

/// The place of a mistake, and upstream's words for it.
type Expanded<T = Expr> = Result<T, (usize, String)>;

const SIMPLE_NAME: &str = "argument must be a simple name";

/// The tree of a call, which is a macro's if it has the name and the number of operands of one.
pub fn expand(name: &str, is_method: bool, mut operands: Vec<Expr>, at: usize, has_bind: bool) -> Expanded {
    let (fold, names) = match (name, is_method, operands.len()) {
        ("has", false, 1) => return presence(operands.remove(0), at),
        ("bind", true, 4) if has_bind && matches!(&operands[0].node, Node::Name(name) if name == "cel") => {
            let name = variable(operands.remove(1), "cel.bind() variable names must be simple identifiers")?;
            return Ok(Expr::new(Node::Bind(name), operands.split_off(1), at));
        }
        ("optMap" | "optFlatMap", true, 3) => {
            let is_flat = name == "optFlatMap";
            let name = variable(operands.remove(1), &format!("{name}() variable name must be a simple identifier"))?;
            return Ok(Expr::new(Node::OptMap { name, is_flat }, operands, at));
        }
        ("all", true, count @ (3 | 4)) => (Fold::All, count - 2),
        ("exists", true, count @ (3 | 4)) => (Fold::Exists, count - 2),
        ("exists_one", true, count @ (3 | 4)) | ("existsOne", true, count @ 4) => (Fold::ExistsOne, count - 2),
        ("map", true, 3 | 4) | ("filter", true, 3) => (Fold::List, 1),
        ("transformList", true, 4 | 5) => (Fold::List, 2),
        ("transformMap", true, 4 | 5) => (Fold::Values, 2),
        ("transformMapEntry", true, 4 | 5) => (Fold::Entries, 2),
        _ => return Ok(Expr::call(name, is_method, operands, at)),
    };
    let places = [operands[1].at, operands[2].at];
    let complaint = if matches!(name, "map" | "filter") { "argument is not an identifier" } else { SIMPLE_NAME };
    let first = variable(operands.remove(1), complaint)?;
    let second = (names == 2).then(|| variable(operands.remove(1), complaint)).transpose()?;
    if second.as_ref() == Some(&first) {
        return Err((places[1], format!("duplicate variable name: {first}")));
    }
    if name == "filter" {
        operands.push(Expr::new(Node::Name(first.clone()), Vec::new(), places[0]));
    }
    Ok(Expr::new(Node::Loop(Loop { fold, first, second }), operands, at))
}

fn presence(selection: Expr, at: usize) -> Expanded {
    match selection.node {
        Node::Select(field, Access::Plain | Access::Test) => {
            Ok(Expr { node: Node::Select(field, Access::Test), at, ..selection })
        }
        _ => Err((selection.at, "invalid argument to has() macro".into())),
    }
}

fn variable(operand: Expr, complaint: &str) -> Expanded<String> {
    match operand.node {
        Node::Name(name) if name == "__result__" => {
            Err((operand.at, "iteration variable overwrites accumulator variable".into()))
        }
        Node::Name(name) => Ok(name),
        _ => Err((operand.at, complaint.to_owned())),
    }
}
