//! Process groups that do not outlive their cluster, however its program ends.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use kubeloom_controllers::runtime::{MAX_PROCESSES, StartError};
use parking_lot::{Condvar, Mutex};

use super::strays;
use super::system::{self, Pts};

/// No destructor runs in a program that is interrupted or killed, but its pipes do close. So a shell reads the list
/// of live groups from one, a line for each change, and clears up when that ends. Its argument is the folder, with which
/// the mark of each stray begins.
const WATCHDOG: &str = r#"
trap '' HUP INT TERM
live=
while read -r line; do live=$line; done
for group in $live; do kill -s KILL -- "-$group"; done
[ -z "$2" ] || for round in 1 2 3; do
  for stray in $(grep -lsF "$2=$1/" /proc/[0-9]*/environ); do stray=${stray%/*}; kill -s KILL "${stray##*/}"; done
done
rm -rf -- "$1" || { chmod -R u+rwX "$1"; rm -rf -- "$1"; }
"#;
/// A killed process can be stuck in the kernel, or belong to another user by now.
const KILL_PATIENCE: Duration = Duration::from_secs(5);

/// All the groups of a cluster, and the private folder that they work in.
pub struct Groups {
    folder: PathBuf,
    /// Whether the processes that leave their groups are killed too.
    kills_strays: bool,
    state: Mutex<State>,
    reaped: Condvar,
}

struct State {
    /// The leaders' pids, by serial number. None has been reaped, so none can have passed to a stranger.
    live: HashMap<u64, u32>,
    started: u64,
    /// None once closed.
    watchdog: Option<Child>,
}

/// A command and its descendants. They are killed when the command ends, or this is dropped.
pub struct Group {
    groups: Arc<Groups>,
    serial: u64,
}

impl Groups {
    pub fn new() -> io::Result<Self> {
        Self::start(false)
    }

    /// Groups whose descendants are killed even if they have left, as those of `timeout` and `setsid` do.
    pub fn with_strays() -> io::Result<Self> {
        Self::start(true)
    }

    fn start(kills_strays: bool) -> io::Result<Self> {
        let folder = system::private_folder()?;
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", WATCHDOG, "kubeloom-watchdog"])
            .arg(folder.path())
            .args(kills_strays.then_some(strays::MARK))
            .current_dir("/");
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let watchdog = system::spawn_leader(shell, None)?;
        let state = State { live: HashMap::new(), started: 0, watchdog: Some(watchdog) };
        Ok(Self { folder: folder.keep(), kills_strays, state: Mutex::new(state), reaped: Condvar::new() })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// How many more may start.
    pub fn room(&self) -> usize {
        MAX_PROCESSES.saturating_sub(self.state.lock().live.len())
    }

    /// Starts `command` as the leader of a new group. `on_exit` is called with its exit code, on a thread of its own.
    pub fn spawn(
        self: &Arc<Self>,
        mut command: Command,
        terminal: Option<Pts>,
        on_exit: impl FnOnce(i64) + Send + 'static,
    ) -> Result<Group, StartError> {
        let mut state = self.state.lock();
        if state.watchdog.is_none() {
            return Err(StartError::Failed("the cluster is shutting down".into()));
        }
        if state.live.len() >= MAX_PROCESSES {
            return Err(StartError::Full);
        }
        state.started += 1;
        // The thread comes first, so that there is never a child that nobody waits for.
        let (groups, serial, (hand_over, handed)) = (Arc::clone(self), state.started, mpsc::channel());
        thread::Builder::new()
            .name("kubeloom-process".into())
            .spawn(move || handed.recv().map(|child| on_exit(groups.reap(serial, child))))?;
        command.envs(self.mark(serial).map(|mark| (strays::MARK, mark)));
        let program = command.get_program().to_string_lossy().into_owned();
        let child = system::spawn_leader(command, terminal).map_err(|cause| refusal(&program, &cause))?;
        state.live.insert(serial, child.id());
        state.tell_watchdog();
        let _ = hand_over.send(child);
        Ok(Group { groups: Arc::clone(self), serial })
    }

    /// Kills every group and removes the folder, and returns when they are gone.
    pub fn close(&self) {
        let mut state = self.state.lock();
        self.reaped.wait_while_for(
            &mut state,
            |state| {
                state.live.values().for_each(|leader| system::kill_group(*leader));
                !state.live.is_empty()
            },
            KILL_PATIENCE,
        );
        // Waiting closes its input.
        let _ = state.watchdog.take().map(|mut watchdog| watchdog.wait());
        let _ = std::fs::remove_dir_all(&self.folder);
    }

    fn mark(&self, serial: u64) -> Option<PathBuf> {
        self.kills_strays.then(|| self.folder.join(serial.to_string()))
    }

    fn reap(&self, serial: u64, mut leader: Child) -> i64 {
        system::await_exit(&leader);
        self.mark(serial).iter().for_each(|mark| strays::kill(mark));
        let mut state = self.state.lock();
        system::kill_group(leader.id());
        state.live.remove(&serial);
        state.tell_watchdog();
        self.reaped.notify_all();
        system::exit_code(leader.wait())
    }
}

impl Drop for Groups {
    fn drop(&mut self) {
        self.close();
    }
}

impl State {
    fn tell_watchdog(&mut self) {
        let leaders: Vec<_> = self.live.values().map(u32::to_string).collect();
        if let Some(input) = self.watchdog.as_mut().and_then(|watchdog| watchdog.stdin.as_mut()) {
            let _ = input.write_all(format!("{}\n", leaders.join(" ")).as_bytes());
        }
    }
}

impl Group {
    pub fn is_live(&self) -> bool {
        self.groups.state.lock().live.contains_key(&self.serial)
    }

    /// Sends SIGTERM to the command alone, as a kubelet does. It is for the command to pass it on.
    pub fn terminate(&self) {
        self.signal(system::terminate);
    }

    pub fn kill(&self) {
        self.signal(system::kill_group);
    }

    fn signal(&self, send: fn(u32)) {
        if let Some(leader) = self.groups.state.lock().live.get(&self.serial) {
            send(*leader);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}

fn refusal(program: &str, cause: &io::Error) -> StartError {
    StartError::Failed(match cause.kind() {
        io::ErrorKind::NotFound if !program.contains('/') => {
            format!("exec: {program:?}: executable file not found in $PATH")
        }
        _ => format!("exec: {program:?}: {cause}"),
    })
}
