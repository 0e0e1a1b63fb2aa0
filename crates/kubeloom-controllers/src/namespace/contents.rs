//! What is left in a terminating namespace. It is listed once, so that each later change costs only itself.

use std::collections::BTreeMap;
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;
use kubeloom_apiserver::Reader;
use kubeloom_kinds::resources::PODS;
use kubeloom_store::{Key, Object};

/// How often each name occurs.
pub type Counts = BTreeMap<CompactString, usize>;

type Id = (Arc<str>, Key);

#[derive(Clone, Default)]
pub struct Contents {
    objects: HashMap<Id, Arc<Object>>,
    pub resources: Counts,
    pub finalizers: Counts,
    undeleted_pods: BTreeMap<Id, Arc<Object>>,
    undeleted_others: BTreeMap<Id, Arc<Object>>,
}

impl Contents {
    pub fn of(reader: &Reader, namespace: &str) -> Self {
        let mut contents = Self::default();
        reader.contents(namespace).into_iter().for_each(|object| contents.enter(object));
        contents
    }

    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    /// Reads the place of `object` again. The list may be later than the news of a change, so that is no guide.
    pub fn refresh(&mut self, reader: &Reader, object: &Object) {
        let id = (Arc::clone(&object.resource), object.key.clone());
        if let Some(known) = self.objects.remove(&id) {
            self.undeleted(&known).remove(&id);
            count_out(&mut self.resources, &known.resource);
            known.finalizers.iter().for_each(|finalizer| count_out(&mut self.finalizers, finalizer));
        }
        reader.get(&object.resource, &object.key).into_iter().for_each(|stored| self.enter(stored));
    }

    /// What can be deleted now, by resource. Pods go first, so that none runs on without the policies and secrets that
    /// it was started under.
    pub fn due(&self) -> Vec<Arc<Object>> {
        let due = if self.resources.contains_key(PODS) { &self.undeleted_pods } else { &self.undeleted_others };
        due.values().cloned().collect()
    }

    fn enter(&mut self, object: Arc<Object>) {
        let id = (Arc::clone(&object.resource), object.key.clone());
        if object.deleting.is_none() {
            self.undeleted(&object).insert(id.clone(), Arc::clone(&object));
        }
        *self.resources.entry((*object.resource).into()).or_default() += 1;
        object.finalizers.iter().for_each(|finalizer| *self.finalizers.entry(finalizer.clone()).or_default() += 1);
        self.objects.insert(id, object);
    }

    fn undeleted(&mut self, object: &Object) -> &mut BTreeMap<Id, Arc<Object>> {
        if &*object.resource == PODS { &mut self.undeleted_pods } else { &mut self.undeleted_others }
    }
}

fn count_out(counts: &mut Counts, name: &str) {
    match counts.get_mut(name) {
        Some(count) if *count > 1 => *count -= 1,
        _ => drop(counts.remove(name)),
    }
}
