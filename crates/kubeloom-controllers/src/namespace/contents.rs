//! What is left in a terminating namespace. It is listed once, so that each later change costs only itself.

use std::collections::BTreeMap;
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;
use kubeloom_apiserver::Reader;
use kubeloom_kinds::resources::PODS;
use kubeloom_store::{Key, Object};

use crate::counts::Counts;

type Id = (Arc<str>, Key);

#[derive(Clone, Default)]
pub struct Contents {
    objects: HashMap<Id, Arc<Object>>,
    pub resources: Counts<CompactString>,
    pub finalizers: Counts<CompactString>,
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
            self.count(&known, -1);
        }
        reader.get(&object.resource, &object.key).into_iter().for_each(|stored| self.enter(stored));
    }

    /// What can be deleted now, by resource. Pods go first, so that none runs on without the policies and secrets that
    /// it was started under.
    pub fn due(&self) -> Vec<Arc<Object>> {
        let due = if self.resources.get(PODS) > 0 { &self.undeleted_pods } else { &self.undeleted_others };
        due.values().cloned().collect()
    }

    fn enter(&mut self, object: Arc<Object>) {
        let id = (Arc::clone(&object.resource), object.key.clone());
        if object.deleting.is_none() {
            self.undeleted(&object).insert(id.clone(), Arc::clone(&object));
        }
        self.count(&object, 1);
        self.objects.insert(id, object);
    }

    fn count(&mut self, object: &Object, by: i64) {
        self.resources.shift((*object.resource).into(), by);
        object.finalizers.iter().for_each(|finalizer| _ = self.finalizers.shift(finalizer.clone(), by));
    }

    fn undeleted(&mut self, object: &Object) -> &mut BTreeMap<Id, Arc<Object>> {
        if &*object.resource == PODS { &mut self.undeleted_pods } else { &mut self.undeleted_others }
    }
}
