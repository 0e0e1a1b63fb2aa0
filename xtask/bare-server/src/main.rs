//! The least that a server of kubeloom's make can spend on a request: the same allocator, runtime, TLS and HTTP, around
//! answers that are ready. `tools/bench-server` records them in a folder and starts this, which prints its URL.

use std::fs;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use bytes::Bytes;
use http::header::{CONTENT_LENGTH, DATE, TRANSFER_ENCODING};
use http::{HeaderName, Method, Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use rustls::ServerConfig;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Answer = Response<Full<Bytes>>;

struct Answers {
    get: Answer,
    list: Answer,
    create: Answer,
    patch: Answer,
}

fn main() -> Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).context("usage: bare-server FOLDER")?);
    let read = |verb| recorded(&folder.join(verb)).with_context(|| format!("cannot read the answer to a {verb}"));
    let answers = Answers { get: read("get")?, list: read("list")?, create: read("create")?, patch: read("patch")? };
    tokio::runtime::Builder::new_multi_thread().enable_all().build()?.block_on(listen(Arc::new(answers)))
}

/// An answer as `curl --include` writes it.
fn recorded(path: &Path) -> Result<Answer> {
    let text = fs::read_to_string(path)?;
    let (head, body) = text.split_once("\r\n\r\n").context("it has no head")?;
    let mut answer = Response::builder().status(head.split(' ').nth(1).context("it has no status")?);
    for (name, value) in head.lines().skip(1).filter_map(|line| line.split_once(": ")) {
        let name = HeaderName::try_from(name)?;
        // Hyper writes these itself.
        if ![CONTENT_LENGTH, DATE, TRANSFER_ENCODING].contains(&name) {
            answer = answer.header(name, value);
        }
    }
    Ok(answer.body(Full::from(body.to_owned()))?)
}

fn tls() -> Result<TlsAcceptor> {
    let own = rcgen::generate_simple_self_signed(["localhost".to_owned()])?;
    #[expect(deprecated, reason = "it is the provider that kubeloom serves with")]
    let provider = rustls::crypto::ring::default_provider();
    let mut config = ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![own.cert.der().clone()], own.signing_key.into())?;
    // So that the cipher is the same too.
    config.ignore_client_order = true;
    Ok(Arc::new(config).into())
}

async fn listen(answers: Arc<Answers>) -> Result<()> {
    let (tls, listener) = (tls()?, TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?);
    println!("https://{}", listener.local_addr()?);
    loop {
        tokio::spawn(serve(listener.accept().await?.0, tls.clone(), Arc::clone(&answers)));
    }
}

async fn serve(socket: TcpStream, tls: TlsAcceptor, answers: Arc<Answers>) -> Result<()> {
    socket.set_nodelay(true)?;
    let stream = TokioIo::new(tls.accept(socket).await?);
    Ok(http1::Builder::new().serve_connection(stream, service_fn(|request| answer(&answers, request))).await?)
}

async fn answer(answers: &Answers, request: Request<Incoming>) -> hyper::Result<Answer> {
    let answer = match *request.method() {
        Method::POST => &answers.create,
        Method::PATCH => &answers.patch,
        _ if request.uri().path().ends_with("/pods") => &answers.list,
        _ => &answers.get,
    };
    request.into_body().collect().await?;
    Ok(answer.clone())
}
