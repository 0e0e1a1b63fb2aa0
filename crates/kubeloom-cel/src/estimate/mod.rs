//! The most that one run of an expression could cost, for which upstream refuses the object that holds it.
//!
//! The figure is upstream's, also where that is far too high or too low, since it decides what is accepted.

mod calls;
mod path;
mod size;

use std::num::Saturating;

use path::{Path, Step};
use size::{Amount, Contents, Estimate, Size};

use crate::environment::Environment;
use crate::library::price::{NEW_LIST, NEW_MAP};
use crate::tree::{Access, Expr, Fold, Loop, Node, descend};
use crate::types::Kind;
use crate::value::Value;

const ONE: Amount = Saturating(1);

pub fn max_cost(tree: &Expr, environment: &Environment) -> u64 {
    Estimator { environment, locals: Vec::new() }.estimate(tree).cost.0
}

struct Estimator<'e> {
    environment: &'e Environment,
    locals: Vec<(&'e str, Estimate<'e>)>,
}

impl<'e> Estimator<'e> {
    fn estimate(&mut self, expr: &'e Expr) -> Estimate<'e> {
        let own = descend(|| self.derive(expr));
        let declared = || self.declared(&own.path).or_else(|| Size::of_scalar(&expr.ty));
        let size = match expr.node {
            Node::Name(_) => declared().or(own.size),
            _ => own.size.or_else(declared),
        };
        Estimate { size, ..own }
    }

    fn each(&mut self, operands: &'e [Expr]) -> Vec<Estimate<'e>> {
        operands.iter().map(|operand| self.estimate(operand)).collect()
    }

    fn declared(&self, path: &Path<'_>) -> Option<Size> {
        path.max_size(self.environment).map(|max| Size::up_to(Saturating(max)))
    }

    fn derive(&mut self, expr: &'e Expr) -> Estimate<'e> {
        let named = |name| Estimate { path: Path::default().then(Step::Name(name)), ..Estimate::costing(ONE) };
        match (&expr.node, &expr.operands[..]) {
            (Node::Constant(Value::Type(_)), _) => named(""),
            (Node::Constant(value), _) => Estimate { size: Some(Size::exactly(value.size())), ..Estimate::default() },
            (Node::Name(name), _) => match self.locals.iter().rfind(|(own, _)| own == name) {
                Some((_, local)) => Estimate { cost: ONE, ..local.clone() },
                None => named(name),
            },
            (Node::Select(field, access), [operand]) => {
                let Estimate { cost, path, .. } = self.estimate(operand);
                let is_typed = matches!(operand.ty.kind, Kind::Map | Kind::Object(_));
                match access {
                    Access::Test => Estimate::costing(cost),
                    Access::Optional => Estimate::costing(cost + ONE),
                    Access::Plain => Estimate {
                        path: path.then(Step::Name(field)),
                        ..Estimate::costing(cost + Saturating(is_typed.into()))
                    },
                }
            }
            (Node::Index(access), [operand, key]) => {
                let Estimate { cost, contents, path, .. } = self.estimate(operand);
                let own = Estimate::costing(cost + self.estimate(key).cost + ONE);
                if *access == Access::Optional || operand.ty.kind == Kind::Optional {
                    return own;
                }
                Estimate { size: contents.map(|contents| contents.value), path: path.then(Step::Element), ..own }
            }
            (Node::Conditional, [condition, then, otherwise]) => {
                let [condition, then, otherwise] = [condition, then, otherwise].map(|own| self.estimate(own));
                Estimate {
                    size: Some(then.size().either(otherwise.size())),
                    contents: then.contents_with(&otherwise),
                    ..Estimate::costing(condition.cost + then.cost.max(otherwise.cost))
                }
            }
            (Node::List(_), items) => aggregate(&self.each(items), true),
            (Node::Map(_), entries) => aggregate(&self.each(entries), false),
            (Node::Call(call), operands) => self.call(call, operands),
            (Node::Loop(own), [range, filter @ .., body]) => self.comprehension(own, range, filter.first(), body),
            (Node::Bind(name), [value, body]) => {
                let value = self.estimate(value);
                self.bind(name, value, body)
            }
            (Node::OptMap { name, is_flat }, [optional, body]) => {
                // The optional is tested, and then computed again to be unwrapped.
                let cost = self.estimate(optional).cost + ONE;
                let held = Estimate { size: Size::of_scalar(&optional.ty), ..Estimate::costing(cost) };
                let mapped = self.bind(name, held, body);
                let size = Size::of_scalar(&expr.ty).map(|own| if *is_flat { own.either(mapped.size()) } else { own });
                let cost = cost + mapped.cost + Saturating((!is_flat).into());
                Estimate { size: size.or(Some(Size::UNKNOWN)), ..Estimate::costing(cost) }
            }
            (_, terms) => Estimate::costing(total(&self.each(terms))),
        }
    }

    fn bind(&mut self, name: &'e str, value: Estimate<'e>, body: &'e Expr) -> Estimate<'e> {
        let cost = Saturating(NEW_LIST) + value.cost;
        self.locals.push((name, value));
        let body = self.estimate(body);
        self.locals.pop();
        Estimate { cost: cost + body.cost, path: Path::default(), ..body }
    }

    fn comprehension(
        &mut self,
        own: &'e Loop,
        over: &'e Expr,
        filter: Option<&'e Expr>,
        body: &'e Expr,
    ) -> Estimate<'e> {
        let (range, outer) = (self.estimate(over), self.locals.len());
        let is_list = range.contents.map_or(over.ty.kind == Kind::List, |contents| contents.is_list);
        let variable = |step| {
            let size = range.contents.map(|own| if matches!(step, Step::Element) { own.value } else { own.key });
            Estimate { size, path: range.path.then(step), ..Estimate::default() }
        };
        let first = match (is_list, &own.second) {
            (true, None) => Step::Element,
            (true, Some(_)) => Step::Index,
            (false, _) => Step::Key,
        };
        self.locals.push((&own.first, variable(first)));
        self.locals.extend(own.second.as_deref().map(|name| (name, variable(Step::Element))));
        let filter = filter.map_or(Saturating(0), |filter| self.estimate(filter).cost);
        let body = self.estimate(body);
        self.locals.truncate(outer);

        // The body may have overwritten the range's path, and only now does upstream look it up.
        let is_looked_up = matches!(over.node, Node::Name(_) | Node::Select(..));
        let turns = if is_looked_up {
            self.declared(&range.path).or(range.size.filter(|_| matches!(over.node, Node::Name(_))))
        } else {
            range.size
        };
        let turns = turns.unwrap_or(Size::UNKNOWN);
        let (once, each_turn) = match own.fold {
            Fold::All => (1, 3),
            Fold::Exists => (1, 4),
            Fold::ExistsOne => (2, 2),
            Fold::List => (NEW_LIST + 1, NEW_LIST + 2),
            Fold::Values => (NEW_MAP + 1, 3),
            Fold::Entries => (NEW_MAP + 1, 2),
        };
        let items = Contents { is_list: true, key: Size::exactly(1), value: Size::up_to(body.size().max) };
        Estimate {
            cost: range.cost + Saturating(once) + turns.max * (Saturating(each_turn) + filter + body.cost),
            size: matches!(own.fold, Fold::List | Fold::Values | Fold::Entries).then_some(turns),
            contents: (own.fold == Fold::List).then_some(items),
            path: Path::default(),
        }
    }
}

fn total(estimates: &[Estimate<'_>]) -> Amount {
    estimates.iter().map(|own| own.cost).sum()
}

/// A list's literal, or a map's with its keys and values in turn.
fn aggregate<'e>(elements: &[Estimate<'e>], is_list: bool) -> Estimate<'e> {
    let (stride, cost) = if is_list { (1, NEW_LIST) } else { (2, NEW_MAP) };
    let span = |first| {
        let sizes = elements.iter().skip(first).step_by(stride).map(Estimate::size);
        sizes.reduce(Size::either).unwrap_or(Size::exactly(0))
    };
    let key = if is_list { Size::exactly(1) } else { span(0) };
    Estimate {
        size: Some(Size::exactly(elements.len() / stride)),
        contents: Some(Contents { is_list, key, value: span(stride - 1) }),
        ..Estimate::costing(total(elements) + Saturating(cost))
    }
}
