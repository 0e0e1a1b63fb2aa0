//! Slows a contest that nobody can win, such as that of a node which turns a pod away and a workload which replaces it.
//! Upstream plays those without end. Here the cluster would then never settle.

use compact_str::CompactString;
use foldhash::HashMap;
use jiff::Timestamp;
use kubeloom_api::time::after;
use kubeloom_apiserver::Reader;
use kubeloom_store::{Change, Key, Object};

/// A kubelet's backoff, in seconds.
const FIRST_BACKOFF: i64 = 10;
const LONGEST_BACKOFF: i64 = 300;
/// How many rounds are played at once. The later ones come with backoff, on the cluster's clock.
const PROMPT_ROUNDS: u32 = 10;

/// By the uid of the object that keeps a contest going: how many rounds there were, and when the last was.
#[derive(Clone, Default)]
pub struct Brake(HashMap<CompactString, (u32, Timestamp)>);

impl Brake {
    pub fn observe(&mut self, change: &Change) {
        if change.current().is_none() {
            self.0.remove(&change.latest().uid);
        }
    }

    /// When the next round may be played, unless that is now.
    pub fn holds_until(&self, uid: &str, now: Timestamp) -> Option<Timestamp> {
        let (rounds, last) = self.0.get(uid)?;
        Some(after(*last, backoff_seconds(rounds.checked_sub(PROMPT_ROUNDS)?))).filter(|turn| now < *turn)
    }

    pub fn note_round(&mut self, uid: &str, now: Timestamp) {
        let (rounds, last) = self.0.entry(uid.into()).or_default();
        (*rounds, *last) = (rounds.saturating_add(1), now);
    }

    /// When `pod` may be turned away, unless that is now; and then that counts as a round for its owner. One that has
    /// gone makes no more pods, and nothing would end the memory of it.
    pub fn delays_loss_of(&mut self, reader: &Reader, pod: &Object, now: Timestamp) -> Option<Timestamp> {
        let (owner, catalog) = (pod.controller()?, reader.catalog());
        let resource = catalog.of_kind(&owner.api_version, &owner.kind)?;
        let key = Key::new(if resource.info.namespaced { pod.namespace() } else { "" }, &owner.name);
        reader.get(&resource.stored_as, &key).filter(|found| found.uid == owner.uid)?;
        let turn = self.holds_until(&owner.uid, now);
        if turn.is_none() {
            self.note_round(&owner.uid, now);
        }
        turn
    }
}

/// The length of a pause that has been doubled this many times.
pub fn backoff_seconds(doublings: u32) -> i64 {
    FIRST_BACKOFF.saturating_mul(2i64.saturating_pow(doublings)).min(LONGEST_BACKOFF)
}
