//! Telling when a program that does not exit, and its cluster, have gone quiet.

use std::time::Duration;

use super::patience::{HORIZON, Patience};
use super::saboteur::Saboteur;
use super::state::{EndState, Ignored, Norm};
use super::trace::Failure;
use crate::control_plane::ControlPlane;
use crate::report::Note;

pub struct QuietDetector<'a> {
    plane: &'a ControlPlane,
    saboteur: &'a Saboteur,
    ignored: &'a [Ignored],
    expected: Option<&'a Norm>,
    patience: Patience,
    /// A count of the journal's changes, and whether the state was as expected after them.
    likeness: Option<(u64, bool)>,
    /// A count of the program's writes, and how much time has been skipped since.
    skipped: (usize, Duration),
}

impl<'a> QuietDetector<'a> {
    pub fn new(
        plane: &'a ControlPlane,
        saboteur: &'a Saboteur,
        ignored: &'a [Ignored],
        expected: Option<&'a Norm>,
        patience: Patience,
    ) -> Self {
        Self { plane, saboteur, ignored, expected, patience, likeness: None, skipped: Default::default() }
    }

    /// How long all has been quiet, once that is long enough. A silence first ends the hold of a watch, and then has the
    /// clock skip to whatever the cluster would do next.
    pub async fn quiet_for(&mut self) -> Result<Option<Duration>, Failure> {
        let Some(silence) = self.silence()?.filter(|silence| *silence >= self.patience.lull) else { return Ok(None) };
        let last_change = self.saboteur.journal.lock().controllers_last;
        if last_change.is_some_and(|time| time.elapsed() < self.patience.reaction()) {
            return Ok(None);
        }
        let is_still = self.saboteur.state.lock().activity.last_request.elapsed() >= self.patience.quiet;
        let may_sleep = is_still && !self.plane.traffic.faults.has_open_streams();
        let is_over =
            silence >= if may_sleep { self.patience.sleep } else { self.patience.quiet } || self.is_as_expected();
        Ok((is_over && !self.skip().await).then_some(silence))
    }

    pub fn state(&self) -> EndState {
        let (touched, made) = self.saboteur.journal.lock().contents();
        EndState::of(&touched, &made, self.plane, self.ignored)
    }

    /// None until the program's first request, and while a watch is held.
    fn silence(&self) -> Result<Option<Duration>, Failure> {
        let state = &mut *self.saboteur.state.lock();
        match (state.activity.silence(), &state.hold) {
            (None, _) if state.activity.since_prompt() > self.patience.start() => return Err(Failure::Mute),
            (Some(silence), Some(hold)) if silence >= self.patience.hold(hold.then_expires) => {
                self.saboteur.release(state)
            }
            (silence, None) => return Ok(silence),
            _ => {}
        }
        Ok(None)
    }

    fn is_as_expected(&mut self) -> bool {
        let Some(expected) = self.expected.filter(|_| !self.saboteur.state.lock().may_repeat) else { return false };
        let changes = self.saboteur.journal.lock().changes;
        let known = self.likeness.filter(|(seen, _)| *seen == changes);
        self.likeness.insert(known.unwrap_or_else(|| (changes, expected.differences(&self.state()).is_empty()))).1
    }

    /// Moves the clock on to the cluster's next change, and says whether there was one within the horizon.
    async fn skip(&mut self) -> bool {
        let (plane, changes) = (self.plane, || self.saboteur.journal.lock().controllers_changes);
        let (writes, before) = (self.saboteur.state.lock().total_writes, changes());
        if self.patience.is_paused {
            return false;
        }
        plane.settle().await;
        let earlier = if self.skipped.0 == writes { self.skipped.1 } else { Duration::ZERO };
        let mut stretch = Duration::ZERO;
        // Each stretch that the program ignores is followed by a longer one, or a CronJob would cost a wait a minute.
        while (changes() == before || stretch < earlier)
            && let Some(timer) = plane.controllers.next_timer().await
            && let gap = timer.duration_since(plane.clock.now()).try_into().unwrap_or(Duration::ZERO)
            && earlier + stretch + gap <= HORIZON
        {
            plane.advance(gap).await;
            stretch += gap;
        }
        self.skipped = (writes, earlier + stretch);
        if changes() == before {
            return false;
        }
        self.saboteur.note(Note::Explorer(format!("skipped {}s of the cluster's time", stretch.as_secs())));
        self.saboteur.state.lock().activity.prompt();
        true
    }
}
