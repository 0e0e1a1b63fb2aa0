//! A webhook's server over TLS, for the Service `ops/hook`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::{self, JoinHandle};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubeloom_api::json::ValueExt;
use kubeloom_api::tls::CRYPTO;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

/// It labels what it admits `seen=yes`, denies what is named `bad`, and converts by changing the `apiVersion`.
pub struct WebhookServer {
    pub ca_bundle: String,
    tls: Arc<ServerConfig>,
}

impl WebhookServer {
    pub fn new() -> Self {
        let made = rcgen::generate_simple_self_signed(["hook.ops.svc".to_owned()]).unwrap();
        let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
        let tls = ServerConfig::builder_with_provider(CRYPTO.clone()).with_safe_default_protocol_versions().unwrap();
        let tls = tls.with_no_client_auth().with_single_cert(vec![made.cert.der().clone()], key.into()).unwrap();
        Self { ca_bundle: STANDARD.encode(made.cert.pem()), tls: Arc::new(tls) }
    }

    /// With 0, on a free port.
    pub fn listen(&self, port: u16) -> Listening {
        let (listener, tls) = (TcpListener::bind(("127.0.0.1", port)).unwrap(), Arc::clone(&self.tls));
        let (port, is_closing) = (listener.local_addr().unwrap().port(), Arc::<AtomicBool>::default());
        let flag = Arc::clone(&is_closing);
        let acceptor = thread::spawn(move || {
            for socket in listener.incoming().flatten().take_while(|_| !flag.load(SeqCst)) {
                let connection = ServerConnection::new(Arc::clone(&tls)).unwrap();
                thread::spawn(move || serve(StreamOwned::new(connection, socket)));
            }
        });
        Listening { port, is_closing, acceptor: Some(acceptor) }
    }
}

/// The port closes when this is dropped.
pub struct Listening {
    pub port: u16,
    is_closing: Arc<AtomicBool>,
    acceptor: Option<JoinHandle<()>>,
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.is_closing.store(true, SeqCst);
        TcpStream::connect(("127.0.0.1", self.port)).ok();
        self.acceptor.take().unwrap().join().unwrap();
    }
}

fn serve(stream: StreamOwned<ServerConnection, TcpStream>) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let head: Vec<_> = stream.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
        let Some(length) = head.iter().find_map(|line| line.strip_prefix("content-length: ")) else { return Ok(()) };
        let mut review: Value = serde_json::from_reader(stream.by_ref().take(length.parse().unwrap()))?;
        let request = review.unset("request").unwrap();
        review["response"] = respond(&request);
        review["response"]["uid"] = request["uid"].clone();
        let body = review.to_string();
        let answer = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        stream.get_mut().write_all(answer.as_bytes())?;
    }
}

fn respond(request: &Value) -> Value {
    if let Some(version) = request.get("desiredAPIVersion") {
        let mut objects = request["objects"].clone();
        objects.items_mut().iter_mut().for_each(|object| object["apiVersion"] = version.clone());
        return json!({"result": {"status": "Success"}, "convertedObjects": objects});
    }
    let mut labels = request.at("object.metadata.labels").clone();
    labels["seen"] = json!("yes");
    let patch = json!([{"op": "add", "path": "/metadata/labels", "value": labels}]).to_string();
    match request["name"].text() {
        "bad" => json!({"allowed": false, "status": {"message": "a bad name"}}),
        _ => json!({"allowed": true, "patchType": "JSONPatch", "patch": STANDARD.encode(patch)}),
    }
}
