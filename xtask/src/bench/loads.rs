//! Runs `tools/loads`, which prints each figure beside its bound as it goes.

use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use super::Bench;
use crate::shell::root;

pub(super) fn run(bench: &Bench) -> Result<ExitCode> {
    let mut loads = Command::new(root().join("tools/loads"));
    let status =
        loads.arg("--cli").arg(bench.program()?).args(&bench.loads).status().context("cannot run tools/loads")?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
