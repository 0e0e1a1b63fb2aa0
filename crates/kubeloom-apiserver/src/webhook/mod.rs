//! Calling webhooks, with nothing reached beyond loopback.
//!
//! A call is resolved to a [`Destination`] first, and no host name is ever looked up for that. Then it leaves through
//! the cluster's one [`Outbound`].

mod client;
mod config;
mod conversion;
mod outbound;

use std::collections::HashMap;
use std::sync::Arc;

use kubeloom_api::value::Value;

pub(crate) use client::Answer;
pub use client::on_loopback;
pub use config::{ClientConfig, ServiceReference};
pub use outbound::{Backend, BoxError, Destination, Handler, MAX_ANSWER, Outbound, ServiceResolver};

/// A cluster's way to its webhooks. The default reaches none.
pub struct Webhooks {
    /// Tells what stands behind a Service.
    pub resolver: Arc<dyn ServiceResolver>,
    /// Carries every call.
    pub outbound: Arc<dyn Outbound>,
    /// Those that no object registers.
    pub presets: Presets,
}

/// The webhooks that a cluster is started with. They come after the stored ones, and are not stored themselves.
#[derive(Clone, Default)]
pub struct Presets {
    /// Entries as in the `webhooks` of a MutatingWebhookConfiguration.
    pub mutating: Vec<Value>,
    /// Entries as in those of a ValidatingWebhookConfiguration.
    pub validating: Vec<Value>,
    /// By the name of a CRD, what stands in for its `spec.conversion`.
    pub conversions: HashMap<String, Value>,
}

impl Default for Webhooks {
    fn default() -> Self {
        let nowhere = Arc::new(outbound::Nowhere);
        Self { resolver: nowhere.clone(), outbound: nowhere, presets: Presets::default() }
    }
}
