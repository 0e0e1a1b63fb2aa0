//! Events as rows.

use clap::builder::styling::Style;
use itertools::Itertools;
use kubeloom::Object;
use kubeloom_api::json::ValueExt;
use kubeloom_api::text::printable;

use super::tabs;
use crate::commands::describe::when;
use crate::error::Result;
use crate::print::{self, Columns};

const HEADER: [&str; 6] = ["NAMESPACE", "LAST SEEN", "TYPE", "REASON", "OBJECT", "MESSAGE"];

pub struct Table {
    /// Absent once printed.
    header: Option<String>,
    /// One if the namespace is left out.
    skipped: usize,
    columns: Columns,
}

impl Table {
    pub fn new(no_headers: bool, all_namespaces: bool) -> Self {
        let skipped = usize::from(!all_namespaces);
        let header = (!no_headers).then(|| HEADER.into_iter().skip(skipped).join("\t") + "\n");
        Self { header, skipped, columns: Columns::default() }
    }

    pub fn print(&mut self, events: &[Object]) -> Result<()> {
        let style = if self.header.is_some() { print::styled(Style::new().bold()) } else { Style::new() };
        let text: String = self.header.take().into_iter().chain(events.iter().map(|event| self.row(event))).collect();
        match String::from_utf8_lossy(&tabs::expand(text.as_bytes(), &mut self.columns)).split_once('\n') {
            Some((first, rest)) => print::out(format!("{style}{first}{style:#}\n{rest}")),
            None => Ok(()),
        }
    }

    /// As in kubectl, a message goes on at the margin after a line break, and in the next column after a tab.
    fn row(&self, event: &Object) -> String {
        let [namespace, ty, reason, kind, name] =
            ["metadata.namespace", "type", "reason", "involvedObject.kind", "involvedObject.name"]
                .map(|path| printable(event.at(path).text()).into_owned());
        let mut lines = event["message"].text().trim().split('\n').map(|it| it.split('\t').map(printable).join("\t"));
        let cells = [namespace, when(event), ty, reason, format!("{kind}/{name}"), lines.join("\n")];
        cells.into_iter().skip(self.skipped).join("\t") + "\n"
    }
}
