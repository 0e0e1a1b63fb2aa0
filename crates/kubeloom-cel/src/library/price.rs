//! What calls cost, by upstream's reckoning. The estimate applies the same prices to the largest possible operands.

use crate::meter::{Failure, Meter};
use crate::value::Value;

pub const NEW_LIST: u64 = 10;
pub const NEW_MAP: u64 = 30;

/// How a call's cost depends on its operands. Some differ only in what the estimate knows of their results.
#[derive(Clone, Copy, PartialEq)]
pub enum Price {
    Flat(u64),
    Dyn,
    /// `+` of lists.
    Append,
    /// `+` of strings or bytes.
    Concat,
    Equal,
    Compare,
    /// `in` a list.
    Member,
    /// One pass over the first operand.
    Scan,
    /// The same, for a result that is no longer.
    Rewrite,
    ToBytes,
    FromBytes,
    Quote,
    /// `startsWith` and `endsWith`
    Affix,
    Contains,
    Matches,
    Find,
    Replace,
    Split,
    Join,
    Canonical,
    /// One pass over a list and all that it holds.
    Traverse,
    /// So many passes over every pair of items.
    Sets(u64),
    /// Whether a network contains an address or another network, which may have to be parsed.
    Network {
        is_cidr: bool,
        parses: bool,
    },
    Validate,
    Selector,
}

/// One pass over so many characters. The rounding of the product is upstream's too.
pub fn scan(size: u64) -> u64 {
    (size as f64 * 0.1).ceil() as u64
}

/// A search of a text for a regular expression.
pub fn search(text: u64, pattern: u64) -> u64 {
    scan(text.saturating_add(1)).saturating_mul(pattern.div_ceil(4))
}

pub fn network(bytes: u64, is_cidr: bool) -> u64 {
    scan(2 * bytes) + if is_cidr { scan(bytes) + 1 } else { 0 }
}

/// Parsing a selector, which may hold a requirement for every two characters.
pub fn selector(length: u64) -> u64 {
    const REQUIREMENT: u64 = 50;
    length.div_ceil(2).saturating_mul(REQUIREMENT).saturating_add(NEW_LIST + scan(length))
}

impl Price {
    /// Pays for a call before it is made. One that [joins](Self::Join) pays afterwards, by its result.
    pub fn charge(self, values: &[Value<'_>], meter: &Meter) -> Result<(), Failure> {
        let size = |index: usize| values.get(index).map_or(0, Value::size) as u64;
        if !matches!(self, Self::Equal | Self::Compare) {
            meter.scan(values.iter().filter_map(Value::as_str).map(str::len).sum())?;
        }
        meter.charge(match (self, values) {
            (Self::Flat(cost), _) => cost,
            (Self::Dyn | Self::Append, _) | (Self::Equal, [Value::Ip(_) | Value::Cidr(..), _]) => 1,
            (Self::Concat, _) => scan(size(0) + size(1)),
            (Self::Equal | Self::Compare, _) => scan(smallest(values) as u64),
            (Self::Member, _) => size(1),
            (Self::Scan | Self::Rewrite | Self::ToBytes | Self::FromBytes | Self::Quote | Self::Affix, _) => {
                scan(size(0))
            }
            (Self::Contains, _) => scan(size(0)) * scan(size(1)),
            (Self::Matches | Self::Find, _) => search(size(0), size(1)),
            (Self::Replace | Self::Split | Self::Canonical, _) => scan(2 * size(0)),
            (Self::Join, _) => 0,
            (Self::Traverse, [whole, ..]) => traversal(whole, meter)?,
            (Self::Sets(passes), _) => 1 + passes * size(0) * size(1),
            (Self::Network { is_cidr, parses }, _) => {
                network(size(0), is_cidr) + if parses { scan(size(1)) } else { 0 }
            }
            (Self::Validate, [Value::Format(format), _]) => search(size(1), format.pattern_length),
            (Self::Selector, _) => selector(size(1)),
            (Self::Traverse | Self::Validate, _) => 1,
        })
    }
}

/// The size of the smaller of two values, without counting to the end of a long string.
fn smallest(values: &[Value<'_>]) -> usize {
    fn size_up_to(value: &Value<'_>, bytes: usize) -> usize {
        match value {
            Value::String(text) => text[..text.ceil_char_boundary(bytes)].chars().count(),
            Value::Optional(Some(held)) => size_up_to(held, bytes),
            other => other.size(),
        }
    }
    let mut bytes = 256;
    loop {
        let size = values.iter().map(|value| size_up_to(value, bytes)).min().unwrap_or(0);
        // A character has at most four bytes, so a string that was cut short has shown more than this.
        if size < bytes / 4 {
            return size;
        }
        bytes *= 8;
    }
}

fn traversal(value: &Value<'_>, meter: &Meter) -> Result<u64, Failure> {
    let of = |item: Result<Value<'_>, Failure>| item.map_or(Ok(1), |item| traversal(&item, meter));
    meter.step(1)?;
    match value {
        Value::String(text) => Ok((text.len() as f64 * 0.1) as u64),
        Value::Bytes(bytes) => Ok((bytes.len() as f64 * 0.1) as u64),
        Value::List(list) => list.iter().map(of).sum(),
        Value::Map(map) => map.iter().flat_map(|(key, value)| [Ok(key), value]).map(of).sum(),
        _ => Ok(1),
    }
}
