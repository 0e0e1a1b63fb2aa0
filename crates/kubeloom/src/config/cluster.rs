//! The way to a kubeconfig's cluster.

use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::tls::Trust;
use rustls::pki_types::ServerName;

use super::{Entry, Environment};
use crate::Result;
use crate::transport::network::{Proxy, Route, Url, trust_in};

pub(super) fn route(cluster: &Entry, environment: &Environment) -> Result<Route> {
    let server = cluster.text("server").ok_or_else(|| cluster.fault("has no server"))?;
    // The text may hold a password, so it is not quoted.
    let server = Url::parse(&server)
        .filter(|url| url.is_https() || url.scheme == "http")
        .ok_or_else(|| cluster.fault("has a server that is not a URL").with_hint("write it as https://HOST:PORT"))?;
    route_to(server, cluster, environment)
}

pub(super) fn route_to(server: Url, cluster: &Entry, environment: &Environment) -> Result<Route> {
    let proxy = match cluster.text("proxy-url") {
        Some(url) => Some(Proxy::parse(&url, "the cluster's proxy-url")?),
        None => Proxy::from_environment(&server, |name| environment.variable(name))?,
    };
    let authority = cluster.pem("certificate-authority")?.filter(|_| server.is_https());
    let trust = match (authority, cluster.fields["insecure-skip-tls-verify"].flag() && server.is_https()) {
        (Some(_), true) => {
            return Err(cluster
                .fault("has a certificate authority, and insecure-skip-tls-verify")
                .with_hint("remove one"));
        }
        (None, true) => Trust::Anyone,
        (Some(authority), false) => trust_in(&authority.read()?)?,
        (None, false) => trust_in(&[])?,
    };
    let server_name = cluster.text("tls-server-name").map(ServerName::try_from).transpose();
    Ok(Route {
        server,
        proxy,
        trust: Arc::new(trust),
        server_name: server_name.map_err(|_| cluster.fault("has a tls-server-name that is no host's name"))?,
        allows_http2: environment.variable("DISABLE_HTTP2").is_none(),
    })
}
