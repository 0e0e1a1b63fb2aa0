//! From a request's credentials to its user.

use std::sync::Arc;

use http::HeaderMap;
use http::header::AUTHORIZATION;
use jiff::Timestamp;
use kubeloom_api::user::User;
use kubeloom_store::Store;

use super::token::{self, Bearer, Refusal};
use super::{Keys, WebSocketOffer};
use crate::clock::Clock;

/// What a connection proves about its other end.
#[derive(Clone, Debug)]
pub enum Peer {
    /// It showed no certificate, or a good one that names nobody.
    Unknown,
    /// It showed one that is not from this cluster, or not for a client.
    Untrusted,
    /// It showed a good one, which may expire while the connection is open.
    Certified {
        /// Its subject.
        user: Arc<User>,
        /// Its last moment, on the cluster's clock.
        expiry: Timestamp,
    },
    /// It is in this process.
    Known(Arc<User>),
}

/// Who makes a request. The first good credential counts; a bad one alone is refused, and none at all is the anonymous
/// user, if that is allowed.
pub fn authenticate(
    store: &Store,
    clock: &Clock,
    keys: &Keys,
    peer: &Peer,
    headers: &HeaderMap,
) -> Result<Bearer, Refusal> {
    let verify = |token: &[u8]| token::verify(store, clock, keys, token, &[]);
    match peer {
        Peer::Known(user) => Ok(Arc::clone(user).into()),
        Peer::Certified { user, expiry } if clock.now() <= *expiry => Ok(Arc::clone(user).into()),
        Peer::Unknown if keys.allows_anonymous && !has_token(headers) => Ok(Arc::new(User::anonymous()).into()),
        _ => bearer_token(headers).map_or(Err(Refusal::Unrecognised), verify).or_else(|refusal| {
            let offered = WebSocketOffer::read(headers).and_then(|offer| offer.token());
            offered.map_or(Err(refusal), |token| verify(&token))
        }),
    }
}

/// Whether a request shows a token, good or bad.
pub fn has_token(headers: &HeaderMap) -> bool {
    bearer_token(headers).is_some() || WebSocketOffer::read(headers).is_some_and(|offer| offer.has_token())
}

fn bearer_token<'a>(headers: &'a HeaderMap) -> Option<&'a [u8]> {
    let word = |text: &'a [u8]| text.split_at(memchr::memchr(b' ', text).unwrap_or(text.len()));
    let (scheme, rest) = word(headers.get(AUTHORIZATION)?.as_bytes().trim_ascii());
    let (token, _) = word(rest.get(1..)?);
    (scheme.eq_ignore_ascii_case(b"bearer") && !token.is_empty()).then_some(token)
}
