//! The folder in which a suite finds its programs: three links to this one, and the settings of their clusters.
//!
//! envtest starts each program in a process group of its own and throws its output away. So it would outlive a suite that
//! is interrupted or panics, and nobody would hear why it refused to start. While a command runs, three more files mend
//! that. They rely on locks, which the system frees however their holder ends.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;

use crate::error::{Error, Result};
use crate::flags::Controllers;

pub const PROGRAMS: [&str; 3] = ["etcd", "kube-apiserver", "kubectl"];
const SETTINGS: &str = "kubeloom-envtest.json";
/// Locked for as long as the command runs.
const COMMAND: &str = ".command";
/// Each program holds a shared lock on it.
const RUNNING: &str = ".running";
/// A line for each start that was refused.
const REFUSALS: &str = ".refusals";
/// Only a program that has been frozen takes this long to end.
const PATIENCE: Duration = Duration::from_secs(5);

/// What each cluster gets that the programs in a folder start.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub controllers: Controllers,
    pub nodes: usize,
}

pub struct Assets(PathBuf);

/// A command's hold on the programs that it starts.
pub struct Run {
    command: File,
    running: File,
    refusals: File,
}

impl Assets {
    /// Fills `folder`. It replaces the links of an earlier install, and nothing else.
    pub fn install(folder: &Path, settings: &Settings) -> Result<Self> {
        let install = || {
            let (assets, program) = (Self(std::path::absolute(folder)?), std::env::current_exe()?);
            let links = PROGRAMS.map(|name| assets.0.join(name));
            let earlier = assets.0.join("kube-apiserver").read_link().ok().filter(|_| assets.0.join(SETTINGS).exists());
            let is_ours = |link: &Path| link.read_link().is_ok_and(|target| Some(target) == earlier);
            let is_foreign = |link: &&PathBuf| link.symlink_metadata().is_ok() && !is_ours(link);
            if let Some(foreign) = links.iter().find(is_foreign) {
                return Err(io::Error::other(format!("{} is there already; choose another folder", foreign.display())));
            }
            fs::create_dir_all(&assets.0)?;
            fs::write(assets.0.join(SETTINGS), serde_json::to_string_pretty(settings)? + "\n")?;
            for link in links {
                if link.is_symlink() {
                    fs::remove_file(&link)?;
                }
                symlink(&program, link)?;
            }
            Ok(assets)
        };
        install().map_err(|cause| Error::Assets { path: folder.into(), cause })
    }

    /// The folder of the program that was run by this name, which a shell may have found on `PATH`.
    pub fn of(program: &Path) -> Self {
        let on_path = || std::env::split_paths(&std::env::var_os("PATH")?).find(|it| it.join(program).is_file());
        let named = program.parent().filter(|folder| !folder.as_os_str().is_empty()).map(PathBuf::from);
        Self(named.or_else(on_path).unwrap_or_default())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A link that was made by hand has none beside it, and gets the defaults.
    pub fn settings(&self) -> Result<Settings> {
        let path = self.0.join(SETTINGS);
        match File::open(&path).and_then(kubeloom_api::text::read).and_then(|text| Ok(serde_json::from_str(&text)?)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Settings::default()),
            read => read.map_err(|cause| Error::Read { path, cause }),
        }
    }

    pub fn begin_run(&self) -> Result<Run> {
        let create = |name| File::create_new(self.0.join(name));
        let begin = || {
            let run = Run { command: create(COMMAND)?, running: create(RUNNING)?, refusals: create(REFUSALS)? };
            run.command.lock().map(|()| run)
        };
        begin().map_err(|cause| Error::Assets { path: self.0.clone(), cause })
    }

    /// Counts this process among the programs of a command. The future ends when that does, or never if there is none.
    pub fn join_run(&self) -> impl Future<Output = ()> + use<> {
        let join = || {
            let (command, running) = (File::open(self.0.join(COMMAND))?, File::open(self.0.join(RUNNING))?);
            running.lock_shared()?;
            // The lock has to last until the process is gone.
            std::mem::forget(running);
            io::Result::Ok(spawn_blocking(move || command.lock_shared()))
        };
        let command = join();
        async {
            if let Ok(command) = command
                && let Ok(Ok(())) = command.await
            {
                return;
            }
            std::future::pending().await
        }
    }

    /// Leaves word for the end of the command, if there is one.
    pub fn note_refusal(&self, text: &str) {
        if let Ok(mut refusals) = File::options().append(true).open(self.0.join(REFUSALS)) {
            // It goes to stderr too.
            refusals.write_all(format!("{}\n", text.replace('\n', " ")).as_bytes()).ok();
        }
    }
}

impl Run {
    /// Ends the programs that are left, and gives the refusals. envtest tries five times, so each is there once.
    pub async fn end(self) -> BTreeSet<String> {
        let Self { command, running, refusals } = self;
        drop(command);
        tokio::time::timeout(PATIENCE, spawn_blocking(move || running.lock())).await.ok();
        io::read_to_string(refusals).unwrap_or_default().lines().map(String::from).collect()
    }
}
