//! Those who are told of each change as it is made.

use std::collections::BTreeMap;

use compact_str::CompactString;

use crate::author::Author;
use crate::change::Change;

/// Says whether it wants to hear more.
type Follower = Box<dyn Fn(&Change, Author<'_>) -> bool + Send + Sync>;

/// Names a follower, for [`Store::unfollow`](crate::Store::unfollow).
pub struct FollowerId {
    namespace: CompactString,
    number: u64,
}

#[derive(Default)]
pub(crate) struct Followers {
    /// The namespace is empty for those who follow everything.
    by_namespace: BTreeMap<CompactString, Vec<(u64, Follower)>>,
    added: u64,
}

impl Followers {
    pub fn add(&mut self, namespace: &str, follower: Follower) -> FollowerId {
        self.added += 1;
        self.by_namespace.entry(namespace.into()).or_default().push((self.added, follower));
        FollowerId { namespace: namespace.into(), number: self.added }
    }

    pub fn remove(&mut self, id: &FollowerId) {
        self.retain(&id.namespace, |(number, _)| *number != id.number);
    }

    pub fn tell(&mut self, change: &Change, author: Author<'_>) {
        let own = Some(change.latest().namespace()).filter(|namespace| !namespace.is_empty());
        for namespace in [""].into_iter().chain(own) {
            self.retain(namespace, |(_, follower)| follower(change, author));
        }
    }

    fn retain(&mut self, namespace: &str, keep: impl Fn(&(u64, Follower)) -> bool) {
        let Some(followers) = self.by_namespace.get_mut(namespace) else { return };
        followers.retain(keep);
        if followers.is_empty() {
            self.by_namespace.remove(namespace);
        }
    }
}
