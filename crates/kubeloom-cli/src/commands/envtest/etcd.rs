//! The stand-in for etcd. It stores nothing: it says that it is healthy, and tells the API server where its data folder is.

use std::convert::Infallible;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use http::{Request, Response, StatusCode, Uri};
use http_body_util::{BodyExt, Limited};
use hyper::service::service_fn;
use hyper::{client, server};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};

use super::stand_in::{End, Lifetime, clear_away};
use crate::error::{Error, Result};
use crate::print;

const HELP: &str = "\
kubeloom, standing in for etcd. It stores nothing, and answers only /health.

  --listen-client-urls  Where to listen: http://, on loopback
  --data-dir            Where the API server keeps its objects from a stop to the next start

Every other flag is accepted, and has no effect.
";
const DEFAULT_URL: &str = "http://localhost:2379";
const FOLDER_PATH: &str = "/kubeloom/v1/data-dir";
const MAX_FOLDER_BYTES: usize = 4096;
const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

pub async fn run(arguments: &[String], lifetime: Lifetime) -> Result<()> {
    if arguments.iter().any(|word| matches!(word.trim_start_matches('-'), "h" | "help" | "version")) {
        return print::out(HELP);
    }
    let folder = value_of("data-dir", arguments).filter(|path| !path.is_empty()).map(|path| {
        std::fs::create_dir_all(path)
            .and_then(|()| std::path::absolute(path))
            .map_err(|cause| Error::DataDir { path: path.into(), cause })
    });
    let folder = folder.transpose()?;
    let url = |url| {
        address_of(url).ok_or_else(|| {
            Error::usage(format!("cannot listen at {url:?}: give a URL on loopback, such as http://127.0.0.1:2379"))
        })
    };
    let mut addresses = value_of("listen-client-urls", arguments)
        .unwrap_or(DEFAULT_URL)
        .split(',')
        .map(url)
        .collect::<Result<Vec<_>>>()?;
    addresses.dedup();
    for address in addresses {
        let refused = |source| kubeloom::cluster::Error::Listen { port: address.port(), source };
        let listener = TcpListener::bind(address).await.map_err(refused)?;
        print::note(format_args!("kubeloom is serving as etcd on http://{}", listener.local_addr().map_err(refused)?));
        tokio::spawn(serve(listener, folder.clone()));
    }
    if let (End::Abandoned, Some(folder)) = (lifetime.end().await, folder) {
        clear_away(&folder);
    }
    Ok(())
}

/// The data folder of the stand-in at `url`. None if a real etcd is there, or nothing, and nothing is asked beyond loopback.
pub async fn folder_at(url: &str) -> Option<PathBuf> {
    let ask = async {
        let stream = TcpStream::connect(address_of(url)?).await.ok()?;
        let (mut sender, connection) = client::conn::http1::handshake(TokioIo::new(stream)).await.ok()?;
        tokio::spawn(connection);
        let request = Request::get(FOLDER_PATH).header("host", "localhost").body(String::new()).ok()?;
        let answer = sender.send_request(request).await.ok().filter(|answer| answer.status() == StatusCode::OK)?;
        let body = Limited::new(answer.into_body(), MAX_FOLDER_BYTES).collect().await.ok()?.to_bytes();
        serde_json::from_slice(&body).ok()?
    };
    timeout(ANSWER_TIMEOUT, ask).await.ok()?
}

async fn serve(listener: TcpListener, folder: Option<PathBuf>) {
    let folder = serde_json::to_string(&folder).unwrap_or_default();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let folder = folder.clone();
        let service =
            service_fn(move |request| std::future::ready(Ok::<_, Infallible>(answer(request.uri().path(), &folder))));
        tokio::spawn(server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

fn answer(path: &str, folder: &str) -> Response<String> {
    let (code, body) = match path {
        "/health" => (StatusCode::OK, r#"{"health":"true"}"#),
        FOLDER_PATH => (StatusCode::OK, folder),
        _ => (StatusCode::NOT_FOUND, "this is kubeloom's stand-in for etcd, which stores nothing\n"),
    };
    let mut response = Response::new(body.to_owned());
    *response.status_mut() = code;
    response
}

/// The last value of a flag, which Go's `flag` takes with one dash or two, and after `=` or as the next word.
fn value_of<'a>(flag: &str, words: &'a [String]) -> Option<&'a str> {
    words.iter().enumerate().rev().find_map(|(index, word)| {
        match word.strip_prefix('-')?.trim_start_matches('-').strip_prefix(flag)? {
            "" => words.get(index + 1).map(String::as_str),
            rest => rest.strip_prefix('='),
        }
    })
}

/// None unless it is plain HTTP on loopback. Only the API server beside it calls, so "every address" means loopback too.
fn address_of(url: &str) -> Option<SocketAddr> {
    let url = url.parse::<Uri>().ok().filter(|url| url.scheme_str() == Some("http"))?;
    let ip = match url.host()? {
        "localhost" | "0.0.0.0" | "[::]" => Ipv4Addr::LOCALHOST.into(),
        host => host.trim_matches(['[', ']']).parse().ok().filter(IpAddr::is_loopback)?,
    };
    Some(SocketAddr::new(ip, url.port_u16()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_has_an_address() {
        let address = |url| address_of(url).map(|address| address.to_string());
        assert_eq!(address("http://0.0.0.0:1").unwrap(), "127.0.0.1:1");
        assert_eq!(address("http://[::1]:2/").unwrap(), "[::1]:2");
        for other in ["http://192.0.2.1:1", "http://example.com:1", "https://127.0.0.1:1", "http://127.0.0.1", ""] {
            assert_eq!(address(other), None, "{other}");
        }
    }

    #[test]
    fn a_flag_has_its_last_value_in_any_spelling() {
        let words = ["--data-dir=a", "--data-dirs=b", "-data-dir", "c", "--name", "data-dir"].map(String::from);
        assert_eq!([value_of("data-dir", &words), value_of("data-dir", &words[..2])], [Some("c"), Some("a")]);
    }
}
