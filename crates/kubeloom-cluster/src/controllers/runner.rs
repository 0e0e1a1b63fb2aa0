//! The thread that runs the controllers. Having its own keeps a large scale-up from holding up the requests, or
//! the host program's runtime.

use std::collections::VecDeque;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use jiff::Timestamp;
use kubeloom_api::status::{Reason, Status};
use tokio::sync::oneshot;

use super::queue::{Queue, Task, Wake};
use super::{Controller, Next};
use crate::registry::Registry;
use crate::store::{Change, Key};

/// The owner of the controllers' thread. Dropping it ends the thread.
pub struct Runner {
    pub pace: Pace,
    thread: Option<JoinHandle<()>>,
}

/// A way to wait for the controllers, and to lead them through time.
#[derive(Clone)]
pub struct Pace(Sender<Message>);

enum Message {
    Changed(Change),
    Process(Key),
    Advance(Advance),
    Stop,
}

/// A stretch of time to play through.
struct Advance {
    by: Duration,
    /// Fixed when its turn comes, so that stretches which are asked for together add up.
    until: Option<Timestamp>,
    done: oneshot::Sender<()>,
}

impl Runner {
    /// Starts `controllers`, which hear of every object and then of every change.
    pub fn start(registry: Arc<Registry>, controllers: Vec<Box<dyn Controller>>) -> io::Result<Self> {
        let (inbox, messages) = mpsc::channel();
        let changes = inbox.clone();
        registry.store.follow("", move |change| changes.send(Message::Changed(change.clone())).is_ok());
        let worker = Worker { registry, controllers, queue: Queue::default(), advances: VecDeque::new() };
        let thread = thread::Builder::new().name("kubeloom-controllers".into()).spawn(move || worker.run(&messages))?;
        Ok(Self { pace: Pace(inbox), thread: Some(thread) })
    }
}

impl Pace {
    /// Moves the clock on from one timer to the next, and returns once the controllers are idle at the end.
    pub async fn advance(&self, by: Duration) {
        let (done, idle) = oneshot::channel();
        // Either step fails only if the thread has ended, and then it is idle.
        let _ = self.0.send(Message::Advance(Advance { by, until: None, done }));
        let _ = idle.await;
    }

    /// Tells the controllers that a pod's processes need a look.
    pub fn report_process(&self, pod: Key) {
        let _ = self.0.send(Message::Process(pod));
    }

    /// Returns once the controllers have nothing left to do but wait for a change or a later time.
    pub async fn settle(&self) {
        self.advance(Duration::ZERO).await;
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        let _ = self.pace.0.send(Message::Stop);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Worker {
    registry: Arc<Registry>,
    controllers: Vec<Box<dyn Controller>>,
    queue: Queue,
    advances: VecDeque<Advance>,
}

impl Worker {
    fn run(mut self, messages: &Receiver<Message>) {
        loop {
            let message = match messages.try_recv() {
                Ok(message) => Ok(message),
                Err(_) if self.run_one_task() || self.move_clock() => continue,
                Err(_) => messages.recv_timeout(self.until_next_timer()),
            };
            match message {
                Ok(Message::Changed(change)) => {
                    self.announce(&change.latest().key, |controller, wake| controller.observe(&change, wake));
                }
                Ok(Message::Process(pod)) => {
                    self.announce(&pod, |controller, wake| controller.observe_process(&pod, wake))
                }
                // Settling needs no time to pass, so it does not wait for others' advances.
                Ok(Message::Advance(advance)) if advance.by.is_zero() => self.advances.push_front(advance),
                Ok(Message::Advance(advance)) => self.advances.push_back(advance),
                Err(RecvTimeoutError::Timeout) => {}
                Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    fn until_next_timer(&self) -> Duration {
        let timer = self.queue.next_timer().map_or(Duration::MAX, |time| self.registry.clock.wait_for(time));
        timer.min(self.queue.until_next_resumption())
    }

    /// Takes one step of the first advance, and says whether there was one.
    fn move_clock(&mut self) -> bool {
        // Whoever settles or advances wants the outcome, and has no use for a pause.
        if !self.advances.is_empty() && self.queue.resume_all() {
            return true;
        }
        let Some(mut advance) = self.advances.pop_front() else { return false };
        let clock = &self.registry.clock;
        let until = *advance.until.get_or_insert(clock.now().checked_add(advance.by).unwrap_or(Timestamp::MAX));
        match self.queue.next_timer().filter(|timer| *timer <= until) {
            // Its caller has given up, as one who asks for centuries will.
            _ if advance.done.is_closed() => {}
            Some(timer) => {
                clock.skip_to(timer);
                self.advances.push_front(advance);
            }
            None => {
                clock.skip_to(until);
                let _ = advance.done.send(());
            }
        }
        true
    }

    /// Gives each controller the `news` of the object at `key`.
    fn announce(&mut self, key: &Key, news: impl Fn(&mut dyn Controller, &mut Wake<'_>)) {
        for (index, controller) in self.controllers.iter_mut().enumerate() {
            let mut wake = Wake { queue: &mut self.queue, controller: index };
            if catch_unwind(AssertUnwindSafe(|| news(controller.as_mut(), &mut wake))).is_err() {
                tracing::error!(%key, "a controller panicked over the news of an object");
            }
        }
    }

    /// Whether there was one.
    fn run_one_task(&mut self) -> bool {
        let now = self.registry.clock.now();
        let Some(task) = self.queue.pop(now) else { return false };
        let Task { controller, resource, key } = &task;
        let controller = &mut self.controllers[*controller];
        let outcome = catch_unwind(AssertUnwindSafe(|| controller.reconcile(resource, key, now)));
        match outcome.unwrap_or_else(|_| Err(Status::internal("the controller panicked"))) {
            Ok(Next::OnChange) => self.queue.succeeded(task, None),
            Ok(Next::At(time)) => self.queue.succeeded(task, Some(time)),
            // Someone else wrote first, so there is something new to look at.
            Err(status) if status.reason == Reason::Conflict => self.queue.push(task),
            Err(status) => {
                tracing::debug!(%resource, %key, %status, "reconciling failed");
                self.queue.failed(task, now);
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use std::panic::resume_unwind;
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

    use super::*;
    use crate::clock::Clock;

    const YEAR: Duration = Duration::from_secs(365 * 86_400);

    /// Panics at every call, quietly, and counts its looks.
    struct Broken(Arc<AtomicU32>);

    impl Controller for Broken {
        fn observe(&mut self, _: &Change, _: &mut Wake<'_>) {
            resume_unwind(Box::new(()))
        }

        fn observe_process(&mut self, pod: &Key, wake: &mut Wake<'_>) {
            wake.key("pods", pod.clone());
            resume_unwind(Box::new(()))
        }

        fn reconcile(&mut self, _: &str, _: &Key, _: Timestamp) -> Result<Next, Status> {
            self.0.fetch_add(1, Relaxed);
            resume_unwind(Box::new(()))
        }
    }

    #[tokio::test]
    async fn a_controller_that_always_panics_holds_up_neither_settling_nor_the_clock() {
        let (registry, looks) = (Arc::new(Registry::new(Clock::manual(Timestamp::UNIX_EPOCH))), Arc::default());
        crate::bootstrap::Founding::new(&registry, 0).unwrap();
        let runner = Runner::start(Arc::clone(&registry), vec![Box::new(Broken(Arc::clone(&looks)))]).unwrap();
        runner.pace.report_process(Key::new("default", "web"));
        runner.pace.settle().await;
        assert_eq!(looks.load(Relaxed), 1);

        runner.pace.advance(YEAR).await;
        assert_eq!(registry.clock.now(), Timestamp::UNIX_EPOCH + YEAR);
        let retries = 365 * 24 * 12;
        assert!((retries..retries + 20).contains(&looks.load(Relaxed)), "one in every five minutes of the year");

        registry.clock.skip_to(Timestamp::MAX);
        let before = looks.load(Relaxed);
        runner.pace.settle().await;
        assert!(looks.load(Relaxed) <= before + 1, "there is no later time to retry at");
    }
}
