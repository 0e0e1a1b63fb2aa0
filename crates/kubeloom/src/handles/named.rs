//! The handle on one object.

use std::marker::PhantomData;

use serde::Serialize;
use serde_json::{Value, json};

use super::{Address, Verb, handle, list};
use crate::{Error, Kind, Patch, Result, Selection, ServerSide, Subresource, Table, Watch, Write};

/// The object with one name, whether or not it exists.
#[must_use]
pub struct Named<K> {
    pub(crate) address: Address,
    kind: PhantomData<fn() -> K>,
}

handle!(Named);

impl<K: Kind> Named<K> {
    /// The object's name.
    pub fn name(&self) -> &str {
        self.address.name.as_deref().unwrap_or_default()
    }

    /// Reads it. `None` means that the server said that this object does not exist, and nothing else does.
    pub async fn get(&self) -> Result<Option<K>> {
        present(self.require().await)
    }

    /// Reads it, and fails with [`NotFound`](crate::ErrorKind::NotFound) if it does not exist.
    pub async fn require(&self) -> Result<K> {
        self.address.request(Verb::Get)?.json().await
    }

    /// Whether it exists. Only its metadata is fetched.
    pub async fn exists(&self) -> Result<bool> {
        Ok(self.metadata().await?.is_some())
    }

    /// Reads only its metadata.
    pub async fn metadata(&self) -> Result<Option<kube::core::ObjectMeta>> {
        let request = self.address.request(Verb::Get)?.accept(list::ONE_METADATA);
        present(request.decode(|body| list::metadata_of(body).map_err(Error::undecodable)).await)
    }

    /// Reads it as the server would print it: a table of one row.
    pub async fn table(&self) -> Result<Table> {
        Table::fetch(self.address.request(Verb::Get)?).await
    }

    /// Lists it, as none or one, then follows its changes.
    pub fn watch(&self) -> Watch<K> {
        self.selection().watch()
    }

    /// The selection of this object alone, to list or watch it in another form.
    pub fn selection(&self) -> Selection<K> {
        Selection::at(self.address.with(|it| it.name = None)).with_field("metadata.name", self.name())
    }

    /// Replaces the whole of it. If `object` has a `resourceVersion` and the stored one differs, that is a conflict.
    /// Fields that `K` does not know are lost; [`edit`](Self::edit) keeps them.
    pub fn replace(&self, object: &K) -> Write<'static, K> {
        Write::object(&self.address, Verb::Update, object)
    }

    /// Patches it.
    ///
    /// ```no_run
    /// # use {kubeloom::Patch, serde_json::json};
    /// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
    /// client.deployments().named("web").patch(Patch::merge(json!({"spec": {"paused": true}}))).await?;
    /// # Ok(()) }
    /// ```
    pub fn patch(&self, patch: Patch) -> Write<'static, K> {
        Write::patch(&self.address, &patch)
    }

    /// Creates or updates it by server-side apply. `intent` holds all the fields that this
    /// [manager](Write::field_manager) cares about, and may leave out the type and the name.
    pub fn apply(&self, intent: &impl Serialize) -> Write<'static, K, ServerSide> {
        Write::apply(&self.address, intent)
    }

    /// Sets a label.
    pub fn label(&self, key: &str, value: &str) -> Write<'static, K> {
        self.set_metadata("labels", key, value.into())
    }

    /// Removes a label, if it has it.
    pub fn unlabel(&self, key: &str) -> Write<'static, K> {
        self.set_metadata("labels", key, Value::Null)
    }

    /// Sets an annotation.
    pub fn annotate(&self, key: &str, value: &str) -> Write<'static, K> {
        self.set_metadata("annotations", key, value.into())
    }

    /// Removes an annotation, if it has it.
    pub fn unannotate(&self, key: &str) -> Write<'static, K> {
        self.set_metadata("annotations", key, Value::Null)
    }

    /// Its `status` subresource, through which alone the status can be written.
    pub fn status(&self) -> Subresource<K> {
        self.subresource("status")
    }

    /// A subresource, such as `scale` or `token`, whose objects are of type `T`.
    pub fn subresource<T: Kind>(&self, name: impl Into<String>) -> Subresource<T> {
        Subresource::at(self.address.with(|it| it.subresource = Some(name.into())))
    }

    fn set_metadata(&self, map: &str, key: &str, value: Value) -> Write<'static, K> {
        self.patch(Patch::merge(json!({"metadata": {map: {key: value}}})))
    }
}

/// Turns the server's word that an object does not exist into `None`.
pub(crate) fn present<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_not_found() => Ok(None),
        result => result.map(Some),
    }
}
