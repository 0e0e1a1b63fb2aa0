//! Sessions on a real pseudo-terminal, with real processes behind them.

use std::io::{Read, Write};
use std::process::{Child, Stdio};

use pty_process::Size;
use pty_process::blocking::{Command, Pty};
use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, tcgetattr, tcsetattr};

use crate::process::KUBELOOM;
use crate::served::Served;

/// It speaks once the first size has reached it, and then runs what is typed.
const SHELL: &str = r#"
    await_size() { until [ "$(stty size)" = "$1" ]; do sleep 0.02; done; echo "size is $1"; }
    await_size "24 80"
    while read -r line; do eval "$line"; done"#;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Exec,
    Attach,
    Run,
    Debug,
}

const WAYS: [Way; 4] = [Way::Exec, Way::Attach, Way::Run, Way::Debug];

/// Someone at a terminal, in a session with the pod `web` of a cluster of their own.
struct User {
    way: Way,
    server: Served,
    program: Program,
    terminal: Pty,
    screen: Vec<u8>,
    modes: String,
}

/// It is killed when dropped.
struct Program(Child);

impl User {
    fn start(way: Way, command: &[&str], stdout: Option<Stdio>) -> Self {
        let server = Served::start("");
        match way {
            Way::Exec | Way::Debug => server.start_pod("web", &["--", "sleep", "600"]),
            Way::Attach => server.start_pod("web", &[&["-it", "--attach=false", "--"], command].concat()),
            Way::Run => {}
        }
        let (line, command) = match way {
            Way::Exec => ("exec -it web --", command),
            Way::Attach => ("attach -i web", &[][..]),
            Way::Run => ("run -it --rm web --image=local --restart=Never --port=80 --expose --", command),
            Way::Debug => ("debug -it web --image=local -c shell --", command),
        };
        let (terminal, pts) = pty_process::blocking::open().unwrap();
        terminal.resize(Size::new(24, 80)).unwrap();
        // The user's own modes must come back, and not some defaults.
        let mut modes = tcgetattr(&terminal).unwrap();
        modes.special_codes[SpecialCodeIndex::VERASE] = b'#';
        tcsetattr(&terminal, OptionalActions::Now, &modes).unwrap();
        let modes = modes_of(&terminal);

        let program = Command::new(KUBELOOM).envs(server.environment()).args(line.split(' ')).args(command);
        let program = Program(stdout.into_iter().fold(program, Command::stdout).spawn(pts).unwrap());
        Self { way, server, program, terminal, screen: Vec::new(), modes }
    }

    fn at_a_shell(way: Way, stdout: Option<Stdio>) -> Self {
        let mut user = Self::start(way, &["sh", "-c", SHELL], stdout);
        user.sees("size is 24 80\r\n");
        let cooked = LocalModes::ICANON | LocalModes::ECHO | LocalModes::ISIG;
        assert!(!tcgetattr(&user.terminal).unwrap().local_modes.intersects(cooked), "{way:?} is not raw");
        user
    }

    fn types(&mut self, keys: &str) {
        self.terminal.write_all(keys.as_bytes()).unwrap();
    }

    fn sees(&mut self, text: &str) {
        while !self.screen.ends_with(text.as_bytes()) {
            let mut byte = [0];
            let read = match &mut self.program.0.stdout {
                Some(pipe) => pipe.read_exact(&mut byte),
                None => self.terminal.read_exact(&mut byte),
            };
            assert!(read.is_ok(), "{:?} ended without {text:?}: {}", self.way, String::from_utf8_lossy(&self.screen));
            self.screen.extend(byte);
        }
    }

    fn sends(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.program.0), signal).unwrap();
    }

    /// Gives all that was on the screen.
    #[track_caller]
    fn is_back_with(&mut self, code: i32) -> String {
        // Linux ends a terminal's output with an error.
        self.terminal.read_to_end(&mut self.screen).ok();
        let (way, screen) = (self.way, String::from_utf8_lossy(&self.screen).into_owned());
        assert_eq!(self.program.0.wait().unwrap().code(), Some(code), "{way:?}: {screen}");
        assert_eq!(modes_of(&self.terminal), self.modes, "{way:?}: {screen}");
        if way == Way::Run && self.server.is_up() {
            self.server.assert_all_removed();
        }
        screen
    }

    /// `attach` and `debug` do not tell how the process ended.
    fn own_code(&self, code: i32) -> i32 {
        if matches!(self.way, Way::Exec | Way::Run) { code } else { 0 }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

fn modes_of(terminal: &Pty) -> String {
    format!("{:?}", tcgetattr(terminal).unwrap())
}

#[test]
fn the_container_follows_the_size_and_ends_the_session() {
    for way in WAYS {
        let mut user = User::at_a_shell(way, None);
        user.terminal.resize(Size::new(50, 132)).unwrap();
        user.types("await_size '50 132'\r");
        user.sees("size is 50 132");
        user.types("exit\r");
        let screen = user.is_back_with(0);
        // Only the container's terminal echoes.
        assert_eq!(screen.matches("await_size '50 132'").count(), 1, "{way:?}: {screen}");
        let last_words = match way {
            Way::Exec => "exit\r\n",
            Way::Attach => "resume using 'kubectl attach web -c web -i -t' command when the pod is running\r\n",
            Way::Run => "service \"web\" deleted from default namespace\r\n",
            Way::Debug => "reattached using 'kubectl attach web -c shell -i -t' if it is still running\r\n",
        };
        assert!(screen.ends_with(last_words), "{way:?}: {screen}");
    }
}

#[test]
fn ctrl_c_goes_to_the_container_whose_code_comes_back() {
    for way in WAYS {
        let mut user = User::at_a_shell(way, None);
        user.types("trap 'echo caught $((6 * 7)); exit 5' INT; echo armed $((1 + 1)); while :; do sleep 0.02; done\r");
        user.sees("armed 2");
        user.types("\x03");
        user.sees("caught 42");
        user.is_back_with(user.own_code(5));
    }
}

#[test]
fn a_signal_restores_the_terminal() {
    for way in WAYS {
        for signal in [Signal::TERM, Signal::HUP, Signal::INT, Signal::QUIT] {
            let mut user = User::at_a_shell(way, None);
            user.sends(signal);
            user.is_back_with(1);
        }
    }
}

#[test]
fn nothing_but_the_program_restores_the_terminal() {
    let mut user = User::at_a_shell(Way::Exec, None);
    user.sends(Signal::KILL);
    user.program.0.wait().unwrap();
    assert_ne!(modes_of(&user.terminal), user.modes);
}

#[test]
fn a_lost_connection_restores_the_terminal() {
    for way in WAYS {
        let mut user = User::at_a_shell(way, None);
        user.server.stop();
        let screen = user.is_back_with(1);
        assert!(screen.contains("the connection ended before the command did"), "{way:?}: {screen}");
        assert_eq!(screen.contains("pod/web is left behind"), way == Way::Run, "{way:?}: {screen}");
    }
}

#[test]
fn an_error_from_the_server_restores_the_terminal() {
    let screen = User::start(Way::Exec, &["no-such-program"], None).is_back_with(1);
    assert!(screen.contains("executable file not found"), "{screen}");
    let screen = User::start(Way::Run, &["no-such-program"], None).is_back_with(128);
    assert!(screen.contains("StartError"), "{screen}");
}

#[test]
fn a_pod_that_is_deleted_restores_the_terminal() {
    for (way, code) in WAYS.into_iter().zip([137, 0, 1, 0]) {
        let mut user = User::at_a_shell(way, None);
        assert_eq!(user.server.run_with("delete pod web --force", &[], "").code, 0);
        user.is_back_with(code);
    }
}

#[test]
fn a_closed_stdout_restores_the_terminal() {
    for way in WAYS {
        let mut user = User::at_a_shell(way, Some(Stdio::piped()));
        user.program.0.stdout = None;
        user.types("while echo more; do sleep 0.02; done\r");
        user.is_back_with(141);
    }
}

#[test]
fn a_stdout_that_nobody_reads_holds_up_no_signal() {
    for way in WAYS {
        let mut user = User::at_a_shell(way, Some(Stdio::piped()));
        // More than a pipe holds has left the container once the file is there.
        let flag = user.server.folder().join("flooded");
        user.types(&format!("head -c 100000 /dev/zero; touch {}; sleep 600\r", flag.display()));
        while !flag.exists() {
            user.server.ask("get pod web");
        }
        user.sends(Signal::TERM);
        user.is_back_with(1);
    }
}

#[test]
fn run_removes_its_pod_when_the_terminal_hangs_up() {
    let User { server, mut program, terminal, .. } = User::at_a_shell(Way::Run, None);
    drop(terminal);
    assert!(!program.0.wait().unwrap().success());
    server.assert_all_removed();
}

#[test]
fn a_quick_command_is_seen_once() {
    for way in [Way::Exec, Way::Run, Way::Debug] {
        let screen = User::start(way, &["sh", "-c", "echo $((6 * 7)) at once"], None).is_back_with(0);
        assert_eq!(screen.matches("42 at once\r").count(), 1, "{way:?}: {screen}");
    }
}
