//! The cluster's one source of chance. Keys and tokens do not come from here.

use std::ops::RangeInclusive;

use fastrand::Rng;
use parking_lot::Mutex;
use uuid::Uuid;

/// Gives uids, generated names and addresses. By default the system seeds it.
#[derive(Debug)]
pub struct Random(Mutex<Rng>);

impl Random {
    /// One that gives the same for the same `seed`.
    pub fn seeded(seed: u64) -> Self {
        Self(Mutex::new(Rng::with_seed(seed)))
    }

    /// An independent one that goes on with the same sequence.
    #[must_use]
    pub fn fork(&self) -> Self {
        Self(Mutex::new(self.0.lock().clone()))
    }

    /// Moves to another sequence, so that a cluster which restarts at `revision` repeats nothing that it has stored.
    pub fn resume_at(&self, revision: u64) {
        let mut rng = self.0.lock();
        *rng = Rng::with_seed(rng.u64(..) ^ Rng::with_seed(revision).u64(..));
    }

    /// A new object's `uid`.
    pub fn uid(&self) -> String {
        uuid::Builder::from_random_bytes(self.0.lock().u128(..).to_le_bytes()).into_uuid().to_string()
    }

    /// Five characters for a generated name. The alphabet has no vowels, so that they spell no words.
    pub fn suffix(&self) -> String {
        const ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
        let mut rng = self.0.lock();
        (0..5).map(|_| char::from(ALPHABET[rng.usize(..ALPHABET.len())])).collect()
    }

    pub(crate) fn within(&self, range: RangeInclusive<i64>) -> i64 {
        self.0.lock().i64(range)
    }
}

impl Default for Random {
    fn default() -> Self {
        let (high, low) = Uuid::new_v4().as_u64_pair();
        Self::seeded(high ^ low)
    }
}
