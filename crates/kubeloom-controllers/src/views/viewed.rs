//! An object together with its view.

use std::ops::Deref;
use std::sync::Arc;

use kubeloom_api::view::Unfit;
use kubeloom_apiserver::Reader;
use kubeloom_store::{Key, Object};
use serde::de::DeserializeOwned;

/// An object that is known to fit its view, so that a plan over it cannot fail.
pub struct Viewed<V> {
    pub object: Arc<Object>,
    pub view: Arc<V>,
}

impl<V: DeserializeOwned + Send + Sync + 'static> Viewed<V> {
    pub fn of(object: &Arc<Object>) -> Result<Self, Unfit> {
        Ok(Self { view: object.view()?, object: Arc::clone(object) })
    }

    pub fn all(objects: &[Arc<Object>]) -> Result<Vec<Self>, Unfit> {
        objects.iter().map(Self::of).collect()
    }

    pub fn get(reader: &Reader, resource: &str, key: &Key) -> Result<Option<Self>, Unfit> {
        reader.get(resource, key).as_ref().map(Self::of).transpose()
    }
}

impl<V> Clone for Viewed<V> {
    fn clone(&self) -> Self {
        Self { object: Arc::clone(&self.object), view: Arc::clone(&self.view) }
    }
}

impl<V> Deref for Viewed<V> {
    type Target = Object;

    fn deref(&self) -> &Object {
        &self.object
    }
}
