//! Shows the server who is asking, with credentials that are renewed when they run out or are refused.

mod oidc;
mod plugin;
mod stored;

use std::sync::Arc;
use std::time::Duration;

use http::{HeaderValue, StatusCode, header};
use jiff::Timestamp;
use tokio::sync::Mutex;
use tokio::time::Instant;
use tower::{Layer, ServiceExt};

pub(crate) use oidc::Oidc;
pub(crate) use plugin::{Interaction, Plugin};
pub(crate) use stored::Stored;

use super::network::Identity;
use super::{Request, Response, Transport};
use crate::{Error, ErrorKind, Result};

/// Where a user's credentials come from.
pub(crate) enum Source {
    Stored(Stored),
    Plugin(Plugin),
    /// A token from an issuer, beside any stored certificate.
    Oidc(Oidc, Stored),
}

#[derive(Default)]
struct Credential {
    authorization: Option<HeaderValue>,
    identity: Option<Identity>,
    /// When to ask its source again.
    until: Option<Instant>,
}

struct Credentials {
    source: Source,
    /// Held during a renewal, so that a plugin runs once however many requests wait for it.
    current: Mutex<Option<Arc<Credential>>>,
}

impl Source {
    /// Stored credentials are read now. A plugin or an issuer is not troubled before the first request.
    pub fn layer(self) -> Result<impl Layer<Transport, Service = Transport>> {
        let current = match &self {
            Self::Stored(stored) => Some(Arc::new(stored.read()?)),
            Self::Plugin(_) | Self::Oidc(..) => None,
        };
        let credentials = Arc::new(Credentials { source: self, current: Mutex::new(current) });
        Ok(super::layer(move |request, next| credentials.clone().present(request, next)))
    }
}

impl Credentials {
    /// A request that was refused as unauthenticated did nothing, so any method may be repeated.
    async fn present(self: Arc<Self>, request: Request, next: Transport) -> Result<Response> {
        let first = self.get(None).await?;
        let response = next.clone().oneshot(first.added_to(request.clone())).await?;
        if response.status() != StatusCode::UNAUTHORIZED {
            return Ok(response);
        }
        let second = self.get(Some(&first)).await?;
        if (&first.authorization, &first.identity) == (&second.authorization, &second.identity) {
            return Ok(response);
        }
        next.oneshot(second.added_to(request)).await
    }

    async fn get(&self, refused: Option<&Arc<Credential>>) -> Result<Arc<Credential>> {
        let mut current = self.current.lock().await;
        if let Some(credential) = current.as_ref()
            && credential.until.is_none_or(|until| Instant::now() < until)
            && refused.is_none_or(|refused| !Arc::ptr_eq(refused, credential))
        {
            return Ok(credential.clone());
        }
        let renewed = match &self.source {
            // A file may be missing for a moment while it is replaced.
            Source::Stored(stored) => stored.read().map(Arc::new).or_else(|error| current.clone().ok_or(error))?,
            Source::Plugin(plugin) => plugin.run().await?.into(),
            Source::Oidc(oidc, stored) => {
                Credential { identity: stored.read()?.identity, ..oidc.token().await? }.into()
            }
        };
        Ok(current.insert(renewed).clone())
    }
}

impl Credential {
    fn added_to(&self, mut request: Request) -> Request {
        if let Some(authorization) = &self.authorization {
            request.headers_mut().entry(header::AUTHORIZATION).or_insert_with(|| authorization.clone());
        }
        if let Some(identity) = &self.identity {
            request.extensions_mut().insert(identity.clone());
        }
        request
    }
}

fn bearer(token: &str) -> Result<HeaderValue> {
    let mut header = HeaderValue::try_from(format!("Bearer {}", token.trim_end_matches(' '))).map_err(|_| {
        Error::new(ErrorKind::Config, "the token holds a line break, or another character that a header cannot")
            .with_hint("remove it; a YAML block such as `token: |` ends in one")
    })?;
    header.set_sensitive(true);
    Ok(header)
}

/// `None` for a time too far off to count to.
fn instant_of(time: Timestamp) -> Option<Instant> {
    Instant::now().checked_add(time.duration_since(Timestamp::now()).try_into().unwrap_or(Duration::ZERO))
}
