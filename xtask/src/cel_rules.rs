//! CEL rules on the embedded cluster, held to the verdicts that upstream gave.

use std::process::Command;

use anyhow::Result;

use crate::server::Server;
use crate::shell::root;
use crate::tally::Tally;

pub fn on_server() -> Result<Tally> {
    let (server, mut command) = (Server::start()?, Command::new(root().join("tools/cel-rules")));
    Tally::reported_by(command.arg("--kubeconfig").arg(server.kubeconfig()).arg(root().join("conformance/cel.tsv")))
}
