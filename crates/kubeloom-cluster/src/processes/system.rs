//! The calls that only Unix has.

#[cfg(not(unix))]
pub use elsewhere::*;
#[cfg(unix)]
pub use unix::*;

/// The exit code of a process whose real one could not be had.
pub const UNKNOWN: i64 = 255;

#[cfg(unix)]
mod unix {
    use std::fs::{File, Permissions};
    use std::io;
    use std::os::fd::AsFd;
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Child, Command, ExitStatus};

    use kubeloom_apiserver::exec::{Size, Terminal};
    pub use pty_process::blocking::Pts;
    use rustix::io::retry_on_intr;
    use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid};

    pub fn private_folder() -> io::Result<tempfile::TempDir> {
        tempfile::Builder::new().prefix("kubeloom-pods-").permissions(Permissions::from_mode(0o700)).tempdir()
    }

    /// On a `terminal` it leads a new session, and so a new group too.
    pub fn spawn_leader(mut command: Command, terminal: Option<Pts>) -> io::Result<Child> {
        match terminal {
            Some(terminal) => pty_process::blocking::Command::from(command).spawn(terminal).map_err(io_error),
            None => command.process_group(0).spawn(),
        }
    }

    /// Our end of a terminal.
    pub struct Pty(pty_process::blocking::Pty);

    impl Pty {
        pub fn open() -> io::Result<(Self, Pts)> {
            pty_process::blocking::open().map(|(ours, theirs)| (Self(ours), theirs)).map_err(io_error)
        }

        /// Reads what is shown on it, and types on it.
        pub fn file(&self) -> io::Result<File> {
            self.0.as_fd().try_clone_to_owned().map(File::from)
        }
    }

    impl Terminal for Pty {
        fn resize(&self, size: Size) {
            let _ = self.0.resize(pty_process::Size::new(size.height, size.width));
        }
    }

    fn io_error(error: pty_process::Error) -> io::Error {
        match error {
            pty_process::Error::Io(error) => error,
            other => io::Error::other(other),
        }
    }

    /// Returns when `child` has ended, and leaves it unreaped so that its pid still names its group.
    pub fn await_exit(child: &Child) {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = retry_on_intr(|| waitid(WaitId::Pid(Pid::from_child(child)), options));
    }

    pub fn exit_code(status: io::Result<ExitStatus>) -> i64 {
        let code = status.ok().and_then(|status| status.code().or(status.signal().map(|signal| 128 + signal)));
        code.map_or(super::UNKNOWN, i64::from)
    }

    pub fn terminate(process: u32) {
        if let Some(process) = Pid::from_raw(process.cast_signed()) {
            let _ = kill_process(process, Signal::TERM);
        }
    }

    pub fn kill(process: u32) {
        if let Some(process) = Pid::from_raw(process.cast_signed()) {
            let _ = kill_process(process, Signal::KILL);
        }
    }

    pub fn kill_group(leader: u32) {
        if let Some(leader) = Pid::from_raw(leader.cast_signed()) {
            let _ = kill_process_group(leader, Signal::KILL);
        }
        // It may have moved to another group.
        kill(leader);
    }
}

/// A cluster that is asked to run commands fails to start, so there is never a process to act on.
#[cfg(not(unix))]
mod elsewhere {
    use std::fs::File;
    use std::io;
    use std::process::{Child, Command, ExitStatus};

    use kubeloom_apiserver::exec::{Size, Terminal};

    pub enum Pts {}

    pub enum Pty {}

    impl Pty {
        pub fn open() -> io::Result<(Self, Pts)> {
            Err(io::ErrorKind::Unsupported.into())
        }

        pub fn file(&self) -> io::Result<File> {
            match *self {}
        }
    }

    impl Terminal for Pty {
        fn resize(&self, _: Size) {}
    }

    pub fn private_folder() -> io::Result<tempfile::TempDir> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "that needs Unix"))
    }

    pub fn spawn_leader(_: Command, _: Option<Pts>) -> io::Result<Child> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn await_exit(_: &Child) {}

    pub fn exit_code(_: io::Result<ExitStatus>) -> i64 {
        super::UNKNOWN
    }

    pub fn terminate(_: u32) {}

    pub fn kill(_: u32) {}

    pub fn kill_group(_: u32) {}
}
