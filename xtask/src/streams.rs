//! Port-forward, attach, terminals and copies, held to upstream's own server side: the real API server, in front of a
//! stand-in kubelet whose streams are served by upstream's library.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::reference::Reference;
use crate::server::Server;
use crate::shell::{cargo, quietly};
use crate::tally::Tally;
use crate::{go, scenarios};

const SCRIPTS: &str = "conformance/streams";

/// The client's tests pass on upstream as they do on the embedded cluster, and kubectl and `kubeloom` print the same on both.
pub fn beside_upstream() -> Result<Tally> {
    let mut tally = scenarios::run_with_both(SCRIPTS, &Server::running_commands()?.kubeconfig())?;
    let reference = Reference::start()?;
    let _kubelet = Kubelet::start(&reference.kubeconfig())?;
    tally += scenarios::run_with_both(SCRIPTS, &reference.kubeconfig())?;
    tally += client_tests(&reference.kubeconfig())?;
    Ok(tally)
}

fn client_tests(kubeconfig: &Path) -> Result<Tally> {
    let mut cargo = cargo();
    cargo.args(["test", "--package", "kubeloom", "--test", "it", "--", "streams::"]);
    cargo.args(["--skip", "streams::embedded::", "--skip", "connect::streams::"]);
    let report = quietly(cargo.env("KUBELOOM_TEST_KUBELET", kubeconfig))?;
    let passed = report.lines().filter(|line| line.ends_with(" ... ok")).count();
    ensure!(passed > 0, "the client has no tests under `streams`");
    Ok(Tally { passed, failed: 0 })
}

/// The stand-in. When dropped, it kills its pods' processes and ends.
struct Kubelet(Child);

impl Kubelet {
    /// Builds it, and returns once its Node is registered.
    fn start(kubeconfig: &Path) -> Result<Self> {
        let program = go::build("./kubelet", "kubelet")?;
        let log = std::fs::File::create(program.with_extension("log"))?;
        let mut command = Command::new(&program);
        command.env("KUBECONFIG", kubeconfig).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log);
        let mut kubelet = Self(command.spawn()?);
        let ready = kubelet.0.stdout.take().and_then(|stdout| BufReader::new(stdout).lines().next());
        ready.with_context(|| format!("the stand-in kubelet did not start: see {}.log", program.display()))??;
        Ok(kubelet)
    }
}

impl Drop for Kubelet {
    fn drop(&mut self) {
        // Waiting closes its input.
        if let Err(error) = self.0.wait() {
            eprintln!("warning: the stand-in kubelet may still be running: {error}");
        }
    }
}
