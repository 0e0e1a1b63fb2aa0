//! The scripts under `conformance/scenarios`, whose output was recorded from kubectl against upstream. Each half of
//! kubeloom is run against upstream's other half, and then both together.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use walkdir::{DirEntry, WalkDir};

use crate::reference::Reference;
use crate::server::{Server, binary};
use crate::shell::root;
use crate::tally::Tally;

const RECORDED: &str = "conformance/scenarios";
/// The reference has no kubelet, so what these must print is written down, not recorded.
const RUN_COMMANDS: &str = "conformance/run-commands";
/// These print kubectl's own words for an error, or which of its commands name no field manager.
const KUBECTL_ONLY: [&str; 4] =
    ["webhooks/conversion.sh", "webhooks/denials.sh", "webhooks/failure-policy.sh", "webhooks/what-a-review-holds.sh"];

pub fn kubectl_on_server() -> Result<Tally> {
    run(RECORDED, &Server::start()?.kubeconfig(), None)
}

pub fn cli_on_upstream() -> Result<Tally> {
    let (reference, cli) = (Reference::start()?, binary("dev")?);
    run(RECORDED, &reference.kubeconfig(), Some(&cli))
}

pub fn cli_on_server() -> Result<Tally> {
    run(RECORDED, &Server::start()?.kubeconfig(), Some(&binary("dev")?))
}

pub fn run_commands() -> Result<Tally> {
    run_with_both(RUN_COMMANDS, &Server::running_commands()?.kubeconfig())
}

/// With kubectl, and then with `kubeloom`.
pub fn run_with_both(folder: &str, kubeconfig: &Path) -> Result<Tally> {
    let mut tally = run(folder, kubeconfig, None)?;
    tally += run(folder, kubeconfig, Some(&binary("dev")?))?;
    Ok(tally)
}

fn run(folder: &str, kubeconfig: &Path, cli: Option<&Path>) -> Result<Tally> {
    let files = WalkDir::new(root().join(folder)).sort_by_file_name().into_iter().collect::<Result<Vec<_>, _>>()?;
    let scripts = files.iter().map(DirEntry::path).filter(|path| path.extension().is_some_and(|it| it == "sh"));
    let scripts = scripts.filter(|script| cli.is_none() || !KUBECTL_ONLY.iter().any(|name| script.ends_with(name)));
    Tally::reported_by(
        Command::new(root().join("tools/scenarios"))
            .args(cli.into_iter().flat_map(|cli| [Path::new("--cli"), cli]))
            .args([Path::new("--kubeconfig"), kubeconfig])
            .args(scripts),
    )
}
