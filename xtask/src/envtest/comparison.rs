//! controller-runtime's own tests on upstream's programs and on ours, spec by spec.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::outcome::Outcome;
use super::package::Package;
use super::{ControlPlane, LIBRARY};
use crate::go;
use crate::shell::quietly;

/// Of the specs that pass on upstream, this many in a hundred must pass on ours.
const BAR: usize = 99;
/// Every operator leans on these packages, so they may have no miss.
const IN_FULL: [&str; 5] =
    ["pkg/builder", "pkg/cache", "pkg/client", "pkg/controller", "pkg/controller/controllerutil"];

/// Compares the `chosen` packages, or all of them, and fails below the bar.
pub(super) fn run(chosen: &[String], ours: &ControlPlane) -> Result<()> {
    let (upstream, names) = (ControlPlane::upstream()?, select(chosen)?);
    let packages = names.iter().map(|name| Package::build(&format!("{LIBRARY}{name}"))).collect::<Result<Vec<_>>>()?;

    println!("| Package | Pass on upstream | Of those, on kubeloom | Upstream's time | kubeloom's time |");
    println!("|---|---|---|---|---|");
    let mut runs = Vec::new();
    // One at a time, for some specs listen on port 8080.
    for (name, package) in names.into_iter().zip(packages) {
        let ((upstream, upstream_time), (ours, our_time)) = (package.test(&upstream)?, package.test(ours)?);
        ensure!(!upstream.passed.is_empty(), "nothing in {name} passes on upstream: {:#?}", upstream.failed);
        let run = Run { name, upstream, ours, upstream_time, our_time };
        print_row(&format!("`{}`", run.name), std::slice::from_ref(&run));
        runs.push(run);
    }
    print_row("All", &runs);

    for run in &runs {
        for (spec, why) in &run.upstream.failed {
            let sides = if run.ours.passed.contains(spec) { "upstream alone" } else { "both" };
            println!("\nFails on {sides}: {}: {spec}\n{why}", run.name);
        }
        for (spec, why) in run.misses() {
            println!("\nMISS {}: {spec}\n{why}", run.name);
        }
    }
    judge(&runs)
}

/// The packages that `conformance/go/envtest/suites.go` imports.
fn select(chosen: &[String]) -> Result<Vec<String>> {
    let imports =
        quietly(go::tool().args(["list", "-e", "-tags=suites", r#"-f={{join .Imports "\n"}}"#, "./envtest"]))?;
    let all: Vec<_> = imports.lines().filter_map(|path| path.strip_prefix(LIBRARY)).map(String::from).collect();
    for name in chosen {
        ensure!(all.contains(name), "{name} is not one of {}", all.join(", "));
    }
    Ok(if chosen.is_empty() { all } else { chosen.to_vec() })
}

/// One package on both sides.
struct Run {
    name: String,
    upstream: Outcome,
    ours: Outcome,
    upstream_time: Duration,
    our_time: Duration,
}

impl Run {
    /// What fails only on ours, be it a spec or a hook, and what passes on upstream but was not reached on ours.
    fn misses(&self) -> impl Iterator<Item = (&String, &str)> {
        let failed = self.ours.failed.iter().filter(|(spec, _)| !self.upstream.failed.contains_key(*spec));
        let unreached = self.upstream.passed.difference(&self.ours.passed);
        let unreached = unreached.filter(|spec| !self.ours.failed.contains_key(*spec));
        failed.map(|(spec, why)| (spec, why.as_str())).chain(unreached.map(|spec| (spec, "did not run")))
    }
}

fn print_row(title: &str, runs: &[Run]) {
    let on_upstream: usize = runs.iter().map(|run| run.upstream.passed.len()).sum();
    let on_both: usize = runs.iter().map(|run| run.upstream.passed.intersection(&run.ours.passed).count()).sum();
    let seconds = |time: fn(&Run) -> Duration| runs.iter().map(time).sum::<Duration>().as_secs_f64();
    let (upstream, ours) = (seconds(|run| run.upstream_time), seconds(|run| run.our_time));
    println!("| {title} | {on_upstream} | {on_both} | {upstream:.1} s | {ours:.1} s |");
}

fn judge(runs: &[Run]) -> Result<()> {
    let expected: usize = runs.iter().map(|run| run.upstream.passed.len()).sum();
    let missed = runs.iter().flat_map(Run::misses).count();
    ensure!(expected > 0, "nothing ran");
    ensure!(missed * 100 <= expected * (100 - BAR), "{missed} misses in {expected} specs is below the bar of {BAR}%");
    for run in runs.iter().filter(|run| IN_FULL.contains(&run.name.as_str())) {
        ensure!(run.misses().next().is_none(), "{} must pass in full", run.name);
    }
    Ok(())
}
