//! The address of a server or a proxy.

use std::fmt::{self, Display};
use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::uri::Authority;
use http::{HeaderValue, Uri};
use percent_encoding::percent_decode_str;

use crate::{Error, ErrorKind, Result};

/// A URL with no query. It is displayed without its login.
#[derive(Clone)]
pub(crate) struct Url {
    pub scheme: String,
    pub login: Option<(String, String)>,
    pub authority: Authority,
    /// Empty, or with a slash at its start and none at its end.
    pub path: String,
}

impl Url {
    /// As in kubectl, a bare `host:port` means plain HTTP.
    pub fn parse(text: &str) -> Option<Self> {
        let (scheme, rest) = text.split_once("://").unwrap_or(("http", text));
        let rest = rest.split(['?', '#']).next()?;
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (login, authority) = authority.rsplit_once('@').map_or((None, authority), |(it, rest)| (Some(it), rest));
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let login = login.map(|login| login.split_once(':').unwrap_or((login, "")));
        let authority = authority.parse::<Authority>().ok()?;
        // A port that is no number would otherwise be taken for the default one.
        let is_sound = authority.port().is_some() || authority.as_str().trim_end_matches(':') == authority.host();
        (is_sound && !authority.host().is_empty()).then(|| Self {
            scheme: scheme.to_ascii_lowercase(),
            login: login.map(|(user, password)| (decoded(user), decoded(password))),
            authority,
            path: path.trim_end_matches('/').into(),
        })
    }

    pub fn is_https(&self) -> bool {
        self.scheme == "https"
    }

    /// In lower case, and without the brackets of an IPv6 address.
    pub fn host(&self) -> String {
        self.authority.host().trim_matches(['[', ']']).to_ascii_lowercase()
    }

    pub fn port(&self) -> u16 {
        self.authority.port_u16().unwrap_or(match self.scheme.as_str() {
            "https" => 443,
            "socks5" | "socks5h" => 1080,
            _ => 80,
        })
    }

    pub fn is_loopback(&self) -> bool {
        let host = self.host();
        host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback())
    }

    pub fn has_origin_of(&self, other: &Self) -> bool {
        (&self.scheme, self.host(), self.port()) == (&other.scheme, other.host(), other.port())
    }

    /// The URI of `path`, which may have a query, beneath this URL.
    pub fn join(&self, path: &str) -> Result<Uri> {
        format!("{self}{path}").try_into().map_err(|cause| Error::new(ErrorKind::Invalid, cause))
    }

    pub fn basic_authorization(&self) -> Option<HeaderValue> {
        self.login.as_ref().and_then(basic_authorization)
    }
}

pub(crate) fn basic_authorization((user, password): &(String, String)) -> Option<HeaderValue> {
    let mut header =
        HeaderValue::try_from(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))).ok()?;
    header.set_sensitive(true);
    Some(header)
}

impl Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}{}", self.scheme, self.authority, self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::Url;

    #[test]
    fn urls_are_read_as_kubectl_reads_them() {
        for (text, expected) in [
            ("api.test:6443", Some("http://api.test:6443")),
            ("HTTPS://ann:p@ss@api.test/k8s/?a=b#c", Some("https://api.test/k8s")),
            ("https://[::1]:6443/", Some("https://[::1]:6443")),
            ("https://api.test:64x3", None),
            ("https://api.test:99999", None),
            ("https://api.test ", None),
            ("https://:6443", None),
            ("https://", None),
        ] {
            assert_eq!(Url::parse(text).map(|url| url.to_string()).as_deref(), expected, "{text}");
        }
        assert_eq!(Url::parse("a%40b:c%3Ad@proxy").unwrap().login, Some(("a@b".into(), "c:d".into())));
    }
}
