//! Events as rows.

use kubeloom::Object;
use kubeloom_api::json::ValueExt;

use crate::commands::describe::when;
use crate::error::Result;
use crate::print::{self, Columns};

const HEADER: [&str; 6] = ["NAMESPACE", "LAST SEEN", "TYPE", "REASON", "OBJECT", "MESSAGE"];

pub struct Table {
    /// Absent once printed.
    header: Option<Vec<String>>,
    /// One if the namespace is left out.
    skipped: usize,
    columns: Columns,
}

impl Table {
    pub fn new(no_headers: bool, all_namespaces: bool) -> Self {
        let skipped = usize::from(!all_namespaces);
        let header = (!no_headers).then(|| HEADER.into_iter().skip(skipped).map(str::to_owned).collect());
        Self { header, skipped, columns: Columns::default() }
    }

    /// As in kubectl, a message goes on at the margin after a line break, and the rows below do not widen those above.
    pub fn print(&mut self, events: &[Object]) -> Result<()> {
        for block in events.split_inclusive(|event| message(event).contains('\n')) {
            let rows: Vec<_> = block.iter().map(|event| self.row(event)).collect();
            self.columns.print(self.header.take().as_deref(), &rows)?;
            block.last().into_iter().flat_map(|event| message(event).split('\n').skip(1)).try_for_each(print::line)?;
        }
        Ok(())
    }

    fn row(&self, event: &Object) -> Vec<String> {
        let [namespace, ty, reason, kind, name] =
            ["metadata.namespace", "type", "reason", "involvedObject.kind", "involvedObject.name"]
                .map(|path| event.at(path).text().to_owned());
        let first_line = message(event).split('\n').take(1).collect();
        [namespace, when(event), ty, reason, format!("{kind}/{name}"), first_line]
            .into_iter()
            .skip(self.skipped)
            .collect()
    }
}

fn message(event: &Object) -> &str {
    event["message"].text().trim()
}
