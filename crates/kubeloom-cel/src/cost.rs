//! The worst-case cost of an expression, for which upstream refuses the object that holds it.
//!
//! Where the size of a value is not followed here, it counts as nothing. So the estimate is upstream's or lower, and no
//! expression that upstream accepts is refused.

use kube_cel::cel::IdedExpr;
use kube_cel::cel::common::ast::operators::*;
use kube_cel::cel::common::ast::{CallExpr, ComprehensionExpr, Expr, LiteralValue};

use crate::names::unescape;
use crate::types::{Class, Type, Variable};

const NEW_LIST: u64 = 10;
const NEW_MAP: u64 = 30;
/// The length that upstream assumes of the pattern behind a named format.
const FORMAT_PATTERN: u64 = 128;

/// What one run of `expression` costs at most.
pub fn estimate(expression: &IdedExpr, variables: &[Variable<'_>]) -> u64 {
    let variables = variables.iter().map(|own| (own.name, own.ty.map(Bound::of).unwrap_or_default())).collect();
    Estimator { variables }.visit(expression).0
}

/// What is known of a value before there is one.
#[derive(Clone, Copy, Default)]
struct Bound<'a> {
    form: Form,
    /// The most bytes, items or entries that it has.
    size: u64,
    ty: Option<&'a dyn Type>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Form {
    /// A number or a truth value.
    Scalar,
    Text,
    List,
    #[default]
    Other,
}

impl<'a> Bound<'a> {
    const SCALAR: Self = Self::new(Form::Scalar, 1);

    const fn new(form: Form, size: u64) -> Self {
        Self { form, size, ty: None }
    }

    fn of(ty: &'a dyn Type) -> Self {
        let form = match ty.class() {
            Class::Bool | Class::Int | Class::Double => Form::Scalar,
            Class::List | Class::UnorderedList => Form::List,
            Class::String if ty.format().is_none() => Form::Text,
            _ => Form::Other,
        };
        Self { form, size: ty.max_size(), ty: Some(ty) }
    }

    fn inner(self, pick: impl FnOnce(&'a dyn Type) -> Option<&'a dyn Type>) -> Self {
        self.ty.and_then(pick).map(Self::of).unwrap_or_default()
    }

    fn item(self) -> Self {
        self.inner(Type::items)
    }
}

struct Estimator<'a> {
    variables: Vec<(&'a str, Bound<'a>)>,
}

impl<'a> Estimator<'a> {
    /// The cost of `node`, and what it gives.
    fn visit(&mut self, node: &'a IdedExpr) -> (u64, Bound<'a>) {
        match &node.expr {
            Expr::Literal(LiteralValue::String(text)) => {
                (0, Bound::new(Form::Text, text.inner().chars().count() as u64))
            }
            Expr::Literal(LiteralValue::Bytes(_)) => Default::default(),
            Expr::Literal(_) => (0, Bound::SCALAR),
            Expr::Ident(name) => {
                let variable = self.variables.iter().rfind(|(own, _)| own == name);
                variable.map(|&(_, bound)| (1, bound)).unwrap_or_default()
            }
            Expr::Select(select) => {
                let ((cost, parent), name) = (self.visit(&select.operand), unescape(&select.field));
                if select.test {
                    return (cost, Bound::SCALAR);
                }
                let field = parent.inner(|ty| ty.child(&name).filter(|_| !ty.is_unchecked_field(&name)));
                (cost.saturating_add(parent.ty.is_some().into()), field)
            }
            Expr::List(list) => {
                let cost = list.elements.iter().map(|item| self.visit(item).0).fold(NEW_LIST, u64::saturating_add);
                (cost, Bound::new(Form::List, list.elements.len() as u64))
            }
            Expr::Map(map) => (NEW_MAP, Bound::new(Form::Other, map.entries.len() as u64)),
            Expr::Call(call) => self.call(call),
            Expr::Comprehension(own) => self.comprehension(own),
            Expr::Struct(_) | Expr::Unspecified => Default::default(),
        }
    }

    fn call(&mut self, call: &'a CallExpr) -> (u64, Bound<'a>) {
        let operands = call.target.as_deref().into_iter().chain(&call.args);
        let (costs, bounds): (Vec<_>, Vec<_>) = operands.map(|operand| self.visit(operand)).unzip();
        if let (CONDITIONAL, &[test, yes, no], &[_, one, other]) = (&*call.func_name, &*costs, &*bounds) {
            return (test.saturating_add(yes.max(no)), Bound::new(one.form, one.size.max(other.size)));
        }
        // Upstream has a price for `matches` only as a method.
        let is_unpriced = call.func_name == "matches" && call.target.is_none();
        let (own, result) = if is_unpriced { (1, Bound::SCALAR) } else { price(&call.func_name, &bounds) };
        (costs.into_iter().fold(own, u64::saturating_add), result)
    }

    fn comprehension(&mut self, own: &'a ComprehensionExpr) -> (u64, Bound<'a>) {
        let ((reach, range), (start, sum)) = (self.visit(&own.iter_range), self.visit(&own.accu_init));
        let outer = self.variables.len();
        // Upstream takes the keys of a map to be empty.
        let item = if range.form == Form::List { range.item() } else { Bound::new(Form::Text, 0) };
        self.variables.extend([(own.iter_var.as_str(), item), (own.accu_var.as_str(), sum)]);
        let [test, step, end] = [&own.loop_cond, &own.loop_step, &own.result].map(|part| self.visit(part).0);
        self.variables.truncate(outer);
        let turns = range.size.saturating_mul(test.saturating_add(step));
        let result = if sum.form == Form::List { Bound::new(Form::List, range.size) } else { Bound::SCALAR };
        ([reach, start, end].into_iter().fold(turns, u64::saturating_add), result)
    }
}

/// What a function costs beyond its operands, of which a method's receiver is the first; and what it gives.
fn price<'a>(function: &str, operands: &[Bound<'a>]) -> (u64, Bound<'a>) {
    let share = |size: u64, factor: f64| (size as f64 * factor).ceil() as u64;
    let scan = |size| share(size, 0.1);
    let search =
        |text: Bound, pattern: Bound| scan(text.size.saturating_add(1)).saturating_mul(share(pattern.size, 0.25));
    let text = |size| Bound::new(Form::Text, size);
    let scalar = |cost| (cost, Bound::SCALAR);
    match (function, operands) {
        (LOGICAL_AND | LOGICAL_OR, _) => scalar(0),
        (EQUALS | NOT_EQUALS, [a, b]) => scalar(scan(a.size.min(b.size))),
        (LESS | LESS_EQUALS | GREATER | GREATER_EQUALS, [a, b]) if a.form == Form::Text => {
            scalar(scan(a.size.min(b.size)))
        }
        (IN, [_, list]) if list.form == Form::List => scalar(list.size),
        (INDEX, [all, _]) => (1, all.inner(|own| own.items().or_else(|| own.values()))),
        (ADD, [a, _]) if a.form == Form::Scalar => scalar(1),
        (ADD, [a, b]) if a.form != Form::Other => {
            let size = a.size.saturating_add(b.size);
            (if a.form == Form::Text { scan(size) } else { 1 }, Bound::new(a.form, size))
        }
        // Upstream knows no bound for this text, so whatever is joined to it is too costly.
        ("string", [value]) if matches!(value.form, Form::Scalar | Form::Text) => (1, text(u64::MAX)),
        ("startsWith" | "endsWith", [_, part]) => scalar(scan(part.size)),
        ("contains", [whole, part]) => scalar(scan(whole.size).saturating_mul(scan(part.size))),
        ("contains" | "intersects", [_, a, b]) => scalar(a.size.saturating_mul(b.size).saturating_add(1)),
        ("equivalent", [_, a, b]) => scalar(a.size.saturating_mul(b.size).saturating_mul(2).saturating_add(1)),
        ("matches", &[subject, pattern]) => scalar(search(subject, pattern)),
        ("find", &[subject, pattern]) => (search(subject, pattern), text(subject.size)),
        ("findAll", &[subject, pattern, ..]) => (search(subject, pattern), Bound::new(Form::List, subject.size)),
        ("lowerAscii" | "upperAscii" | "substring" | "trim", [own, ..]) => (scan(own.size), text(own.size)),
        ("replace", [own, ..]) => (share(own.size, 0.2), text(own.size)),
        ("split", [own, _]) => (share(own.size, 0.2), Bound::new(Form::List, own.size)),
        ("split", [own, _, _]) => (share(own.size, 0.2), Bound::new(Form::List, 0)),
        ("isSorted" | "sum" | "min" | "max" | "indexOf" | "lastIndexOf", [list, ..]) if list.form == Form::List => {
            let item = if list.item().form == Form::Text { scan(list.item().size) } else { 0 };
            (list.size.saturating_mul(item + 1), Bound::default())
        }
        ("indexOf" | "lastIndexOf" | "isCIDR" | "isIP" | "isQuantity" | "isSemver", [own, ..]) => {
            scalar(scan(own.size))
        }
        ("cidr" | "ip" | "quantity" | "semver", [own, ..]) => (scan(own.size), Bound::default()),
        ("validate", [_, own]) => (scan(own.size).saturating_mul(FORMAT_PATTERN / 4), Bound::default()),
        ("size" | NEGATE | SUBSTRACT | MULTIPLY | DIVIDE | MODULO | LOGICAL_NOT, _) => scalar(1),
        ("format" | "join", _) => Default::default(),
        _ => (1, Bound::default()),
    }
}
