//! kubectl's `events` turns every tab into a column, even one in a message or one that a template prints.

const GAP: usize = 3;
const MIN_WIDTH: usize = 6;

/// The widths of the columns so far, which never narrow.
#[derive(Default)]
pub struct Tabs(Vec<usize>);

impl Tabs {
    /// The lines below one with no tab do not widen those above it.
    pub fn expand(&mut self, text: &str) -> String {
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        let mut expanded = String::new();
        for block in lines.split_inclusive(|line| !line.contains('\t')) {
            block.iter().for_each(|line| self.measure(line));
            for (piece, column) in block.iter().flat_map(|line| line.split_inclusive('\t').zip(0..)) {
                let (cell, width) = piece.strip_suffix('\t').zip(self.0.get(column)).unwrap_or((piece, &0));
                expanded += cell;
                expanded.extend(std::iter::repeat_n(' ', width.saturating_sub(cell.chars().count())));
            }
        }
        expanded
    }

    fn measure(&mut self, line: &str) {
        let cells: Vec<_> = line.split_inclusive('\t').filter_map(|piece| piece.strip_suffix('\t')).collect();
        self.0.resize(self.0.len().max(cells.len()), MIN_WIDTH);
        for (width, cell) in self.0.iter_mut().zip(cells) {
            *width = (*width).max(cell.chars().count() + GAP);
        }
    }
}
