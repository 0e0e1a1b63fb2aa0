//! Learning what a program does, and trying each disturbance of it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::watch;

use super::error::Error;
use super::outcome::{Exploration, Finding, MAX_LISTED};
use super::patience::Patience;
use super::round::{Borne, Round};
use super::run::Run;
use super::settings::{Progress, Settings};
use super::threads::{Threads, runtime};
use super::token::Token;
use super::trace::{Baseline, Trace};
use crate::cluster::Snapshot;

const UNDISTURBED_RUNS: usize = 3;
/// A later one that varies in a new way is learnt from too, but makes the next lesson dearer.
const MAX_UNDISTURBED_RUNS: usize = 20;
/// How many findings have their runs kept, for the page.
const MAX_RECORDED: usize = 20;

struct Search {
    settings: Arc<Settings>,
    snapshot: Snapshot,
    threads: Threads,
    runs: Cell<u64>,
    jobs: Cell<usize>,
    baseline: RefCell<Option<Arc<Baseline>>>,
    round: RefCell<Option<Rc<Round>>>,
    outcome: RefCell<Exploration>,
    /// Each with the run that has confirmed it.
    confirmed: RefCell<Vec<(Token, Trace)>>,
}

/// Blocks until the search has ended, its time is up or `stop` changes, and no run is left.
pub fn search(settings: Settings, snapshot: Snapshot, mut stop: watch::Receiver<()>) -> Result<Exploration, Error> {
    let began = Instant::now();
    let search = Search {
        jobs: settings.jobs().into(),
        outcome: Exploration::of(&settings).into(),
        settings: Arc::new(settings),
        snapshot,
        threads: Threads::default(),
        runs: Cell::new(0),
        baseline: RefCell::new(None),
        round: RefCell::new(None),
        confirmed: RefCell::default(),
    };
    runtime(false)?.block_on(async {
        tokio::select! {
            searched = search.run() => searched,
            () = tokio::time::sleep(search.settings.timeout) => Ok(()),
            _ = stop.changed() => Ok(()),
        }
    })?;
    search.conclude(began.elapsed())
}

impl Search {
    async fn run(&self) -> Result<(), Error> {
        let baseline = self.learn().await?;
        if let Some(token) = &self.settings.replay {
            self.progress(|progress| progress.planned = 1);
            self.try_out(token.clone(), &baseline).await?;
            let has_come = self.outcome.borrow().missed.is_empty();
            return if has_come { Ok(()) } else { Err(Error::NotReplayed(token.to_string())) };
        }
        let mut borne = vec![(Token::default(), baseline.writes.clone())];
        for depth in 1..=self.settings.depth {
            let round = Rc::new(Round::after(borne, &baseline));
            self.round.replace(Some(Rc::clone(&round)));
            self.outcome.borrow_mut().depth = if round.len() == 0 { self.settings.depth } else { depth };
            if round.len() == 0 {
                break;
            }
            self.progress(|progress| progress.planned += round.len());
            let try_out = async |token: Token| {
                let borne = self.try_out(token.clone(), &baseline).await?;
                round.tick_off(token);
                Ok::<_, Error>(borne.filter(|_| depth < self.settings.depth))
            };
            let tried = stream::iter(round.untried()).map(try_out).buffer_unordered(self.jobs.get());
            borne = tried.try_filter_map(async |borne| Ok(borne)).try_collect().await?;
        }
        Ok(())
    }

    /// The first run is alone, so that runs which get in each other's way, as over a port, show as just that.
    async fn learn(&self) -> Result<Arc<Baseline>, Error> {
        let first = Arc::new(self.threads.make(Run { is_recorded: true, ..self.plan(Token::default(), None) }).await?);
        let guess = Arc::new(Baseline::learn(vec![Arc::clone(&first)])?);
        let learn_at = async |jobs| {
            let again = async |_| self.threads.make(self.plan(Token::default(), Some(&guess))).await.map(Arc::new);
            let others: Vec<_> = stream::iter(1..UNDISTURBED_RUNS).map(again).buffered(jobs).try_collect().await?;
            Baseline::learn([Arc::clone(&first)].into_iter().chain(others).collect())
        };
        let mut baseline = learn_at(self.jobs.get()).await;
        let is_smooth = baseline.as_ref().is_ok_and(|it| it.runs.iter().all(|run| run.restarts <= first.restarts));
        if !is_smooth && self.jobs.replace(1) > 1 {
            self.outcome.borrow_mut().is_serial = true;
            baseline = learn_at(1).await;
        }
        Ok(Arc::clone(self.baseline.borrow_mut().insert(baseline?.into())))
    }

    async fn try_out(&self, mut token: Token, first: &Arc<Baseline>) -> Result<Option<Borne>, Error> {
        let latest = || self.baseline.borrow().clone().unwrap_or_else(|| Arc::clone(first));
        let mut trace = self.threads.make(self.plan(token.clone(), Some(&latest()))).await?;
        // The write may depend on a race, or the machine may have been busy.
        if !trace.is_complete {
            token = token.sooner();
            trace = self.threads.make(self.plan(token.clone(), Some(&latest())).patiently()).await?;
        }
        let is_suspect = || trace.is_complete && latest().judge(&trace).is_some();
        if is_suspect() {
            self.outcome.borrow_mut().unconfirmed.push(token.clone());
            self.control(&latest).await?;
            if !is_suspect() || self.confirm(&token, &latest()).await? {
                self.outcome.borrow_mut().unconfirmed.retain(|other| *other != token);
            }
        }
        self.outcome.borrow_mut().missed.extend((!trace.is_complete).then(|| token.clone()));
        let findings = self.confirmed.borrow().len();
        self.progress(|progress| (progress.tried, progress.findings) = (progress.tried + 1, findings));
        Ok((trace.is_complete && !is_suspect()).then_some((token, trace.writes)))
    }

    /// One more undisturbed run, since what has stood still so far may yet vary, as a time in whole minutes does.
    async fn control(&self, latest: &impl Fn() -> Arc<Baseline>) -> Result<(), Error> {
        let make = || self.threads.make(self.plan(Token::default(), Some(&latest())).patiently());
        let mut control = make().await?;
        // One mishap should not cost all that has been found.
        if control.failure.is_some() {
            control = make().await?;
        }
        let baseline = latest();
        if baseline.judge(&control).is_some() && baseline.runs.len() < MAX_UNDISTURBED_RUNS {
            let runs = baseline.runs.iter().cloned().chain([control.into()]).collect();
            self.baseline.replace(Some(Baseline::learn(runs)?.into()));
        }
        Ok(())
    }

    /// Says whether the run goes wrong again.
    async fn confirm(&self, token: &Token, baseline: &Arc<Baseline>) -> Result<bool, Error> {
        let (run, has_room) =
            (self.plan(token.clone(), Some(baseline)), || self.confirmed.borrow().len() < MAX_RECORDED);
        let mut second = self.threads.make(Run { is_recorded: has_room(), ..run.patiently() }).await?;
        let is_confirmed = second.is_complete && baseline.judge(&second).is_some();
        second.recording.take_if(|_| !has_room());
        self.confirmed.borrow_mut().extend(is_confirmed.then(|| (token.clone(), second)));
        Ok(is_confirmed)
    }

    fn conclude(self, elapsed: Duration) -> Result<Exploration, Error> {
        let (baseline, mut outcome) = (self.baseline.take().ok_or(Error::Unfinished)?, self.outcome.take());
        let replayed = self.settings.replay.iter().cloned();
        outcome.unreached =
            self.round.take().iter().flat_map(|it| it.untried()).chain(replayed).take(MAX_LISTED).collect();
        let patience = self.patience(Some(&baseline));
        outcome.quiet = (!baseline.exits).then_some(patience.quiet);
        let judged = |(token, trace)| Some(Finding::new(token, baseline.judge(&trace)?, trace));
        let findings = self.confirmed.take().into_iter().filter_map(judged).collect();
        Ok(outcome.concluded(&baseline, findings, self.runs.get(), elapsed))
    }

    fn progress(&self, change: impl FnOnce(&mut Progress)) {
        let progress = &mut self.outcome.borrow_mut().progress;
        change(progress);
        self.settings.observer.iter().for_each(|observer| observer(*progress));
    }

    fn patience(&self, baseline: Option<&Arc<Baseline>>) -> Patience {
        let patience = Patience::new(self.settings.is_paused, self.settings.quiet);
        baseline.map_or(patience, |baseline| patience.allowing(baseline.pauses))
    }

    fn plan(&self, token: Token, baseline: Option<&Arc<Baseline>>) -> Run {
        Run {
            settings: Arc::clone(&self.settings),
            snapshot: self.snapshot.clone(),
            token,
            baseline: baseline.cloned(),
            patience: self.patience(baseline),
            number: self.runs.replace(self.runs.get() + 1),
            is_recorded: false,
        }
    }
}
