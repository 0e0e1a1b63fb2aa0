//! Fetches the manifests of `-f URL`. It knows nothing of the kubeconfig, so no credential of a cluster can go along.

use std::io::{self, Read};
use std::net::IpAddr;
use std::time::Duration;

use http::Uri;
use kubeloom_api::tls::CRYPTO;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use crate::error::{Error, Result};

const ATTEMPTS: u32 = 3;
const PAUSE: Duration = Duration::from_secs(1);
const TIME_LIMIT: Duration = Duration::from_secs(300);

pub struct Url(Uri);

impl Url {
    /// None unless the argument is meant as a URL.
    pub fn parse(argument: &str) -> Option<Result<Self>> {
        // The text may hold a password, so it is not quoted.
        let malformed = |cause| Error::usage(format!("the URL of -f is malformed: {cause}"));
        (argument.starts_with("http://") || argument.starts_with("https://"))
            .then(|| argument.replace(' ', "%20").parse().map(Self).map_err(malformed))
    }

    /// Without its login and its query, either of which may be a secret.
    pub fn name(&self) -> String {
        let authority = self.0.authority().and_then(|it| it.as_str().rsplit('@').next()).unwrap_or_default();
        format!("{}://{authority}{}", self.0.scheme_str().unwrap_or_default(), self.0.path())
    }

    pub fn open(&self) -> Result<impl Read> {
        let agent = self.agent();
        let mut outcome = agent.get(&self.0).call();
        for _ in 1..ATTEMPTS {
            if !matches!(outcome, Err(ureq::Error::StatusCode(500..) | ureq::Error::Io(_))) {
                break;
            }
            std::thread::sleep(PAUSE);
            outcome = agent.get(&self.0).call();
        }
        let failed = |cause| Error::io(format!("download {}", self.name()))(cause);
        match outcome.map_err(|cause| failed(cause.into_io()))? {
            answer if answer.status() == 200 => Ok(answer.into_body().into_reader()),
            answer => Err(failed(io::Error::other(format!("the server answers {}", answer.status())))),
        }
    }

    fn agent(&self) -> Agent {
        let roots = rustls_native_certs::load_native_certs().certs;
        let roots = RootCerts::from(roots.iter().map(|root| Certificate::from_der(root).to_owned()));
        let tls = TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(CRYPTO.clone());
        Agent::config_builder()
            .tls_config(tls.build())
            // A redirect to plain HTTP would let anyone on the way choose what is applied.
            .https_only(self.0.scheme_str() == Some("https"))
            .proxy(Proxy::try_from_env().filter(|_| !self.is_loopback()))
            .user_agent(concat!("kubeloom/", env!("CARGO_PKG_VERSION")))
            .timeout_global(Some(TIME_LIMIT))
            .build()
            .into()
    }

    fn is_loopback(&self) -> bool {
        let host = self.0.host().unwrap_or_default().trim_matches(['[', ']']);
        host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    }
}
