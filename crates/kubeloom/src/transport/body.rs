//! Reads answers to their end beneath the timeout and the retries, which so cover a body that stalls or breaks off.

use bytes::Bytes;
use http::StatusCode;
use http_body_util::{BodyExt, Full, Limited};
use tower::ServiceExt;

use super::{Relayed, Request, Response, Transport};
use crate::Result;

const MAX_ERROR_BYTES: usize = 4 << 20;

/// Marks a request whose successful answer is passed on as it arrives, for as long as it goes on.
#[derive(Clone, Copy)]
pub(crate) struct Streaming;

pub(super) async fn read(request: Request, next: Transport) -> Result<Response> {
    let is_streaming = request.extensions().get::<Streaming>().is_some();
    let is_relayed = request.extensions().get::<Relayed>().is_some();
    let response = next.oneshot(request).await?;
    let status = response.status();
    if is_relayed || status == StatusCode::SWITCHING_PROTOCOLS || (is_streaming && status.is_success()) {
        return Ok(response);
    }
    let (head, body) = response.into_parts();
    let bytes = match status.is_success() {
        true => body.collect().await?.to_bytes(),
        // The code tells enough, should the rest not come.
        false => Limited::new(body, MAX_ERROR_BYTES).collect().await.unwrap_or_default().to_bytes(),
    };
    Ok(Response::from_parts(head, Full::new(bytes).map_err(|never| match never {}).boxed_unsync()))
}

pub(crate) async fn whole(response: Response) -> Result<http::Response<Bytes>> {
    let (head, body) = response.into_parts();
    Ok(http::Response::from_parts(head, body.collect().await?.to_bytes()))
}
