//! How long a failed pod's replacement waits.

use jiff::Timestamp;
use kubeloom_api::time::after;

const FIRST_DELAY_SECONDS: i64 = 10;
const LONGEST_DELAY_SECONDS: i64 = 600;

/// The failures since the last success.
#[derive(Clone, Copy, Debug, Default)]
pub struct Backoff {
    failures: u32,
    latest: Timestamp,
}

impl Backoff {
    pub fn fail(&mut self, time: Timestamp) {
        *self = Self { failures: self.failures.saturating_add(1), latest: time };
    }

    /// Before when no pod is to be created.
    pub fn until(self) -> Option<Timestamp> {
        let delay = FIRST_DELAY_SECONDS.saturating_mul(2i64.saturating_pow(self.failures.checked_sub(1)?));
        Some(after(self.latest, delay.min(LONGEST_DELAY_SECONDS)))
    }
}

/// The failures of one index, in a Job with `backoffLimitPerIndex`. Each pod's annotations hold those before it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attempts {
    pub counted: u32,
    /// Those that the pod failure policy excused. They still lengthen the delay.
    pub ignored: u32,
}

impl Attempts {
    pub fn and_another(mut self, counts: bool) -> Self {
        let failures = if counts { &mut self.counted } else { &mut self.ignored };
        *failures = failures.saturating_add(1);
        self
    }

    pub fn total(self) -> u32 {
        self.counted.saturating_add(self.ignored)
    }

    pub fn backoff(self, latest: Timestamp) -> Backoff {
        Backoff { failures: self.total(), latest }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_delay_doubles_up_to_ten_minutes() {
        let delay = |failures| Backoff { failures, latest: Timestamp::UNIX_EPOCH }.until().map(Timestamp::as_second);
        assert_eq!([0, 1, 2, 6, 7, u32::MAX].map(delay), [None, Some(10), Some(20), Some(320), Some(600), Some(600)]);
    }
}
