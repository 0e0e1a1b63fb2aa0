//! A struct as its protobuf message has it: in order of number, and with inlined structs nested again.

use super::Field;

/// One numbered place in a message.
#[derive(Clone, Debug)]
pub(crate) enum Slot {
    /// The field at this position of the struct.
    Field(usize),
    /// A message under this number, whose fields JSON shows as the struct's own.
    Inlined(u32, Box<[Slot]>),
}

pub(super) fn of(fields: &[Field]) -> Box<[Slot]> {
    let numbered = fields.iter().map(|field| field.protobuf.as_slice()).zip(0..);
    let mut numbered: Vec<_> = numbered.filter(|(numbers, _)| !numbers.is_empty()).collect();
    numbered.sort_unstable();
    nest(&numbered, 0)
}

/// `numbered` are the sorted numbers and the positions of fields whose first `level` numbers are the same.
fn nest(numbered: &[(&[u32], usize)], level: usize) -> Box<[Slot]> {
    let slot = |run: &[(&[u32], usize)]| {
        let (numbers, position) = *run.first()?;
        Some(match numbers.get(level..)? {
            [number, _, ..] => Slot::Inlined(*number, nest(run, level + 1)),
            _ => Slot::Field(position),
        })
    };
    numbered.chunk_by(|(a, _), (b, _)| a.get(level) == b.get(level)).filter_map(slot).collect()
}
