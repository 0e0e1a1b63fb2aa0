//! The most that a call could cost, and the size of what it gives.

use std::num::Saturating;

use super::path::Step;
use super::size::{Amount, Estimate, Size};
use super::{Estimator, ONE, total};
use crate::library::price::{self, Price};
use crate::tree::{Call, Expr};
use crate::types::Kind;
use crate::value::{FORMAT, URL, Value};

/// The bytes of an IPv6 address.
const ADDRESS: u64 = 16;
/// The lengths that upstream assumes of a format's name and of the pattern behind it.
const FORMAT_NAME: u64 = 64;
const FORMAT_PATTERN: u64 = 128;

impl<'e> Estimator<'e> {
    pub(super) fn call(&mut self, call: &Call, operands: &'e [Expr]) -> Estimate<'e> {
        // In upstream's order, the receiver last, since paths overwrite one another.
        let (receiver, arguments) = operands.split_at(usize::from(call.is_method));
        let mut known = self.each(arguments);
        known.splice(..0, self.each(receiver));

        let (mut own, mut most) = (Estimate::default(), Saturating(0));
        for overload in &call.overloads {
            let (cost, size) = self.price(overload.price, operands, &known);
            most = most.max(cost);
            own.size = own.size.into_iter().chain(size).reduce(Size::either);
            match (overload.price, &known[..]) {
                (Price::Concat | Price::Append, [left, right]) => own.contents = left.contents_with(right),
                (Price::Dyn, [operand]) => (own.size, own.contents) = (operand.size, operand.contents),
                _ => {}
            }
        }
        Estimate { cost: total(&known) + most, ..own }
    }

    fn price(&self, price: Price, operands: &[Expr], known: &[Estimate<'e>]) -> (Amount, Option<Size>) {
        let size = |index: usize| known.get(index).map_or(Size::exactly(0), Estimate::size);
        let (first, second) = (size(0), size(1));
        let scan = |size: Size| Saturating(price::scan(size.max.0));
        let (two, four) = (Size::exactly(2), Saturating(4));
        let item = || {
            let list = known.first().filter(|list| !list.path.is_empty());
            list.and_then(|list| self.declared(&list.path.detached().then(Step::Element))).unwrap_or(Size::UNKNOWN)
        };
        let item_kind = operands.first().and_then(|list| list.ty.parameters().first()).map(|item| &item.kind);
        let search = || Saturating(price::search(first.max.0, second.max.0));
        let cost = match price {
            Price::Concat => return (scan(first.plus(second)), Some(first.plus(second))),
            Price::Append => return (ONE, Some(first.plus(second))),
            Price::ToBytes => return (scan(first), Some(Size { max: first.max * four, ..first })),
            Price::FromBytes => return (scan(first), Some(Size { min: first.min / four, ..first })),
            Price::Quote => return (scan(first), Some(Size { max: first.max + first.max, ..first }.plus(two))),
            Price::Rewrite => return (scan(first), Some(first)),
            Price::Find => return (search(), Some(Size::up_to(first.max))),
            Price::Replace => return (scan(first.times(two)), Some(replaced(first, second, size(2)))),
            Price::Split => {
                let limit = match operands.get(2).and_then(Expr::constant) {
                    Some(Value::Int(limit)) => Saturating(limit.cast_unsigned()),
                    _ => first.max,
                };
                return (scan(first.times(two)), Some(Size::up_to(limit)));
            }
            Price::Join => {
                let items = item_kind.map_or(Size::exactly(0), |_| first.times(item()));
                let joined = items.plus(second.times(Size { min: first.min - ONE, max: first.max - ONE }));
                return (scan(joined), Some(joined));
            }
            Price::Flat(cost) => Saturating(cost),
            Price::Dyn => ONE,
            Price::Equal => match (operands, known) {
                ([left, right], [_, other]) if left.ty == right.ty => match left.ty.kind {
                    Kind::Opaque(FORMAT) => Saturating(price::scan(FORMAT_NAME)),
                    Kind::Opaque(URL) => other.size.map_or(ONE, scan),
                    Kind::Opaque(_) => ONE,
                    _ => scan(first).min(scan(second)),
                },
                _ => scan(first).min(scan(second)),
            },
            Price::Compare => scan(first).min(scan(second)),
            Price::Member => second.max,
            Price::Affix => scan(second),
            Price::Contains => scan(first) * scan(second),
            Price::Matches => search(),
            Price::Scan => scan(first),
            Price::Canonical => scan(first.times(two)),
            Price::Traverse => match item_kind {
                Some(Kind::String | Kind::Bytes) => first.max * (ONE + scan(item())),
                Some(_) => first.max,
                None => scan(first),
            },
            Price::Sets(passes) => first.max * second.max * Saturating(passes) + ONE,
            Price::Network { is_cidr, parses } => {
                Saturating(price::network(ADDRESS, is_cidr)) + if parses { scan(second) } else { Saturating(0) }
            }
            Price::Validate => scan(second) * Saturating(FORMAT_PATTERN / 4),
            Price::Selector => Saturating(price::selector(second.max.0)),
        };
        (cost, None)
    }
}

/// The size of `text` once each `old` in it has become `new`.
fn replaced(text: Size, old: Size, new: Size) -> Size {
    let bound = |text: Amount, old: Amount, new: Amount, is_kept: bool| match old.0 {
        0 => (text + ONE) * new + text,
        _ if is_kept => text,
        length => Saturating(text.0.div_ceil(length)) * new,
    };
    Size {
        min: bound(text.min, old.max, new.min, old.max <= new.min),
        max: bound(text.max, old.min, new.max, new.max <= old.min),
    }
}
