//! Which records keep the tree that they were made from.
//!
//! An object that has just been written is likely to be read and written again: a pod is created, bound and started.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use crate::record::Record;

/// In bytes of text: enough for every version of the pods that a workload creates in one turn. The trees take about
/// twice as much, less what they share.
const KEPT: usize = 4 << 20;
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

/// A fork may hold the records for longer, and would never let go of their trees.
impl Drop for Warm {
    fn drop(&mut self) {
        self.records.iter().filter_map(|(record, _)| record.upgrade()).for_each(|record| record.drop_tree());
    }
}

#[cfg(test)]
mod tests {
    use kubeloom_api::value::json;

    use crate::{Author, Record, Store};

    #[test]
    fn trees_go_with_the_store_that_kept_them() {
        let (store, pod) = (Store::default(), json!({"metadata": {"name": "a"}}));
        let stored = store.put(None, Record::new("pods".into(), &pod).keeping(&pod), Author::default()).unwrap();
        let fork = store.fork();
        assert!(stored.has_tree());
        drop(store);
        assert!(!fork.get("pods", &stored.key).unwrap().has_tree());
    }
}
