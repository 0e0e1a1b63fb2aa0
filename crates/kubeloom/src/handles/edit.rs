//! Read, change, write: without losing a concurrent write, or a field that the Rust type does not know.

use std::convert::Infallible;

use kubeloom_api::patch::carry_over;
use kubeloom_api::schema::Type;
use serde_json::{Map, Value, json};

use super::unstored::Edit;
use super::write::{Options, carrying};
use super::{Address, Verb};
use crate::error::typed;
use crate::patch::built_in_type;
use crate::request::{CONFLICT_RETRIES, yield_to_writer};
use crate::{Error, ErrorKind, Kind, Named, Patch, Result, Write};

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

    /// Like [`edit`](Self::edit), with a `change` that can fail. Its error is the inner one, and then nothing is
    /// written, whatever it had altered.
    ///
    /// ```no_run
    /// # async fn example(client: kubeloom::Client) -> Result<(), Box<dyn std::error::Error>> {
    /// let settings = client.config_maps().named("settings");
    /// settings.try_edit(|it| it.data.get_or_insert_default().remove("mode").map(drop).ok_or("no mode")).await??;
    /// # Ok(()) }
    /// ```
    pub fn try_edit<'a, E: Send + 'a>(
        &self,
        change: impl FnMut(&mut K) -> Result<(), E> + Send + 'a,
    ) -> Write<'a, Result<K, E>> {
        let address = self.address.clone();
        Write::new(|options| Box::pin(run(address, options, change)))
    }
}

pub(super) fn write<'a, K: Kind>(address: Address, mut change: impl FnMut(&mut K) + Send + 'a) -> Write<'a, K> {
    let change = move |object: &mut K| {
        change(object);
        Ok::<_, Infallible>(())
    };
    Write::new(|options| {
        Box::pin(async move {
            let Ok(object) = run(address, options, change).await?;
            Ok(object)
        })
    })
}

async fn run<K: Kind, E>(
    address: Address,
    options: Options,
    mut change: impl FnMut(&mut K) -> Result<(), E>,
) -> Result<Result<K, E>> {
    let mut conflicts = 0;
    loop {
        let stored: Value = address.request(Verb::Get)?.json().await?;
        let mut object: K = typed(&stored)?;
        let before = serde_json::to_value(&object).map_err(Error::unencodable)?;
        if let Err(error) = change(&mut object) {
            return Ok(Err(error));
        }
        let after = serde_json::to_value(&object).map_err(Error::unencodable)?;
        if before == after {
            return Ok(Ok(object));
        }
        match send(&address, &options, &stored, &before, &after).await {
            Err(error) if error.is_conflict() && conflicts < CONFLICT_RETRIES => yield_to_writer(conflicts).await,
            outcome => return outcome.map(Ok),
        }
        conflicts += 1;
    }
}

/// `before` and `after` are `stored` as `K` writes it, without the change and with it.
async fn send<K: Kind>(
    address: &Address,
    options: &Options,
    stored: &Value,
    before: &Value,
    after: &Value,
) -> Result<K> {
    if !after["metadata"].is_object() {
        return Err(Error::new(ErrorKind::Invalid, "the edit removed the object's metadata"));
    }
    let ty = built_in_type(stored).unwrap_or(Type::Any);
    let wanted = carry_over(stored, before, after, &ty);
    let mut patch = difference(stored, &wanted);
    let precondition = json!({"metadata": {"resourceVersion": stored["metadata"]["resourceVersion"]}});
    kubeloom_api::patch::merge(&mut patch, &precondition);
    let patch = Patch::merge(patch);
    let request = || carrying(address, Verb::Patch, patch.content_type(), &patch.body);

    let edit = Edit { stored, wanted: &wanted, subresource: address.subresource.as_deref() };
    edit.check_metadata()?;
    if edit.is_doubtful() {
        edit.check_rehearsal(&options.rehearsed().add_to(request()?).json().await?)?;
    }
    let answer: Value = options.add_to(request()?).json().await?;
    if options.is_strict() {
        edit.check_answer(&answer)?;
    }
    typed(&answer)
}

/// The JSON Merge Patch that turns `old` into `new`.
fn difference(old: &Value, new: &Value) -> Value {
    let (Value::Object(old), Value::Object(new)) = (old, new) else { return new.clone() };
    let removed = old.keys().filter(|key| !new.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let changed = new.iter().filter(|&(key, value)| old.get(key) != Some(value));
    let changed = changed.map(|(key, value)| (key.clone(), difference(old.get(key).unwrap_or(&Value::Null), value)));
    removed.chain(changed).collect::<Map<_, _>>().into()
}
