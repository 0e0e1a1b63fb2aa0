//! kubectl's `events` turns every tab into a column, even one in a message or one that a template prints.

use crate::print::Columns;

/// The lines below one with no tab do not widen those above it.
pub fn expand(text: &[u8], columns: &mut Columns) -> Vec<u8> {
    let lines: Vec<_> = text.split_inclusive(|byte| *byte == b'\n').collect();
    let mut expanded = Vec::new();
    for block in lines.split_inclusive(|line| !line.contains(&b'\t')) {
        block.iter().for_each(|line| columns.measure(split(line).0));
        for (cells, rest) in block.iter().map(|line| split(line)) {
            columns.pad(cells, &mut expanded);
            expanded.extend(rest);
        }
    }
    expanded
}

/// The cells that end in a tab, and what follows them.
fn split(line: &[u8]) -> (impl Iterator<Item = &[u8]>, &[u8]) {
    let mut cells = line.split(|byte| *byte == b'\t');
    let rest = cells.next_back().unwrap_or_default();
    (cells, rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_that_are_no_text_are_aligned_too() {
        let expanded = expand(b"\xff\xc3\xa9\ta\nfour\tb\n", &mut Columns::default());
        assert_eq!(expanded, b"\xff\xc3\xa9     a\nfour   b\n");
    }
}
