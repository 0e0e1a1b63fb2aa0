//! `kubeloom top pod`

use clap::Args;
use kubeloom::Object;
use kubeloom::metrics::Usage;
use kubeloom_api::json::ValueExt;

use super::{Report, Resource};
use crate::error::{Error, Result};
use crate::flags::SelectorText;
use crate::print;
use crate::session::Session;

const RULE: &str = "________";

/// Show what pods use
#[derive(Args)]
pub struct Pod {
    #[command(flatten)]
    report: Report,

    /// Only those with these fields, such as metadata.name=web
    #[arg(long, value_name = "FIELDS", default_value = "", hide_default_value = true)]
    field_selector: SelectorText,

    /// Look in every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,

    /// Give each container a row
    #[arg(long)]
    containers: bool,

    /// Add a row of totals
    #[arg(long)]
    sum: bool,
}

impl Pod {
    pub async fn run(self, session: &Session) -> Result<()> {
        let (report, is_named) = (&self.report, !self.report.name.is_empty());
        Error::first_fault([
            (is_named && self.field_selector.is_given(), "a name cannot be combined with a selector"),
            (is_named && self.all_namespaces, "a name needs one namespace; use -n in place of -A"),
        ])?;
        let (client, fields) = (session.client().await?, self.field_selector.fields()?.unwrap_or_default());
        let metrics = client.pod_metrics();
        let scope = if self.all_namespaces { metrics.everywhere() } else { metrics.all() };
        let measured = report.measure(&metrics, scope.matching_fields(&fields)).await?;
        if !measured.is_empty() {
            return self.print(&measured);
        }
        // As in kubectl, only the pods of one namespace count here, even with -A.
        let pods = client.pods().untyped();
        match report.fetch(&pods, pods.matching_fields(&fields)).await?.first() {
            Some(pod) => {
                let name = pod.name();
                return Err(Error::usage(format!("metrics not available yet for pod {name}; is it running?")));
            }
            None if self.all_namespaces => print::none_found(None),
            None => print::none_found(Some(client.namespace())),
        }
        Ok(())
    }

    fn print(&self, pods: &[(Object, Usage)]) -> Result<()> {
        let mut rows = Vec::new();
        for (pod, usage) in pods {
            let names = |own: &str| self.names(pod.namespace().unwrap_or_default(), pod.name(), own);
            if !self.containers {
                rows.push(self.row(names(pod.name()), usage));
                continue;
            }
            let containers = pod["containers"].items().iter().cloned().map(Object::from).collect();
            for (container, usage) in self.report.ranked(containers, |it| ["", it["name"].text()])? {
                rows.push(self.row(names(container["name"].text()), &usage));
            }
        }
        let mut header = self.names("NAMESPACE", "POD", "NAME");
        if self.sum {
            // kubectl places the totals by the header, if it prints one, and as if two columns held amounts.
            let names = if self.report.no_headers { 1 } else { header.len() };
            let indent = vec![String::new(); names + usize::from(self.report.show_swap)];
            rows.push([indent.clone(), vec![RULE.into(); 2]].concat());
            rows.push(self.row(indent, &pods.iter().map(|(_, usage)| *usage).sum()));
        }
        header.extend(self.report.resources().map(Resource::heading));
        self.report.print(header, rows)
    }

    fn names(&self, namespace: &str, pod: &str, own: &str) -> Vec<String> {
        let shown = [self.all_namespaces.then_some(namespace), self.containers.then_some(pod), Some(own)];
        shown.into_iter().flatten().map(str::to_owned).collect()
    }

    fn row(&self, mut cells: Vec<String>, usage: &Usage) -> Vec<String> {
        cells.extend(self.report.resources().map(|resource| resource.cell(usage)));
        cells
    }
}
