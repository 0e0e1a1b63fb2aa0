//! The handle on an object that the caller has seen, and the one way in which its verbs write.

use std::ops::Deref;

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use crate::debug::debug_by;
use crate::request::{is_overtaken, retry_while};
use crate::{Client, Error, ErrorKind, Kind, Named, Object, Patch, Resources, Result};

/// The handle on one object as the caller saw it, from [`Client::object`].
///
/// Its own verbs go by uid: to them, a later object with the same name is [not found](ErrorKind::NotFound). It also
/// dereferences to a [`Named`], whose other verbs go by name, as all do if the object had no uid.
#[must_use]
pub struct Observed<K> {
    named: Named<K>,
    pub(super) uid: Option<String>,
    pub(super) generation: Option<i64>,
}

debug_by!(Observed<K> { named, uid, generation });

impl Client {
    /// The handle on this very object, in its own namespace.
    pub fn object<K>(&self, object: &K) -> Observed<K>
    where
        K: Kind + kube::Resource<DynamicType = (), Scope: 'static>,
    {
        self.resources().object(object)
    }
}

impl<K: Kind> Resources<K> {
    /// The handle on this very object, in its own namespace if it names one.
    pub fn object(&self, object: &K) -> Observed<K> {
        // One that cannot be written as JSON gets no name, which every verb refuses.
        let object = Object::from(serde_json::to_value(object).unwrap_or_default());
        let mut named = self.named(object.name());
        if let Some(namespace) = object.namespace().filter(|_| self.resource().namespaced) {
            named.address.namespace = Some(namespace.into());
        }
        let uid = object.at("metadata.uid").as_str().filter(|uid| !uid.is_empty()).map(Into::into);
        Observed { named, uid, generation: object.at("metadata.generation").as_i64() }
    }
}

impl<K> Named<K> {
    /// Whichever object has the name.
    pub(super) fn unobserved(&self) -> Observed<K> {
        Observed { named: self.clone(), uid: None, generation: None }
    }
}

impl<K: Kind> Observed<K> {
    /// The object as it is now, unless another has taken its name.
    pub(super) async fn current(&self) -> Result<Object> {
        let stored = self.untyped().require().await?;
        if self.uid.as_ref().is_some_and(|uid| stored.at("metadata.uid") != uid) {
            let message = format!("the {} {:?} is gone, and another has its name", stored.kind(), stored.name());
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        Ok(stored)
    }

    /// Sends the merge patch that `plan` makes for the current object, if it makes one, and gives the result. It
    /// plans again if anybody writes in between, since a merge patch replaces a list whole.
    pub(super) async fn update(
        &self,
        subresource: Option<&str>,
        plan: impl Fn(&Object) -> Result<Option<Value>>,
    ) -> Result<Object> {
        let target = Named::<Object>::at(self.address.with(|it| it.subresource = subresource.map(Into::into)));
        let attempt = || async {
            let stored = self.current().await?;
            let Some(mut patch) = plan(&stored)? else { return Ok(Ok(stored)) };
            patch.field("metadata").copy_field("resourceVersion", &stored["metadata"]);
            Ok(target.patch(Patch::merge(patch)).await)
        };
        retry_while(is_overtaken, attempt).await?
    }
}

impl<K> Clone for Observed<K> {
    fn clone(&self) -> Self {
        Self { named: self.named.clone(), uid: self.uid.clone(), generation: self.generation }
    }
}

impl<K> Deref for Observed<K> {
    type Target = Named<K>;

    fn deref(&self) -> &Named<K> {
        &self.named
    }
}
