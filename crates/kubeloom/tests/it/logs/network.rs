//! A network that fails requests and cuts answers, by a seed.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use http::{Request, Response};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use kube::client::Body;
use kubeloom::Client;
use parking_lot::Mutex;

/// Room for a few events.
const WATCH_REACH: usize = 20_000;

pub type Chunks = BoxStream<'static, io::Result<Bytes>>;

/// A client of a server that is this function.
pub fn client_of<Answer>(serve: impl Fn(Request<Body>) -> Answer + Send + 'static) -> Client
where
    Answer: Future<Output = io::Result<Response<Chunks>>> + Send + 'static,
{
    let service = tower::service_fn(move |request| {
        let answer = serve(request);
        async { answer.await.map(|response| response.map(|chunks| StreamBody::new(chunks.map_ok(Frame::data)))) }
    });
    kube::Client::new(service, "default").into()
}

pub fn reset() -> io::Error {
    io::ErrorKind::ConnectionReset.into()
}

/// Fails one request in five, and cuts some watches and logs. A log is cut within `reach` bytes, and may end cleanly.
pub fn flaky(client: Client, seed: u64, reach: usize) -> Client {
    let (server, chance) = (kube::Client::from(client), Mutex::new(fastrand::Rng::with_seed(seed)));
    // Two clean ends at one place cannot be told from the log's own, so a whole answer comes between any two.
    let just_cut = Arc::<Mutex<HashSet<String>>>::default();
    client_of(move |request| {
        let (server, just_cut, mut chance) = (server.clone(), just_cut.clone(), chance.lock().fork());
        async move {
            let (path, query) = (request.uri().path().to_owned(), request.uri().query().unwrap_or("").to_owned());
            if chance.u8(..5) == 0 {
                return Err(reset());
            }
            let (head, body) = server.send(request).await.map_err(io::Error::other)?.into_parts();
            let chunks = body.into_data_stream().map_err(io::Error::other).boxed();
            let is_log = path.ends_with("/log");
            let limit = chance.usize(..if is_log { reach } else { WATCH_REACH });
            let log = format!("{path}?{}", query.split('&').next().unwrap_or(""));
            let chunks = match chance.u8(..3) {
                0 if is_log || query.contains("watch=") => cut(chunks, limit, Some(reset())),
                1 if is_log && !query.contains("tailLines") && just_cut.lock().insert(log.clone()) => {
                    cut(chunks, limit, None)
                }
                1 => chunks,
                _ => {
                    just_cut.lock().remove(&log);
                    chunks
                }
            };
            Ok(Response::from_parts(head, chunks))
        }
    })
}

/// Up to `limit` bytes, in chunks that end anywhere. If it gets that far, it ends with the `failure`.
fn cut(chunks: Chunks, limit: usize, failure: Option<io::Error>) -> Chunks {
    let pieces = stream::try_unfold(
        (chunks, Bytes::new(), limit, failure),
        |(mut chunks, mut rest, left, failure)| async move {
            if left == 0 {
                return failure.map_or(Ok(None), Err);
            }
            if rest.is_empty() {
                let Some(chunk) = chunks.try_next().await? else { return Ok(None) };
                rest = chunk;
            }
            let length = rest.len().min(left.div_ceil(2));
            Ok(Some((rest.split_to(length), (chunks, rest, left - length, failure))))
        },
    );
    pieces.boxed()
}
