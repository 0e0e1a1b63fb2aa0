//! The Go module `conformance/go`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::shell::{quietly, root};

/// `go`, in the module.
pub fn tool() -> Command {
    let mut go = Command::new("go");
    go.current_dir(root().join("conformance/go"));
    go
}

/// The folder of the programs that Go builds for us.
pub fn programs() -> PathBuf {
    root().join("target/conformance/go")
}

/// Builds `package` as the program `name`, and returns where it is.
pub fn build(package: &str, name: &str) -> Result<PathBuf> {
    let program = programs().join(name);
    quietly(tool().args(["build", "-o"]).arg(&program).arg(package))?;
    Ok(program)
}
