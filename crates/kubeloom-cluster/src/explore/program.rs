//! Starting and killing what a user gives to run: a closure, or a command.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, Write};
use std::panic::AssertUnwindSafe;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::{fmt, fs};

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use kubeloom_api::user::User;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::error::Error;
use crate::cluster::Cluster;
use crate::listener::Endpoint;
use crate::processes::{Group, Groups, copy};
use crate::service::{Lifeline, Service};

/// How much of the end of a program's output is kept.
const OUTPUT: usize = 4096;
const SHELL: &str = "/bin/sh";

/// Success, or what went wrong in a few words.
pub type Exit = Result<(), String>;

#[derive(Clone)]
pub enum Program {
    Closure(Arc<dyn Fn(Service) -> LocalBoxFuture<'static, Exit> + Send + Sync>),
    Command(OsString, Vec<OsString>),
    Shell(OsString),
}

/// Starts the programs of one run. When it is dropped, their processes and their files are gone.
pub struct Launcher<'a> {
    cluster: &'a Cluster,
    host: Option<(Endpoint, Arc<Groups>)>,
}

/// A program at work. Dropping it kills it.
pub struct Running {
    exit: LocalBoxFuture<'static, Exit>,
    group: Option<Group>,
}

/// The end of what some processes have printed.
#[derive(Clone, Default)]
pub struct Output(Arc<Mutex<VecDeque<u8>>>);

impl<'a> Launcher<'a> {
    pub fn new(cluster: &'a Cluster) -> Self {
        Self { cluster, host: None }
    }

    pub async fn start(&mut self, program: &Program, user: &User, output: &Output) -> Result<Running, Error> {
        let mut command;
        match program {
            Program::Closure(closure) => {
                let (service, lifeline) = self.cluster.service_as(user.clone()).on_lifeline();
                return Ok(Running { exit: guarded(closure(service), lifeline).boxed_local(), group: None });
            }
            Program::Command(path, arguments) => {
                command = Command::new(path);
                command.args(arguments)
            }
            Program::Shell(line) => {
                command = Command::new(SHELL);
                command.arg("-c").arg(line)
            }
        };
        let failed = |source| Error::Start { program: program.to_string(), source };
        let (endpoint, groups) = match &mut self.host {
            Some(host) => host,
            vacant => vacant.insert((self.cluster.listen(0).await?, Groups::with_strays().map_err(failed)?.into())),
        };
        let kubeconfig = if *user == User::admin() { endpoint.kubeconfig() } else { endpoint.kubeconfig_for(user)? };
        spawn(command, &kubeconfig, groups, output.clone()).map_err(failed)
    }
}

impl Drop for Launcher<'_> {
    fn drop(&mut self) {
        self.host.iter().for_each(|(_, groups)| groups.close());
    }
}

/// The tasks that a closure has spawned cannot be ended with it, so they lose their way to the cluster.
async fn guarded(work: LocalBoxFuture<'static, Exit>, _lifeline: Lifeline) -> Exit {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(format!("it panicked: {}", message.unwrap_or_default()))
    })
}

fn spawn(mut command: Command, kubeconfig: &str, groups: &Arc<Groups>, output: Output) -> io::Result<Running> {
    let (folder, scratch) = (groups.folder(), groups.folder().join("tmp"));
    let (mut file, path) = tempfile::Builder::new().prefix("kubeconfig-").tempfile_in(folder)?.keep()?;
    file.write_all(kubeconfig.as_bytes())?;
    fs::create_dir_all(&scratch)?;
    command.env("KUBECONFIG", path).env("KUBECACHEDIR", folder.join("cache")).env("TMPDIR", scratch);
    // In a pod, many a program would prefer the cluster that it runs in.
    command.env_remove("KUBERNETES_SERVICE_HOST").env_remove("KUBERNETES_SERVICE_PORT");
    let (reader, writer) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let (copying, (exited, exit)) = (copy(reader, output)?, oneshot::channel());
    let on_exit = move |code| {
        copying.finish();
        exited.send(code).ok();
    };
    let group = groups.spawn(command, None, on_exit).map_err(|refusal| io::Error::other(refusal.to_string()))?;
    let exit = exit.map(|code| match code {
        Ok(0) => Ok(()),
        Ok(code) => Err(format!("it exited with {code}")),
        Err(_) => Err("it was lost".into()),
    });
    Ok(Running { exit: exit.boxed_local(), group: Some(group) })
}

impl Running {
    pub async fn exit(&mut self) -> Exit {
        (&mut self.exit).await
    }

    /// Returns when it is gone.
    pub async fn kill(self) {
        if let Some(group) = self.group {
            group.kill();
            self.exit.await.ok();
        }
    }
}

impl Output {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.0.lock().make_contiguous()).into_owned()
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut kept = self.0.lock();
        kept.extend(bytes);
        let surplus = kept.len().saturating_sub(OUTPUT);
        kept.drain(..surplus);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Arguments are left out, since they may hold a credential.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Closure(_) => f.write_str("a closure"),
            Self::Command(path, _) => path.display().fmt(f),
            Self::Shell(_) => f.write_str(SHELL),
        }
    }
}
