//! Adoption and release: an owner controls exactly the dependents that its selector matches.
//!
//! A dependent is examined when it appears or its labels or controller change, and a namespace's only when an
//! owner appears or its selector changes. Any other change costs nothing here.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::status::Status;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_store::{Change, Key, Object, Term};

use super::{BATCH, OwnerKind};
use crate::controller::{Wake, unless_gone};
use crate::metadata::disown;

/// The owners of one kind, and the dependents that each may have to adopt or release.
pub struct Claims {
    kind: &'static OwnerKind,
    belongs: Belongs,
    claimants: BTreeMap<Key, Claimant>,
}

/// Whether a dependent, the second argument, may be an owner's once its labels match.
type Belongs = fn(&Object, &Object) -> bool;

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

impl Claims {
    pub fn new(kind: &'static OwnerKind) -> Self {
        Self::limited_to(kind, |_, _| true)
    }

    /// For a kind that asks more of a dependent than its labels.
    pub fn limited_to(kind: &'static OwnerKind, belongs: Belongs) -> Self {
        Self { kind, belongs, claimants: BTreeMap::new() }
    }

    /// Wakes an owner when it changes, when one of its dependents does, and when there is one for it to adopt.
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
        let (kind, reader) = (self.kind, client);
        let Some(claimant) = self.claimants.get_mut(key) else { return Ok(None) };
        let owner = Arc::clone(&claimant.owner);
        if reader.get(kind.resource, key).is_none_or(|stored| stored.revision != owner.revision) {
            // The news of a later version is on its way.
            return Ok(None);
        }
        let mut written = 0;
        while written < BATCH
            && let Some(key) = claimant.in_doubt.first()
        {
            if let Some(dependent) = reader.get(kind.dependents, key)
                && let Some(claim) = claimant.claim(kind, &dependent)
            {
                let edited = client
                    .edit(&dependent, |dependent| match claim {
                        Claim::Adopt => kind.mark(dependent.field("metadata"), &owner),
                        Claim::Release => disown(dependent.field("metadata"), &owner),
                    })
                    .await;
                unless_gone(edited)?;
                written += 1;
            }
            claimant.in_doubt.pop_first();
        }
        Ok((written == 0).then_some(owner))
    }

    fn owner_changed(&mut self, reader: &Reader, change: &Change) {
        let known = self.claimants.remove(&change.latest().key);
        let Some(owner) = change.current().cloned() else { return };
        let Some(selector) = (self.kind.selector)(&owner) else { return };
        let claimant = match known {
            Some(known) if known.selector == selector => Claimant { owner, ..known },
            _ => {
                let terms = [Term::Owner(&owner.uid), Term::Uncontrolled];
                let dependents = terms.map(|term| reader.find(self.kind.dependents, owner.namespace(), term)).concat();
                let mut claimant = Claimant { owner, selector, belongs: self.belongs, in_doubt: BTreeSet::new() };
                for dependent in dependents {
                    claimant.consider(self.kind, &dependent);
                }
                claimant
            }
        };
        self.claimants.insert(claimant.owner.key.clone(), claimant);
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
            let neighbours = self.claimants.range_mut(Key::new(namespace, "")..);
            for (key, claimant) in neighbours.take_while(|(key, _)| key.namespace() == namespace) {
                if claimant.consider(kind, new) {
                    wake.key(kind.resource, key.clone());
                }
            }
        } else if let Some(claimant) = owner_key(new).and_then(|key| self.claimants.get_mut(&key)) {
            claimant.consider(kind, new);
        }
    }
}

impl Claimant {
    fn claim(&self, kind: &OwnerKind, dependent: &Object) -> Option<Claim> {
        let is_wanted = dependent.matches(&self.selector) && (self.belongs)(&self.owner, dependent);
        let claim = match (dependent.controller(), is_wanted) {
            (None, true) if dependent.deleting.is_none() => Claim::Adopt,
            (Some(controller), false) if controller.uid == self.owner.uid => Claim::Release,
            _ => return None,
        };
        (self.owner.deleting.is_none() && (kind.claims)(dependent)).then_some(claim)
    }

    /// Notes `dependent` for the next look if there is a claim to make, and says whether there is.
    fn consider(&mut self, kind: &OwnerKind, dependent: &Object) -> bool {
        let has_claim = self.claim(kind, dependent).is_some();
        if has_claim {
            self.in_doubt.insert(dependent.key.clone());
        }
        has_claim
    }
}
