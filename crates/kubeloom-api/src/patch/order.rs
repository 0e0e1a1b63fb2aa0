//! The order of a merged list. Items that the patch names come in the patch's order, the others keep their live
//! order, and the two runs are interleaved by live position.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::PatchError;
use super::list::Items;
use super::strategic::DIRECTIVE;
use crate::go;
use crate::value::Value;

/// Where each identity first occurs in a list.
#[derive(Clone, Default)]
pub(super) struct Ranks(HashMap<Value, usize>);

impl Ranks {
    /// The place of `identity`, which becomes `vacant` if it has none yet.
    pub(super) fn place_or(&mut self, identity: &Value, vacant: usize) -> usize {
        *self.0.entry(identity.clone()).or_insert(vacant)
    }
}

impl Items<'_> {
    pub(super) fn ranks<'v>(&self, items: impl Iterator<Item = &'v Value>) -> Ranks {
        let mut ranks = Ranks::default();
        for (place, item) in items.enumerate() {
            if let Ok(identity) = self.identity(item) {
                ranks.place_or(identity, place);
            }
        }
        ranks
    }

    /// Arranges `items` by the `wanted` order and the `live` one.
    pub(super) fn arrange<'v>(
        &self,
        items: Vec<Value>,
        wanted: impl IntoIterator<Item = &'v Value>,
        live: &Ranks,
    ) -> Result<Vec<Value>, PatchError> {
        let mut places = HashMap::new();
        for (place, item) in wanted.into_iter().enumerate() {
            places.entry(self.identity(item)?).or_insert(place);
        }
        let (mut named, mut others) = (Vec::new(), Vec::new());
        for item in items {
            let identity = self.identity(&item)?;
            let rank = live.0.get(identity).copied();
            match places.get(identity) {
                Some(&place) => named.push((place, rank, item)),
                None => others.push((rank, item)),
            }
        }
        named.sort_by_key(|&(place, ..)| place);

        let mut others = in_live_order(others).peekable();
        let mut arranged = Vec::new();
        for (_, rank, item) in named {
            while let Some((_, earlier)) = others.next_if(|(other, _)| other.is_some() && *other < rank) {
                arranged.push(earlier);
            }
            arranged.push(item);
        }
        arranged.extend(others.map(|(_, item)| item));
        Ok(arranged)
    }

    /// Checks that `$setElementOrder` names the patch's items, in the order in which the patch has them.
    pub(super) fn check_order(&self, patch: &[Value], order: &[Value]) -> Result<(), PatchError> {
        if order.is_empty() {
            return Ok(());
        }
        let mut pending = patch.iter().filter(|item| item[DIRECTIVE] != "delete").peekable();
        for entry in order {
            while pending.next_if(|item| item.get(DIRECTIVE).is_some()).is_some() {}
            let Some(item) = pending.peek() else { break };
            if self.identity(item)? == self.identity(entry)? {
                pending.next();
            }
        }
        match pending.next() {
            None => Ok(()),
            Some(_) => Err(PatchError::Unmergeable(format!(
                "The order in patch list:\n{}\n doesn't match $setElementOrder list:\n{}\n",
                go::list(patch),
                go::list(order)
            ))),
        }
    }
}

/// Sorts `items` by rank, as upstream's insertion sort does when some have none: an item goes to the front unless one of
/// no higher rank came before it, which it then follows directly.
fn in_live_order(items: Vec<(Option<usize>, Value)>) -> impl Iterator<Item = (Option<usize>, Value)> {
    let mut runs = BTreeMap::new();
    let mut placed = Vec::new();
    for (turn, (rank, item)) in items.into_iter().enumerate() {
        let run = rank.and_then(|rank| runs.range(..=rank).next_back()).map_or(turn, |(_, run)| *run);
        runs.extend(rank.map(|rank| (rank, run)));
        placed.push((Reverse(run), rank, item));
    }
    placed.sort_by_key(|&(run, rank, _)| (run, rank));
    placed.into_iter().map(|(_, rank, item)| (rank, item))
}

#[cfg(test)]
mod tests {
    use crate::value::json;

    use crate::schema::Type;

    #[test]
    fn an_empty_order_leaves_upstreams_result() {
        let pod = Type::of_kind("v1", "Pod").unwrap();
        for (live, patch, expected) in
            [(&["e", "a"][..], &["d", "e", "a"][..], ["e", "a", "d"]), (&["e"], &["a", "b"], ["e", "b", "a"])]
        {
            let mut object = json!({"metadata": {"finalizers": live}});
            let patch = json!({"metadata": {"$setElementOrder/finalizers": [], "finalizers": patch}});
            crate::patch::strategic(&mut object, &patch, &pod).unwrap();
            assert_eq!(object["metadata"]["finalizers"], json!(expected));
        }
    }
}
