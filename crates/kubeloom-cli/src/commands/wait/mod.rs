//! `kubeloom wait`

mod finished;
mod patience;

use std::str::FromStr;
use std::time::Duration;

use clap::Args;
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use kubeloom::Object;
use kubeloom::readiness::{self, together};
use kubeloom_api::jsonpath::Template;
use tokio::time::Instant;

pub(super) use self::patience::Patience;
use crate::dry_run::DryRun;
use crate::duration;
use crate::error::{Error, Result};
use crate::flags::{Found, Target, Targets};
use crate::output::{Output, Printer, field_path};
use crate::progress::Progress;
use crate::session::Session;

const MET: &str = "condition met";
const WEEK: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Wait until objects reach a state
///
/// It fails as soon as that is impossible, as when a Job has ended the other way. It outlasts an outage, and an
/// object that is deleted and made anew.
#[derive(Args)]
pub struct Wait {
    #[command(flatten)]
    targets: Targets,

    /// create, delete, finished, condition=NAME[=STATUS] or jsonpath=PATH[=VALUE]
    ///
    /// finished is for Jobs and pods. The exit code is 0 if all succeeded, and 2 if one failed.
    #[arg(long = "for", value_name = "STATE")]
    goal: Goal,

    /// How long to wait; 0 looks once, and a negative time is a week
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = timeout)]
    timeout: Duration,

    /// Take the manifests of -f for the objects, and ask no server. Only with --for=create
    #[arg(long)]
    local: bool,

    #[command(flatten)]
    output: Output,
}

#[derive(Clone)]
enum Goal {
    Create,
    Delete,
    Finished,
    Condition { name: String, status: String },
    Field { path: Template, value: Option<String> },
}

impl Wait {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        self.targets.files.recursive |= !self.targets.files.is_kustomization();
        let (printer, started) = (self.output.printer()?, Instant::now());
        if self.local {
            return self.report_manifests(session, &printer).await;
        }
        let objects = self.find(session, started).await?;
        if objects.is_empty() && !session.has_failed() && !matches!(self.goal, Goal::Delete) {
            return Err(Error::usage("no objects match; --for=create waits until there is one"));
        }
        let is_for_finish = matches!(self.goal, Goal::Finished);
        objects.iter().filter(|_| is_for_finish).try_for_each(|found| finished::check_kind(&found.object))?;
        let progress = Progress::new();
        let mut outcomes = self.reach(&objects, &progress, started);
        while let Some(outcome) = outcomes.next().await {
            progress.clear();
            if let Some(object) = outcome.and_then(|outcome| session.attempt(outcome)) {
                let verb = if is_for_finish { finished::verdict(session, &object) } else { MET };
                printer.report(&object, verb, DryRun::None)?;
            }
        }
        Ok(())
    }

    async fn report_manifests(&self, session: &Session, printer: &Printer) -> Result<()> {
        let manifests = self.targets.local_or_live(session, true, DryRun::None).await?;
        if !matches!(self.goal, Goal::Create) {
            return Err(Error::usage("a manifest does not change, so --local has only --for=create"));
        }
        manifests.iter().try_for_each(|(_, object)| printer.report(object, MET, DryRun::None))
    }

    async fn find(&self, session: &Session, started: Instant) -> Result<Vec<Found>> {
        let (mut objects, patience) = (Vec::new(), Patience::new(started, self.timeout));
        for target in patience.outlast(async || self.targets.resolve(session).await).await? {
            match (&self.goal, &target) {
                (Goal::Create, Target::One(handle)) => drop(self.bound(handle.wait_created(), started).await?),
                (Goal::Create, Target::Many(selection)) => drop(self.bound(selection.wait_created(), started).await?),
                _ => {}
            }
            match patience.fetch(&target, session).await {
                Err(Error::Client(error)) if error.is_not_found() && matches!(self.goal, Goal::Delete) => {}
                outcome => objects.extend(session.attempt(outcome).into_iter().flatten()),
            }
        }
        Ok(objects)
    }

    /// What became of each object, in order. Once one has failed, those that are still on their way give nothing.
    fn reach<'a>(
        &self,
        objects: &'a [Found],
        progress: &'a Progress,
        started: Instant,
    ) -> BoxStream<'a, Option<kubeloom::Result<Object>>> {
        let as_found = stream::iter(objects).map(|found| found.object.clone());
        let wait = |Found { handle, object, .. }: &Found| match &self.goal {
            Goal::Condition { name, status } => Some(handle.wait_condition(name, status).starting_from(object.clone())),
            Goal::Field { path, value } => {
                Some(handle.wait_field(path, value.as_deref()).starting_from(object.clone()))
            }
            Goal::Create | Goal::Delete | Goal::Finished => None,
        };
        match self.goal {
            Goal::Create => as_found.map(|object| Some(Ok(object))).boxed(),
            Goal::Delete => {
                let ends = objects.iter().map(|found| found.handle.wait_deleted().starting_from(found.object.clone()));
                let ends = together(ends.map(|end| self.bound(progress.follow(end), started)));
                ends.zip(as_found).map(|(end, object)| Some(end?.map(|()| object))).boxed()
            }
            Goal::Finished => together(objects.iter().map(|Found { handle, object, .. }| {
                let end = handle.wait_until(finished::has_finished).starting_from(object.clone());
                self.bound(progress.follow(end), started)
            })),
            Goal::Condition { .. } | Goal::Field { .. } => {
                // As in kubectl, it is the name that is waited for.
                let waits = objects.iter().filter_map(wait).map(readiness::Wait::across_replacements);
                together(waits.map(|wait| self.bound(progress.follow(wait), started)))
            }
        }
    }

    fn bound<'a, T>(&self, wait: readiness::Wait<'a, T>, started: Instant) -> readiness::Wait<'a, T> {
        wait.timeout(self.timeout).counting_from(started)
    }
}

impl FromStr for Goal {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let (word, rest) = text.split_once('=').unwrap_or((text, ""));
        match (word.to_ascii_lowercase().as_str(), rest) {
            ("create", "") => Ok(Self::Create),
            ("delete", "") => Ok(Self::Delete),
            ("finished", "") => Ok(Self::Finished),
            ("condition", _) if !rest.is_empty() => {
                let (name, status) = rest.split_once('=').unwrap_or((rest, "True"));
                Ok(Self::Condition { name: name.into(), status: status.into() })
            }
            ("jsonpath", _) if !rest.is_empty() => field_goal(rest),
            _ => Err("expected create, delete, finished, condition=NAME[=STATUS] or jsonpath=PATH[=VALUE]".into()),
        }
    }
}

/// The value follows the first `=` that is not part of a filter's comparison.
fn field_goal(text: &str) -> std::result::Result<Goal, String> {
    let mut depth = 0_i32;
    let split = text.split_once(|letter| {
        depth += i32::from(letter == '[') - i32::from(letter == ']');
        letter == '=' && depth == 0
    });
    let (path, value) = split.map_or((text, None), |(path, value)| (path, Some(value)));
    if value == Some("") {
        return Err("a value must follow the =, as in jsonpath={.status.phase}=Running".into());
    }
    let path = field_path(path).map_err(|error| error.to_string())?;
    Ok(Goal::Field { path, value: value.map(|value| value.trim_matches(['"', '\'']).to_owned()) })
}

fn timeout(text: &str) -> std::result::Result<Duration, &'static str> {
    text.strip_prefix('-').map_or_else(|| duration::parse(text), |negative| duration::parse(negative).map(|_| WEEK))
}
