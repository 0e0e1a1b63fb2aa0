//! ConfigMaps and Secrets.

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::core::ObjectMeta;

use super::fields::insert;
use super::kinds::Sealed;
use super::{Buildable, Builder};

/// A ConfigMap.
pub fn config_map(name: impl Into<String>) -> Builder<ConfigMap> {
    Builder::named(name)
}

/// A Secret. The builder's `Debug` hides its data; that of the built `Secret` does not.
pub fn secret(name: impl Into<String>) -> Builder<Secret> {
    Builder::named(name)
}

impl Builder<ConfigMap> {
    /// Sets a key to text or bytes. What is not UTF-8 goes into `binaryData`.
    pub fn data(self, key: impl Into<String>, value: impl Into<Vec<u8>>) -> Self {
        let key = key.into();
        self.with(|map| {
            // The server refuses a key that is in both.
            map.data.as_mut().map(|text| text.remove(&key));
            map.binary_data.as_mut().map(|binary| binary.remove(&key));
            match String::from_utf8(value.into()) {
                Ok(text) => insert(&mut map.data, key, text),
                Err(binary) => insert(&mut map.binary_data, key, ByteString(binary.into_bytes())),
            }
        })
    }

    /// Forbids any later change to its data.
    pub fn immutable(self) -> Self {
        self.with(|map| map.immutable = Some(true))
    }
}

impl Builder<Secret> {
    /// Sets a key to text or bytes, which are given as they are and not in base64.
    pub fn data(self, key: impl Into<String>, value: impl Into<Vec<u8>>) -> Self {
        self.with(|secret| insert(&mut secret.data, key, ByteString(value.into())))
    }

    /// Sets its type, such as `kubernetes.io/tls`. By default it is `Opaque`.
    pub fn secret_type(self, name: impl Into<String>) -> Self {
        self.with(|secret| secret.type_ = Some(name.into()))
    }

    /// Forbids any later change to its data.
    pub fn immutable(self) -> Self {
        self.with(|secret| secret.immutable = Some(true))
    }
}

impl Sealed for ConfigMap {}
impl Sealed for Secret {}

impl Buildable for ConfigMap {
    fn own_metadata(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

impl Buildable for Secret {
    fn own_metadata(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
