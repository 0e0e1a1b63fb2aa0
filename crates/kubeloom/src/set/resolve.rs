//! What a variable's `valueFrom` stands for.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kubeloom_api::json::ValueExt;
use kubeloom_api::pod::in_divisors;
use kubeloom_api::quantity::Quantity;
use serde_json::Value;

use crate::debug::debug_by;
use crate::{Client, Error, ErrorKind, Named, Object, Result};

/// Looks up the values that variables refer to. It reads each ConfigMap and Secret once.
pub struct Resolver {
    client: Client,
    /// By kind, namespace and name.
    sources: HashMap<[String; 3], Object>,
}

debug_by!(Resolver {});

impl Resolver {
    /// One that reads through this client.
    pub fn new(client: &Client) -> Self {
        Self { client: client.clone(), sources: HashMap::new() }
    }

    /// The bytes that `value_from` stands for in one of the containers of `object`.
    ///
    /// It knows no pod, so as in kubectl a field is that of the object's own metadata, and a resource is what this
    /// container names, or 0. Any other field is [`Unsupported`](ErrorKind::Unsupported).
    pub async fn value(&mut self, object: &Object, container: &Value, value_from: &Value) -> Result<Vec<u8>> {
        let namespace = object.namespace().unwrap_or(self.client.namespace());
        match value_from.entries().next() {
            Some(("configMapKeyRef", reference)) => {
                let source = self.client.config_maps().within(namespace).named(reference["name"].text());
                Ok(self.entry(source.untyped(), reference["key"].text()).await?.into())
            }
            Some(("secretKeyRef", reference)) => {
                let source = self.client.secrets().within(namespace).named(reference["name"].text());
                let encoded = self.entry(source.untyped(), reference["key"].text()).await?;
                BASE64_STANDARD.decode(encoded).map_err(|_| Error::new(ErrorKind::Invalid, "the Secret is not base64"))
            }
            Some(("fieldRef", reference)) => Ok(field(object, reference["fieldPath"].text())?.into()),
            Some(("resourceFieldRef", reference)) => {
                let amount = Quantity::of(container["resources"].at(reference["resource"].text()));
                Ok(in_divisors(reference, amount).to_string().into())
            }
            _ => Err(Error::new(ErrorKind::Unsupported, "only a running pod knows this value")),
        }
    }

    async fn entry(&mut self, handle: Named<Object>, key: &str) -> Result<&str> {
        let identity = [&handle.resource().kind, handle.namespace().unwrap_or_default(), handle.name()];
        let source = match self.sources.entry(identity.map(str::to_owned)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(handle.require().await?),
        };
        let lack =
            || Error::new(ErrorKind::Invalid, format!("{} {:?} has no key {key:?}", source.kind(), source.name()));
        source["data"][key].as_str().ok_or_else(lack)
    }
}

fn field<'a>(object: &'a Object, path: &str) -> Result<&'a str> {
    match (path, path.strip_suffix("']").and_then(|path| path.split_once("['"))) {
        (_, Some((map @ ("metadata.labels" | "metadata.annotations"), key))) => Ok(object.at(map)[key].text()),
        ("metadata.name" | "metadata.namespace" | "metadata.uid", _) => Ok(object.at(path).text()),
        _ => Err(Error::new(ErrorKind::Unsupported, format!("only a running pod knows its {path}"))),
    }
}
