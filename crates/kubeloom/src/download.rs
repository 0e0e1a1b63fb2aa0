//! Fetches manifests from the web, over the network code that reaches a cluster and with nothing of a kubeconfig.

use std::fmt::{self, Debug, Display};
use std::io::Read;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use http::{HeaderValue, StatusCode, Uri, header};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use tower::ServiceExt;

use crate::transport::network::{self, MAX_REDIRECTS, Proxy, Route, Url, trust_in};
use crate::transport::{KeepAlive, Request, Response, USER_AGENT};
use crate::{Error, ErrorKind, Result};

const ATTEMPTS: u32 = 3;
const PAUSE: Duration = Duration::from_secs(1);
const TIME_LIMIT: Duration = Duration::from_secs(300);
const MAX_MIB: usize = 64;
const UNFIT_FOR_URLS: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'\\').add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');

/// A file at an `http://` or `https://` URL. It is displayed without its login and its query, which may be secrets.
///
/// ```no_run
/// use kubeloom::{Download, Manifests};
///
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// let release: Download = "https://example.com/v1/app.yaml".parse()?;
/// let manifests = Manifests::from_reader(&release.to_string(), &release.bytes().await?[..])?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Download {
    origin: Url,
    uri: Uri,
}

impl Download {
    /// Fetches the file, trusting the system's certificates, and through the proxy that the environment names.
    ///
    /// # Errors
    ///
    /// When three attempts fail, it takes over five minutes or 64 MiB, or HTTPS redirects to plain HTTP.
    pub async fn bytes(&self) -> Result<Bytes> {
        let attempts = async {
            for _ in 1..ATTEMPTS {
                match self.follow().await {
                    Err(error) if error.is_transient() => {}
                    Ok(response) if response.status().is_server_error() => {}
                    outcome => return content(outcome?).await,
                }
                tokio::time::sleep(PAUSE).await;
            }
            content(self.follow().await?).await
        };
        let late = |_| Err(Error::new(ErrorKind::Timeout, format!("it takes longer than {TIME_LIMIT:?}")));
        tokio::time::timeout(TIME_LIMIT, attempts).await.unwrap_or_else(late)
    }

    async fn follow(&self) -> Result<Response> {
        let mut current = self.clone();
        for _ in 0..=MAX_REDIRECTS {
            let response = current.get().await?;
            match network::location(&response) {
                Some(location) => current = current.redirected(location)?,
                None => return Ok(response),
            }
        }
        Err(unexpected(format!("the server redirects more than {MAX_REDIRECTS} times")))
    }

    fn redirected(&self, location: &str) -> Result<Self> {
        let mut next: Self = network::absolute(&self.uri, location)?.parse()?;
        if self.origin.is_https() && !next.origin.is_https() {
            return Err(unexpected(
                "the server redirects to plain HTTP, where anyone on the way could change the file",
            ));
        }
        if next.origin.has_origin_of(&self.origin) {
            next.origin.login = next.origin.login.or_else(|| self.origin.login.clone());
        }
        Ok(next)
    }

    async fn get(&self) -> Result<Response> {
        let mut request = Request::default();
        *request.uri_mut() = self.uri.clone();
        let headers = request.headers_mut();
        headers.insert(header::USER_AGENT, HeaderValue::from_static(USER_AGENT));
        headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
        headers.extend(self.origin.basic_authorization().map(|login| (header::AUTHORIZATION, login)));
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let route = Route {
            server: self.origin.clone(),
            proxy: Proxy::from_environment(&self.origin, variable)?,
            trust: Arc::new(trust_in(&[])?),
            server_name: None,
            allows_http2: false,
        };
        network::connections(route, KeepAlive::default()).oneshot(request).await
    }
}

async fn content(response: Response) -> Result<Bytes> {
    if response.status() != StatusCode::OK {
        return Err(unexpected(format!("the server answers {}", response.status())));
    }
    let (limit, too_large) = (MAX_MIB << 20, || unexpected(format!("it is past the limit of {MAX_MIB} MiB")));
    let encoding = response.headers().get(header::CONTENT_ENCODING);
    let is_packed = encoding.is_some_and(|name| name.as_bytes().eq_ignore_ascii_case(b"gzip"));
    let sent = match Limited::new(response.into_body(), limit).collect().await {
        Ok(body) => body.to_bytes(),
        Err(cause) if cause.is::<LengthLimitError>() => return Err(too_large()),
        Err(cause) => return Err(cause.downcast().map_or_else(unexpected, |error| *error)),
    };
    if !is_packed {
        return Ok(sent);
    }
    let mut unpacked = Vec::new();
    match MultiGzDecoder::new(&sent[..]).take(limit as u64 + 1).read_to_end(&mut unpacked) {
        Ok(length) if length > limit => Err(too_large()),
        Ok(_) => Ok(unpacked.into()),
        Err(cause) => Err(unexpected(format!("the server's gzip is damaged: {cause}"))),
    }
}

fn unexpected(message: impl Display) -> Error {
    Error::new(ErrorKind::UnexpectedResponse, message)
}

impl FromStr for Download {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // The text may hold a password, so it is not quoted.
        let malformed = || Error::new(ErrorKind::Invalid, "the URL is not of the form http[s]://HOST[:PORT]/PATH");
        let (_, rest) = text.split_once("://").ok_or_else(malformed)?;
        let url = Url::parse(text).filter(|url| url.is_https() || url.scheme == "http").ok_or_else(malformed)?;
        let origin = Url { path: String::new(), ..url };
        let path = rest.trim_start_matches(|letter| !matches!(letter, '/' | '?' | '#'));
        let path = utf8_percent_encode(path.strip_prefix('/').unwrap_or(path), UNFIT_FOR_URLS);
        Ok(Self { uri: origin.join(&format!("/{path}"))?, origin })
    }
}

impl Display for Download {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.origin, self.uri.path())
    }
}

impl Debug for Download {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Download({self})")
    }
}

#[cfg(test)]
mod tests {
    use super::Download;

    #[test]
    fn a_redirect_keeps_tls_and_takes_the_login_to_no_other_origin() {
        let first: Download = "https://ann:word@site.test/a/b?key=1".parse().unwrap();
        assert_eq!(first.to_string(), "https://site.test/a/b");
        for (location, expected) in [
            ("../c d", Some(("https://site.test/c%20d", true))),
            ("//files.test/c?sig=2#top", Some(("https://files.test/c?sig=2", false))),
            ("https://site.test:444", Some(("https://site.test:444/", false))),
            ("http://site.test/c", None),
            ("file:///c", None),
        ] {
            let found = first.redirected(location).ok().map(|next| (next.uri.to_string(), next.origin.login.is_some()));
            assert_eq!(found, expected.map(|(uri, has_login)| (uri.to_owned(), has_login)), "{location}");
        }
    }
}
