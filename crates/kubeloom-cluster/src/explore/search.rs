//! Learning what a program does, and trying each disturbance of it.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::{oneshot, watch};

use super::error::Error;
use super::outcome::{Exploration, Finding, MAX_LISTED};
use super::patience::Patience;
use super::run::Run;
use super::settings::{Progress, Settings};
use super::token::{Token, Write};
use super::trace::{Baseline, Trace};
use crate::cluster::Snapshot;

const UNDISTURBED_RUNS: usize = 3;
/// Each further run that varies in a new way is learnt from, but each makes the next lesson dearer.
const MAX_UNDISTURBED_RUNS: usize = 20;
/// How many findings have their runs kept, for the page.
const MAX_RECORDED: usize = 20;
/// How long the runs that are called off have to end. A closure that blocks its thread never will.
const GRACE: Duration = Duration::from_secs(5);

struct Search {
    settings: Arc<Settings>,
    snapshot: Snapshot,
    /// Each run's thread holds a clone.
    threads: Sender<()>,
    runs: Cell<u64>,
    jobs: Cell<usize>,
    baseline: RefCell<Option<Arc<Baseline>>>,
    outcome: RefCell<Exploration>,
    /// Each with the run that confirms it.
    suspects: RefCell<Vec<(Token, Trace)>>,
}

/// Blocks until the search has ended, its time is up or `stop` changes, and no run is left.
pub fn search(settings: Settings, snapshot: Snapshot, mut stop: watch::Receiver<()>) -> Result<Exploration, Error> {
    let (began, (threads, ended)) = (Instant::now(), mpsc::channel());
    let (jobs, outcome) = (settings.jobs().into(), Exploration::of(&settings).into());
    let (settings, (runs, baseline, suspects)) = (Arc::new(settings), Default::default());
    let search = Search { settings, snapshot, threads, runs, jobs, baseline, outcome, suspects };
    let searched = runtime(false).map_err(no_thread)?.block_on(async {
        tokio::select! {
            searched = search.run() => searched,
            () = tokio::time::sleep(search.settings.timeout) => Ok(()),
            _ = stop.changed() => Ok(()),
        }
    });
    let outcome = searched.and(search.conclude(began.elapsed()));
    ended.recv_timeout(GRACE).ok();
    outcome
}

impl Search {
    async fn run(&self) -> Result<(), Error> {
        let baseline = self.learn().await?;
        if let Some(token) = &self.settings.replay {
            self.progress(|progress| progress.planned = 1);
            self.try_out(token.clone()).await?;
            return self
                .outcome
                .borrow()
                .missed
                .first()
                .map_or(Ok(()), |token| Err(Error::NotReplayed(token.to_string())));
        }
        let mut survivors = vec![(Token::default(), baseline.writes.clone())];
        for depth in 1..=self.settings.depth {
            let further = |(token, writes): &(Token, Vec<Write>)| {
                let token = token.clone();
                baseline.triggers(writes).into_iter().map(move |trigger| token.and(trigger))
            };
            let planned = survivors.iter().map(|survivor| further(survivor).len()).sum::<usize>();
            self.progress(|progress| progress.planned += planned);
            self.outcome.borrow_mut().depth = depth;
            let (ahead, tokens) =
                (RefCell::new(survivors.iter().flat_map(further)), survivors.iter().flat_map(further));
            self.outcome.borrow_mut().unreached.extend(ahead.borrow_mut().by_ref().take(self.jobs.get() + MAX_LISTED));
            let tried = stream::iter(tokens).map(|token| self.try_out(token)).buffer_unordered(self.jobs.get());
            let tried = tried.inspect(|_| self.outcome.borrow_mut().unreached.extend(ahead.borrow_mut().next()));
            let goes_on = depth < self.settings.depth;
            let next = tried.try_filter_map(async |survivor| Ok(survivor.filter(|_| goes_on))).try_collect().await?;
            drop(ahead);
            survivors = next;
        }
        Ok(())
    }

    /// The first run is alone, so that runs which get in each other's way, as over a port, show as just that.
    async fn learn(&self) -> Result<Arc<Baseline>, Error> {
        let first = Arc::new(self.make(&Token::default(), None, true).await?);
        let guess = Arc::new(Baseline::learn(vec![Arc::clone(&first)])?);
        let learn_at = async |jobs| {
            let again = async |_| self.make(&Token::default(), Some(&guess), false).await.map(Arc::new);
            let others: Vec<_> = stream::iter(1..UNDISTURBED_RUNS).map(again).buffered(jobs).try_collect().await?;
            Baseline::learn([Arc::clone(&first)].into_iter().chain(others).collect())
        };
        let baseline = match learn_at(self.jobs.get()).await {
            Err(_) if self.jobs.replace(1) > 1 => {
                self.outcome.borrow_mut().is_serial = true;
                learn_at(1).await
            }
            learnt => learnt,
        };
        Ok(Arc::clone(self.baseline.borrow_mut().insert(baseline?.into())))
    }

    /// Gives the writes that followed the disturbance, if the program has borne it.
    async fn try_out(&self, token: Token) -> Result<Option<(Token, Vec<Write>)>, Error> {
        let Some(baseline) = self.baseline() else { return Ok(None) };
        let trace = self.make(&token, Some(&baseline), self.settings.replay.is_some()).await?;
        let is_borne = baseline.judge(&trace).is_none();
        if !trace.is_complete {
            self.outcome.borrow_mut().missed.push(token.clone());
        } else if !is_borne {
            self.confirm(&token, &trace, &baseline).await?;
        }
        self.outcome.borrow_mut().unreached.retain(|other| *other != token);
        self.progress(|progress| {
            (progress.tried, progress.findings) = (progress.tried + 1, self.suspects.borrow().len())
        });
        Ok((is_borne && trace.is_complete).then_some((token, trace.writes)))
    }

    async fn confirm(&self, token: &Token, first: &Trace, baseline: &Arc<Baseline>) -> Result<(), Error> {
        let order = self.order(token, Some(baseline), self.suspects.borrow().len() < MAX_RECORDED);
        let mut second = self.spawn(Run { patience: order.patience.ample(), ..order }).await?;
        // What has stood still so far may yet vary, as a time in whole minutes does.
        let control = self.make(&Token::default(), Some(baseline), false).await?;
        let mut baseline = self.baseline().unwrap_or_else(|| Arc::clone(baseline));
        if baseline.judge(&control).is_some() && baseline.runs.len() < MAX_UNDISTURBED_RUNS {
            baseline = Baseline::learn(baseline.runs.iter().cloned().chain([control.into()]).collect())?.into();
            self.baseline.replace(Some(Arc::clone(&baseline)));
        }
        let mut suspects = self.suspects.borrow_mut();
        match (baseline.judge(first), baseline.judge(&second)) {
            (None, _) => {}
            (Some(first), Some(again)) if second.is_complete && first.resembles(&again) => {
                second.recording.take_if(|_| suspects.len() >= MAX_RECORDED);
                suspects.push((token.clone(), second));
            }
            _ => self.outcome.borrow_mut().unconfirmed.push(token.clone()),
        }
        Ok(())
    }

    fn conclude(self, elapsed: Duration) -> Result<Exploration, Error> {
        let baseline = self.baseline().ok_or(Error::Unfinished(elapsed))?;
        let judged = |(token, trace)| Some(Finding::new(token, baseline.judge(&trace)?, trace));
        let findings = self.suspects.into_inner().into_iter().filter_map(judged).collect();
        Ok(self.outcome.into_inner().concluded(&baseline, findings, self.runs.get(), elapsed))
    }

    fn baseline(&self) -> Option<Arc<Baseline>> {
        self.baseline.borrow().clone()
    }

    fn progress(&self, change: impl FnOnce(&mut Progress)) {
        let progress = &mut self.outcome.borrow_mut().progress;
        change(progress);
        self.settings.observer.iter().for_each(|observer| observer(*progress));
    }

    async fn make(&self, token: &Token, baseline: Option<&Arc<Baseline>>, is_recorded: bool) -> Result<Trace, Error> {
        self.spawn(self.order(token, baseline, is_recorded)).await
    }

    fn order(&self, token: &Token, baseline: Option<&Arc<Baseline>>, is_recorded: bool) -> Run {
        let pause = baseline.map_or(Duration::ZERO, |baseline| baseline.longest_pause);
        Run {
            settings: Arc::clone(&self.settings),
            snapshot: self.snapshot.clone(),
            token: token.clone(),
            baseline: baseline.cloned(),
            patience: Patience::new(self.settings.is_paused, self.settings.quiet).allowing(pause),
            number: self.runs.replace(self.runs.get() + 1),
            is_recorded,
        }
    }

    /// A run has a runtime of its own, whose time can be paused and whose end is that of every task that the program
    /// has spawned. Dropping the future calls the run off.
    async fn spawn(&self, run: Run) -> Result<Trace, Error> {
        let (busy, (mut done, outcome)) = (self.threads.clone(), oneshot::channel());
        let work = move || {
            let _busy = busy;
            let traced = runtime(run.patience.is_paused).map_err(no_thread).map(|runtime| {
                let traced = runtime.block_on(async {
                    tokio::select! {
                        biased;
                        () = done.closed() => None,
                        traced = run.make() => Some(traced),
                    }
                });
                runtime.shutdown_background();
                traced
            });
            traced.unwrap_or_else(|error| Some(Err(error))).map(|traced| done.send(traced));
        };
        thread::Builder::new().name("kubeloom-run".into()).spawn(work).map_err(no_thread)?;
        outcome.await.map_err(|_| crate::error::Error::Stopped)?
    }
}

fn runtime(is_paused: bool) -> io::Result<Runtime> {
    Builder::new_current_thread().enable_all().start_paused(is_paused).build()
}

fn no_thread(cause: io::Error) -> Error {
    crate::error::Error::Thread(cause).into()
}
