//! The bound on a request's time.

use tower::ServiceExt;

use super::{Request, Response, Settings, Transport};
use crate::{Error, ErrorKind, Result};

pub(super) async fn bound(request: Request, next: Transport) -> Result<Response> {
    let timeout = Settings::of(&request).timeout;
    let late = |_| Err(Error::new(ErrorKind::Timeout, format!("no answer within {timeout:?}")));
    tokio::time::timeout(timeout, next.oneshot(request)).await.unwrap_or_else(late)
}
