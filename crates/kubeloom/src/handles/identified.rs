//! An object together with what identifies it, which a [`Kind`] need not show.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::list::Head;
use crate::{Error, Kind, Misfit, Result};

pub(crate) struct Identified<K> {
    pub identity: Identity,
    /// The error is for one that does not fit `K`.
    pub object: Result<K>,
}

/// One version of one object.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Identity {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub resource_version: String,
    pub deletion_timestamp: Option<String>,
}

impl Identity {
    pub fn of(object: &impl Kind) -> Result<Self> {
        let json = serde_json::to_string(object).map_err(Error::unencodable)?;
        Self::read(&json).map_err(Error::unencodable)
    }

    fn read(json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json).map(|Head { metadata }| metadata)
    }
}

impl<K: Kind> Identified<K> {
    pub(super) fn set_type(&mut self, api_version: &str, kind: &str) {
        self.object.iter_mut().for_each(|object| object.set_type(api_version, kind));
    }
}

impl<'de, K: Kind> Deserialize<'de> for Identified<K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&RawValue>::deserialize(deserializer)?.get();
        let object = serde_json::from_str(json).map_err(|cause| Misfit::error(Misfit::read(json.as_bytes()), &cause));
        Ok(Self { identity: Identity::read(json).map_err(D::Error::custom)?, object })
    }
}
