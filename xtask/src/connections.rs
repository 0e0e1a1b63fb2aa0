//! Kubeconfigs, proxies, plugins and awkward servers, each met by kubectl and by the CLI.

use std::process::Command;

use anyhow::Result;

use crate::server::binary;
use crate::shell::root;
use crate::tally::Tally;

pub fn beside_kubectl() -> Result<Tally> {
    let mut command = Command::new(root().join("tools/connections"));
    Tally::reported_by(command.arg("--cli").arg(binary("dev")?).arg(root().join("conformance/connections")))
}
