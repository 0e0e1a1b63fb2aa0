//! Strategic merge of lists: replaced whole, united as a set of scalars, or merged item by item under a key.

use std::collections::HashSet;
use std::mem::{discriminant, take};

use super::PatchError;
use super::error::GO_MAP;
use super::order::Ranks;
use super::strategic::{DIRECTIVE, merge_object};
use crate::go;
use crate::json::ValueExt;
use crate::schema::Type;
use crate::value::Value;

/// How the items of one list field are treated.
pub(super) struct Items<'a> {
    merges: bool,
    key: Option<&'a str>,
    ty: &'a Type,
}

impl<'a> Items<'a> {
    pub(super) fn of(parent: &'a Type, field: &str) -> Self {
        let strategy = parent.field(field).map(|field| &field.strategy);
        Self {
            merges: strategy.is_some_and(|strategy| strategy.merge),
            key: strategy.and_then(|strategy| strategy.merge_key.as_deref()),
            ty: parent.child(field).item(),
        }
    }

    /// What tells an item from the others: the value of its merge key, or a scalar's own.
    pub(super) fn identity<'v>(&self, item: &'v Value) -> Result<&'v Value, PatchError> {
        let missing = |key: &str| PatchError::NoMergeKey { item: item.clone(), key: key.to_owned() };
        match (self.key, item) {
            (key, Value::Object(fields)) => {
                key.and_then(|key| fields.get(key)).ok_or_else(|| missing(key.unwrap_or("")))
            }
            (Some(_), other) => Err(PatchError::expected(GO_MAP, other)),
            (None, scalar) => Ok(scalar),
        }
    }

    /// Applies `patch` to `items`, and returns the places that count as live for a `$setElementOrder`.
    pub(super) fn merge(&self, items: &mut Vec<Value>, patch: &[Value]) -> Result<Ranks, PatchError> {
        let before = self.ranks(items.iter());
        if !self.merges {
            *items = patch.to_vec();
        } else if self.check_uniform(items, patch)?.is_some_and(Value::is_object) {
            return self.merge_objects(items, patch, before);
        } else {
            let mut seen = HashSet::new();
            let union = items.iter().chain(patch).filter(|item| seen.insert(*item)).cloned().collect();
            *items = self.arrange(union, patch, &before)?;
        }
        Ok(before)
    }

    /// Applies `$deleteFromPrimitiveList`, which on a list of objects is an ordinary merge.
    pub(super) fn delete(&self, items: &mut Vec<Value>, doomed: &[Value]) -> Result<(), PatchError> {
        if self.check_uniform(items, doomed)?.is_some_and(Value::is_object) {
            return self.merge_objects(items, doomed, Ranks::default()).map(drop);
        }
        let doomed: HashSet<_> = doomed.iter().collect();
        items.retain(|item| !doomed.contains(item));
        Ok(())
    }

    /// Checks that all items of both lists are of one JSON type, and returns the first.
    pub(super) fn check_uniform<'v>(
        &self,
        items: &'v [Value],
        patch: &'v [Value],
    ) -> Result<Option<&'v Value>, PatchError> {
        let mut all = items.iter().chain(patch);
        match all.next() {
            Some(Value::Array(_)) => Err(PatchError::ListOfLists),
            Some(first) if first.is_null() || all.any(|item| discriminant(item) != discriminant(first)) => {
                let lists = format!("[{} {}]", go::list(items), go::list(patch));
                Err(PatchError::Unmergeable(format!("list element types are not identical: {lists}")))
            }
            first => Ok(first),
        }
    }

    fn merge_objects(&self, items: &mut Vec<Value>, patch: &[Value], before: Ranks) -> Result<Ranks, PatchError> {
        if self.key.is_none() {
            return Err(PatchError::Unmergeable("cannot merge lists without merge key".to_owned()));
        }
        let (mut changes, mut doomed, mut replace) = (Vec::new(), HashSet::new(), false);
        for item in patch {
            match item.get(DIRECTIVE).map(ValueExt::text) {
                None => changes.push(item),
                Some("delete") => doomed.extend([self.identity(item)?]),
                Some("replace") => replace = true,
                Some("merge") => {
                    return Err(PatchError::Unmergeable(
                        "merging lists cannot yet be specified in the patch".to_owned(),
                    ));
                }
                Some(_) => return Err(PatchError::unknown_directive(item)),
            }
        }
        if replace {
            let live = self.ranks(changes.iter().copied());
            *items = self.arrange(changes.into_iter().cloned().collect(), &[], &live)?;
            return Ok(before);
        }

        let length_before = items.len();
        items.retain(|item| !self.identity(item).is_ok_and(|identity| doomed.contains(identity)));
        let survivors = self.ranks(items.iter());
        let mut places = survivors.clone();
        for &change in &changes {
            let place = places.place_or(self.identity(change)?, items.len());
            match (items.get_mut(place), change) {
                (Some(Value::Object(item)), Value::Object(change)) => merge_object(item, change, self.ty)?,
                _ => items.push(change.clone()),
            }
        }
        // Upstream edits the list in place, so a new item that fills a deleted one's slot passes for a live one.
        let live = self.ranks(items.iter().take(length_before));
        *items = self.arrange(take(items), changes, &survivors)?;
        Ok(live)
    }
}
