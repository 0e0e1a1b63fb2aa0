//! Read, change, write: without losing a concurrent write, or a field that the Rust type does not know.

use kubeloom_api::schema::{Identity, Type};
use serde_json::{Map, Value, json};

use super::unstored::Edit;
use super::write::{Options, carrying};
use super::{Address, Verb};
use crate::patch::built_in_type;
use crate::request::{CONFLICT_RETRIES, yield_to_writer};
use crate::{Error, ErrorKind, Kind, Misfit, Named, Patch, Result, Write};

impl<K: Kind> Named<K> {
    /// Reads it, lets `change` alter it, and sends the difference, if there is any. Fields that `K` does not know are
    /// kept. If someone else writes in between, it starts again, up to ten times, so `change` may run more than once.
    ///
    /// A change that the server would ignore is [`Invalid`](ErrorKind::Invalid), and nothing is written: one to the
    /// `status` of a kind that has the [subresource](Self::status), or to metadata that only the server sets.
    ///
    /// ```no_run
    /// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
    /// client.config_maps().named("settings").edit(|settings| settings.immutable = Some(true)).await?;
    /// # Ok(()) }
    /// ```
    pub fn edit<'a>(&self, change: impl FnMut(&mut K) + Send + 'a) -> Write<'a, K> {
        write(self.address.clone(), change)
    }
}

pub(super) fn write<'a, K: Kind>(address: Address, mut change: impl FnMut(&mut K) + Send + 'a) -> Write<'a, K> {
    Write::new(|options| {
        Box::pin(async move {
            for conflicts in 0..CONFLICT_RETRIES {
                match attempt(&address, &options, &mut change).await {
                    Err(error) if error.is_conflict() => yield_to_writer(conflicts).await,
                    outcome => return outcome,
                }
            }
            attempt(&address, &options, &mut change).await
        })
    })
}

async fn attempt<K: Kind>(address: &Address, options: &Options, change: &mut impl FnMut(&mut K)) -> Result<K> {
    let stored: Value = address.request(Verb::Get)?.json().await?;
    let mut object = K::deserialize(&stored).map_err(|cause| Misfit::error(stored.clone().into(), &cause))?;
    let before = serde_json::to_value(&object).map_err(Error::unencodable)?;
    change(&mut object);
    let after = serde_json::to_value(&object).map_err(Error::unencodable)?;
    if before == after {
        return Ok(object);
    }
    if !after["metadata"].is_object() {
        return Err(Error::new(ErrorKind::Invalid, "the edit removed the object's metadata"));
    }
    let ty = built_in_type(&stored).unwrap_or(Type::Any);
    let wanted = carry_over(&stored, &before, &after, &ty);
    let mut patch = difference(&stored, &wanted);
    let precondition = json!({"metadata": {"resourceVersion": stored["metadata"]["resourceVersion"]}});
    kubeloom_api::patch::merge(&mut patch, &precondition);
    let patch = Patch::merge(patch);
    let request = || carrying(address, Verb::Patch, patch.content_type(), &patch.body);

    let edit = Edit { stored: &stored, wanted: &wanted, subresource: address.subresource.as_deref() };
    edit.check_metadata()?;
    if edit.is_doubtful() {
        edit.check_rehearsal(&options.rehearsed().add_to(request()?).json().await?)?;
    }
    let answer: Value = options.add_to(request()?).json().await?;
    if options.is_strict() {
        edit.check_answer(&answer)?;
    }
    K::deserialize(&answer).map_err(|cause| Misfit::error(answer.clone().into(), &cause))
}

/// Makes in `stored` the change that leads from `before`, which is the part of it that the Rust type sees, to `after`.
fn carry_over(stored: &Value, before: &Value, after: &Value, ty: &Type) -> Value {
    match (stored, before, after) {
        _ if before == after => stored.clone(),
        (Value::Object(stored), Value::Object(before), Value::Object(after)) => {
            let mut fields = stored.clone();
            fields.retain(|key, _| after.contains_key(key) || !before.contains_key(key));
            for (key, new) in after.iter().filter(|&(key, new)| before.get(key) != Some(new)) {
                let known = stored.get(key).zip(before.get(key));
                let value = known.map_or_else(|| new.clone(), |(kept, old)| carry_over(kept, old, new, ty.child(key)));
                fields.insert(key.clone(), value);
            }
            fields.into()
        }
        (Value::Array(stored), Value::Array(before), Value::Array(after)) if stored.len() == before.len() => {
            let items = after.iter().zip(origins(before, after, ty));
            let carried = |new, from: usize| carry_over(&stored[from], &before[from], new, ty.item());
            items.map(|(new, origin)| origin.map_or_else(|| new.clone(), |from| carried(new, from))).collect()
        }
        _ => after.clone(),
    }
}

/// For each item of `after`, the item of `before` that it came from: an equal one, or else one with the same key, or
/// else, in a list that has no keys and kept its length, the one in the same place.
fn origins(before: &[Value], after: &[Value], list: &Type) -> Vec<Option<usize>> {
    let keys: Vec<&str> = match list {
        Type::List(list) if let Identity::Keys(keys) = &list.identity => keys.iter().map(String::as_str).collect(),
        _ if before.iter().all(|item| item["name"].is_string()) => vec!["name"],
        _ => vec![],
    };
    let equal = |old: usize, new: usize| before[old] == after[new];
    let same_key = |old: usize, new: usize| match keys.is_empty() {
        true => old == new && before.len() == after.len(),
        false => keys.iter().all(|key| before[old][key] == after[new][key]),
    };
    let mut origins = vec![None; after.len()];
    let mut unclaimed: std::collections::VecDeque<usize> = (0..before.len()).collect();
    for related in [&equal as &dyn Fn(usize, usize) -> bool, &same_key] {
        for (new, origin) in origins.iter_mut().enumerate().filter(|(_, origin)| origin.is_none()) {
            *origin = unclaimed.iter().position(|&old| related(old, new)).and_then(|found| unclaimed.remove(found));
        }
    }
    origins
}

/// The JSON Merge Patch that turns `old` into `new`.
fn difference(old: &Value, new: &Value) -> Value {
    let (Value::Object(old), Value::Object(new)) = (old, new) else { return new.clone() };
    let removed = old.keys().filter(|key| !new.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let changed = new.iter().filter(|&(key, value)| old.get(key) != Some(value));
    let changed = changed.map(|(key, value)| (key.clone(), difference(old.get(key).unwrap_or(&Value::Null), value)));
    removed.chain(changed).collect::<Map<_, _>>().into()
}
