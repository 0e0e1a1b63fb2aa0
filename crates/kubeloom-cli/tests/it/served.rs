//! A served cluster, and commands that keep running against it.

use std::io::{BufRead, BufReader, Lines};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use tempfile::{NamedTempFile, TempDir};

use crate::process::{Ended, KUBELOOM, Kubeloom};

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
        let mut arguments = vec!["serve", "--run-commands", "--write-kubeconfig", kubeconfig.to_str().unwrap()];
        arguments.extend((!manifests.is_empty()).then_some("--filename=-"));
        let mut server = Kubeloom::start(&arguments, manifests);
        server.says("Serving");
        Self { server: Some(server), folder }
    }

    /// Where commands run.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// What leads a client to it.
    pub fn environment(&self) -> [(&'static str, PathBuf); 3] {
        environment(self.folder())
    }

    /// The arguments are the words of `line`, and then `rest`.
    pub fn client(&self, line: &str, rest: &[&str], stdin: &str) -> Kubeloom {
        let mut command = command_in(self.folder());
        command.args(line.split_terminator(' '));
        Kubeloom::start_through(command, rest, stdin)
    }

    pub fn run(&self, arguments: &[&str]) -> Ended {
        self.run_with("", arguments, "")
    }

    pub fn run_with(&self, line: &str, rest: &[&str], stdin: &str) -> Ended {
        self.client(line, rest, stdin).end()
    }

    /// The stdout of a command that must succeed.
    #[track_caller]
    pub fn ask(&self, line: &str) -> String {
        self.ask_with(line, &[])
    }

    #[track_caller]
    pub fn ask_with(&self, line: &str, rest: &[&str]) -> String {
        let ended = self.run_with(line, rest, "");
        assert_eq!(ended.code, 0, "{line}: {ended:?}");
        ended.stdout
    }

    pub fn start_pod(&self, name: &str, rest: &[&str]) {
        self.ask_with(&format!("run {name} --image=local"), rest);
        self.ask_with(&format!("wait --for=condition=Ready pod/{name}"), &[]);
    }

    /// No pod or Service `web` is there, unless it is on its way out.
    #[track_caller]
    pub fn assert_all_removed(&self) {
        let template = "{{range .items}}{{if not .metadata.deletionTimestamp}}{{.kind}} {{end}}{{end}}";
        assert_eq!(self.ask_with("get pods,services --field-selector=metadata.name=web --template", &[template]), "");
    }

    pub fn spawn(&self, line: &str) -> Running {
        Running::start(self.folder(), line)
    }

    pub fn stop(&mut self) {
        self.server = None;
    }

    pub fn is_up(&self) -> bool {
        self.server.is_some()
    }
}

fn environment(folder: &Path) -> [(&'static str, PathBuf); 3] {
    [("KUBECONFIG", folder.join("config")), ("KUBECACHEDIR", folder.join("cache")), ("KUBERC", "off".into())]
}

fn command_in(folder: &Path) -> Command {
    let mut command = Command::new(KUBELOOM);
    command.current_dir(folder).envs(environment(folder));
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
