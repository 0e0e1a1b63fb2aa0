//! An election's three times.

use std::time::Duration;

use kubeloom_api::time::whole_seconds;

use crate::{Error, ErrorKind, Result};

/// client-go compares renewals to the second, so it may count from one that is up to this much older than the last.
const BLUR: Duration = Duration::from_secs(1);
/// The most that a Lease can say.
const LONGEST: Duration = Duration::from_secs(i32::MAX as u64);

#[derive(Clone, Copy, Debug)]
pub(super) struct Timing {
    pub lease_duration: Duration,
    pub renew_deadline: Duration,
    pub retry_period: Duration,
}

/// Those of Kubernetes' own controllers.
impl Default for Timing {
    fn default() -> Self {
        let [lease_duration, renew_deadline, retry_period] = [15, 10, 2].map(Duration::from_secs);
        Self { lease_duration, renew_deadline, retry_period }
    }
}

impl Timing {
    pub fn checked(self) -> Result<Self> {
        let Self { lease_duration, renew_deadline, retry_period } = self;
        let flaw = if lease_duration > LONGEST {
            format!("the lease duration of {lease_duration:?} is more than a Lease can hold")
        } else if lease_duration.saturating_sub(BLUR) <= renew_deadline {
            format!(
                "the renew deadline of {renew_deadline:?} must be over a second shorter than the lease duration of \
                 {lease_duration:?}, or two could lead at once"
            )
        } else if retry_period.is_zero() || retry_period >= renew_deadline {
            format!(
                "the retry period of {retry_period:?} must be above zero and below the renew deadline of {renew_deadline:?}"
            )
        } else {
            return Ok(self);
        };
        Err(Error::new(ErrorKind::Invalid, flaw))
    }

    pub fn lease_seconds(self) -> u64 {
        whole_seconds(self.lease_duration)
    }

    /// One request that hangs must leave time for another.
    pub fn attempt(self) -> Duration {
        (self.renew_deadline - self.retry_period) / 2
    }

    /// Candidates that started together do not go on asking together.
    pub fn jittered_period(self) -> Duration {
        self.retry_period.mul_f64(1.0 + fastrand::f64() / 5.0)
    }
}
