//! The tests of one Go package, built before they are run so that no time includes the compiler's.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};
use serde::Deserialize;
use tempfile::TempDir;

use super::ControlPlane;
use super::outcome::Outcome;
use crate::go;
use crate::shell::quietly;

/// These subtests of `pkg/client/apiutil` download Kubernetes 1.28 from the internet.
const DOWNLOADING: &str = "/^aggregatedDiscovery=false$";
const GINKGO: &str = "github.com/onsi/ginkgo/v2";

pub(super) struct Package {
    program: PathBuf,
    listing: Listing,
}

/// What `go list -json` says of a package.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Listing {
    import_path: String,
    dir: PathBuf,
    test_imports: Vec<String>,
    x_test_imports: Vec<String>,
}

impl Package {
    /// Builds a package of `conformance/go` or of a module that it requires, from wherever Go keeps its source.
    pub fn build(package: &str) -> Result<Self> {
        let listing: Listing = serde_json::from_str(&quietly(go::tool().args(["list", "-json", package]))?)?;
        let program = go::programs().join(format!("{}.test", listing.import_path));
        // Vetting a library and linking its debug information would only cost time.
        quietly(go::tool().args(["test", "-c", "-vet=off", "-ldflags=-w", "-o"]).arg(&program).arg(package))?;
        Ok(Self { program, listing })
    }

    /// Runs the tests as `go test` would, and times them.
    pub fn test(&self, control_plane: &ControlPlane) -> Result<(Outcome, Duration)> {
        let scratch = TempDir::with_prefix("kubeloom-go-test-")?;
        let report = scratch.path().join("report.json");
        let mut command = control_plane.command(&self.program);
        command.current_dir(&self.listing.dir).env("TMPDIR", scratch.path());
        command.args(["-test.v", "-test.timeout=20m", "-test.skip", DOWNLOADING]);
        if self.uses_ginkgo() {
            // One seed is one order of specs on both sides. Unlike Go's timeout, Ginkgo's stops the control plane.
            command.args(["-ginkgo.seed=1", "-ginkgo.timeout=15m", "-ginkgo.no-color", "-ginkgo.json-report"]);
            command.arg(&report);
        }

        let began = Instant::now();
        let done = command.output().with_context(|| format!("cannot run {command:?}"))?;
        let time = began.elapsed();
        kill_servers_in(scratch.path());

        let printed = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
        let mut outcome = Outcome::of_go_tests(&printed);
        let is_reported = report.exists();
        if is_reported {
            outcome.add_ginkgo_report(&fs::read_to_string(report)?)?;
        }
        // A panic ends the program before it can say what failed.
        if (self.uses_ginkgo() && !is_reported) || (!done.status.success() && outcome.failed.is_empty()) {
            outcome.failed.insert("(the test program)".into(), format!("ended with {}\n{printed}", done.status));
        }
        Ok((outcome, time))
    }

    fn uses_ginkgo(&self) -> bool {
        self.listing.test_imports.iter().chain(&self.listing.x_test_imports).any(|import| import == GINKGO)
    }
}

/// Some specs never stop their control plane, and upstream's would run on. Each of its programs names a folder in `scratch`.
fn kill_servers_in(scratch: &Path) {
    let folder = format!("={}/", scratch.display());
    for process in fs::read_dir("/proc").into_iter().flatten().flatten() {
        if let Some(pid) = process.file_name().to_str().and_then(|name| Pid::from_raw(name.parse().ok()?))
            && fs::read_to_string(process.path().join("cmdline")).is_ok_and(|line| line.contains(&folder))
        {
            // It may have ended since.
            kill_process(pid, Signal::KILL).ok();
        }
    }
}
