//! The `oidc` auth provider: an ID token in the kubeconfig, renewed there with a refresh token.

use std::path::PathBuf;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use http::header;
use jiff::{SignedDuration, Timestamp};
use kubeloom_api::json::ValueExt;
use parking_lot::Mutex;
use serde_json::Value;
use tower::ServiceExt;

use super::{Credential, bearer, instant_of};
use crate::transport::network::{self, Route, Url, basic_authorization};
use crate::transport::{self, KeepAlive, Settings, USER_AGENT};
use crate::{Error, ErrorKind, Kubeconfig, Result};

/// A token this near its end might not reach the server in time.
const MARGIN: SignedDuration = SignedDuration::from_secs(10);

pub(crate) struct Oidc {
    /// The kubeconfig that has the user.
    pub file: PathBuf,
    pub user: String,
    /// The token in the kubeconfig when it was loaded, until its first use.
    pub loaded: Mutex<Option<String>>,
    /// The way to one of the issuer's URLs.
    pub route_to: Box<dyn Fn(Url) -> Result<Route> + Send + Sync>,
}

impl Oidc {
    pub(super) async fn token(&self) -> Result<Credential> {
        let loaded = self.loaded.lock().take();
        let token = match loaded {
            Some(token) if renewal_time(&token)? > Timestamp::now() => token,
            _ => self.renewed().await?,
        };
        Ok(Credential {
            authorization: Some(bearer(&token)?),
            identity: None,
            until: instant_of(renewal_time(&token)?),
        })
    }

    /// Reads the file afresh, since another program may have spent the refresh token and stored the next.
    async fn renewed(&self) -> Result<String> {
        let mut kubeconfig = Kubeconfig::read(std::slice::from_ref(&self.file))?;
        let provider = kubeconfig.user(&self.user)?.at("auth-provider.config").clone();
        let mut token = provider["id-token"].text().to_owned();
        if token.is_empty() || renewal_time(&token)? <= Timestamp::now() {
            let granted = self.refresh(&provider).await?;
            token = granted["id_token"].text().into();
            if token.is_empty() {
                return Err(failure("the issuer gave no id_token"));
            }
            let fields = [("id-token", token.as_str()), ("refresh-token", granted["refresh_token"].text())];
            kubeconfig.set_auth_provider(&self.user, &fields)?;
        }
        Ok(token)
    }

    async fn refresh(&self, provider: &Value) -> Result<Value> {
        let [issuer, id, secret, refresh_token] =
            ["idp-issuer-url", "client-id", "client-secret", "refresh-token"].map(|key| provider[key].text());
        if refresh_token.is_empty() {
            return Err(failure("there is no current id-token, and no refresh-token").with_hint("log in again"));
        }
        let discovery = format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/'));
        let metadata = self.ask(&discovery, http::Request::builder(), String::new()).await?;
        let post = |fields: &[(&str, &str)]| {
            let grant = [("grant_type", "refresh_token"), ("refresh_token", refresh_token)];
            let fields = grant.iter().chain(fields).filter(|(_, value)| !value.is_empty());
            let request = http::Request::builder().method("POST");
            let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
            (request.header(header::CONTENT_TYPE, "application/x-www-form-urlencoded"), form)
        };
        // Issuers differ in where they want the client named: in a header, or in the form.
        let escaped = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect();
        let (mut request, form) = post(&[]);
        if let Some(login) = basic_authorization(&(escaped(id), escaped(secret))) {
            request = request.header(header::AUTHORIZATION, login);
        }
        let endpoint = metadata["token_endpoint"].text();
        match self.ask(endpoint, request, form).await {
            Err(error) if error.kind() == ErrorKind::Config => {
                let (request, form) = post(&[("client_id", id), ("client_secret", secret)]);
                self.ask(endpoint, request, form).await
            }
            outcome => outcome,
        }
    }

    async fn ask(&self, address: &str, request: http::request::Builder, body: String) -> Result<Value> {
        let unfit = || failure("the issuer's URL is malformed, or is not https");
        let url = Url::parse(address).filter(|url| url.is_https() || url.is_loopback()).ok_or_else(unfit)?;
        let carrier = network::carrier((self.route_to)(Url { path: String::new(), ..url })?, KeepAlive::default());
        let request = request.uri(address).header(header::USER_AGENT, USER_AGENT).extension(Settings::default());
        let request = request.body(body.into()).map_err(|_| unfit())?;
        let response = transport::whole(transport::stack(carrier, Default::default()).oneshot(request).await?).await?;
        let answer: Value = serde_json::from_slice(response.body()).unwrap_or_default();
        match response.status() {
            status if status.is_success() => Ok(answer),
            status if status.is_server_error() => {
                Err(Error::new(ErrorKind::Unavailable, format!("the OIDC issuer answers {status}")))
            }
            status => {
                Err(failure(&format!("the issuer answers {status} {:?}", answer["error"].text()))
                    .with_hint("log in again"))
            }
        }
    }
}

fn renewal_time(token: &str) -> Result<Timestamp> {
    let expiry = || {
        let [_, claims, _] = token.split('.').collect::<Vec<_>>()[..] else { return None };
        let claims: Value = serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(claims).ok()?).ok()?;
        Timestamp::from_second(claims["exp"].as_f64().unwrap_or_default() as i64).ok()?.checked_sub(MARGIN).ok()
    };
    expiry().ok_or_else(|| failure("the id-token is not a JWT"))
}

fn failure(problem: &str) -> Error {
    Error::new(ErrorKind::Config, format!("cannot log in by OIDC: {problem}"))
}
