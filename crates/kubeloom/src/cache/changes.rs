//! The stream of a cache's changes. Each reader has a backlog of its own, so a slow one holds up nobody.

use std::collections::{HashMap, VecDeque};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt};

use super::Cache;
use crate::Kind;
use crate::debug::debug_by;
use crate::handles::Identity;

/// A reader that is no further behind than this sees every version of each object.
const UNMERGED: usize = 1024;

/// What has happened to an object of a [`Cache`].
#[derive(Debug, PartialEq, Eq)]
pub enum Change<K> {
    /// It was there at the start, was created, or began to match.
    Added(Arc<K>),
    /// It changed.
    Updated {
        /// The version that this reader had last.
        old: Arc<K>,
        /// What it is now.
        new: Arc<K>,
    },
    /// It was deleted, or ceased to match. This is the last that was seen of it.
    Deleted(Arc<K>),
}

impl<K> Change<K> {
    /// The latest version of the object.
    pub fn object(&self) -> &Arc<K> {
        let (Self::Added(object) | Self::Updated { new: object, .. } | Self::Deleted(object)) = self;
        object
    }

    /// This and a `later` change of the same object as one, or none if a reader need never know of it.
    fn followed_by(self, later: Self) -> Option<Self> {
        match (self, later) {
            (Self::Added(_), Self::Deleted(_)) => None,
            (Self::Added(_), Self::Updated { new, .. }) => Some(Self::Added(new)),
            (Self::Updated { old, .. }, Self::Updated { new, .. }) => Some(Self::Updated { old, new }),
            (_, later) => Some(later),
        }
    }
}

impl<K> Clone for Change<K> {
    fn clone(&self) -> Self {
        match self {
            Self::Added(object) => Self::Added(Arc::clone(object)),
            Self::Updated { old, new } => Self::Updated { old: Arc::clone(old), new: Arc::clone(new) },
            Self::Deleted(object) => Self::Deleted(Arc::clone(object)),
        }
    }
}

/// A stream of [`Change`]s, which keeps its cache alive.
#[must_use = "changes pile up until they are read"]
pub struct Changes<K>(BoxStream<'static, Change<K>>);

debug_by!(Changes<K> {});

impl<K: Kind> Cache<K> {
    /// Every object as added, and then each change, once the cache itself shows it. An object that is replaced by
    /// another of its name is deleted and added.
    ///
    /// For a reader that falls over 1,024 changes behind, those of each object are merged, so that its memory is bounded.
    pub fn changes(&self) -> Changes<K> {
        let backlog = self.store.borrow().subscribe();
        let changes = stream::unfold((self.clone(), backlog), async |(mut cache, backlog)| {
            let mut change = None;
            let has_next = |_: &_| {
                change = backlog.lock().changes.pop_front();
                change.is_some()
            };
            drop(cache.store.wait_for(has_next).await);
            Some((change?.1, (cache, backlog)))
        });
        Changes(changes.fuse().boxed())
    }
}

impl<K> Stream for Changes<K> {
    type Item = Change<K>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Change<K>>> {
        self.0.poll_next_unpin(context)
    }
}

pub(super) struct Backlog<K> {
    /// Each with what tells its object from any other.
    changes: VecDeque<(String, Change<K>)>,
    /// Merging waits until the length has doubled, and so costs each change a constant.
    merged_length: usize,
}

impl<K> Backlog<K> {
    pub fn push(&mut self, Identity { namespace, name, uid, .. }: &Identity, change: Change<K>) {
        self.changes.push_back((format!("{namespace}/{name}/{uid}"), change));
        if self.changes.len() > UNMERGED.max(2 * self.merged_length) {
            self.merge();
        }
    }

    fn merge(&mut self) {
        let (mut merged, mut places) = (Vec::<Option<(String, Change<K>)>>::new(), HashMap::<_, usize>::new());
        for (object, change) in self.changes.drain(..) {
            let earlier = places.remove(&object).and_then(|place| Option::take(merged.get_mut(place)?));
            let change = match earlier {
                Some((_, earlier)) => earlier.followed_by(change),
                None => Some(change),
            };
            // An object that has left may come back, which is a change of its own.
            if matches!(change, Some(Change::Added(_) | Change::Updated { .. })) {
                places.insert(object.clone(), merged.len());
            }
            merged.push(change.map(|change| (object, change)));
        }
        self.changes.extend(merged.into_iter().flatten());
        self.merged_length = self.changes.len();
    }
}

impl<K> Default for Backlog<K> {
    fn default() -> Self {
        Self { changes: VecDeque::new(), merged_length: 0 }
    }
}
