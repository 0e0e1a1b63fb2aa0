//! A running `kubeloom`.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStderr, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

pub const KUBELOOM: &str = env!("CARGO_BIN_EXE_kubeloom");
pub const SHOP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/shop");

/// It is killed when dropped.
pub struct Kubeloom {
    child: Child,
    stderr: BufReader<ChildStderr>,
}

#[derive(Debug)]
pub struct Ended {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Kubeloom {
    pub fn start(arguments: &[&str], stdin: &str) -> Self {
        Self::start_through(Command::new(KUBELOOM), arguments, stdin)
    }

    /// `command` becomes the program once it has `arguments`. Neither it nor its children read the user's kuberc.
    pub fn start_through(mut command: Command, arguments: &[&str], stdin: &str) -> Self {
        command.env("KUBERC", "off").env_remove("KUBECTL_KUBERC");
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
        let stderr = BufReader::new(child.stderr.take().unwrap());
        Self { child, stderr }
    }

    pub fn run(arguments: &[&str], stdin: &str) -> Ended {
        Self::start(arguments, stdin).end()
    }

    /// Waits for a line of stderr that starts with `start`.
    pub fn says(&mut self, start: &str) -> String {
        let mut lines = self.stderr.by_ref().lines().map(Result::unwrap);
        lines.find(|line| line.starts_with(start)).unwrap_or_else(|| panic!("it ended without saying {start:?}"))
    }

    pub fn stop(self, signal: Signal) -> Ended {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
        self.end()
    }

    pub fn end(mut self) -> Ended {
        let stdout = std::io::read_to_string(self.child.stdout.take().unwrap()).unwrap();
        let stderr = std::io::read_to_string(&mut self.stderr).unwrap();
        Ended { code: self.child.wait().unwrap().code().unwrap(), stdout, stderr }
    }
}

impl Drop for Kubeloom {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

impl Ended {
    #[track_caller]
    pub fn assert_refused(&self, words: &[&str]) {
        assert_eq!(self.code, 1, "{self:?}");
        assert!(words.iter().all(|word| self.stderr.contains(word)), "{words:?} in {}", self.stderr);
    }
}
