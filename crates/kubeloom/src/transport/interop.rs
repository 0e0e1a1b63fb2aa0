//! To and from `kube::Client`.

use http::{HeaderValue, header};
use http_body_util::BodyExt;
use kube::client::Body;
use tower::ServiceExt;

use super::{Request, Settings, Streaming, Transport, USER_AGENT};
use crate::Error;

/// The subresources that the API server itself lets run without a time limit.
const LONG_RUNNING: [&str; 5] = ["attach", "exec", "log", "portforward", "proxy"];

/// Carries requests by `client`.
pub(crate) fn from_kube(client: kube::Client) -> Transport {
    Transport::new(tower::service_fn(move |mut request: Request| {
        request.extensions_mut().insert(Settings::inert().clone());
        let client = client.clone();
        async move {
            let response = client.send(request.map(Body::from)).await.map_err(Error::from_kube)?;
            Ok(response.map(|body| body.map_err(Error::from_kube).boxed_unsync()))
        }
    }))
}

/// A `kube::Client` whose requests go through `transport`.
pub(crate) fn to_kube(transport: Transport, settings: Settings, namespace: &str) -> kube::Client {
    let service = tower::service_fn(move |request: http::Request<Body>| {
        let (mut head, body) = request.into_parts();
        head.headers.entry(header::USER_AGENT).or_insert(HeaderValue::from_static(USER_AGENT));
        head.extensions.get_or_insert_with(|| settings.clone());
        if is_long_running(&head.uri) {
            head.extensions.insert(Streaming);
        }
        let transport = transport.clone();
        async move {
            let body = body.collect_bytes().await.map_err(Error::from_kube)?;
            transport.oneshot(Request::from_parts(head, body)).await
        }
    });
    kube::Client::new(service, namespace)
}

fn is_long_running(uri: &http::Uri) -> bool {
    let mut query = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    if query.any(|(name, value)| name == "watch" && !matches!(&*value, "false" | "0")) {
        return true;
    }
    match uri.path().split('/').skip(1).collect::<Vec<_>>().as_slice() {
        ["api", _, rest @ ..] | ["apis", _, _, rest @ ..] => match rest {
            ["watch", ..] => true,
            ["namespaces", _, _, _, subresource, ..] | ["nodes", _, subresource, ..] => {
                LONG_RUNNING.contains(subresource)
            }
            _ => false,
        },
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_streams_are_long_running() {
        for (path, expected) in [
            ("/api/v1/pods?&watch=true", true),
            ("/api/v1/pods?watch=false", false),
            ("/apis/apps/v1/watch/deployments", true),
            ("/api/v1/namespaces/a/pods/web/log?follow=true", true),
            ("/api/v1/namespaces/a/services/web/proxy/events", true),
            ("/api/v1/nodes/one/proxy/logs", true),
            ("/api/v1/namespaces/log/pods/log", false),
            ("/api/v1/namespaces/a/pods/web/status", false),
        ] {
            assert_eq!(super::is_long_running(&path.parse().unwrap()), expected, "{path}");
        }
    }
}
