//! The records whose text a resource's new ones share.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::record::Record;

/// Enough for a few workloads' pods at once, each in the few shapes that they go through.
const KEPT: usize = 16;
/// Larger objects seldom have siblings, and should not outlive their history.
const MAX_BYTES: usize = 32 << 10;

/// A new one comes first, and one that is used moves up.
#[derive(Clone, Default)]
pub(crate) struct Models(VecDeque<Arc<Record>>);

impl Models {
    /// Has `record` share what it can with the likeliest model. It becomes one itself if that is not all.
    pub fn share(&mut self, mut record: Record) -> Arc<Record> {
        if record.size() > MAX_BYTES {
            return Arc::new(record);
        }
        let owner = record.controller().map(|owner| &owner.uid);
        let distance = |model: &Record| {
            (model.controller().map(|owner| &owner.uid) != owner, model.size().abs_diff(record.size()))
        };
        let nearest = self.0.iter().enumerate().min_by_key(|(_, model)| distance(model)).map(|(position, _)| position);
        if let Some(position) = nearest.filter(|position| record.share_with(&self.0[*position])) {
            self.0.swap(position, position.saturating_sub(1));
            return Arc::new(record);
        }
        let record = Arc::new(record);
        self.0.truncate(KEPT - 1);
        self.0.push_front(Arc::clone(&record));
        record
    }
}
