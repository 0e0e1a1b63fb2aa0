//! A request that is passed on for someone else, as a reverse proxy does it.

use bytes::Bytes;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use http::header::{self, HeaderMap, HeaderName};
use http::{Response, StatusCode};
use http_body_util::BodyExt;
use tower::ServiceExt;
use tracing::Instrument;

use super::Request;
use crate::Result;
use crate::transport::{Relayed, Settings, Streaming, impersonation};

/// The headers that speak of one connection, besides those that `Connection` names.
const HOP_BY_HOP: [&str; 9] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

impl Request {
    /// Sends it as a reverse proxy would, with someone else's `headers` and `body`, and gives the answer as it arrives,
    /// whatever its code. There is no timeout and no retry, and a redirect is not followed.
    ///
    /// The client's token and impersonation are added unless `headers` have an `Authorization` or an `Impersonate-User`.
    /// Its certificate is shown in any case. After a 101, `hyper::upgrade::on` gives the connection.
    pub async fn relay(
        self,
        mut headers: HeaderMap,
        body: Bytes,
    ) -> Result<Response<BoxStream<'static, Result<Bytes>>>> {
        let is_upgrade = options(&headers).any(|option| option == header::UPGRADE);
        keep_end_to_end(&mut headers, is_upgrade);
        headers.remove(header::HOST);
        headers.remove(header::EXPECT);
        // An empty one would keep the client's own out, and name nobody.
        for name in [header::AUTHORIZATION.as_str(), impersonation::USER] {
            if headers.get(name).is_some_and(|value| value.is_empty()) {
                headers.remove(name);
            }
        }
        let answer = async {
            let mut request = self.to_http()?.map(|_| body);
            request.headers_mut().remove(header::ACCEPT);
            request.headers_mut().extend(headers);
            request.extensions_mut().insert(Settings::inert().clone());
            request.extensions_mut().insert(Streaming);
            request.extensions_mut().insert(Relayed);
            self.connection.transport.clone().oneshot(request).await
        };
        let mut response = answer.instrument(self.span()).await.map_err(|error| self.blame(error))?;
        let has_switched = response.status() == StatusCode::SWITCHING_PROTOCOLS;
        keep_end_to_end(response.headers_mut(), has_switched);
        Ok(response.map(|body| body.into_data_stream().map_err(move |error| self.blame(error)).boxed()))
    }
}

/// What `Connection` lists.
fn options(headers: &HeaderMap) -> impl Iterator<Item = HeaderName> {
    let lists = headers.get_all(header::CONNECTION).iter().filter_map(|list| list.to_str().ok());
    lists.flat_map(|list| list.split(',')).filter_map(|option| option.trim().parse().ok())
}

fn keep_end_to_end(headers: &mut HeaderMap, is_upgrade: bool) {
    let protocol = headers.get(header::UPGRADE).filter(|_| is_upgrade).cloned();
    for name in Vec::from_iter(options(headers).chain(HOP_BY_HOP.map(HeaderName::from_static))) {
        headers.remove(name);
    }
    if let Some(protocol) = protocol {
        headers.insert(header::CONNECTION, header::HeaderValue::from_static("Upgrade"));
        headers.insert(header::UPGRADE, protocol);
    }
}
