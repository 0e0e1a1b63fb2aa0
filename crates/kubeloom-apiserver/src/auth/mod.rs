//! Who is asking, and what they may do.

mod authenticate;
mod certify;
mod error;
mod impersonate;
mod issuer;
mod jwk;
mod keys;
mod kubeconfig;
mod legacy_token;
pub(crate) mod rbac;
mod secrets;
mod tls;
pub(crate) mod token;
mod verifier;
mod websocket;

use kubeloom_api::user::User;

pub(crate) use authenticate::authenticate;
pub use authenticate::{Peer, has_token};
pub use error::KeyError;
use error::{Cause, failed, unusable};
pub(crate) use impersonate::impersonate;
pub use keys::Keys;
pub use rbac::{Access, authorize};
pub use secrets::Secrets;
pub use tls::only_certificates;
pub(crate) use websocket::{WebSocketOffer, lists};

/// Hears which rights users need, whether or not they have them.
pub trait RightsRecorder: Send + Sync {
    /// `user` needs the right to make a request, which could as well have named another object.
    fn note_request(&self, user: &User, access: &Access<'_>);

    /// `user` needs exactly this.
    fn note(&self, user: &User, access: &Access<'_>);
}
