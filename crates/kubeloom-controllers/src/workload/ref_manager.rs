//! Adoption and release: an owner controls exactly the dependents that its selector matches.
//!
//! A dependent is examined when it appears or its labels or controller change, and an owner's are sought only when it
//! appears or its selector changes. Both go through an index, so neither costs anything for the unrelated.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use kubeloom_api::json::ValueExt;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_api::view::Unfit;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_store::{Change, Key, Object, Selector, Term};

use super::{BATCH, OwnerKind};
use crate::controller::{Wake, unless_gone};
use crate::metadata::disown;
use crate::selections::SelectorIndex;

/// The owners of one kind, and the dependents that each may have to adopt or release.
#[derive(Clone)]
pub struct ControllerRefManager {
    kind: &'static OwnerKind,
    belongs: Belongs,
    claimants: HashMap<Key, Claimant>,
    selectors: SelectorIndex,
}

/// Whether a dependent, the second argument, may be an owner's once its labels match.
type Belongs = fn(&Object, &Object) -> bool;

#[derive(Clone)]
struct Claimant {
    owner: Arc<Object>,
    selector: LabelSelector,
    belongs: Belongs,
    in_doubt: BTreeSet<Key>,
}

enum Claim {
    Adopt,
    Release,
}

impl ControllerRefManager {
    pub fn new(kind: &'static OwnerKind) -> Self {
        Self::limited_to(kind, |_, _| true)
    }

    /// For a kind that asks more of a dependent than its labels.
    pub fn limited_to(kind: &'static OwnerKind, belongs: Belongs) -> Self {
        Self { kind, belongs, claimants: HashMap::default(), selectors: SelectorIndex::default() }
    }

    /// Wakes an owner when it changes, when one of its dependents does, and when there is one for it to adopt.
    /// What cannot be read is left for [`Self::settle`] to fail on.
    pub fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) {
        let resource = &*change.latest().resource;
        if resource == self.kind.resource {
            self.owner_changed(reader, change);
            wake.object(change.latest());
        } else if resource == self.kind.dependents {
            self.dependent_changed(change, wake);
        }
    }

    /// The owner at `key`, once it controls just what it should. Until then this adopts and releases a batch and
    /// gives none: those writes wake the owner again, with its counts brought up to date.
    pub async fn settle(&mut self, client: &Client, key: &Key) -> Result<Option<Arc<Object>>, Status> {
        let kind = self.kind;
        let Some(owner) = client.get(kind.resource, key) else { return Ok(None) };
        let Some(claimant) = self.claimants.get_mut(key).filter(|known| known.owner.revision == owner.revision) else {
            // It cannot be read, or is not to be acted on, or the news of this version is on its way.
            return (kind.selector)(&owner).map(|_| None);
        };
        let mut written = 0;
        while written < BATCH
            && let Some(key) = claimant.in_doubt.first()
        {
            if let Some(dependent) = client.get(kind.dependents, key)
                && let Some(claim) = claimant.claim(kind, &dependent)?
            {
                let change = |dependent: &mut Value| match claim {
                    Claim::Adopt => kind.mark(dependent.field("metadata"), &owner),
                    Claim::Release => disown(dependent.field("metadata"), &owner),
                };
                let edited = client.edit(&dependent, change).await;
                // Only a write brings the owner another turn.
                written += usize::from(edited.as_ref().is_ok_and(|new| new.revision != dependent.revision));
                unless_gone(edited)?;
            }
            claimant.in_doubt.pop_first();
        }
        Ok((written == 0).then_some(owner))
    }

    fn owner_changed(&mut self, reader: &Reader, change: &Change) {
        let (kind, owner) = (self.kind, change.latest());
        let selector = change.current().and_then(|owner| (kind.selector)(owner).ok().flatten());
        if let Some(known) = self.claimants.get_mut(&owner.key).filter(|it| Some(&it.selector) == selector.as_ref()) {
            known.owner = Arc::clone(owner);
            return;
        }
        self.claimants.remove(&owner.key);
        self.selectors.remove(&owner.key);
        let Some(selector) = selector else { return };
        let own = reader.find(kind.dependents, owner.namespace(), Term::Owner(&owner.uid));
        let selected = reader.select(kind.dependents, &Selector::within(owner.namespace()).labelled(selector.clone()));
        self.selectors.insert(&owner.key, owner.namespace(), vec![selector.clone()]);
        let mut claimant =
            Claimant { owner: Arc::clone(owner), selector, belongs: self.belongs, in_doubt: BTreeSet::new() };
        for dependent in own.iter().chain(&selected) {
            claimant.consider(kind, dependent);
        }
        self.claimants.insert(owner.key.clone(), claimant);
    }

    fn dependent_changed(&mut self, change: &Change, wake: &mut Wake<'_>) {
        let (kind, namespace) = (self.kind, change.latest().namespace());
        let owner_key = |version: &Arc<Object>| Some(Key::new(namespace, &kind.controller_of(version)?.name));
        for key in [change.old(), change.current()].into_iter().flatten().filter_map(owner_key) {
            wake.key(kind.resource, key);
        }
        let Some(new) = change.current() else { return };
        if change.old().is_some_and(|old| old.labels == new.labels && old.controller() == new.controller()) {
            return;
        }
        if new.controller().is_none() {
            for key in self.selectors.selecting(new) {
                if self.claimants.get_mut(&key).is_some_and(|claimant| claimant.consider(kind, new)) {
                    wake.key(kind.resource, key);
                }
            }
        } else if let Some(claimant) = owner_key(new).and_then(|key| self.claimants.get_mut(&key)) {
            claimant.consider(kind, new);
        }
    }
}

impl Claimant {
    fn claim(&self, kind: &OwnerKind, dependent: &Object) -> Result<Option<Claim>, Unfit> {
        let is_wanted = dependent.matches(&self.selector) && (self.belongs)(&self.owner, dependent);
        let claim = match (dependent.controller(), is_wanted) {
            (None, true) if dependent.deleting.is_none() => Claim::Adopt,
            (Some(controller), false) if controller.uid == self.owner.uid => Claim::Release,
            _ => return Ok(None),
        };
        Ok((self.owner.deleting.is_none() && (kind.is_claimable)(dependent)?).then_some(claim))
    }

    /// Notes `dependent` for the next look if there may be a claim to make, and says whether there may.
    fn consider(&mut self, kind: &OwnerKind, dependent: &Object) -> bool {
        let is_in_doubt = !matches!(self.claim(kind, dependent), Ok(None));
        if is_in_doubt {
            self.in_doubt.insert(dependent.key.clone());
        }
        is_in_doubt
    }
}
