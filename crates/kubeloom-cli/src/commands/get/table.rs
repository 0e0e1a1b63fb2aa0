//! The server's tables, with the columns that flags add.

use clap::Args;
use kubeloom::{Column, ResourceInfo, Row, Table};
use kubeloom_api::json::ValueExt;

use super::cell;
use crate::error::Result;
use crate::output;
use crate::print::{self, Columns};

#[derive(Args, Clone)]
pub struct Layout {
    /// Leave out the line of headers
    #[arg(long)]
    pub no_headers: bool,

    /// Put its kind before each name
    #[arg(long)]
    pub show_kind: bool,

    /// Add a column of all the labels
    #[arg(long)]
    pub show_labels: bool,

    /// Add a column for each of these labels. May be repeated
    #[arg(short = 'L', long, value_name = "KEYS", value_delimiter = ',')]
    label_columns: Vec<String>,
}

impl Layout {
    pub fn has_labels(&self) -> bool {
        self.show_labels || !self.label_columns.is_empty()
    }
}

/// Prints a section for each resource.
pub struct Tables {
    pub layout: Layout,
    is_wide: bool,
    all_namespaces: bool,
    /// As in kubectl, the column stays for later sections, even those without namespaces.
    shows_namespace: bool,
    has_printed: bool,
    section: Section,
}

#[derive(Default)]
struct Section {
    kind: String,
    /// A watch gives them only once.
    definitions: Vec<Column>,
    columns: Columns,
    has_rows: bool,
}

impl Tables {
    pub fn new(layout: Layout, is_wide: bool, all_namespaces: bool) -> Self {
        Self {
            layout,
            is_wide,
            all_namespaces,
            shows_namespace: false,
            has_printed: false,
            section: Section::default(),
        }
    }

    pub fn begin(&mut self, resource: &ResourceInfo) {
        self.shows_namespace |= self.all_namespaces && resource.namespaced;
        self.section = Section { kind: output::kind_of(&resource.kind, &resource.group), ..Section::default() };
    }

    /// Adds rows to the section, after a column for the type of watch `event` if there is one.
    pub fn print(&mut self, table: Table, event: Option<&str>) -> Result<()> {
        if !table.columns.is_empty() {
            self.section.definitions = table.columns;
        }
        if table.rows.is_empty() {
            return Ok(());
        }
        let header = (!self.section.has_rows && !self.layout.no_headers).then(|| self.header(event.is_some()));
        if header.is_some() && self.has_printed {
            print::out("\n")?;
        }
        (self.has_printed, self.section.has_rows) = (true, true);
        let rows: Vec<_> = table.rows.iter().map(|row| self.cells(row, event)).collect();
        self.section.columns.print(header.as_deref(), &rows)
    }

    fn shows(&self, column: &Column) -> bool {
        self.is_wide || column.priority == 0
    }

    fn header(&self, has_event: bool) -> Vec<String> {
        let before = has_event.then_some("EVENT").into_iter().chain(self.shows_namespace.then_some("NAMESPACE"));
        let own =
            self.section.definitions.iter().filter(|column| self.shows(column)).map(|column| column.name.as_str());
        let labels = self.layout.label_columns.iter().filter_map(|key| key.rsplit('/').next());
        before
            .chain(own)
            .chain(labels)
            .chain(self.layout.show_labels.then_some("LABELS"))
            .map(str::to_uppercase)
            .collect()
    }

    fn cells(&self, row: &Row, event: Option<&str>) -> Vec<String> {
        // Padded to the longest type, so that the columns stay put when that comes.
        let mut cells = Vec::from_iter(event.map(|event| format!("{event:8}")));
        cells.extend(self.shows_namespace.then(|| row.object.namespace().unwrap_or_default().to_owned()));
        for (column, value) in self.section.definitions.iter().zip(&row.cells).filter(|(column, _)| self.shows(column))
        {
            let text = cell::first_line(value);
            let is_prefixed = self.layout.show_kind && column.format == "name";
            cells.push(if is_prefixed { format!("{}/{text}", self.section.kind) } else { text });
        }
        let labels = row.object.at("metadata.labels");
        cells.extend(self.layout.label_columns.iter().map(|key| labels[key].text().to_owned()));
        if self.layout.show_labels {
            let pairs: Vec<_> = labels.entries().map(|(key, value)| format!("{key}={}", value.text())).collect();
            cells.push(cell::joined(&pairs));
        }
        cells
    }
}
