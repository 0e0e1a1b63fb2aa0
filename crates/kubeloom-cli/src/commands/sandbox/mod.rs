//! `kubeloom sandbox`

mod advice;
mod recorded;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Args;
use kubeloom::Client;
use kubeloom::apply::{Applied, Report};
use kubeloom::cluster::{Cluster, User};
use kubeloom::readiness::Readiness;
use kubeloom_api::json::ValueExt;

use super::embedded::{Embedded, is_builtin, is_workload, note_simulated_webhooks};
use crate::error::{Error, Result};
use crate::flags::Page;
use crate::output::name_of;
use crate::signals::Signals;
use crate::{child, duration, kubeconfig, print};

/// How long every unready workload must be blocked before the wait is given up.
const PATIENCE: Duration = Duration::from_secs(1);
/// Enough to see a cluster that has settled.
const GLANCE: Duration = Duration::from_millis(50);
const MAX_NOT_JUDGED: usize = 10;

/// Run manifests on a throwaway cluster, and wait until every workload is ready or finished
///
/// Without COMMAND it prints what runs. With COMMAND it runs that with KUBECONFIG set, and exits with its code.
/// Nodes are simulated: no image is pulled, and without --run-commands no container runs.
#[derive(Args)]
pub struct Sandbox {
    #[command(flatten)]
    cluster: Embedded,

    /// How long to wait for the workloads, such as 30s or 2m
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = duration::parse)]
    timeout: Duration,

    /// Go on as soon as the manifests are loaded, whether or not the workloads are ready
    #[arg(long)]
    no_wait: bool,

    /// Write the least Roles and ClusterRole that allow what COMMAND asked for, as YAML, even if it fails
    #[arg(long, value_name = "FILE", requires = "command")]
    rbac_report: Option<PathBuf>,

    #[command(flatten)]
    page: Page,

    /// A program to run against the cluster, with its arguments
    #[arg(last = true)]
    command: Vec<OsString>,
}

impl Sandbox {
    pub async fn run(self) -> Result<ExitCode> {
        self.page.check()?;
        let manifests = self.cluster.manifests();
        if self.page.is_wanted() {
            return self.run_recorded(manifests).await;
        }
        let (cluster, report) = self.cluster.start(Cluster::builder(), manifests?).await?;
        self.get_ready(&cluster, report).await?;
        self.run_command(&cluster, None).await
    }

    /// Waits for the workloads, and says what there is to say of them.
    async fn get_ready(&self, cluster: &Cluster, mut report: Report) -> Result<()> {
        let loaded = report.applied.len();
        report.applied.retain(|applied| self.awaits(applied));
        if !self.no_wait {
            report = self.wait(cluster, report).await?;
            note_not_judged(&report);
        }
        note_simulated_webhooks(cluster);
        match (self.command.is_empty(), self.no_wait) {
            (true, true) => print::note(format_args!("Objects loaded: {loaded}.")),
            (true, false) => summarise(&report, loaded)?,
            (false, _) => {}
        }
        Ok(())
    }

    /// Runs COMMAND, if there is one. It gets the `signals` that are being caught already, so that none is lost.
    async fn run_command(&self, cluster: &Cluster, signals: Option<Signals>) -> Result<ExitCode> {
        let Some((program, arguments)) = self.command.split_first() else { return Ok(ExitCode::SUCCESS) };
        let write_report = |text: &str| self.rbac_report.iter().try_for_each(|path| write_rbac_report(path, text));
        cluster.clear_requests();
        // A file that cannot be written should show before a long run, and not after it.
        write_report("")?;
        let signals = signals.map_or_else(catch_signals, Ok)?;
        let outcome = self.run_against(cluster, program, arguments, signals).await;
        write_report(&cluster.rbac_report(&User::admin().name).to_string()).and(outcome)
    }

    /// A custom object needs its operator, which acts only if commands run. One that is not judged holds nothing up.
    fn awaits(&self, Applied { manifest, readiness, .. }: &Applied) -> bool {
        let is_custom = !is_builtin(manifest.group());
        is_workload(manifest)
            || manifest.group() == "apiextensions.k8s.io"
            || is_custom && (self.cluster.run_commands || matches!(readiness, Readiness::NotJudged(_)))
    }

    /// Nobody else can reach this cluster yet, so once all that is unready is blocked, nothing will come to unblock
    /// it, unless its pods really run.
    ///
    /// A manual clock is moved on for as long as the workloads need, and the timeout counts its time.
    async fn wait(&self, cluster: &Cluster, mut report: Report) -> Result<Report> {
        let (runs_commands, controllers) = (self.cluster.run_commands, &self.cluster.controllers);
        let (began, mut advanced, mut look) = (Instant::now(), Duration::ZERO, PATIENCE);
        loop {
            let error = match report.wait(look.min(self.timeout.saturating_sub(began.elapsed()))).await {
                Ok(report) => return Ok(report),
                Err(error) => error,
            };
            let failed = error.report.unready().any(|applied| matches!(applied.readiness, Readiness::Failed(_)));
            let lacks_controller = |applied| advice::missing_controller(applied, controllers).is_some();
            let blocked = !runs_commands && error.report.unready().all(|it| is_stuck(it) || lacks_controller(it));
            if failed || blocked || began.elapsed().max(advanced) >= self.timeout {
                let advice =
                    advice::gather(&Client::embedded(cluster), &error.report, runs_commands, controllers).await?;
                return Err(Error::Unready { problems: error.problems(), advice });
            }
            report = error.report;
            if self.cluster.has_manual_clock() {
                cluster.advance(PATIENCE).await;
                advanced += PATIENCE;
                look = if runs_commands { PATIENCE } else { GLANCE };
            }
        }
    }

    async fn run_against(
        &self,
        cluster: &Cluster,
        program: &OsString,
        arguments: &[OsString],
        signals: Signals,
    ) -> Result<ExitCode> {
        let endpoint = cluster.listen(0).await?;
        let folder = tempfile::TempDir::with_prefix("kubeloom-").map_err(Error::TemporaryFolder)?;
        let path = folder.path().join("kubeconfig");
        kubeconfig::write(&path, &endpoint.kubeconfig())?;
        let mut command = tokio::process::Command::new(program);
        // kubectl and helm cache discovery by address, and each sandbox has a new one.
        command.args(arguments).env("KUBECONFIG", &path).env("KUBECACHEDIR", folder.path().join("cache"));
        child::run(&mut command, signals).await
    }
}

fn catch_signals() -> Result<Signals> {
    Signals::catch()?.and_hangup()
}

fn note_not_judged(report: &Report) {
    let mut objects = report.not_judged();
    for Applied { manifest, readiness, .. } in objects.by_ref().take(MAX_NOT_JUDGED) {
        print::note(format_args!("{manifest} is {readiness}"));
    }
    if let more @ 1.. = objects.count() {
        print::note(format_args!("{more} more are not judged"));
    }
}

fn is_stuck(applied: &Applied) -> bool {
    applied.obstacle.is_some() || advice::hold_on(&applied.object).is_some()
}

fn write_rbac_report(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).map_err(Error::io(format!("write the RBAC report {}", path.display())))
}

fn summarise(report: &Report, loaded: usize) -> Result<()> {
    let rows: Vec<_> = report.applied.iter().filter_map(row).collect();
    if !rows.is_empty() {
        print::table(["NAMESPACE", "NAME", "PODS", "STATE"], &rows)?;
    }
    print::note(format_args!("Objects loaded: {loaded}. Workloads ready or finished: {}.", rows.len()));
    Ok(())
}

/// The line of an object that runs pods.
fn row(Applied { manifest, object, readiness, .. }: &Applied) -> Option<[String; 4]> {
    let counts = |has, wants| (object.at(has).int(), object.at(wants).as_i64().unwrap_or(1));
    let (has, wants) = match (manifest.group(), manifest.kind()) {
        ("", "Pod") => (1, 1),
        ("batch", "Job") => counts("status.succeeded", "spec.completions"),
        ("apps", "DaemonSet") => counts("status.numberReady", "status.desiredNumberScheduled"),
        ("", "ReplicationController") | ("apps", "Deployment" | "ReplicaSet" | "StatefulSet") => {
            counts("status.readyReplicas", "spec.replicas")
        }
        _ => return None,
    };
    Some([object.namespace()?.to_owned(), name_of(object), format!("{has}/{wants}"), readiness.to_string()])
}
