//! Finding out whether a webhook could be called, without calling it.

use std::time::Duration;

use http::Uri;
use kubeloom_api::json::{ValueExt, without_nulls};
use kubeloom_apiserver::webhook::{Backend, ClientConfig, ServiceResolver, on_loopback};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde::Deserialize;
use serde_json::Value;
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::Routes;

const HTTPS_PORT: u16 = 443;
/// On loopback, only a server whose backlog is full takes any time.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);

/// Why a call to a webhook would fail.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unreachable {
    /// Its Service has no route, and is absent or has no ready endpoint.
    #[error("{0}")]
    NoEndpoint(String),
    /// It leads to this port of loopback, which is closed.
    #[error("nothing listens on port {0}")]
    NotListening(u16),
    /// It leads to a server, which nothing vouches for.
    #[error("its caBundle holds no certificate")]
    NoCaBundle,
    /// Its `clientConfig` is malformed, or leads beyond loopback.
    #[error("{0}")]
    BadAddress(String),
}

impl Routes {
    pub async fn probe(&self, client_config: &Value) -> Result<(), Unreachable> {
        let config = with_defaults(client_config).map_err(|error| Unreachable::BadAddress(error.to_string()))?;
        let backend = match &config.service {
            Some(service) => self.resolve(service).map_err(Unreachable::NoEndpoint)?,
            None => at_url(client_config["url"].text())?,
        };
        let Backend::Server { host, port } = backend else { return Ok(()) };
        let addresses = on_loopback(&host, port).map_err(Unreachable::BadAddress)?;
        if !CertificateDer::pem_slice_iter(&config.ca_bundle).any(|certificate| certificate.is_ok()) {
            return Err(Unreachable::NoCaBundle);
        }
        match timeout(CONNECT_TIMEOUT, TcpStream::connect(&*addresses)).await {
            Ok(Ok(_)) => Ok(()),
            _ => Err(Unreachable::NotListening(port)),
        }
    }
}

/// As it would be stored. A chart that has no value for a field often leaves a null.
fn with_defaults(client_config: &Value) -> serde_json::Result<ClientConfig> {
    let mut config = without_nulls(client_config.clone());
    if let Some(service) = config.get_mut("service") {
        service.set_default("port", HTTPS_PORT);
    }
    ClientConfig::deserialize(config)
}

fn at_url(url: &str) -> Result<Backend, Unreachable> {
    let uri: Uri = url.parse().map_err(|error| Unreachable::BadAddress(format!("its url is {url:?}: {error}")))?;
    Ok(Backend::Server { host: uri.host().unwrap_or_default().into(), port: uri.port_u16().unwrap_or(HTTPS_PORT) })
}
