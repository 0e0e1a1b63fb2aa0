//! The failures of a Job's pods since its last success, which set the delay before the next pod.

use compact_str::CompactString;
use foldhash::HashSet;
use kubeloom_api::view::Unfit;
use kubeloom_apiserver::Reader;
use kubeloom_kinds::resources::PODS;
use kubeloom_store::Object;

use super::TRACKING;
use super::backoff::Backoff;
use super::pods::{finish_time, has_succeeded, in_order_of_finishing};
use crate::metadata::controlled_by;
use crate::workload::Pod;

/// It is remembered because a failure delays the next pod even after its own has been deleted.
#[derive(Clone, Default)]
pub struct Streak {
    pub backoff: Backoff,
    /// The uids of the pods that are in it and were still held at the last look.
    noted: HashSet<CompactString>,
}

impl Streak {
    /// As far as the pods that `job` has let go of still show it.
    pub fn recalled(reader: &Reader, job: &Object) -> Result<Self, Unfit> {
        let (pods, mut streak) = (Pod::all(&controlled_by(reader, job, PODS))?, Self::default());
        let is_counted = |pod: &&Pod| pod.view.has_ended() && pod.deleting.is_none() && !pod.has_finalizer(TRACKING);
        streak.note(&in_order_of_finishing(pods.iter().filter(is_counted)));
        Ok(streak)
    }

    /// Takes in those of the `finished` pods that are new to it.
    pub fn note(&mut self, finished: &[Pod]) {
        for pod in finished.iter().filter(|pod| !self.noted.contains(&pod.uid)) {
            match has_succeeded(pod) {
                true => self.backoff = Backoff::default(),
                false => self.backoff.fail(finish_time(pod)),
            }
        }
        self.noted = finished.iter().map(|pod| pod.uid.clone()).collect();
    }
}
