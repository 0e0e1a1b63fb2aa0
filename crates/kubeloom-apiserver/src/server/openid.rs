//! The two documents with which others verify the cluster's service account tokens.

use http::header::{ACCEPT, CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderValue, StatusCode};
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;

use super::Request;
use super::accept::media_type;
use super::reply::{self, Reply};
use crate::auth::Keys;

pub const CONFIGURATION_PATH: &str = "/.well-known/openid-configuration";
pub const KEY_SET_PATH: &str = "/openid/v1/jwks";

/// The caller is sent on to the address at which it has reached the cluster. In process there is none.
pub fn configuration(keys: &Keys, request: &Request<'_>) -> Option<Result<Reply, Status>> {
    let authority = request.authority().map_or("kubernetes.default.svc".into(), |authority| authority.to_string());
    Some(cacheable(request, reply::JSON, &keys.issuer.configuration(&format!("https://{authority}{KEY_SET_PATH}"))?))
}

pub fn key_set(keys: &Keys, request: &Request<'_>) -> Option<Result<Reply, Status>> {
    Some(cacheable(request, "application/jwk-set+json", &keys.issuer.key_set()?))
}

fn cacheable(request: &Request<'_>, content_type: &'static str, document: &Value) -> Result<Reply, Status> {
    if !request.header(ACCEPT).split(',').any(|offer| ["", "*/*", content_type].contains(&media_type(offer))) {
        return Err(reply::only_as(content_type));
    }
    let mut reply = reply::json(StatusCode::OK, document);
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    reply.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("public, max-age=3600"));
    Ok(reply)
}
