//! Tasks that are put off, so that one large write can stand for many changes.
//!
//! While the controllers are busy a task waits for a number of their turns, so a run repeats. Once they are idle it
//! waits for a short while of tokio's time, in case a client is about to change more.

use std::collections::BTreeSet;
use std::time::Duration;

use foldhash::HashMap;
use tokio::time::Instant;

use super::Task;

/// Writing one entry of a list costs less than a turn does, so batches take a small part of the controllers' time.
const TURNS_PER_ENTRY: u64 = 4;
const LULL_PER_ENTRY: Duration = Duration::from_micros(500);
const LONGEST_LULL: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub struct Batches {
    /// How many turns have been taken.
    turns: u64,
    ends: HashMap<Task, (u64, Instant)>,
    by_turn: BTreeSet<(u64, Task)>,
    by_time: BTreeSet<(Instant, Task)>,
}

impl Batches {
    /// Puts off a task that writes `size` entries. One that is waiting keeps its end, so steady changes cannot starve it.
    pub fn add(&mut self, task: Task, size: usize) {
        if self.ends.contains_key(&task) {
            return;
        }
        // Many that wait together take no more of the controllers' time than one does.
        let weight = u32::try_from(size.saturating_mul(self.ends.len() + 1)).unwrap_or(u32::MAX);
        let turn = self.turns + u64::from(weight) * TURNS_PER_ENTRY;
        let time = Instant::now() + LULL_PER_ENTRY.saturating_mul(weight).min(LONGEST_LULL);
        self.by_turn.insert((turn, task.clone()));
        self.by_time.insert((time, task.clone()));
        self.ends.insert(task, (turn, time));
    }

    pub fn remove(&mut self, task: &Task) {
        if !self.ends.is_empty()
            && let Some((turn, time)) = self.ends.remove(task)
        {
            self.by_turn.remove(&(turn, task.clone()));
            self.by_time.remove(&(time, task.clone()));
        }
    }

    /// Counts a turn, and gives a task that has now waited for enough of them.
    pub fn count_turn(&mut self) -> Option<Task> {
        self.turns += 1;
        self.by_turn.first().filter(|(turn, _)| *turn <= self.turns).map(|(_, task)| task.clone())
    }

    /// A task that has waited long enough, if there is nothing else to do.
    pub fn overdue(&self, now: Instant) -> Option<Task> {
        self.by_time.first().filter(|(time, _)| *time <= now).map(|(_, task)| task.clone())
    }

    pub fn next_end(&self) -> Option<Instant> {
        self.by_time.first().map(|(time, _)| *time)
    }

    pub fn all(&self) -> Vec<Task> {
        self.by_turn.iter().map(|(_, task)| task.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use kubeloom_store::Key;

    use super::*;

    fn task(name: usize) -> Task {
        Task { controller: 0, resource: "services".into(), key: Key::new("shop", &name.to_string()) }
    }

    /// How often each task runs in 400,000 turns, if all are woken at every one.
    fn runs(sizes: &[usize]) -> Vec<usize> {
        let (mut batches, mut runs) = (Batches::default(), vec![0; sizes.len()]);
        sizes.iter().enumerate().for_each(|(name, size)| batches.add(task(name), *size));
        for _ in 0..400_000 {
            if let Some(due) = batches.count_turn() {
                let name: usize = due.key.name().parse().unwrap();
                runs[name] += 1;
                batches.remove(&due);
                batches.add(due, sizes[name]);
            }
        }
        runs
    }

    #[test]
    fn many_share_the_time_that_one_would_get() {
        assert_eq!(runs(&[100]), [1000]);
        assert!(runs(&[100; 20]).iter().all(|runs| (49..=51).contains(runs)));
    }

    #[test]
    fn a_large_one_holds_up_no_small_one() {
        assert!(matches!(runs(&[50_000, 100])[..], [1, 499..=500]));
    }

    #[test]
    fn waking_again_does_not_lengthen_the_wait() {
        let mut batches = Batches::default();
        let turns = (1..1000).find(|_| {
            batches.add(task(0), 100);
            batches.count_turn().is_some()
        });
        assert_eq!(turns, Some(400));
        assert_eq!(batches.overdue(Instant::now() + LONGEST_LULL), Some(task(0)));
    }
}
