//! The check that no crate has a cycle among its top-level modules. Between crates, cargo sees to that.

mod names;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use kubeloom_api::json::ValueExt;
use serde_json::Value;

use crate::shell::{cargo, output, root};

/// For each module, the modules that it uses, each with the first place where it does.
type Graph = BTreeMap<String, BTreeMap<String, String>>;

pub fn check() -> Result<ExitCode> {
    let workspace: Value =
        serde_json::from_str(&output(cargo().args(["metadata", "--no-deps", "--format-version=1"]))?)?;
    let top = root().canonicalize()?;
    let mut verdict = ExitCode::SUCCESS;
    for package in workspace["packages"].items() {
        for target in package["targets"].items().iter().filter(|t| t["kind"][0] == "lib" || t["kind"][0] == "bin") {
            let file = Path::new(target["src_path"].text());
            let graph = names::graph(&top, file.strip_prefix(&top).unwrap_or(file))?;
            for cycle in cycles(&graph) {
                println!("{}: {}", package["name"].text(), describe(&graph, &cycle));
                verdict = ExitCode::FAILURE;
            }
        }
    }
    Ok(verdict)
}

/// The shortest cycles, each from its least module. Longer ones mostly share their faulty edges, and would bury them.
fn cycles(graph: &Graph) -> Vec<Vec<&str>> {
    let edges = graph.iter().flat_map(|(from, uses)| uses.keys().map(move |to| (from, to)));
    let mut cycles: Vec<_> = edges.filter_map(|(from, to)| shortest_way(graph, to, from)).collect();
    for cycle in &mut cycles {
        let least = (0..cycle.len()).min_by_key(|&at| cycle[at]).unwrap_or_default();
        cycle.rotate_left(least);
    }
    cycles.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    cycles.dedup();
    let shortest = cycles.first().map_or(0, Vec::len);
    cycles.retain(|cycle| cycle.len() == shortest);
    cycles
}

fn shortest_way<'a>(graph: &'a Graph, from: &'a str, to: &str) -> Option<Vec<&'a str>> {
    let (mut ways, mut seen) = (VecDeque::from([vec![from]]), vec![from]);
    while let Some(way) = ways.pop_front() {
        let last = *way.last()?;
        if last == to {
            return Some(way);
        }
        for next in graph.get(last).into_iter().flat_map(BTreeMap::keys) {
            if !seen.contains(&next.as_str()) {
                seen.push(next);
                ways.push_back([&way[..], &[next]].concat());
            }
        }
    }
    None
}

fn describe(graph: &Graph, cycle: &[&str]) -> String {
    let closed = [cycle, &cycle[..1]].concat();
    let edges =
        closed.windows(2).map(|edge| format!("\n  {} uses {} at {}", edge[0], edge[1], graph[edge[0]][edge[1]]));
    closed.join(" > ") + &edges.collect::<String>()
}
