//! One request to a path: what goes to the transport, and what its answer means.

mod connection;
mod path;
mod pulse;
mod relay;
mod websocket;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use http::{Method, Response, StatusCode, header};
use http_body_util::BodyExt;
use serde::de::DeserializeOwned;
use tower::ServiceExt;
use tracing::Instrument;

pub(crate) use connection::Connection;
pub(crate) use path::{segment, version_path};
pub(crate) use pulse::Pulse;
pub(crate) use websocket::Socket;

use crate::debug::debug_by;
use crate::error::Call;
pub(crate) use crate::transport::retry::{
    CONFLICT_RETRIES, backoff, is_overtaken, retry_on_conflict, retry_while, yield_to_writer,
};
use crate::transport::{self, AtRoot, Settings, Streaming, USER_AGENT};
use crate::{Error, ErrorKind, Result, patch};

pub(crate) const JSON: &str = "application/json";
const NEEDS_TLS: &str = "begin the server's URL with https://; without TLS, no credentials are sent";

/// A request to a path, from [`Client::request`](crate::Client::request). Awaiting it gives the body of a successful answer.
#[must_use = "a request is sent when it is awaited"]
pub struct Request {
    connection: Arc<Connection>,
    method: Method,
    path: String,
    accept: String,
    body: Option<(String, Bytes)>,
    settings: Settings,
    subject: Option<Subject>,
    offer: Option<websocket::Offer>,
    root: Option<AtRoot>,
}

debug_by!(Request { method, path });

/// What a handle's request is about.
pub(crate) struct Subject {
    pub verb: &'static str,
    pub resource: String,
    pub name: Option<String>,
}

impl Request {
    fn new(connection: Arc<Connection>, method: Method, path: String) -> Self {
        let settings = connection.settings.clone();
        let accept = "application/json, */*".into();
        Self { connection, method, path, accept, body: None, settings, subject: None, offer: None, root: None }
    }

    /// Adds a query parameter, escaped.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        self.path.push(if self.path.contains('?') { '&' } else { '?' });
        self.path.push_str(&form_urlencoded::Serializer::new(String::new()).append_pair(name, value).finish());
        self
    }

    /// Sets the media types that the answer may have.
    pub fn accept(mut self, media_types: impl Into<String>) -> Self {
        self.accept = media_types.into();
        self
    }

    /// Sets the body.
    pub fn body(mut self, content_type: impl Into<String>, body: impl Into<Bytes>) -> Self {
        self.body = Some((content_type.into(), body.into()));
        self
    }

    /// Overrides the [client's timeout](crate::ClientBuilder::timeout).
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings.timeout = timeout;
        self
    }

    /// Overrides the [client's retries](crate::ClientBuilder::retries).
    pub fn retries(mut self, retries: u32) -> Self {
        self.settings.set_retries(retries);
        self
    }

    /// Leaves out the path that the server's URL has, as it may behind a gateway.
    pub fn at_root(mut self) -> Self {
        self.root = Some(AtRoot);
        self
    }

    /// Sends it, and decodes the answer.
    pub async fn json<T: DeserializeOwned>(self) -> Result<T> {
        self.decode(|body| serde_json::from_slice(body).map_err(Error::undecodable)).await
    }

    /// Sends it, and gives the answer's body piece by piece, for as long as the server goes on.
    pub async fn stream(self) -> Result<BoxStream<'static, Result<Bytes>>> {
        let body = self.open(Some(Streaming)).await?.into_body();
        Ok(body.into_data_stream().map_err(move |error| self.blame(error)).boxed())
    }

    pub(crate) fn about(mut self, subject: Subject) -> Self {
        self.subject = Some(subject);
        self
    }

    pub(crate) async fn decode<T>(self, decode: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        decode(self.send().await?.body()).map_err(|error| self.blame(error))
    }

    /// The whole of a successful answer.
    pub(crate) async fn send(&self) -> Result<Response<Bytes>> {
        transport::whole(self.open(None).await?).await.map_err(|error| self.blame(error))
    }

    /// Names this request in an error.
    pub(crate) fn blame(&self, error: Error) -> Error {
        error.during(Call {
            verb: self.subject.as_ref().map_or_else(|| self.method.as_str().to_lowercase(), |it| it.verb.into()),
            resource: self.subject.as_ref().map(|subject| subject.resource.clone()),
            url: format!("{}{}", self.connection.server.as_deref().unwrap_or_default(), self.path),
        })
    }

    /// A successful answer, whose body has yet to arrive if it is `streaming`.
    async fn open(&self, streaming: Option<Streaming>) -> Result<transport::Response> {
        let answer = async {
            let mut request = self.to_http()?;
            streaming.map(|mark| request.extensions_mut().insert(mark));
            let response = self.connection.transport.clone().oneshot(request).await?;
            let has_switched = self.offer.is_some() && response.status() == StatusCode::SWITCHING_PROTOCOLS;
            match response.status().is_success() || has_switched {
                true => Ok(response),
                false => Err(self.refusal(&transport::whole(response).await?)),
            }
        };
        answer.instrument(self.span()).await.map_err(|error| self.blame(error))
    }

    fn span(&self) -> tracing::Span {
        tracing::debug_span!("request", method = %self.method, path = self.path)
    }

    fn refusal(&self, response: &Response<Bytes>) -> Error {
        let name = self.subject.as_ref().and_then(|subject| subject.name.as_deref());
        let error = Error::from_response(response.status(), response.body(), name);
        let is_strategic = self.body.as_ref().is_some_and(|(content_type, _)| content_type == patch::STRATEGIC);
        let is_plain = self.connection.server.as_deref().is_some_and(|server| server.starts_with("http:"));
        match response.status() {
            StatusCode::UNSUPPORTED_MEDIA_TYPE if is_strategic => error.with_hint(patch::NOT_STRATEGIC),
            StatusCode::BAD_REQUEST if is_plain && error.status().is_none() => error.with_hint(NEEDS_TLS),
            StatusCode::UNAUTHORIZED if is_plain => error.with_hint(NEEDS_TLS),
            _ => error,
        }
    }

    fn to_http(&self) -> Result<transport::Request> {
        if !self.path.starts_with('/') {
            return Err(Error::new(ErrorKind::Invalid, "a path must start with \"/\""));
        }
        let request = http::Request::builder()
            .method(&self.method)
            .uri(&self.path)
            .extension(self.settings.clone())
            .header(header::USER_AGENT, USER_AGENT)
            .header(header::ACCEPT, &self.accept);
        let request = self.root.into_iter().fold(request, http::request::Builder::extension);
        let request = self.offer.iter().fold(request, |request, offer| offer.add_to(request));
        match &self.body {
            Some((content_type, body)) => request.header(header::CONTENT_TYPE, content_type).body(body.clone()),
            None => request.body(Bytes::new()),
        }
        .map_err(|error| Error::new(ErrorKind::Invalid, error))
    }
}

impl IntoFuture for Request {
    type Output = Result<Bytes>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { Ok(self.send().await?.into_body()) })
    }
}
