//! Passing a request on to the API server, and its answer back.

use std::net::IpAddr;

use http::header::{HeaderMap, HeaderValue};
use http::request::Parts;
use http::{StatusCode, Version};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body, Incoming};
use hyper::upgrade::{self, OnUpgrade};
use hyper_util::rt::TokioIo;
use kubeloom::Client;

use super::answer::{self, Answer};
use crate::print;

/// A request's body is held in memory. The API's own limit is 3 MiB, so only one for a pod or a Service comes near.
const MAX_BODY_MIB: usize = 256;
const FORWARDED_FOR: &str = "x-forwarded-for";

pub struct Upstream {
    pub client: Client,
    pub keeps_server_path: bool,
}

impl Upstream {
    pub async fn answer(&self, head: Parts, body: Incoming, path: &str, peer: Option<IpAddr>) -> Answer {
        let Parts { method, uri, mut headers, mut extensions, .. } = head;
        let too_large = || {
            answer::refusal(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("the proxy takes no body of over {MAX_BODY_MIB} MiB"),
            )
        };
        if body.size_hint().lower() > (MAX_BODY_MIB as u64) << 20 {
            return too_large();
        }
        let body = match Limited::new(body, MAX_BODY_MIB << 20).collect().await {
            Ok(body) => body.to_bytes(),
            Err(cause) if cause.is::<LengthLimitError>() => return too_large(),
            Err(cause) => return answer::refusal(StatusCode::BAD_REQUEST, cause),
        };
        peer.into_iter().for_each(|peer| add_forwarded_for(&mut headers, peer));
        let target = uri.query().map_or_else(|| path.to_owned(), |query| format!("{path}?{query}"));
        let request = self.client.request(method, target);
        let request = if self.keeps_server_path { request } else { request.at_root() };
        match request.relay(headers, body).await {
            Ok(mut response) => {
                if let (StatusCode::SWITCHING_PROTOCOLS, Some(caller)) = (response.status(), extensions.remove()) {
                    tokio::spawn(join(caller, upgrade::on(&mut response)));
                }
                *response.version_mut() = Version::HTTP_11;
                response.map(answer::streamed)
            }
            Err(error) => {
                print::error(&error);
                answer::refusal(StatusCode::INTERNAL_SERVER_ERROR, error.message())
            }
        }
    }
}

/// The server's audit log takes the addresses from the first such header.
fn add_forwarded_for(headers: &mut HeaderMap, peer: IpAddr) {
    let earlier = headers.get_all(FORWARDED_FOR).iter().filter_map(|list| list.to_str().ok()).map(String::from);
    let all: Vec<_> = earlier.chain([peer.to_canonical().to_string()]).collect();
    if let Ok(all) = HeaderValue::try_from(all.join(", ")) {
        headers.insert(FORWARDED_FOR, all);
    }
}

/// If either side fails, the other learns of it by the end of its connection.
async fn join(caller: OnUpgrade, server: OnUpgrade) {
    if let Ok((caller, server)) = tokio::try_join!(caller, server) {
        tokio::io::copy_bidirectional(&mut TokioIo::new(caller), &mut TokioIo::new(server)).await.ok();
    }
}
