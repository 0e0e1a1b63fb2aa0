//! The page of a run, in a browser.

use std::process::Command;

use anyhow::{Context, Result};

use crate::server::binary;
use crate::shell::{output, root};
use crate::tally::Tally;

/// Installs the pinned driver, has the CLI write real pages, and uses them in headless Chromium.
pub fn in_chromium() -> Result<Tally> {
    let suite = root().join("conformance/page");
    output(Command::new("npm").args(["ci", "--silent", "--no-audit", "--no-fund"]).current_dir(&suite))?;
    let report = output(Command::new("node").arg(suite.join("check.js")).arg(binary("dev")?))?;
    Tally::parse(report.trim_end()).with_context(|| format!("the checks printed no tally: {report}"))
}
