//! What the views of all workloads have in common.

use kubeloom_api::value::Value;
use serde::de::{Deserialize, DeserializeOwned, Deserializer, Error};

use crate::views::{PodView, Viewed};

pub type Pod = Viewed<PodView>;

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
