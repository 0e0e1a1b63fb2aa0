//! One exchange with a webhook, for admission or for conversion.

use std::error::Error;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use http::{Request, Response, StatusCode, Uri};
use kubeloom_api::go;
use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;

use super::{Backend, BoxError, ClientConfig, Destination, Webhooks};

const HTTPS_PORT: u16 = 443;
/// How much of an answer an error quotes.
const QUOTED: usize = 2048;

pub enum Answer {
    /// The JSON object that the webhook sent.
    Review(Value),
    /// Nothing was called, since the Service leads to a pod that runs no program.
    Simulated { service: String, pod: String, denial: Option<String> },
}

impl Webhooks {
    /// Posts `review`. The error is the cause alone, in upstream's words where it has any.
    pub(crate) async fn post(
        &self,
        config: &ClientConfig,
        review: &Value,
        timeout: Duration,
    ) -> Result<Answer, String> {
        let url = config.url(timeout);
        let failed = |cause: BoxError| format!("Post {url:?}: {}", explain(&*cause));
        let uri: Uri = url.parse().map_err(|error| failed(Box::new(error)))?;
        let dialled = |host: &str, port| {
            let addresses = on_loopback(host, port).map_err(|why| failed(why.into()))?;
            Ok::<_, String>(Destination::Loopback { addresses, ca_bundle: config.ca_bundle.clone() })
        };
        let destination = match &config.service {
            None => dialled(uri.host().unwrap_or_default(), uri.port_u16().unwrap_or(HTTPS_PORT))?,
            Some(service) => match self.resolver.resolve(service).map_err(|why| failed(why.into()))? {
                Backend::InProcess(handler) => Destination::InProcess(handler),
                Backend::Server { host, port } => dialled(&host, port)?,
                Backend::Simulated { pod, denial } => {
                    return Ok(Answer::Simulated { service: service.to_string(), pod, denial });
                }
            },
        };
        let request = Request::post(uri)
            .header(CONTENT_TYPE, "application/json")
            .header(ACCEPT, "application/json, */*")
            .header(USER_AGENT, "kube-apiserver-admission")
            .body(Bytes::from(go::reread(review).to_string()))
            .map_err(|error| failed(Box::new(error)))?;
        let sent = tokio::time::timeout(timeout, self.outbound.send(destination, request)).await;
        let response = sent.unwrap_or_else(|_| Err("context deadline exceeded".into())).map_err(failed)?;
        read(&response).map(Answer::Review)
    }
}

/// The addresses of `host`, which has to say by itself that it is this machine.
pub fn on_loopback(host: &str, port: u16) -> Result<Vec<SocketAddr>, String> {
    match host.trim_matches(['[', ']']).parse::<IpAddr>().map(|address| address.to_canonical()) {
        Ok(address) if address.is_loopback() => Ok(vec![(address, port).into()]),
        Err(_) if host.eq_ignore_ascii_case("localhost") => {
            Ok(vec![(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()])
        }
        _ => Err(format!(
            "{host} was not dialled, since the embedded cluster reaches only loopback; serve the webhook on 127.0.0.1, \
             or name a Service and give that a --route"
        )),
    }
}

/// A library's error says most in its sources.
fn explain(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

fn read(response: &Response<Bytes>) -> Result<Value, String> {
    let parsed = serde_json::from_str::<Value>(&String::from_utf8_lossy(response.body()));
    match parsed {
        Ok(status) if status["kind"] == "Status" && status["status"] == "Failure" => {
            Err(status["message"].text().into())
        }
        _ if !(StatusCode::OK..=StatusCode::PARTIAL_CONTENT).contains(&response.status()) => Err(refusal(response)),
        Ok(review) if review.is_object() => Ok(review),
        _ if response.body().is_empty() => Err("0-length response with status code: 200".into()),
        Ok(_) => Err("couldn't get version/kind; json parse error: the answer is not an object".into()),
        Err(error) => Err(format!("couldn't get version/kind; json parse error: {error}")),
    }
}

fn refusal(response: &Response<Bytes>) -> String {
    let body = String::from_utf8_lossy(response.body());
    let said = body[..body.floor_char_boundary(QUOTED)].trim();
    match response.status() {
        StatusCode::BAD_REQUEST => "the server rejected our request for an unknown reason".into(),
        StatusCode::UNAUTHORIZED => "the server has asked for the client to provide credentials".into(),
        StatusCode::FORBIDDEN => said.into(),
        StatusCode::NOT_FOUND => "the server could not find the requested resource".into(),
        StatusCode::METHOD_NOT_ALLOWED => "the server does not allow this method on the requested resource".into(),
        StatusCode::SERVICE_UNAVAILABLE => "the server is currently unable to handle the request".into(),
        code if code.is_server_error() => {
            format!("an error on the server ({said:?}) has prevented the request from succeeding")
        }
        code if code.is_redirection() => format!("the server answered {code}, and no redirect is followed"),
        code => {
            format!("the server responded with the status code {} but did not return more information", code.as_u16())
        }
    }
}
