//! From a request's credentials to its user.

use std::sync::Arc;

use http::HeaderMap;
use http::header::AUTHORIZATION;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::user::User;
use kubeloom_store::Store;

use super::impersonate::impersonate;
use super::{Keys, RightsRecorder, WebSocketOffer, token};
use crate::clock::Clock;

/// What a connection proves about its other end.
#[derive(Clone, Debug)]
pub enum Peer {
    /// It showed no certificate.
    Unknown,
    /// It showed one that has expired or is not from this cluster.
    Untrusted,
    /// It showed a good one, or is in this process.
    Known(Arc<User>),
}

/// The user that a request acts as. The first good credential counts; a bad one alone is a 401, and none at all
/// is the anonymous user.
pub fn authenticate(
    store: &Store,
    clock: &Clock,
    keys: &Keys,
    rights: &dyn RightsRecorder,
    peer: &Peer,
    headers: &HeaderMap,
) -> Result<Arc<User>, Status> {
    let holder = |token: &[u8]| token::verify(store, clock, keys, token, &[]).ok().map(|verified| verified.user);
    let user = match (peer, bearer_token(headers)) {
        (Peer::Known(user), _) => Arc::clone(user),
        (Peer::Unknown, None) if !has_token(headers) => Arc::new(User::anonymous()),
        (Peer::Unknown | Peer::Untrusted, bearer) => bearer
            .and_then(holder)
            .or_else(|| holder(&WebSocketOffer::read(headers)?.token()?))
            .ok_or_else(|| Status::new(Reason::Unauthorized, "Unauthorized"))?,
    };
    Ok(impersonate(store, rights, &user, headers)?.map_or(user, Arc::new))
}

/// Whether a request shows a token, good or bad.
pub fn has_token(headers: &HeaderMap) -> bool {
    bearer_token(headers).is_some() || WebSocketOffer::read(headers).is_some_and(|offer| offer.has_token())
}

fn bearer_token(headers: &HeaderMap) -> Option<&[u8]> {
    let mut words = headers.get(AUTHORIZATION)?.as_bytes().trim_ascii().split(|byte| *byte == b' ');
    let (scheme, token) = (words.next()?, words.next()?);
    (scheme.eq_ignore_ascii_case(b"bearer") && !token.is_empty()).then_some(token)
}
