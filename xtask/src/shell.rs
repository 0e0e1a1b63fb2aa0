//! Running other programs.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// The top of the repository.
pub fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// Runs `command`, which must succeed, and returns its standard output. Its standard error is ours.
pub fn output(command: &mut Command) -> Result<String> {
    let done = command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(done.status.success(), "{command:?} failed with {}", done.status);
    Ok(String::from_utf8(done.stdout)?)
}

/// Cargo, at the top of the repository.
pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root());
    // `cargo run` sets these for us, and ring rebuilds whenever they change.
    for (name, _) in env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes()))
        {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Builds the executable that `selection` names, and returns where cargo says it put it.
pub fn build(selection: &[&str]) -> Result<PathBuf> {
    let messages = output(cargo().args(["build", "--message-format", "json-render-diagnostics"]).args(selection))?;
    let executable = |line| serde_json::from_str::<Value>(line).ok()?["executable"].as_str().map(PathBuf::from);
    messages.lines().rev().find_map(executable).context("cargo built no executable")
}

/// The standard output of `command`, which must succeed. These tools and clients log a lot, so only a failure shows it.
pub fn quietly(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_owned();
    let done = command.output().with_context(|| format!("cannot run {}", name.display()))?;
    let [printed, logged] = [done.stdout, done.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    ensure!(done.status.success(), "{} failed with {}:\n{printed}{logged}", name.display(), done.status);
    Ok(printed)
}

/// Our `PATH`, with `folder` first.
pub fn path_with(folder: &Path) -> Result<OsString> {
    let usual = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths([folder.to_owned()].into_iter().chain(env::split_paths(&usual)))?)
}
