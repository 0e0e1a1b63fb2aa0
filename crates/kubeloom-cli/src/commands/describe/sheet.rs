//! The text of a description: lines of tab-separated cells, aligned at the end.

use std::fmt::Display;

use kubeloom::apply::LAST_APPLIED;
use kubeloom_api::json::ValueExt;
use kubeloom_api::text::printable;
use serde_json::Value;

use super::words::{pairs, show};

const GAP: usize = 2;
const MAX_ANNOTATION_BYTES: usize = 140;

/// A label carries its own indentation.
#[derive(Default)]
pub struct Sheet(String);

impl Sheet {
    pub fn line(&mut self, text: impl Display) {
        self.0 += &format!("{text}\n");
    }

    pub fn field(&mut self, label: &str, value: impl Display) {
        self.line(format_args!("{label}:\t{value}"));
    }

    /// A field for each label and path, even where `source` has nothing.
    pub fn fields(&mut self, source: &Value, fields: &[(&str, &str)]) {
        fields.iter().for_each(|(label, path)| self.field(label, show(source.at(path))));
    }

    /// A field for each label and path at which `source` has something.
    pub fn present(&mut self, source: &Value, fields: &[(&str, &str)]) {
        for field in fields.iter().filter(|(_, path)| !source.at(path).is_blank()) {
            self.fields(source, &[*field]);
        }
    }

    /// A field with one item to a line.
    pub fn list(&mut self, label: &str, items: impl IntoIterator<Item = String>) {
        let items: Vec<_> = items.into_iter().collect();
        self.field(label, if items.is_empty() { "<none>".to_owned() } else { items.join("\n\t") });
    }

    /// The heading of a section, which says so if the section is empty.
    pub fn section(&mut self, label: &str, is_empty: bool) {
        self.line(format_args!("{label}:{}", if is_empty { "\t<none>" } else { "" }));
    }

    /// Column titles, underlined.
    pub fn titles(&mut self, indent: &str, titles: &str) {
        let rules: Vec<_> = titles.split('\t').map(|title| "-".repeat(title.trim_end().len())).collect();
        self.line(format_args!("{indent}{titles}\n{indent}{}", rules.join("\t")));
    }

    /// The name, and the namespace if there is one.
    pub fn identity(&mut self, object: &Value) {
        self.present(&object["metadata"], &[("Name", "name"), ("Namespace", "namespace")]);
    }

    pub fn labels_and_annotations(&mut self, object: &Value) {
        self.list("Labels", pairs(object.at("metadata.labels")));
        self.annotations("Annotations", object);
    }

    /// How most descriptions start.
    pub fn heading(&mut self, object: &Value) {
        self.identity(object);
        self.labels_and_annotations(object);
    }

    pub fn annotations(&mut self, label: &str, object: &Value) {
        let shown = object.at("metadata.annotations").entries().filter(|(key, _)| *key != LAST_APPLIED);
        self.list(label, shown.map(|(key, value)| annotation(key, value.text())));
    }

    pub fn controller(&mut self, object: &Value) {
        if let Some(owner) = controller_of(object) {
            self.field("Controlled By", format_args!("{}/{}", owner["kind"].text(), owner["name"].text()));
        }
    }

    /// The lines with their tabs left in.
    pub fn tabbed(&self) -> String {
        let lines = self.0.split('\n').map(|line| line.split('\t').map(printable).collect::<Vec<_>>().join("\t"));
        lines.collect::<Vec<_>>().join("\n")
    }

    /// Pads each cell that a tab ends to the widest in its column, among the adjacent lines that have that column.
    pub fn aligned(&self) -> String {
        let mut lines: Vec<Vec<_>> = self.0.split('\n').map(|line| line.split('\t').map(printable).collect()).collect();
        align(&mut lines);
        lines.iter().map(|cells| cells.concat()).collect::<Vec<_>>().join("\n")
    }
}

fn align(lines: &mut [Vec<std::borrow::Cow<'_, str>>]) {
    let mut pending = vec![(lines, 0)];
    while let Some((lines, column)) = pending.pop() {
        for block in lines.split_mut(|cells| cells.len() <= column + 1).filter(|block| !block.is_empty()) {
            let width = block.iter().map(|cells| cells[column].chars().count()).max().unwrap_or(0) + GAP;
            for cell in block.iter_mut().map(|cells| cells[column].to_mut()) {
                cell.extend(std::iter::repeat_n(' ', width - cell.chars().count()));
            }
            pending.push((block, column + 1));
        }
    }
}

pub fn controller_of(object: &Value) -> Option<&Value> {
    object.at("metadata.ownerReferences").items().iter().find(|owner| owner["controller"].flag())
}

fn annotation(key: &str, value: &str) -> String {
    let value = value.strip_suffix('\n').unwrap_or(value);
    if key.len() + value.len() + 2 <= MAX_ANNOTATION_BYTES && !value.contains('\n') {
        return format!("{key}: {value}");
    }
    value.split('\n').fold(format!("{key}:"), |text, line| {
        let (kept, cut) = line.split_at(line.floor_char_boundary(MAX_ANNOTATION_BYTES - 2));
        format!("{text}\n\t  {kept}{}", if cut.is_empty() { "" } else { "..." })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_without_the_column_ends_its_alignment() {
        let sheet = Sheet("a:\t1\nlonger:\té\tx\n\t\x1b[\ty\nbreak\nb:\t2\n".into());
        assert_eq!(sheet.aligned(), "a:       1\nlonger:  é    x\n         ^[[  y\nbreak\nb:  2\n");
    }
}
