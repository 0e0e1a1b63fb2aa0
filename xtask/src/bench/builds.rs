//! Loads that run once each on one build of `kubeloom`, and with `--beside` on another one too.

use std::fmt::Display;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::measure::Measure;
use super::{Bench, Table};

/// A row for each of the `measures` that `run` gives for each of the `loads`.
pub(super) fn compare<Load: Display>(
    bench: &Bench,
    loads: &[Load],
    measures: &[Measure],
    run: impl Fn(&Path, &Load) -> Result<Value>,
) -> Result<Table> {
    let (program, other) = (bench.program()?, bench.beside.as_deref().map(Path::canonicalize).transpose()?);
    let run = |program: &Path, load| {
        let figures = run(program, load)?;
        // A later load may take long, or more memory than there is.
        eprintln!("{load}, {}: {figures}", program.display());
        anyhow::Ok(figures)
    };
    let mut rows = Vec::new();
    for load in loads {
        let ours = run(&program, load)?;
        let theirs = other.as_ref().map(|other| run(other, load)).transpose()?;
        for measure in measures {
            let Some(ours) = ours[measure.key].as_f64() else { continue };
            let cells = match theirs.as_ref().and_then(|theirs| theirs[measure.key].as_f64()) {
                Some(theirs) => measure.beside(ours, theirs).into(),
                None => vec![measure.show(ours)],
            };
            rows.push([vec![load.to_string(), measure.title.into()], cells].concat());
        }
    }
    let headings: &[_] =
        if other.is_some() { &["Load", "Measure", "Other", "This", "Ratio"] } else { &["Load", "Measure", "Figure"] };
    Ok(Table { headings, rows })
}
