//! Finds the owners whose selectors may match a dependent, without trying the others.

use std::collections::{BTreeSet, HashMap};

use compact_str::CompactString;
use kubeloom_api::selector::LabelSelector;
use kubeloom_store::{Key, Object};

/// A label that a selector requires, with its value if that is required too. The empty name stands for no label.
pub type Anchor = (CompactString, Option<CompactString>);

/// By namespace, the owners that are filed under each anchor.
#[derive(Default)]
pub struct SelectorIndex(HashMap<CompactString, HashMap<Anchor, BTreeSet<Key>>>);

impl SelectorIndex {
    /// Files `owner` under the requirement that it shares with the fewest others, and gives the anchors of that.
    pub fn insert(&mut self, owner: &Key, selector: &LabelSelector) -> Vec<Anchor> {
        let filed = self.0.entry(owner.namespace().into()).or_default();
        let choices = selector.required().map(|(name, values)| match values {
            Some(values) => values.iter().map(|value| (name.into(), Some(value.into()))).collect(),
            None => vec![(name.into(), None)],
        });
        let crowd =
            |anchors: &Vec<Anchor>| anchors.iter().filter_map(|it| filed.get(it)).map(BTreeSet::len).sum::<usize>();
        let anchors = choices.min_by_key(crowd).unwrap_or_else(|| vec![Anchor::default()]);
        for anchor in &anchors {
            filed.entry(anchor.clone()).or_default().insert(owner.clone());
        }
        anchors
    }

    pub fn remove(&mut self, owner: &Key, anchors: &[Anchor]) {
        let Some(filed) = self.0.get_mut(owner.namespace()) else { return };
        for anchor in anchors {
            if filed.get_mut(anchor).is_some_and(|owners| owners.remove(owner) && owners.is_empty()) {
                filed.remove(anchor);
            }
        }
        if filed.is_empty() {
            self.0.remove(owner.namespace());
        }
    }

    /// Some owners, among which are all whose selectors match `dependent`.
    pub fn candidates<'a>(&'a self, dependent: &'a Object) -> impl Iterator<Item = &'a Key> {
        self.0.get(dependent.namespace()).into_iter().flat_map(|filed| {
            let labels = dependent.labels.iter();
            let anchors = labels.flat_map(|(name, value)| [(name.clone(), Some(value.clone())), (name.clone(), None)]);
            anchors.chain([Anchor::default()]).filter_map(|anchor| filed.get(&anchor)).flatten()
        })
    }
}

#[cfg(test)]
mod tests {
    use kubeloom_store::Record;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_label_that_all_owners_share_does_not_make_them_all_candidates() {
        let (mut index, mut filed) = (SelectorIndex::default(), Vec::new());
        let shared = |app: usize| format!("app={app},a-team=shop,team=shop");
        let others = ["app in (7,x)", "tier", "!app", "zone"].map(String::from);
        for (number, selector) in (0..100).map(shared).chain(others).enumerate() {
            let owner = Key::new("shop", &number.to_string());
            filed.push((index.insert(&owner, &selector.parse().unwrap()), owner));
        }
        let labels = json!({"app": "7", "a-team": "shop", "team": "shop", "tier": "web"});
        let pod = json!({"metadata": {"namespace": "shop", "name": "pod", "labels": labels}});
        let pod = Object::from(Record::new("pods".into(), &pod).unwrap());
        let found = BTreeSet::from_iter(index.candidates(&pod).map(Key::name));
        assert!(found.is_superset(&["7", "100", "101", "102"].into()) && found.len() <= 6, "{found:?}");

        filed.iter().for_each(|(anchors, owner)| index.remove(owner, anchors));
        assert!(index.0.is_empty());
    }
}
