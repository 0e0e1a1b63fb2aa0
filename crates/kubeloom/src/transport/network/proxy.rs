//! Which proxy, if any, stands before a server.

use std::net::{IpAddr, SocketAddr};

use ipnet::IpNet;

use super::Url;
use crate::{Error, ErrorKind, Result};

/// An HTTP, HTTPS or SOCKS5 proxy.
#[derive(Clone)]
pub(crate) struct Proxy(pub(super) Url);

impl Proxy {
    /// `source` says where the text is from. The text may hold a password, so no error quotes it.
    pub fn parse(text: &str, source: &str) -> Result<Self> {
        let url = Url::parse(text).filter(|url| matches!(&*url.scheme, "http" | "https" | "socks5" | "socks5h"));
        url.map(Self).ok_or_else(|| {
            Error::new(ErrorKind::Config, format!("{source} is not the URL of a proxy"))
                .with_hint("begin it with http://, https:// or socks5://")
        })
    }

    /// By Go's rules, which differ from curl's: loopback is never proxied, and `ALL_PROXY` means nothing.
    pub fn from_environment(server: &Url, variable: impl Fn(&str) -> Option<String>) -> Result<Option<Self>> {
        let either_case = |name: &str| variable(name).or_else(|| variable(&name.to_ascii_lowercase()));
        let exemptions = either_case("NO_PROXY").unwrap_or_default().to_ascii_lowercase();
        if server.is_loopback() || exemptions.split(',').any(|entry| exempts(entry.trim(), server)) {
            return Ok(None);
        }
        let name = if server.is_https() { "HTTPS_PROXY" } else { "HTTP_PROXY" };
        either_case(name).map(|text| Self::parse(&text, name)).transpose()
    }

    pub(super) fn is_socks(&self) -> bool {
        self.0.scheme.starts_with("socks")
    }

    /// Whether it is handed the requests themselves, where it would otherwise make a tunnel.
    pub(super) fn forwards_to(&self, server: &Url) -> bool {
        !self.is_socks() && !server.is_https()
    }
}

/// An entry is `*`, a network, or an address or domain with an optional port. A domain that begins with a dot or `*.`
/// stands for its subdomains only, and any other for itself as well.
fn exempts(entry: &str, server: &Url) -> bool {
    let host = server.host();
    if entry == "*" {
        return true;
    }
    if let Ok(address) = host.parse::<IpAddr>() {
        return entry.parse() == Ok(address)
            || entry.parse() == Ok(SocketAddr::new(address, server.port()))
            || entry.parse::<IpNet>().is_ok_and(|network| network.contains(&address));
    }
    let domain = match entry.rsplit_once(':') {
        Some((domain, port)) if port.is_empty() || port.parse() == Ok(server.port()) => domain,
        Some(_) => return false,
        None => entry,
    };
    match domain.strip_prefix("*.").or(domain.strip_prefix('.')) {
        Some(parent) => host.ends_with(&format!(".{parent}")),
        None => !domain.is_empty() && (host == domain || host.ends_with(&format!(".{domain}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::{Proxy, Url};

    fn proxy(server: &str, variables: &[(&str, &str)]) -> Option<String> {
        let variable = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
        Proxy::from_environment(&Url::parse(server).unwrap(), variable).unwrap().map(|proxy| proxy.0.to_string())
    }

    #[test]
    fn no_proxy_has_gos_syntax() {
        for (server, exempting, other) in [
            (
                "https://api.corp.test:6443",
                &["*", "corp.test", ".corp.test", "*.corp.test", "API.corp.test", "corp.test:6443", "a, ,corp.test ,"]
                    [..],
                &["", ",", "orp.test", ".api.corp.test", "corp.test:443", "*corp.test", "https://api.corp.test", "a b"]
                    [..],
            ),
            (
                "https://10.1.2.3",
                &["10.1.2.3", "10.0.0.0/8", "10.1.2.3:443", "10.9.9.9/8"],
                &["10.1.2.3:80", "2.3", "10.*"],
            ),
            ("https://[fd00::1]:6443", &["fd00::1", "fd00::/8", "[fd00:0::1]:6443"], &["fd00::2", "10.0.0.0/0"]),
        ] {
            for (lists, is_proxied) in [(exempting, false), (other, true)] {
                for list in lists {
                    let found = proxy(server, &[("HTTPS_PROXY", "proxy:3128"), ("no_proxy", list)]);
                    assert_eq!(found.is_some(), is_proxied, "{server} with {list:?}");
                }
            }
        }
    }

    #[test]
    fn the_scheme_chooses_the_variable() {
        let variables = [("HTTPS_PROXY", "a"), ("https_proxy", "b"), ("http_proxy", "socks5://c"), ("ALL_PROXY", "d")];
        assert_eq!(proxy("https://api.test", &variables).unwrap(), "http://a");
        assert_eq!(proxy("http://api.test", &variables).unwrap(), "socks5://c");
        assert_eq!(proxy("https://api.test", &variables[2..]), None);
        for loopback in ["https://localhost", "https://127.8.0.1:6443", "https://[::1]"] {
            assert_eq!(proxy(loopback, &variables), None);
        }
    }
}
