//! The free PVs and the PVCs that want one, sorted so that neither is compared with those that cannot match it.

use std::collections::{BTreeMap, BTreeSet};

use compact_str::CompactString;
use foldhash::HashMap;
use kubeloom_api::quantity::Quantity;
use kubeloom_api::view::Unfit;
use kubeloom_apiserver::Reader;
use kubeloom_kinds::resources::{PVCS, PVS};
use kubeloom_store::Key;

use super::fit::{self, Pv, Pvc};
use crate::selections::SelectorIndex;
use crate::views::Terms;

/// It only narrows the search. The store may be further on, so what it finds is checked there.
#[derive(Clone, Default)]
pub struct Market {
    free: Shelves,
    /// The PVCs that found no PV, and have no selector.
    wanting: Shelves,
    /// Those that have one.
    selecting: SelectorIndex,
    /// The PV that each PVC was woken for, which goes to the next if that does not take it.
    offers: HashMap<Key, Key>,
}

impl Market {
    /// Hears how a PV is now, and gives a PVC that may want it.
    pub fn observe_pv(&mut self, reader: &Reader, key: &Key, pv: Option<&Pv>) -> Result<Option<Key>, Unfit> {
        self.free.remove(key);
        let Some(pv) = pv.filter(|pv| pv.view.claim.is_none() && pv.deleting.is_none()) else { return Ok(None) };
        self.free.insert(key, &pv.view.terms);
        self.offer(reader, pv)
    }

    /// Hears that a PVC has changed, and gives another that may want the PV which this one was offered.
    pub fn observe_pvc(&mut self, reader: &Reader, key: &Key) -> Result<Option<Key>, Unfit> {
        self.withdraw(key);
        let Some(offered) = self.offers.remove(key) else { return Ok(None) };
        Pv::get(reader, PVS, &offered)?.map_or(Ok(None), |pv| self.offer(reader, &pv))
    }

    /// The free PV that `pvc` should have. If there is none, it is offered the next that suits it.
    pub fn best_for(&mut self, reader: &Reader, pvc: &Pvc) -> Result<Option<Pv>, Unfit> {
        let key = &pvc.key;
        let found = match &pvc.view.selector {
            Some(_) => fit::free_pvs(reader, pvc)?,
            None => self.smallest_for(reader, pvc)?,
        };
        let best = found.into_iter().min_by_key(fit::waste);
        match (&best, &pvc.view.selector) {
            (Some(_), _) => self.withdraw(key),
            (None, Some(selector)) => self.selecting.insert(key, "", vec![selector.clone()]),
            (None, None) => self.wanting.insert(key, &pvc.view.terms),
        }
        Ok(best)
    }

    /// Stops offering PVs to a PVC, until it next finds none.
    pub fn withdraw(&mut self, pvc: &Key) {
        self.wanting.remove(pvc);
        self.selecting.remove(pvc);
    }

    /// For each set of access modes, the smallest PV that suits `pvc`.
    fn smallest_for(&self, reader: &Reader, pvc: &Pvc) -> Result<Vec<Pv>, Unfit> {
        let mut found = Vec::new();
        for (_, row) in self.free.rows(&pvc.view.terms).filter(|(modes, _)| covers(modes, &pvc.view.terms.access_modes))
        {
            for (_, key) in row.range((pvc.view.terms.size, Key::new("", ""))..) {
                if let Some(pv) = Pv::get(reader, PVS, key)?.filter(|pv| fit::suits(pv, pvc)) {
                    found.push(pv);
                    break;
                }
            }
        }
        Ok(found)
    }

    fn offer(&mut self, reader: &Reader, pv: &Pv) -> Result<Option<Key>, Unfit> {
        let taker = self.taker_of(reader, pv)?;
        if let Some(pvc) = &taker {
            self.withdraw(pvc);
            self.offers.insert(pvc.clone(), pv.key.clone());
        }
        Ok(taker)
    }

    /// A PVC with a selector comes first, since fewer PVs will do for it.
    fn taker_of(&self, reader: &Reader, pv: &Pv) -> Result<Option<Key>, Unfit> {
        if pv.view.claim.is_some() || pv.deleting.is_some() {
            return Ok(None);
        }
        let rows = self.wanting.rows(&pv.view.terms).filter(|(modes, _)| covers(&pv.view.terms.access_modes, modes));
        let small_enough = rows.flat_map(|(_, row)| row.iter().take_while(|(size, _)| *size <= pv.view.terms.size));
        for key in self.selecting.selecting(pv).iter().chain(small_enough.map(|(_, key)| key)) {
            if Pvc::get(reader, PVCS, key)?.is_some_and(|pvc| fit::suits(pv, &pvc)) {
                return Ok(Some(key.clone()));
            }
        }
        Ok(None)
    }
}

fn covers(offered: &[CompactString], wanted: &[CompactString]) -> bool {
    wanted.iter().all(|mode| offered.contains(mode))
}

/// What a PV and its PVC have to agree on: StorageClass, VolumeAttributesClass and volume mode.
type Shelf = [CompactString; 3];
type Modes = Vec<CompactString>;
/// The smallest first.
type Row = BTreeSet<(Quantity, Key)>;

/// PVs or PVCs, by their terms.
#[derive(Clone, Default)]
struct Shelves {
    rows: BTreeMap<(Shelf, Modes), Row>,
    places: HashMap<Key, ((Shelf, Modes), Quantity)>,
}

impl Shelves {
    fn insert(&mut self, key: &Key, terms: &Terms) {
        self.remove(key);
        let modes = BTreeSet::from_iter(&terms.access_modes).into_iter().cloned().collect();
        let row = (shelf_of(terms), modes);
        self.rows.entry(row.clone()).or_default().insert((terms.size, key.clone()));
        self.places.insert(key.clone(), (row, terms.size));
    }

    fn remove(&mut self, key: &Key) {
        if let Some((row, size)) = self.places.remove(key)
            && self.rows.get_mut(&row).is_some_and(|row| row.remove(&(size, key.clone())) && row.is_empty())
        {
            self.rows.remove(&row);
        }
    }

    /// The rows of the shelf that `terms` belong on.
    fn rows(&self, terms: &Terms) -> impl Iterator<Item = (&Modes, &Row)> {
        let shelf = shelf_of(terms);
        let rows = self.rows.range((shelf.clone(), Modes::new())..);
        rows.take_while(move |((own, _), _)| *own == shelf).map(|((_, modes), row)| (modes, row))
    }
}

fn shelf_of(terms: &Terms) -> Shelf {
    [terms.class_name().into(), terms.attributes_class.clone(), terms.volume_mode.clone()]
}
