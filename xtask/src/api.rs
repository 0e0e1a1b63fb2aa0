//! A plain HTTP client for a cluster on loopback. It shares no code with kubeloom's client, so it can judge it.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::{Request, Response};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

pub const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/// A kept-alive connection to one cluster.
pub struct Api {
    agent: Agent,
    server: String,
    token: String,
}

/// What a cluster answered.
pub struct Answer {
    pub code: u16,
    pub warnings: Vec<String>,
    pub body: Value,
}

impl Api {
    /// Reads a kubeconfig in JSON with one cluster and a bearer token, as both kinds of cluster write.
    pub fn connect(kubeconfig: &Path) -> Result<Self> {
        Self::with_timeout(kubeconfig, Some(Duration::from_secs(600)))
    }

    /// The same with another limit on the time of each request, or with none.
    pub fn with_timeout(kubeconfig: &Path, timeout: Option<Duration>) -> Result<Self> {
        let config: Value = serde_json::from_slice(&fs::read(kubeconfig)?)?;
        let cluster = &config["clusters"][0]["cluster"];
        let authority = match cluster["certificate-authority"].as_str() {
            Some(path) => fs::read(path)?,
            None => BASE64_STANDARD.decode(cluster["certificate-authority-data"].text())?,
        };
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, which loopback does not need")]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::new_with_certs(&[Certificate::from_pem(&authority)?]))
            .unversioned_rustls_crypto_provider(provider.into());
        let agent = Agent::config_builder()
            .tls_config(tls.build())
            .proxy(None)
            .http_status_as_error(false)
            .timeout_global(timeout);
        let token = config["users"][0]["user"]["token"].text().to_owned();
        Ok(Self { agent: agent.build().into(), server: cluster["server"].text().to_owned(), token })
    }

    /// Sends `body` and returns the answer, whatever its code.
    pub fn send(&self, method: &str, path: &str, content_type: &str, body: &Value) -> Result<Answer> {
        let url = format!("{}{path}", self.server);
        let request = Request::builder()
            .method(method)
            .uri(&url)
            .header("Authorization", format!("Bearer {}", self.token))
            .header("Content-Type", content_type)
            .body(body.to_string())?;
        let mut response = self.agent.run(request).with_context(|| format!("{method} {url}"))?;
        let warnings = response.headers().get_all("warning").iter();
        Ok(Answer {
            code: response.status().as_u16(),
            warnings: warnings.map(|warning| String::from_utf8_lossy(warning.as_bytes()).into_owned()).collect(),
            body: serde_json::from_slice(&response.body_mut().read_to_vec()?)?,
        })
    }

    /// Sends `body` in JSON, unless it is null, and returns the answer unparsed, in a form that `accept` names.
    pub fn accepting(&self, accept: &str, method: &str, path: &str, body: &Value) -> Result<Response<Vec<u8>>> {
        let url = format!("{}{path}", self.server);
        let request = Request::builder()
            .method(method)
            .uri(&url)
            .header("Authorization", format!("Bearer {}", self.token))
            .header("Accept", accept)
            .header("Content-Type", "application/json")
            .body(if body.is_null() { String::new() } else { body.to_string() })?;
        let (head, mut body) = self.agent.run(request).with_context(|| format!("{method} {url}"))?.into_parts();
        Ok(Response::from_parts(head, body.read_to_vec()?))
    }

    /// Sends a request that must succeed. A `PATCH` is a merge patch.
    pub fn must(&self, method: &str, path: &str, body: &Value) -> Result<Value> {
        let content_type = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let Answer { code, body, .. } = self.send(method, path, content_type, body)?;
        ensure!(code < 300, "{} refused {method} {path}: {}", self.server, body["message"].text());
        Ok(body)
    }

    /// The object at `path`, which must be there.
    pub fn get(&self, path: &str) -> Result<Value> {
        Ok(serde_json::from_reader(self.stream(path)?)?)
    }

    /// The body of a successful get, as it arrives.
    pub fn stream(&self, path: &str) -> Result<impl BufRead + use<>> {
        let url = format!("{}{path}", self.server);
        let request = self.agent.get(&url).header("Authorization", format!("Bearer {}", self.token));
        let response = request.call().with_context(|| format!("GET {url}"))?;
        ensure!(response.status() == 200, "GET {url} gave {}", response.status());
        Ok(BufReader::new(response.into_body().into_reader()))
    }

    /// Returns once the controllers have nothing left to do. Only kubeloom has this.
    pub fn settle(&self) -> Result<()> {
        self.must("POST", "/kubeloom/v1/settle", &json!({})).map(drop)
    }

    /// Creates `object` in `collection`, and returns it as stored.
    pub fn create(&self, collection: &str, object: &Value) -> Result<Value> {
        let Answer { code, body, .. } = self.send("POST", collection, "application/json", object)?;
        ensure!(code == 201, "{} refused {object}: {}", self.server, body["message"].text());
        Ok(body)
    }
}

/// Repeats a request about a new CRD's kind until it succeeds, since upstream takes a moment to serve one.
pub fn once_served(request: impl Fn() -> Result<Value>) -> Result<()> {
    let began = Instant::now();
    while let Err(error) = request() {
        ensure!(began.elapsed() < Duration::from_secs(60), "a CRD is not served after a minute: {error:#}");
        sleep(Duration::from_millis(50));
    }
    Ok(())
}
