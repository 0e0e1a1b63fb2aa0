//! From an object to the label selectors that take it, without trying the others.

use std::collections::BTreeSet;

use compact_str::CompactString;
use foldhash::HashMap;
use kubeloom_api::selector::LabelSelector;
use kubeloom_store::{Key, Object};

/// What a selector is filed under: something that every object which it takes has.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Anchor {
    Label(CompactString, CompactString),
    HasLabel(CompactString),
    /// The selector requires no label.
    Anything,
}

/// The label selectors of some owners, such as Services.
#[derive(Clone, Default)]
pub struct SelectorIndex {
    by_owner: HashMap<Key, Filed>,
    by_namespace: HashMap<CompactString, HashMap<Anchor, BTreeSet<Key>>>,
}

#[derive(Clone)]
struct Filed {
    namespace: CompactString,
    selectors: Vec<LabelSelector>,
    anchors: Vec<Anchor>,
}

impl SelectorIndex {
    /// Replaces the selectors of `owner`. They take objects in `namespace`, or cluster-scoped ones if that is empty.
    pub fn insert(&mut self, owner: &Key, namespace: &str, selectors: Vec<LabelSelector>) {
        self.remove(owner);
        if selectors.is_empty() {
            return;
        }
        let filed = self.by_namespace.entry(namespace.into()).or_default();
        // A label that many require, such as `tier=web`, would lead to all of them.
        let crowd =
            |anchors: &Vec<Anchor>| anchors.iter().filter_map(|it| filed.get(it)).map(BTreeSet::len).sum::<usize>();
        let least_crowded = |selector| choices(selector).min_by_key(crowd).unwrap_or_else(|| vec![Anchor::Anything]);
        let anchors: Vec<_> = selectors.iter().flat_map(least_crowded).collect();
        for anchor in &anchors {
            filed.entry(anchor.clone()).or_default().insert(owner.clone());
        }
        self.by_owner.insert(owner.clone(), Filed { namespace: namespace.into(), selectors, anchors });
    }

    pub fn remove(&mut self, owner: &Key) {
        let Some(Filed { namespace, anchors, .. }) = self.by_owner.remove(owner) else { return };
        let Some(filed) = self.by_namespace.get_mut(&namespace) else { return };
        for anchor in &anchors {
            if filed.get_mut(anchor).is_some_and(|owners| owners.remove(owner) && owners.is_empty()) {
                filed.remove(anchor);
            }
        }
        if filed.is_empty() {
            self.by_namespace.remove(&namespace);
        }
    }

    /// Whether one of the selectors of `owner` takes the labels of `object`.
    pub fn selects(&self, owner: &Key, object: &Object) -> bool {
        self.by_owner.get(owner).is_some_and(|filed| filed.selectors.iter().any(|selector| object.matches(selector)))
    }

    /// The owners that select `object`.
    pub fn selecting(&self, object: &Object) -> BTreeSet<Key> {
        self.candidates(object).filter(|owner| self.selects(owner, object)).cloned().collect()
    }

    fn candidates<'a>(&'a self, object: &'a Object) -> impl Iterator<Item = &'a Key> {
        self.by_namespace.get(object.namespace()).into_iter().flat_map(|filed| {
            let labels = object.labels.iter().cloned();
            let anchors = labels.flat_map(|(key, value)| [Anchor::HasLabel(key.clone()), Anchor::Label(key, value)]);
            anchors.chain([Anchor::Anything]).filter_map(|anchor| filed.get(&anchor)).flatten()
        })
    }
}

/// For each label that `selector` requires, the anchors of which a selected object has one.
fn choices(selector: &LabelSelector) -> impl Iterator<Item = Vec<Anchor>> {
    selector.required().map(|(key, values)| match values {
        Some(values) => values.iter().map(|value| Anchor::Label(key.into(), value.into())).collect(),
        None => vec![Anchor::HasLabel(key.into())],
    })
}

#[cfg(test)]
mod tests {
    use kubeloom_api::value::{Value, json};
    use kubeloom_store::Record;

    use super::*;

    fn pod(labels: Value) -> Object {
        let pod = json!({"metadata": {"namespace": "shop", "name": "pod", "labels": labels}});
        Record::new("pods".into(), &pod).into()
    }

    fn index_of(selectors: &[String]) -> SelectorIndex {
        let mut index = SelectorIndex::default();
        selectors.iter().for_each(|text| index.insert(&Key::new("shop", text), "shop", vec![text.parse().unwrap()]));
        index
    }

    #[test]
    fn every_form_of_selector_is_found_and_then_forgotten() {
        let texts = ["", "!tier", "app", "app in (db,web)", "app!=web", "app=db", "tier"].map(String::from);
        let mut index = index_of(&texts);
        let found = index.selecting(&pod(json!({"app": "web"})));
        assert_eq!(Vec::from_iter(found.iter().map(Key::name)), texts[..4]);
        texts.iter().for_each(|text| index.remove(&Key::new("shop", text)));
        assert!(index.by_owner.is_empty() && index.by_namespace.is_empty());
    }

    #[test]
    fn a_label_that_all_require_does_not_lead_to_all() {
        let index = index_of(&Vec::from_iter((0..100).map(|n| format!("app=shop,part={n},tier=web"))));
        assert!(index.candidates(&pod(json!({"app": "shop", "part": "7", "tier": "web"}))).count() <= 3);
    }
}
