//! Keeping a run's program alive until its work is done.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use kubeloom_api::json::ValueExt;
use kubeloom_api::user::User;
use kubeloom_api::value::Value;
use kubeloom_apiserver::Client;
use kubeloom_kinds::resources::LEASES;
use tokio::time::{Instant, sleep, timeout};

use super::error::Error;
use super::patience::{HORIZON, Patience};
use super::program::{Exit, Launcher, Output, Program, Running};
use super::quiet::QuietDetector;
use super::saboteur::{Alarm, Saboteur};
use super::settings::Settings;
use super::state::EndState;
use super::trace::{Baseline, Failure};
use crate::cluster::Cluster;
use crate::control_plane::ControlPlane;
use crate::report::{EXPLORER, Note};

pub struct Supervisor<'a> {
    settings: &'a Settings,
    plane: &'a ControlPlane,
    saboteur: &'a Saboteur,
    baseline: Option<&'a Baseline>,
    patience: Patience,
    /// None once it has exited with 0.
    program: Option<Running>,
    launcher: Launcher<'a>,
    pub failures: u32,
    output: Output,
    /// That of the latest step, or of the check.
    errand_output: Output,
    /// The state after the program's first work, and after each step.
    pub ends: Vec<EndState>,
}

/// Why a run ends early.
pub enum Stop {
    Failed(Failure),
    Broken(Error),
}

/// A step or the check, at work.
struct Errand {
    name: String,
    running: Running,
}

impl<'a> Supervisor<'a> {
    pub fn new(
        settings: &'a Settings,
        cluster: &'a Cluster,
        saboteur: &'a Saboteur,
        baseline: Option<&'a Baseline>,
        patience: Patience,
    ) -> Self {
        let (plane, launcher) = (&*cluster.plane, Launcher::new(cluster));
        let (program, failures, output, errand_output, ends) = Default::default();
        Self { settings, plane, saboteur, baseline, patience, program, launcher, failures, output, errand_output, ends }
    }

    /// Lets the program do its work, and again after each step.
    pub async fn supervise(&mut self) -> Result<(), Stop> {
        self.start("started").await?;
        self.attend(None).await?;
        for (step, number) in self.settings.steps.iter().zip(1..) {
            self.saboteur.note(Note::Explorer(format!("step {number}")));
            self.saboteur.state.lock().activity.prompt();
            let mut step = Some(self.send(step, format!("step {number}")).await?);
            // A program that exits is run again, as by cron.
            if self.program.is_none() {
                self.finish(step.take(), self.step_time()).await?;
                self.start("started").await?;
            }
            self.attend(step).await?;
        }
        Ok(())
    }

    pub async fn check(&mut self) -> Result<(), Stop> {
        let Some(check) = &self.settings.check else { return Ok(()) };
        let check = self.send(check, "the check".into()).await?;
        Ok(self.finish(Some(check), self.limit().unwrap_or(Duration::MAX)).await?)
    }

    /// The output that is most likely to say what went wrong.
    pub fn last_words(&self, failure: Option<&Failure>) -> String {
        if matches!(failure, Some(Failure::Errand { .. })) { &self.errand_output } else { &self.output }.text()
    }

    /// Says whether it was running.
    pub async fn kill(&mut self) -> bool {
        let Some(program) = self.program.take() else { return false };
        program.kill().await;
        true
    }

    /// Returns when the program has exited with 0 or gone quiet, and the state has been taken.
    async fn attend(&mut self, mut step: Option<Errand>) -> Result<(), Stop> {
        // The right state cuts short the wait for quiet, but not that for an exit.
        let expected = self.baseline.filter(|it| !it.exits).and_then(|baseline| baseline.norms.get(self.ends.len()));
        let mut detector =
            QuietDetector::new(self.plane, self.saboteur, &self.settings.ignored, expected, self.patience);
        let limit = self.limit().map(|limit| Instant::now() + limit + self.patience.start());
        while let Some(program) = &mut self.program {
            tokio::select! {
                biased;
                alarm = self.saboteur.alarm() => match alarm {
                    Alarm::Kill => self.restart().await?,
                    Alarm::KeepsWriting => return Err(Failure::NeverRests.into()),
                    Alarm::Spins => return Err(Failure::Spins.into()),
                },
                exit = program.exit() => self.bury(exit).await?,
                outcome = Errand::outcome(&mut step) => {
                    outcome?;
                    self.saboteur.state.lock().activity.prompt();
                }
                () = sleep(self.patience.tick) => match (detector.quiet_for().await?, &step) {
                    _ if limit.is_some_and(|limit| Instant::now() > limit) => return Err(Failure::NeverRests.into()),
                    (Some(_), None) => break,
                    (Some(silence), Some(step)) if silence > self.step_time() => return Err(step.overdue().into()),
                    _ => {}
                },
            }
        }
        self.saboteur.release(&mut self.saboteur.state.lock());
        self.finish(step, self.step_time()).await?;
        match &self.program {
            None => self.plane.advance(HORIZON).await,
            Some(_) if self.baseline.is_some_and(|baseline| baseline.exits) => return Err(Failure::Hangs.into()),
            Some(_) => {}
        }
        self.ends.push(detector.state());
        Ok(())
    }

    async fn start(&mut self, word: &str) -> Result<(), Stop> {
        self.saboteur.restart();
        self.saboteur.note(Note::Program(word.into()));
        self.program = Some(self.launcher.start(&self.settings.program, &self.settings.user, &self.output).await?);
        Ok(())
    }

    async fn bury(&mut self, exit: Exit) -> Result<(), Stop> {
        self.program = None;
        let Err(why) = exit else {
            self.saboteur.note(Note::Program("finished".into()));
            return Ok(());
        };
        self.saboteur.note(Note::Program(format!("failed: {why}")));
        self.failures += 1;
        if self.failures > self.settings.restarts {
            return Err(Failure::KeepsFailing { times: self.failures, why }.into());
        }
        self.restart().await
    }

    async fn restart(&mut self) -> Result<(), Stop> {
        self.kill().await;
        self.lapse_leases().await;
        sleep(self.patience.before_restart(self.failures)).await;
        self.start("restarted").await
    }

    /// Spares the next leader the wait for its dead forerunner, which would pass for quiet.
    async fn lapse_leases(&self) {
        let client = Client::new(Arc::clone(&self.plane.api.registry), explorer(), "kubeloom-explore");
        let lapse = |lease: &mut Value| {
            lease.field("spec").set("holderIdentity", "");
            lease.field("spec").set("leaseDurationSeconds", 1);
        };
        for lease in client.list(LEASES, "") {
            if self.saboteur.journal.lock().is_requested(&lease) && lease.at("spec.leaseDurationSeconds").int() > 0 {
                // If a policy refuses this, the program has to wait, as it would anywhere.
                client.edit(&lease, lapse).await.ok();
            }
        }
    }

    async fn send(&mut self, program: &Program, name: String) -> Result<Errand, Error> {
        self.errand_output = Output::default();
        Ok(Errand { name, running: self.launcher.start(program, &explorer(), &self.errand_output).await? })
    }

    /// Waits for a step or the check, with the program not running.
    async fn finish(&self, mut errand: Option<Errand>, limit: Duration) -> Result<(), Failure> {
        let Some(overdue) = errand.as_ref().map(Errand::overdue) else { return Ok(()) };
        timeout(limit, Errand::outcome(&mut errand)).await.unwrap_or(Err(overdue))
    }

    /// Far more than an undisturbed run has needed for anything.
    fn limit(&self) -> Option<Duration> {
        self.baseline.map(|baseline| baseline.duration * 5 + self.patience.start())
    }

    /// The silence after which a step has waited for the program in vain.
    fn step_time(&self) -> Duration {
        self.baseline.map_or(self.patience.start(), |baseline| baseline.duration + self.patience.quiet)
    }
}

impl Errand {
    /// Leaves none in its place when it has ended.
    async fn outcome(errand: &mut Option<Self>) -> Result<(), Failure> {
        let Some(this) = errand else { return pending().await };
        let outcome = this.running.exit().await.map_err(|why| this.failure(why));
        *errand = None;
        outcome
    }

    fn overdue(&self) -> Failure {
        self.failure("it does not end; it may be waiting for something that the program does not do".into())
    }

    fn failure(&self, why: String) -> Failure {
        Failure::Errand { name: self.name.clone(), why }
    }
}

fn explorer() -> User {
    User::new(EXPLORER, ["system:masters"])
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Broken(error)
    }
}
