//! Those who are told of each change as it is made.

use std::collections::BTreeMap;

use crate::change::Change;

/// Says whether it wants to hear more.
type Follower = Box<dyn Fn(&Change) -> bool + Send + Sync>;

/// By the namespace that they follow, which is empty for those who follow everything.
#[derive(Default)]
pub(crate) struct Followers(BTreeMap<String, Vec<Follower>>);

impl Followers {
    pub fn add(&mut self, namespace: &str, follower: Follower) {
        self.0.entry(namespace.to_owned()).or_default().push(follower);
    }

    pub fn tell(&mut self, change: &Change) {
        let own = Some(change.latest().namespace()).filter(|namespace| !namespace.is_empty());
        for namespace in [""].into_iter().chain(own) {
            let Some(followers) = self.0.get_mut(namespace) else { continue };
            followers.retain(|follower| follower(change));
            if followers.is_empty() {
                self.0.remove(namespace);
            }
        }
    }
}
