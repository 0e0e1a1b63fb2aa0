//! Tokens of service accounts.

use k8s_openapi::api::core::v1::ServiceAccount;
use serde::Serialize;
use serde_json::json;

use crate::handles::{Verb, carrying};
use crate::request::JSON;
use crate::{Error, Named, Object, Result};

impl Named<ServiceAccount> {
    /// Asks for a token with this `TokenRequestSpec`, and gives the TokenRequest with its `status.token`. Nothing is
    /// stored, so unlike a write it names no field manager.
    pub async fn request_token(&self, spec: &impl Serialize) -> Result<Object> {
        let spec = serde_json::to_value(spec).map_err(Error::unencodable)?;
        let request = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": spec});
        carrying(&self.subresource::<Object>("token").address, Verb::Create, JSON, &request)?.json().await
    }
}
