//! `kubeloom top node`

use std::collections::BTreeMap;

use clap::Args;
use kubeloom::Object;
use kubeloom::metrics::{Quantity, Usage};
use kubeloom_api::json::ValueExt;

use super::{Report, Resource};
use crate::error::{Error, Result};
use crate::session::Session;

const UNKNOWN: [&str; 2] = ["<unknown>"; 2];

/// Show what nodes use, and what share that is of what they have
#[derive(Args)]
pub struct Node {
    #[command(flatten)]
    report: Report,

    /// Take shares of a node's capacity, in place of what is allocatable
    #[arg(long)]
    show_capacity: bool,
}

impl Node {
    pub async fn run(self, session: &Session) -> Result<()> {
        let (client, report) = (session.client().await?, &self.report);
        let measured = report.measure(&client.node_metrics(), client.node_metrics().all()).await?;
        if measured.is_empty() {
            return Err(Error::usage("metrics not available yet, for any such node"));
        }
        let nodes = client.nodes().untyped();
        let nodes = report.fetch(&nodes, nodes.all()).await?;
        let mut unmeasured: BTreeMap<_, _> = nodes.iter().map(|node| (node.name(), node)).collect();
        let mut rows = Vec::new();
        for (metrics, usage) in &measured {
            let node = unmeasured.remove(metrics.name());
            rows.push(self.row(metrics.name(), |resource| self.cells(resource, usage, node)));
        }
        rows.extend(unmeasured.keys().map(|name| self.row(name, |_| UNKNOWN.map(str::to_owned).into())));
        report.print(self.row("NAME", |it| vec![it.heading(), format!("{}(%)", it.name().to_uppercase())]), rows)
    }

    fn row(&self, name: &str, cells: impl Fn(Resource) -> Vec<String>) -> Vec<String> {
        std::iter::once(name.to_owned()).chain(self.report.resources().flat_map(cells)).collect()
    }

    /// The amount and its share. As in kubectl, a share that is not known leaves no gap.
    fn cells(&self, resource: Resource, usage: &Usage, node: Option<&Object>) -> Vec<String> {
        let whole = node.map(|node| match resource {
            Resource::Swap => node.at("status.nodeInfo.swap.capacity"),
            _ => &node["status"][if self.show_capacity { "capacity" } else { "allocatable" }][resource.name()],
        });
        match whole {
            Some(whole) if !whole.is_null() => {
                vec![resource.cell(usage), format!("{}%", percent(resource.amount(usage), Quantity::of(whole)))]
            }
            Some(_) if resource == Resource::Swap => UNKNOWN.map(str::to_owned).into(),
            _ => vec![resource.cell(usage)],
        }
    }
}

/// In floating point and rounded down, as kubectl has it: 290m of one core is 28%.
fn percent(part: Quantity, whole: Quantity) -> i64 {
    if whole.is_zero() { 0 } else { (part.millis() as f64 / whole.millis() as f64 * 100.0) as i64 }
}
