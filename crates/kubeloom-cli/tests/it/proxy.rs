//! `proxy`, where kubectl is no oracle or a real server cannot show what it was sent.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;

use tempfile::TempDir;

use crate::canned::Canned;
use crate::served::{Running, Served};

/// A proxy before a server that answers with the code which the path names, and the head of the request.
struct Mirror {
    address: String,
    folder: TempDir,
    _proxy: Running,
}

impl Mirror {
    fn start(flags: &str) -> Self {
        let (server, folder) = (TcpListener::bind("127.0.0.1:0").unwrap(), tempfile::tempdir().unwrap());
        fs::write(folder.path().join("config"), "").unwrap();
        let line = format!("proxy --port=0 --server=http://{} {flags}", server.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut stream in server.incoming().map(Result::unwrap) {
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
                let headers = "location: /200\r\nconnection: close, x-hop\r\nx-hop: 1";
                write!(stream, "HTTP/1.1 {} Said\r\n{headers}\r\n\r\n{head}\n", &head["GET /".len()..][..3]).unwrap();
            }
        });
        let mut proxy = Running::start(folder.path(), line.trim());
        Self { address: address(&mut proxy), folder, _proxy: proxy }
    }

    /// The whole answer, in lower case.
    fn send(&self, head: &str) -> String {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.write_all(format!("{head}\r\n").as_bytes()).unwrap();
        io::read_to_string(stream).unwrap().to_lowercase()
    }

    fn get(&self, path: &str, headers: &str) -> String {
        self.send(&format!("GET {path} HTTP/1.0\r\nhost: localhost\r\n{headers}"))
    }

    fn code(&self, path: &str) -> String {
        self.get(path, "").split(' ').nth(1).unwrap().into()
    }
}

fn address(proxy: &mut Running) -> String {
    let address = proxy.line().rsplit(' ').next().unwrap().to_owned();
    assert!(address.starts_with("127.0.0.1:"), "{address}");
    address
}

#[test]
fn headers_go_end_to_end_and_any_answer_comes_back_as_it_is() {
    let mirror = Mirror::start("");
    let given = "authorization: Bearer mine\r\nconnection: x-hop\r\nx-hop: 1\r\nx-forwarded-for: 10.0.0.1\r\n";
    let answer = mirror.get("/200/a%2Fb?c=%20", given);
    for line in ["get /200/a%2fb?c=%20 http/1.1", "authorization: bearer mine", "x-forwarded-for: 10.0.0.1, 127.0.0.1"]
    {
        assert!(answer.lines().any(|it| it == line), "{line} in {answer}");
    }
    assert!(!["x-hop", "accept:", "localhost"].iter().any(|word| answer.contains(word)), "{answer}");
    assert_eq!(["/307", "/503"].map(|path| mirror.code(path)), ["307", "503"]);
}

#[test]
fn escaped_dots_do_not_pass_the_filter() {
    let mirror = Mirror::start("--accept-paths=^/200/");
    assert_eq!(["/200/a", "/200/%2e%2e/a", "/200/..%2fa"].map(|path| mirror.code(path)), ["200", "403", "403"]);
}

/// The codes are kubectl's. Its scenario has the cases that curl can send.
#[test]
fn a_request_must_be_for_one_host() {
    let mirror = Mirror::start("");
    for (start, hosts, code) in [
        ("/200 HTTP/1.1", "host: localhost\r\nhost: example.test\r\n", "400"),
        ("/200 HTTP/1.0", "", "403"),
        ("http://example.test/200 HTTP/1.1", "host: localhost\r\n", "403"),
        ("http://localhost:1@example.test/200 HTTP/1.1", "host: localhost\r\n", "403"),
        ("http://ann@localhost/200 HTTP/1.1", "host: example.test\r\n", "200"),
    ] {
        let answer = mirror.send(&format!("GET {start}\r\nconnection: close\r\n{hosts}"));
        assert_eq!(answer.split(' ').nth(1), Some(code), "{start} {hosts}");
    }
}

#[test]
fn a_body_past_the_limit_is_refused_before_it_is_sent() {
    let answer = Mirror::start("").get("/200", &format!("content-length: {}\r\n", (256 << 20) + 1));
    assert!(answer.starts_with("http/1.0 413 ") && answer.contains("256 mib"), "{answer}");
}

#[test]
fn no_link_leads_out_of_the_folder() {
    let mirror = Mirror::start("--www=site");
    let site = mirror.folder.path().join("site");
    fs::create_dir(&site).unwrap();
    fs::write(site.join("large"), "x".repeat(200_000)).unwrap();
    for (target, name) in [("../config", "index.html"), ("../config", "file"), ("..", "up")] {
        symlink(target, site.join(name)).unwrap();
    }
    assert_eq!(["/static/file", "/static/up/config", "/static/up/"].map(|path| mirror.code(path)), ["403"; 3]);
    assert!(mirror.get("/static/", "").contains("href=\"large\""));
    assert!(mirror.get("/static/large", "").ends_with(&format!("\n{}", "x".repeat(200_000))));
}

#[test]
fn a_socket_in_use_is_left_alone_and_prefixes_must_differ() {
    let cluster = Served::start("{apiVersion: v1, kind: ConfigMap, metadata: {name: any}}");
    let _taken = UnixListener::bind(cluster.folder().join("socket")).unwrap();
    cluster.run(&["proxy", "-u", "socket"]).assert_refused(&["in use"]);
    cluster.run(&["proxy", "--port=0", "--www=.", "-P", "/"]).assert_refused(&["must differ"]);
}

#[test]
fn an_empty_address_and_a_server_of_another_release_are_refused() {
    let server = Canned::start(|_| (200, r#"{"gitVersion": "v1.20.0"}"#.into()));
    server.run("proxy --port=0 --address=").assert_refused(&["--address is empty"]);
    server.run("proxy --port=0 --match-server-version").assert_refused(&["v1.20.0"]);
}

#[test]
fn a_file_has_the_type_of_its_name_and_comes_whole_if_a_range_is_in_doubt() {
    let mirror = Mirror::start("--www=.");
    for (name, media_type) in [("notes", "text/plain; charset=utf-8"), ("notes.unheard", "application/octet-stream")] {
        fs::write(mirror.folder.path().join(name), "0123").unwrap();
        assert!(mirror.get(&format!("/static/{name}"), "").contains(&format!("content-type: {media_type}\r\n")));
    }
    for (range, body) in
        [("1-2", "12"), ("0-0,2-2", "0123"), ("1-2\r\nif-range: Sat, 01 Jan 2000 00:00:00 GMT", "0123")]
    {
        let answer = mirror.get("/static/notes", &format!("range: bytes={range}\r\n"));
        assert!(answer.ends_with(&format!("\n{body}")), "{range}: {answer}");
    }
}
