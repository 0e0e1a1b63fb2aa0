//! What a request needs of its client.

use std::sync::Arc;

use http::Method;

use super::Request;
use crate::transport::{Settings, Transport};

pub(crate) struct Connection {
    pub transport: Transport,
    /// The server's URL, where it is known.
    pub server: Option<String>,
    pub settings: Settings,
}

impl Connection {
    pub fn request(self: &Arc<Self>, method: Method, path: impl Into<String>) -> Request {
        Request::new(self.clone(), method, path.into())
    }
}
