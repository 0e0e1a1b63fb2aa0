//! A served cluster, and commands that keep running against it.

use std::io::{BufRead, BufReader, Lines};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use tempfile::{NamedTempFile, TempDir};

use crate::process::{Ended, Kubeloom};

/// Its pods run their commands.
pub struct Served {
    server: Option<Kubeloom>,
    folder: TempDir,
}

/// A command whose stdout is read as it comes. It is killed when dropped, and its stderr then joins the test's output.
pub struct Running {
    child: Child,
    stderr: NamedTempFile,
    stdout: Lines<BufReader<ChildStdout>>,
}

impl Served {
    pub fn start(manifests: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let kubeconfig = folder.path().join("config");
        let arguments = ["serve", "--run-commands", "-f", "-", "--write-kubeconfig", kubeconfig.to_str().unwrap()];
        let mut server = Kubeloom::start(&arguments, manifests);
        server.says("Serving");
        Self { server: Some(server), folder }
    }

    /// Where commands run.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn run(&self, arguments: &[&str]) -> Ended {
        Kubeloom::start_through(command_in(self.folder()), arguments, "").end()
    }

    /// The stdout of a command that must succeed.
    #[track_caller]
    pub fn ask(&self, line: &str) -> String {
        let ended = self.run(&Vec::from_iter(line.split(' ')));
        assert_eq!(ended.code, 0, "{line}: {ended:?}");
        ended.stdout
    }

    pub fn spawn(&self, line: &str) -> Running {
        Running::start(self.folder(), line)
    }

    pub fn stop(&mut self) {
        self.server = None;
    }
}

fn command_in(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kubeloom"));
    command.current_dir(folder).env("KUBERC", "off");
    command.env("KUBECONFIG", folder.join("config")).env("KUBECACHEDIR", folder.join("cache"));
    command
}

impl Running {
    /// Runs in `folder`, whose file `config` is its kubeconfig.
    pub fn start(folder: &Path, line: &str) -> Self {
        let (mut command, stderr) = (command_in(folder), NamedTempFile::new().unwrap());
        command.args(line.split(' ')).stdout(Stdio::piped()).stderr(stderr.reopen().unwrap());
        let mut child = command.spawn().unwrap();
        Self { stdout: BufReader::new(child.stdout.take().unwrap()).lines(), child, stderr }
    }

    pub fn line(&mut self) -> String {
        self.stdout.next().expect("it has ended").unwrap()
    }

    pub fn code(mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
        eprint!("{}", std::io::read_to_string(&self.stderr).unwrap());
    }
}
