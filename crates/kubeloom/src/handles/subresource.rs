//! The handle on a subresource.

use std::marker::PhantomData;

use serde::Serialize;

use super::{Address, Verb, edit, handle};
use crate::{Kind, Patch, Result, ServerSide, Table, Write};

/// A subresource of one object, such as its `status` or `scale`.
///
/// It has no `get` that gives an `Option`: for a custom resource, the server words a missing subresource exactly as it
/// does a missing object.
///
/// ```no_run
/// # use k8s_openapi::api::authentication::v1::TokenRequest;
/// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
/// let account = client.service_accounts().named("scheduler");
/// let granted = account.subresource("token").create(&TokenRequest::default()).await?;
/// # Ok(()) }
/// ```
#[must_use]
pub struct Subresource<K> {
    pub(crate) address: Address,
    kind: PhantomData<fn() -> K>,
}

handle!(Subresource);

impl<K: Kind> Subresource<K> {
    /// Reads it.
    pub async fn require(&self) -> Result<K> {
        self.address.request(Verb::Get)?.json().await
    }

    /// Reads it as the server would print it: a table of one row.
    pub async fn table(&self) -> Result<Table> {
        Table::fetch(self.address.request(Verb::Get)?).await
    }

    /// Posts to it. Where the answer is only a `Status`, as for `eviction`, use the [untyped](Self::untyped) handle.
    pub fn create(&self, object: &K) -> Write<'static, K> {
        Write::object(&self.address, Verb::Create, object)
    }

    /// Replaces it.
    pub fn replace(&self, object: &K) -> Write<'static, K> {
        Write::object(&self.address, Verb::Update, object)
    }

    /// Patches it.
    pub fn patch<'a>(&self, patch: Patch) -> Write<'a, K> {
        Write::patch(&self.address, &patch)
    }

    /// Updates it by server-side apply. See [`Named::apply`](crate::Named::apply).
    pub fn apply(&self, intent: &impl Serialize) -> Write<'static, K, ServerSide> {
        Write::apply(&self.address, intent)
    }

    /// Reads it, changes it and writes the difference. See [`Named::edit`](crate::Named::edit).
    pub fn edit<'a>(&self, change: impl FnMut(&mut K) + Send + 'a) -> Write<'a, K> {
        edit::write(self.address.clone(), change)
    }
}
