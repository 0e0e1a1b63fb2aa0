//! Running totals of the pods under one PDB.

use std::collections::{BTreeMap, BTreeSet};

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use kubeloom_api::view::Unfit;
use kubeloom_store::{Key, Object, Owner};

use crate::views::PodView;

#[derive(Clone, Default)]
pub struct Tally {
    members: HashMap<Key, Member>,
    healthy: i64,
    /// By uid, each with its pods.
    controllers: BTreeMap<CompactString, (Owner, BTreeSet<Key>)>,
    /// The pods whose name has passed to a new one, as a StatefulSet's do.
    replaced: HashSet<Key>,
}

#[derive(Clone)]
struct Member {
    uid: CompactString,
    staying: bool,
    healthy: bool,
    controller: Option<CompactString>,
}

impl Tally {
    pub fn set(&mut self, key: Key, pod: Option<&Object>) -> Result<(), Unfit> {
        if let Some(old) = self.members.remove(&key) {
            self.healthy -= i64::from(old.healthy);
            if let Some(uid) = &old.controller
                && self.controllers.get_mut(uid).is_some_and(|(_, pods)| pods.remove(&key) && pods.is_empty())
            {
                self.controllers.remove(uid);
            }
            if pod.is_some_and(|pod| pod.uid != old.uid) {
                self.replaced.insert(key.clone());
            }
        }
        let Some(pod) = pod else { return Ok(()) };
        let staying = pod.deleting.is_none();
        let healthy = staying && pod.view::<PodView>()?.ready;
        self.healthy += i64::from(healthy);
        if let Some(owner) = pod.controller() {
            let entry = self.controllers.entry(owner.uid.clone());
            entry.or_insert_with(|| (owner.clone(), BTreeSet::new())).1.insert(key.clone());
        }
        let controller = pod.controller().map(|owner| owner.uid.clone());
        self.members.insert(key, Member { uid: pod.uid.clone(), staying, healthy, controller });
        Ok(())
    }

    pub fn pods(&self) -> i64 {
        self.members.len() as i64
    }

    pub fn healthy(&self) -> i64 {
        self.healthy
    }

    pub fn is_healthy(&self, pod: &Key) -> bool {
        self.members.get(pod).is_some_and(|member| member.healthy)
    }

    pub fn is_staying(&self, pod: &Key) -> bool {
        self.members.get(pod).is_some_and(|member| member.staying)
    }

    pub fn was_replaced(&self, pod: &Key) -> bool {
        self.replaced.contains(pod)
    }

    pub fn retain_replacements(&mut self, keep: impl Fn(&Key) -> bool) {
        self.replaced.retain(keep);
    }

    /// Each controller, with the name of one of its pods.
    pub fn controllers(&self) -> impl Iterator<Item = (&Owner, &str)> {
        self.controllers.values().filter_map(|(owner, pods)| Some((owner, pods.first()?.name())))
    }
}
