//! Acting as another user.

use std::collections::BTreeMap;
use std::sync::Arc;

use http::{HeaderMap, HeaderName, HeaderValue};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tower::{Layer, ServiceExt};

use super::Transport;
use crate::{Error, ErrorKind, Result};

pub(crate) const USER: &str = "impersonate-user";
/// What a header's name cannot hold. The server undoes the escapes.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// Whom requests are made for. Empty fields are not set.
#[derive(Clone, Debug, Default)]
pub(crate) struct Impersonation {
    pub user: String,
    pub uid: String,
    pub groups: Vec<String>,
    pub extra: BTreeMap<String, Vec<String>>,
}

impl Impersonation {
    pub(super) fn layer(self) -> impl Layer<Transport, Service = Transport> {
        let this = Arc::new(self);
        super::layer(move |mut request, next| {
            let this = this.clone();
            async move {
                if !request.headers().contains_key(USER) {
                    this.add_to(request.headers_mut())?;
                }
                next.oneshot(request).await
            }
        })
    }

    fn add_to(&self, headers: &mut HeaderMap) -> Result<()> {
        let mut add = |name: &str, value: &String| {
            let unfit = || Error::new(ErrorKind::Config, format!("cannot impersonate with {value:?} as {name}"));
            let name = HeaderName::try_from(name).map_err(|_| unfit())?;
            headers
                .try_append(name, HeaderValue::from_bytes(value.as_bytes()).map_err(|_| unfit())?)
                .map(drop)
                .map_err(|_| unfit())
        };
        for (name, value) in [(USER, &self.user), ("impersonate-uid", &self.uid)] {
            if !value.is_empty() {
                add(name, value)?;
            }
        }
        self.groups.iter().try_for_each(|group| add("impersonate-group", group))?;
        for (key, values) in &self.extra {
            let name = format!("impersonate-extra-{}", utf8_percent_encode(key, ESCAPED));
            values.iter().try_for_each(|value| add(&name, value))?;
        }
        Ok(())
    }
}
