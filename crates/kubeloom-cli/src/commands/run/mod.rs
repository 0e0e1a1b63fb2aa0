//! `kubeloom run`

mod pod;
mod removal;

use std::time::Duration;

use clap::Args;
use kubeloom::{Object, generate};
use kubeloom_api::json::ValueExt;
use kubeloom_api::readiness::is_ended_pod;

use pod::PodFlags;
use removal::{Removal, Reports};

use super::create::Generated;
use crate::console::Console;
use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::flags::Record;
use crate::output::{Format, Printer};
use crate::progress::warn_of_outage;
use crate::session::Session;
use crate::signals::Signals;
use crate::switch::Switch;
use crate::{pods, print};

const MANAGER: &str = "kubectl-run";

/// Create a pod that runs an image
#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    common: Generated,

    #[command(flatten)]
    pod: PodFlags,

    #[command(flatten)]
    console: Console,

    /// Stay with the pod and show its output; with --restart=Never, exit with its code [default: as -i]
    #[arg(long, optional_bool())]
    attach: Option<bool>,

    /// How long to wait for it to start, and after the session for it to end
    #[arg(long, value_name = "DURATION", value_parser = pods::patience, default_value = "1m")]
    pod_running_timeout: Duration,

    #[command(flatten)]
    removal: Removal,

    #[command(flatten)]
    record: Record,
}

impl Run {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        let attaches = self.attach.unwrap_or(self.console.stdin);
        self.console.refuse_tty_without_stdin()?;
        Error::first_fault([
            (self.removal.is_on && !attaches, "--rm deletes the pod after a session, so it needs --attach or -i"),
            (attaches && self.common.writing.dry_run() != DryRun::None, "a dry run makes no pod to attach to"),
        ])?;
        self.removal.disregard_the_inert();
        let printer = self.common.printer()?;
        let (pod, service) = self.objects(session)?;

        // A signal during the creation waits its turn: what a dropped request has made could not be removed.
        let mut signals = match (attaches, self.removal.is_on) {
            (true, true) => Signals::catch_all()?,
            (true, false) => self.console.signals()?,
            (false, _) => Signals::default(),
        };
        let pod = self.common.create(session, pod, MANAGER).await?;
        let service = match service {
            Some(service) => Some(self.common.create(session, service, MANAGER).await),
            None => None,
        };
        if !attaches {
            session.attempt(service.transpose()).flatten().map_or(Ok(()), |it| self.report_service(&printer, it))?;
            return self.common.report(&printer, pod);
        }
        // As in kubectl, the exit code is the pod's even so.
        let service = service.and_then(|made| made.map_err(|it| print::warning(format_args!("no Service: {it}"))).ok());

        let stay = async {
            service.clone().map_or(Ok(()), |service| self.report_service(&printer, service))?;
            self.stay_with(session, &pod).await
        };
        let outcome = signals.interrupting(session, stay).await;
        let reports = match outcome {
            None => Reports::Nothing,
            Some(_) if self.console.quiet => Reports::Absences,
            Some(_) => Reports::All,
        };
        let made = Vec::from_iter([pod].into_iter().chain(service).filter(|_| self.removal.is_on));
        let removed = self.removal.remove(session, &made, reports).await;
        outcome.unwrap_or(Ok(())).and(removed)
    }

    fn objects(&mut self, session: &Session) -> Result<(Object, Option<Object>)> {
        let (mut pod, mut service) = self.pod.objects(&self.common.name, &self.console)?;
        // Unlike create, kubectl's run saves a copy that names no namespace, and shows none in its own dry run.
        let is_client_only = self.common.writing.is_client_only();
        let saves_config = std::mem::take(&mut self.common.save_config) && !is_client_only;
        for object in service.iter_mut().chain([&mut pod]) {
            self.record.stamp(session, object);
            if saves_config {
                generate::save_config(object)?;
            }
            if let Some(namespace) = session.explicit_namespace().filter(|_| is_client_only) {
                object.field("metadata").set("namespace", namespace);
            }
        }
        Ok((pod, service))
    }

    fn report_service(&self, printer: &Printer, service: Object) -> Result<()> {
        self.common.report(printer, service)?;
        // kubectl prints a second separator here.
        if matches!(printer.format(), Format::Yaml) { print::line("---") } else { Ok(()) }
    }

    async fn stay_with(&mut self, session: &Session, pod: &Object) -> Result<()> {
        let container = self.console.container(pod, None)?;
        self.console.join(session, pod, container, self.pod_running_timeout).await?;
        if !self.pod.ends_with_its_session() {
            return Ok(());
        }
        let handle = pods::handle(session, pod).await?;
        let end = handle.untyped().wait_until(|pod| is_ended_pod(pod)).starting_from(pod.clone());
        let ended = end.timeout(self.pod_running_timeout).on_outage(warn_of_outage).await?;
        self.console.catch_up(&handle, container).await?;
        if ended.at("status.phase") == "Succeeded" {
            return Ok(());
        }
        let exit = ended.container_status(container).map(|status| status.at("state.terminated"));
        let Some(exit) = exit.filter(|exit| exit["exitCode"].int() != 0) else {
            let why = ended.at("status.message").as_str().unwrap_or("its container has no exit code that tells why");
            return Err(Error::usage(format!("pod/{} has failed: {why}", pod.name())));
        };
        let (code, why) = (exit["exitCode"].int(), [exit["reason"].text(), exit["message"].text()].join(" "));
        print::note(
            format!("pod/{} terminated with exit code {code}: {}", pod.name(), why.trim()).trim_end_matches(": "),
        );
        session.exit_with(code.try_into().unwrap_or(1));
        Ok(())
    }
}
