//! Offers each free PersistentVolume to the waiting pods that it may suit, one by one, until it is taken.

use std::collections::BTreeSet;

use kubeloom_api::status::Status;
use kubeloom_apiserver::Reader;
use kubeloom_kinds::resources::PVS;
use kubeloom_store::Key;

use super::hints::Event;
use super::queue::{SchedulingQueue, Suitors};
use crate::binder::fit::Pv;

#[derive(Clone, Default)]
pub struct FreeVolumes {
    /// The volumes that have changed, and so may be free.
    changed: BTreeSet<Key>,
    /// The one on offer, its revision, and who has yet to see it.
    current: Option<(Key, u64, Suitors)>,
}

impl FreeVolumes {
    pub fn push(&mut self, volume: Key) {
        self.changed.insert(volume);
    }

    pub fn is_empty(&self) -> bool {
        self.changed.is_empty() && self.current.is_none()
    }

    /// Has the `queue` retry the next pods, unless no volume is left to offer.
    pub fn offer(&mut self, reader: &Reader, queue: &mut SchedulingQueue) -> Result<(), Status> {
        let free = |key: &Key| Pv::get(reader, PVS, key).map(|volume| volume.filter(|it| it.view.claim.is_none()));
        loop {
            if let Some((key, revision, mut suitors)) = self.current.take()
                && free(&key)?.is_some()
                && queue.retry_suitor(&mut suitors, revision)
            {
                self.current = Some((key, revision, suitors));
                return Ok(());
            }
            let Some(key) = self.changed.pop_first() else { return Ok(()) };
            self.current = free(&key)?.map(|it| (key, it.revision, queue.suitors(&Event::of_volume(&it))));
        }
    }
}
