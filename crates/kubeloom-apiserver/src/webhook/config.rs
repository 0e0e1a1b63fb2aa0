//! Where a webhook is, as its registration says.

use std::fmt::{self, Display};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::{Deserialize, Deserializer, de};

/// What upstream takes in a URL's path, and escapes when it calls.
const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'#').add(b'?');

/// A `clientConfig`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClientConfig {
    url: String,
    /// None for a webhook that has a `url`.
    pub service: Option<ServiceReference>,
    /// The certificates that vouch for the webhook, in PEM.
    #[serde(deserialize_with = "from_base64")]
    pub ca_bundle: Bytes,
}

/// The `service` of a `clientConfig`. It is written `NAMESPACE/NAME`.
#[derive(Deserialize)]
pub struct ServiceReference {
    /// The Service's namespace.
    pub namespace: String,
    /// Its name.
    pub name: String,
    /// One of its ports.
    pub port: u16,
    #[serde(default)]
    path: String,
}

impl ClientConfig {
    /// The URL of a call, which tells the webhook how long it has.
    pub(super) fn url(&self, timeout: Duration) -> String {
        let base = match &self.service {
            Some(ServiceReference { namespace, name, port, path }) => {
                format!("https://{name}.{namespace}.svc:{port}{path}")
            }
            None => self.url.trim_end_matches(['?', '#']).to_owned(),
        };
        // Upstream folds doubled slashes, on which envtest's URLs rely.
        let (scheme, rest) = base.split_once("://").unwrap_or(("https", &base));
        let mut parts: Vec<_> = rest.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if parts.len() == 1 || rest.ends_with('/') {
            parts.push("");
        }
        let rest = parts.join("/");
        format!("{scheme}://{}?timeout={}s", utf8_percent_encode(&rest, UNSAFE), timeout.as_secs())
    }
}

impl Display for ServiceReference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

fn from_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
    STANDARD.decode(String::deserialize(deserializer)?).map(Bytes::from).map_err(de::Error::custom)
}
