//! Authentication, and the trace that a legacy token leaves on its Secret.

use std::sync::Arc;

use http::HeaderMap;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::time::after;
use kubeloom_api::user::User;
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::SECRETS;

use super::ApiServer;
use crate::auth::token::{self, Bearer, Refusal};
use crate::auth::{self, Peer};
use crate::registry::{API_SERVER, Client};

const LAST_USED: &str = "kubernetes.io/legacy-token-last-used";
const DAY: i64 = 24 * 3600;

/// What comes of a request's credentials.
pub struct Login {
    /// The user that it acts as.
    pub user: Result<Arc<User>, Status>,
    /// For its answer, whatever that is.
    pub warning: Option<String>,
}

impl ApiServer {
    /// Judges a request with these `headers`.
    pub async fn authenticate(&self, peer: &Peer, headers: &HeaderMap) -> Login {
        let store = &self.registry.store;
        let proof = auth::authenticate(store, &self.registry.clock, &self.keys, peer, headers);
        self.track(&proof).await;
        let warning = proof.as_ref().ok().and_then(|bearer| bearer.legacy_use.as_ref()?.warning());
        let user = proof.map_err(|_| Status::new(Reason::Unauthorized, "Unauthorized")).and_then(|proof| {
            Ok(auth::impersonate(store, &*self.rights, &proof.user, headers)?.map_or(proof.user, Arc::new))
        });
        Login { user, warning }
    }

    /// To have a token reviewed is to use it. `spec` is that of any review.
    pub(super) async fn track_review(&self, spec: &Value) {
        let (registry, Some(token)) = (&self.registry, spec["token"].as_str()) else { return };
        let audiences: Vec<_> = spec["audiences"].items().iter().map(|audience| audience.text().into()).collect();
        self.track(&token::verify(&registry.store, &registry.clock, &self.keys, token.as_bytes(), &audiences)).await;
    }

    /// Dates the Secret of a legacy token, once a day.
    async fn track(&self, proof: &Result<Bearer, Refusal>) {
        let usage = proof.as_ref().map_or_else(Refusal::legacy_use, |bearer| bearer.legacy_use.as_ref());
        let Some(secret) = usage.and_then(|usage| self.registry.store.get(SECRETS, &usage.secret)) else { return };
        let now = self.registry.clock.now();
        let dates = [now, after(now, DAY)].map(|time| time.strftime("%F").to_string());
        if !dates.iter().any(|date| secret.label(LAST_USED) == Some(date)) {
            let client = Client::new(Arc::clone(&self.registry), User::api_server(), API_SERVER);
            let label = |secret: &mut Value| secret.field("metadata").field("labels").set(LAST_USED, &*dates[0]);
            // The token is no worse if this fails, and its next use tries again.
            Box::pin(client.edit(&secret, label)).await.ok();
        }
    }
}
