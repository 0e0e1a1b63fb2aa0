//! Which records keep the tree that they were made from.
//!
//! An object that has just been written is likely to be read and written again: a pod is created, bound and started.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use crate::record::Record;

/// In bytes of text: enough for the pods that a workload creates in one turn. The trees take about twice as much, and
/// more of them would only be freed after they had left the processor's caches.
const KEPT: usize = 1 << 20;
/// A larger one would push out too many others.
const MAX_BYTES: usize = 32 << 10;

/// The latest writes, each with its size.
#[derive(Default)]
pub(crate) struct Warm {
    records: VecDeque<(Weak<Record>, usize)>,
    bytes: usize,
}

impl Warm {
    pub fn admit(&mut self, record: &Arc<Record>) {
        let size = record.size();
        if size > MAX_BYTES || !record.has_tree() {
            return record.drop_tree();
        }
        self.records.push_back((Arc::downgrade(record), size));
        self.bytes += size;
        while let Some((oldest, size)) = self.records.pop_front_if(|_| self.bytes > KEPT) {
            self.bytes -= size;
            oldest.upgrade().inspect(|record| record.drop_tree());
        }
    }
}
