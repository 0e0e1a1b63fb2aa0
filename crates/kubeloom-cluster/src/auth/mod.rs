//! Who is asking, and what they may do.

mod authenticate;
mod impersonate;
mod keys;
mod kubeconfig;
mod rbac;
mod review;
mod token;
mod token_request;
mod user;
mod verifier;
mod websocket;

pub use authenticate::{Peer, authenticate, has_token};
pub use keys::{KeyError, Keys};
pub use rbac::{Access, authorize, check_escalation, subject_terms};
pub use review::review;
pub use token_request::{pod_token, request_token};
pub use user::{User, service_account_in};
pub use websocket::{WebSocketOffer, lists};
