//! Starts and stops a control plane through controller-runtime's envtest, with upstream's programs and with ours.

use anyhow::Result;

use super::{Bench, Table, spread};
use crate::envtest::ControlPlane;
use crate::go;
use crate::shell::quietly;

/// What `conformance/go/envtest/start` prints the seconds of.
const STEPS: [&str; 2] = ["`Environment.Start` and a first write", "`Environment.Stop`"];

pub(super) fn run(bench: &Bench) -> Result<Table> {
    let (upstream, ours) = (ControlPlane::upstream()?, ControlPlane::ours(bench.program()?));
    let program = go::build("./envtest/start", "start")?;
    let seconds = |control_plane: &ControlPlane| -> Result<[f64; STEPS.len()]> {
        Ok(serde_json::from_str(&quietly(&mut control_plane.command(&program))?)?)
    };

    // The two take turns. The first round brings the programs into the page cache.
    let rounds = (0..=bench.runs).map(|_| Ok([seconds(&upstream)?, seconds(&ours)?])).collect::<Result<Vec<_>>>()?;
    let row = |(step, title): (usize, &str)| {
        let [theirs, ours] = [0, 1].map(|side| spread(rounds.iter().skip(1).map(|round| round[side][step] * 1e3))[1]);
        vec![title.into(), format!("{theirs:.0} ms"), format!("{ours:.0} ms"), format!("{:.1}x", theirs / ours)]
    };
    let rows = STEPS.into_iter().enumerate().map(row).collect();
    Ok(Table { headings: &["Step", "Upstream", "kubeloom", "Ratio"], rows })
}
