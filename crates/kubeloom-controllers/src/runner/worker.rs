//! The controllers as tasks on one thread.
//!
//! All take their turns from one queue, so while no write has to wait they run in an order that repeats. One that
//! does wait is set aside, its news and its turns are kept for it, and the others go on.

use std::collections::VecDeque;
use std::future::{pending, poll_fn};
use std::iter::from_fn;
use std::mem::take;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use jiff::Timestamp;
use kubeloom_api::status::{Reason, Status};
use kubeloom_apiserver::Clock;
use kubeloom_kinds::resources::EVENTS;
use kubeloom_store::Key;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::oneshot;
use tokio::task::{coop, yield_now};

use super::Registration;
use super::snapshot::{News, RunnerSnapshot, SavedRegistration, SnapshotRequest};
use crate::controller::Next;
use crate::queue::{Queue, Task, Wake};

pub enum Message {
    News(News),
    /// A change outside the store, which gives the pods that it concerns.
    Steer(Box<dyn FnOnce() -> Vec<Key> + Send>),
    Advance(Advance),
    NextTimer(oneshot::Sender<Option<Timestamp>>),
    Snapshot(SnapshotRequest),
    Stop,
}

/// A stretch of time to play through.
pub struct Advance {
    pub by: Duration,
    /// Fixed when its turn comes, so that stretches which are asked for together add up.
    pub until: Option<Timestamp>,
    pub done: oneshot::Sender<()>,
}

pub struct Worker {
    clock: Arc<Clock>,
    slots: Vec<Slot>,
    queue: Queue,
    /// The reconciles that wait for a write.
    in_flight: FuturesUnordered<LocalBoxFuture<'static, Reconciled>>,
    advances: VecDeque<Advance>,
    /// They wait until no reconcile is in flight, and none begins meanwhile.
    snapshots: Vec<SnapshotRequest>,
    /// What a snapshot has taken out of the inbox.
    read_ahead: VecDeque<Message>,
}

struct Slot {
    observes_events: bool,
    /// None while it reconciles.
    registration: Option<Box<Registration>>,
    /// What has come in the meantime.
    news: Vec<News>,
    turns: Vec<Task>,
}

struct Reconciled {
    registration: Box<Registration>,
    task: Task,
    outcome: Result<Next, Status>,
}

impl Worker {
    pub fn new(clock: Arc<Clock>, controllers: Vec<Registration>, queue: Queue) -> Self {
        let slots = controllers.into_iter().map(|it| Slot {
            observes_events: it.controller.observes_events(),
            registration: Some(Box::new(it)),
            news: Vec::new(),
            turns: Vec::new(),
        });
        let (in_flight, advances, snapshots, read_ahead) = Default::default();
        Self { clock, slots: slots.collect(), queue, in_flight, advances, snapshots, read_ahead }
    }

    pub async fn run(mut self, mut inbox: UnboundedReceiver<Message>) {
        loop {
            self.snapshots.retain(|request| !request.done.is_closed());
            while let Some(request) = self.snapshots.pop_if(|_| self.in_flight.is_empty()) {
                self.snapshot(request, &mut inbox);
            }
            // Reconciles that overlap could keep a snapshot waiting for ever.
            let takes_turns = self.snapshots.is_empty();
            // Every change is announced before the next turn, so a controller has always heard of its own writes.
            let message = match self.read_ahead.pop_front().map_or_else(|| inbox.try_recv(), Ok) {
                Ok(message) => message,
                Err(_) if self.resume().await => continue,
                Err(_) if takes_turns && (self.take_turn().await || self.move_clock()) => continue,
                Err(_) if self.queue.flush_overdue_batch() => continue,
                Err(_) => tokio::select! {
                    biased;
                    message = inbox.recv() => message.unwrap_or(Message::Stop),
                    Some(reconciled) = self.in_flight.next() => {
                        self.conclude(reconciled);
                        continue;
                    }
                    () = next_timer(&self.queue, &self.clock), if takes_turns => continue,
                },
            };
            match message {
                Message::News(news) => self.announce(&news),
                Message::Steer(change) => change().into_iter().for_each(|pod| self.announce(&News::Revisit(pod))),
                // Settling needs no time to pass, so it does not wait for others' advances.
                Message::Advance(advance) if advance.by.is_zero() => self.advances.push_front(advance),
                Message::Advance(advance) => self.advances.push_back(advance),
                Message::NextTimer(answer) => drop(answer.send(self.queue.next_timer())),
                Message::Snapshot(request) => self.snapshots.push(request),
                Message::Stop => return,
            }
        }
    }

    /// Clients write on meanwhile, so the store's copy may be ahead of what the controllers have heard. The changes in
    /// between are in the inbox by then, and go with the snapshot.
    fn snapshot(&mut self, request: SnapshotRequest, inbox: &mut UnboundedReceiver<Message>) {
        let (revision, waiting) = ((request.copy_cluster)(), inbox.len());
        self.read_ahead.extend(from_fn(|| inbox.try_recv().ok()).take(waiting));
        let news = self.read_ahead.iter().filter_map(|message| match message {
            Message::News(News::Changed(change)) if change.revision > revision => None,
            Message::News(news) => Some(news.clone()),
            _ => None,
        });
        let controllers = self.slots.iter().filter_map(|slot| slot.registration.as_deref()).map(SavedRegistration::of);
        let snapshot =
            RunnerSnapshot { controllers: controllers.collect(), queue: self.queue.fork(), news: news.collect() };
        let _ = request.done.send(snapshot);
    }

    fn announce(&mut self, news: &News) {
        let (is_event, gone) = match news {
            News::Changed(change) => {
                (&*change.latest().resource == EVENTS, change.current().is_none().then(|| change.latest()))
            }
            News::Revisit(_) => (false, None),
        };
        let hears = |slots: &[Slot], controller: usize| !is_event || slots[controller].observes_events;
        for controller in 0..self.slots.len() {
            if hears(&self.slots, controller) {
                self.tell(controller, news);
            }
        }
        if let Some(gone) = gone {
            self.queue.hasten(gone, (0..self.slots.len()).filter(|controller| hears(&self.slots, *controller)));
        }
    }

    fn tell(&mut self, index: usize, news: &News) {
        let slot = &mut self.slots[index];
        let Some(Registration { controller, client }) = slot.registration.as_deref_mut() else {
            return slot.news.push(news.clone());
        };
        let wake = &mut Wake { queue: &mut self.queue, controller: index };
        let heard = catch_unwind(AssertUnwindSafe(|| match news {
            News::Changed(change) => controller.observe(client, change, wake),
            News::Revisit(pod) => {
                controller.observe_runtime(pod, wake);
                Ok(())
            }
        }));
        if let Err(status) = heard.unwrap_or_else(|_| Err(panicked())) {
            tracing::error!(%status, "a controller could not take in a change");
        }
    }

    /// Begins the next reconcile, and says whether there was one. Most end at once.
    async fn take_turn(&mut self) -> bool {
        let now = self.clock.now();
        let Some(task) = self.queue.pop(now) else { return false };
        let slot = &mut self.slots[task.controller];
        let Some(mut registration) = slot.registration.take() else {
            slot.turns.push(task);
            return true;
        };
        // Under tokio's budget, a write could wait only because many had come before it.
        let mut reconcile = Box::pin(coop::unconstrained(async move {
            let Registration { controller, client } = &mut *registration;
            let outcome = AssertUnwindSafe(controller.reconcile(client, &task.resource, &task.key, now));
            let outcome = outcome.catch_unwind().await.unwrap_or_else(|_| Err(panicked()));
            Reconciled { registration, task, outcome }
        }));
        match poll_fn(|context| Poll::Ready(reconcile.poll_unpin(context))).await {
            Poll::Ready(reconciled) => self.conclude(reconciled),
            Poll::Pending => self.in_flight.push(reconcile),
        }
        true
    }

    /// Lets the reconciles that wait go on, however busy the others are, and says whether one has ended.
    async fn resume(&mut self) -> bool {
        if self.in_flight.is_empty() {
            return false;
        }
        yield_now().await;
        match poll_fn(|context| Poll::Ready(self.in_flight.poll_next_unpin(context))).await {
            Poll::Ready(Some(reconciled)) => self.conclude(reconciled),
            Poll::Ready(None) | Poll::Pending => return false,
        }
        true
    }

    fn conclude(&mut self, Reconciled { registration, task, outcome }: Reconciled) {
        let index = task.controller;
        match outcome {
            Ok(Next::OnChange) => self.queue.succeeded(task, None),
            Ok(Next::At(time)) => self.queue.succeeded(task, Some(time)),
            Err(status) if status.reason == Reason::Conflict => self.queue.conflicted(task, self.clock.now()),
            Err(status) => {
                tracing::debug!(resource = %task.resource, key = %task.key, %status, "reconciling failed");
                self.queue.failed(task, self.clock.now());
            }
        }
        let slot = &mut self.slots[index];
        let (news, turns) = (take(&mut slot.news), take(&mut slot.turns));
        slot.registration = Some(registration);
        turns.into_iter().for_each(|task| self.queue.push(task));
        news.iter().for_each(|news| self.tell(index, news));
    }

    /// Takes one step of the first advance, and says whether there was one. No time is skipped under a call in flight.
    fn move_clock(&mut self) -> bool {
        if !self.in_flight.is_empty() {
            return false;
        }
        // Whoever settles or advances wants the outcome, and has no use for a pause.
        if !self.advances.is_empty() && self.queue.resume_all() {
            return true;
        }
        let Some(mut advance) = self.advances.pop_front() else { return false };
        let until = *advance.until.get_or_insert(self.clock.now().checked_add(advance.by).unwrap_or(Timestamp::MAX));
        match self.queue.next_timer().filter(|timer| *timer <= until) {
            // Its caller has given up, as one who asks for centuries will.
            _ if advance.done.is_closed() => {}
            Some(timer) => {
                self.clock.skip_to(timer);
                self.advances.push_front(advance);
            }
            // A batch may last through many timers, but not past the end.
            None if self.queue.flush_batches() => self.advances.push_front(advance),
            None => {
                self.clock.skip_to(until);
                let _ = advance.done.send(());
            }
        }
        true
    }
}

async fn next_timer(queue: &Queue, clock: &Clock) {
    match queue.next_timer().map_or(Duration::MAX, |time| clock.wait_for(time)).min(queue.until_next_resumption()) {
        // Paused time would jump to the end of the longest sleep, which is thirty years.
        Duration::MAX => pending().await,
        wait => tokio::time::sleep(wait).await,
    }
}

fn panicked() -> Status {
    Status::internal("the controller panicked")
}
