//! Keeping the catalog in step with the stored CustomResourceDefinitions.
//!
//! The catalog is a function of the store. A write to a CRD marks it stale before the store's lock is released, and the
//! next reader rebuilds it. So whoever has seen a CRD finds its resource served.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use compact_str::CompactString;
use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;
use kubeloom_api::view::Unfit;
use kubeloom_kinds::crd::{Names, NamesView, Naming, group_of, version_priority};
use kubeloom_kinds::custom::Custom;
use kubeloom_kinds::resources::CRDS;
use kubeloom_store::{Object, Selector, Store, Watch};
use tokio::sync::watch;

use super::{Catalog, Resource};

/// The catalog, and what it was made from.
pub struct Served {
    /// None at first, so that it picks up whatever CRDs the store has by the time that it is read.
    catalog: Option<Arc<Catalog>>,
    written: Watch,
    /// By the CRD's uid.
    defined: HashMap<CompactString, Arc<Defined>>,
    /// By a CRD's name, what stands in for its `spec.conversion`.
    conversions: HashMap<String, Value>,
    replaced: watch::Sender<()>,
}

/// The compiled CRDs of a registry, for that of a fork to begin with.
pub struct CatalogSnapshot {
    catalog: Arc<Catalog>,
    defined: HashMap<CompactString, Arc<Defined>>,
    /// It has taken in every write up to here.
    revision: u64,
}

/// The resources of one CRD.
struct Defined {
    name: Arc<str>,
    generation: i64,
    names: Names,
    resources: Vec<Arc<Resource>>,
}

/// What `crd` gets of the names that it asks for. `all` gives every CRD, and is called only if it asks for a new one.
pub fn naming(crd: &Object, all: impl FnOnce() -> Vec<Arc<Object>>) -> Result<Naming, Unfit> {
    let is_sibling = |other: &Arc<Object>| other.key != crd.key && group_of(other.name()) == group_of(crd.name());
    // One that cannot be read is not served, and so holds no name.
    let siblings = || all().into_iter().filter(is_sibling).filter_map(|other| other.view().ok()).collect();
    Ok(Naming::of(&*crd.view::<NamesView>()?, siblings))
}

impl Served {
    pub fn new(store: &Store, conversions: HashMap<String, Value>) -> Self {
        for resource in Catalog::builtin().resources().iter().filter(|it| it.strategy.traits().conversion.is_none()) {
            store.open(&resource.stored_as, resource.strategy.traits().history_limit);
        }
        let written = store.watch(&CRDS.into(), &Selector::default(), store.revision());
        Self { catalog: None, written, defined: HashMap::new(), conversions, replaced: watch::Sender::default() }
    }

    pub fn snapshot(&mut self, store: &Store) -> CatalogSnapshot {
        let revision = store.revision();
        CatalogSnapshot { catalog: self.rebuild(store), defined: self.defined.clone(), revision }
    }

    /// It is stale at once, if `store` has had a write to a CRD since `snapshot`.
    pub fn resume(&mut self, store: &Store, snapshot: &CatalogSnapshot) {
        self.written = store.watch(&CRDS.into(), &Selector::default(), snapshot.revision);
        (self.catalog, self.defined) = (Some(Arc::clone(&snapshot.catalog)), snapshot.defined.clone());
    }

    /// Hears when the catalog gives way to a different one.
    pub fn replacements(&self) -> watch::Receiver<()> {
        self.replaced.subscribe()
    }

    /// The catalog, unless a CRD has been written since it was made.
    pub fn fresh(&self) -> Option<Arc<Catalog>> {
        self.catalog.clone().filter(|_| !self.written.is_behind())
    }

    /// Makes the catalog anew. Only the CRDs that have changed are read again.
    pub fn rebuild(&mut self, store: &Store) -> Arc<Catalog> {
        // Another reader may have come first.
        if let Some(fresh) = self.fresh() {
            return fresh;
        }
        self.written.skip();
        let (builtin, crds) = (Arc::clone(Catalog::builtin()), store.list(CRDS, ""));
        let mut earlier = std::mem::take(&mut self.defined);
        let mut abandoned: HashSet<_> = earlier.values().map(|defined| Arc::clone(&defined.name)).collect();
        let mut has_changed = false;
        for crd in crds.iter().filter(|crd| builtin.stored_as(crd.name()).is_none()) {
            let Ok(Naming { accepted, established: true, .. }) = naming(crd, || crds.clone()) else { continue };
            let kept = earlier.remove(&crd.uid).filter(|defined| defined.serves(crd, &accepted));
            has_changed |= kept.is_none();
            let define = || Arc::new(Defined::new(store, crd, accepted, self.conversions.get(crd.name())));
            self.defined.insert(crd.uid.clone(), kept.unwrap_or_else(define));
            abandoned.remove(crd.name());
        }
        abandoned.iter().for_each(|name| store.close(name));
        if let Some(catalog) = self.catalog.clone().filter(|_| !has_changed && earlier.is_empty()) {
            return catalog;
        }
        let is_served = |found: &Arc<Resource>| found.custom.as_ref().is_some_and(|own| own.version["served"].flag());
        let all = self.defined.values().flat_map(|defined| &defined.resources).cloned();
        let (mut served, unserved): (Vec<_>, Vec<_>) = all.partition(is_served);
        served.sort_by(|a, b| place(a).cmp(&place(b)));
        let catalog = if self.defined.is_empty() { builtin } else { Arc::new(builtin.extended(&served, unserved)) };
        self.replaced.send_replace(());
        Arc::clone(self.catalog.insert(catalog))
    }
}

/// A custom resource's place in discovery.
fn place(resource: &Resource) -> impl Ord {
    (&resource.info.group, version_priority(&resource.info.version), &resource.info.plural)
}

impl Defined {
    fn new(store: &Store, crd: &Object, names: Names, conversion: Option<&Value>) -> Self {
        let name = crd.name().into();
        store.open(&name, None);
        let mut spec = crd.at("spec");
        conversion.iter().for_each(|&conversion| spec.set("conversion", conversion.clone()));
        let versions = Custom::versions_of(&spec, &names, crd.revision).into_iter();
        let resources = versions.map(|custom| Arc::new(Resource::custom(custom))).collect();
        Self { name, generation: crd.generation, names, resources }
    }

    /// A deletion raises the generation, but watchers are to stay and see the objects go.
    fn serves(&self, crd: &Object, names: &Names) -> bool {
        crd.deleting.is_some() || (self.generation == crd.generation && self.names == *names)
    }
}
