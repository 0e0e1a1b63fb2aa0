//! What the views of all workloads have in common.

use std::ops::Deref;
use std::sync::Arc;

use kubeloom_api::view::Unfit;
use kubeloom_store::Object;
use serde::de::{Deserialize, DeserializeOwned, Deserializer, Error};
use serde_json::Value;

use crate::views::PodView;

/// An object that is known to fit its view, so that a plan over it cannot fail.
pub struct Viewed<V> {
    pub object: Arc<Object>,
    pub view: Arc<V>,
}

pub type Pod = Viewed<PodView>;

impl<V: DeserializeOwned + Send + Sync + 'static> Viewed<V> {
    pub fn of(object: &Arc<Object>) -> Result<Self, Unfit> {
        Ok(Self { view: object.view()?, object: Arc::clone(object) })
    }

    pub fn all(objects: &[Arc<Object>]) -> Result<Vec<Self>, Unfit> {
        objects.iter().map(Self::of).collect()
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

/// A template, whole for copying, and as a `T` for the little that is decided by it.
#[derive(Debug, Default)]
pub struct Template<T> {
    pub whole: Value,
    pub view: T,
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Template<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let whole = Value::deserialize(deserializer)?;
        Ok(Self { view: T::deserialize(&whole).map_err(D::Error::custom)?, whole })
    }
}
