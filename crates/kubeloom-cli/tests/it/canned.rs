//! A server with fixed answers, for what no cluster at hand can be made to say.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;

use crate::process::{Ended, KUBELOOM, Kubeloom};

/// Its URL.
pub struct Canned(String);

impl Canned {
    /// `answer` gives the code and the body for a path with its query.
    pub fn start(answer: fn(&str) -> (u16, String)) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().map(Result::unwrap) {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                // A client may have ended before it asks, or before it reads.
                if let Some((code, body)) = head.first().and_then(|line| line.split(' ').nth(1)).map(answer) {
                    write!(stream, "HTTP/1.1 {code} Said\r\nconnection: close\r\n\r\n{body}").ok();
                }
            }
        });
        Self(url)
    }

    pub fn run(&self, line: &str) -> Ended {
        let (home, mut command) = (tempfile::tempdir().unwrap(), Command::new(KUBELOOM));
        std::fs::write(home.path().join("config"), "").unwrap();
        command.current_dir(&home).args(["--kubeconfig=config", "--cache-dir=.", "--server", &self.0]);
        Kubeloom::start_through(command, &Vec::from_iter(line.split(' ')), "").end()
    }
}
