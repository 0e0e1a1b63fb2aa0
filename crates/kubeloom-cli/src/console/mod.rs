//! The user's side of a session with a container, for `exec`, `attach`, `run` and `debug`.
//!
//! The terminal is raw only while [`Console::relay`] runs, and is restored when that future ends or is dropped. So a
//! command runs its sessions under [`Console::signals`], which turns a signal into such a drop.

mod attach;
mod stdio;
mod terminal;

use std::fmt::Display;
use std::future::pending;
use std::io::{self, IsTerminal};

use clap::Args;
use futures_util::TryStreamExt;
use futures_util::future::OptionFuture;
use futures_util::stream::BoxStream;
use kubeloom::streams::Input;
use kubeloom::{ExecEvent, Object};

use stdio::Stdin;
use terminal::Terminal;

use crate::error::{Error, Result};
use crate::session::Session;
use crate::signals::Signals;
use crate::{pods, print};

#[derive(Args)]
pub struct Console {
    /// Pass standard input on to the container
    #[arg(short = 'i', long)]
    pub stdin: bool,

    /// With -i, give it a terminal
    #[arg(short, long)]
    pub tty: bool,

    /// Leave out the notes about the session
    #[arg(short, long)]
    pub quiet: bool,

    #[arg(skip)]
    typed: Stdin,

    /// How many bytes of the latest container's output have been printed.
    #[arg(skip)]
    shown: usize,

    /// Whether that output is read from the log.
    #[arg(skip)]
    reads_log: bool,
}

/// A session that is open.
struct Link {
    input: Option<Input>,
    output: BoxStream<'static, kubeloom::Result<ExecEvent>>,
    terminal: Option<Terminal>,
}

impl Console {
    /// Catches the signals that would leave the terminal raw, if it may become so.
    pub fn signals(&self) -> Result<Signals> {
        if self.stdin && io::stdin().is_terminal() { Signals::catch_all() } else { Ok(Signals::default()) }
    }

    /// For a command that makes the container.
    pub fn refuse_tty_without_stdin(&self) -> Result<()> {
        Error::first_fault([(self.tty && !self.stdin, "--tty (-t) needs --stdin (-i)")])
    }

    /// The container that was `named`, or else the pod's default.
    pub fn container<'a>(&self, pod: &'a Object, named: Option<&'a str>) -> Result<&'a str> {
        pods::container(pod, named, |choice| self.tell(choice))
    }

    /// Runs `command`, and gives its exit code.
    pub async fn exec(&mut self, session: &Session, pod: &Object, container: &str, command: &[String]) -> Result<i32> {
        let mut exec = pods::handle(session, pod).await?.exec(command).container(container);
        let terminal = self.wants_terminal(self.tty).then(Terminal::watch).transpose()?;
        if let Some(terminal) = &terminal {
            exec = exec.terminal(terminal.size()?);
        }
        let (input, output) = match self.stdin {
            true => exec.interact().await.map(|(input, output)| (Some(input), output))?,
            false => (None, exec.stream().await?),
        };
        self.relay(Link { input, output, terminal }).await
    }

    /// Whether the session is on the user's terminal, given whether the container's side would have one.
    fn wants_terminal(&self, has_tty: bool) -> bool {
        let (is_wanted, is_there) = (has_tty && self.stdin, io::stdin().is_terminal());
        if is_wanted && !is_there {
            self.tell("Unable to use a TTY - input is not a terminal or the right kind of file");
        }
        is_wanted && is_there
    }

    /// Carries input and output until the output ends. It gives the exit code, or 0 if the server tells none.
    async fn relay(&mut self, Link { input, mut output, mut terminal }: Link) -> Result<i32> {
        let _raw = terminal.as_ref().map(Terminal::make_raw).transpose()?;
        let feed = async {
            if let Some(input) = input {
                tokio::select! {
                    fed = self.typed.send_to(&input) => fed?,
                    Some(()) = OptionFuture::from(terminal.as_mut().map(|it| it.send_sizes_to(&input))) => {}
                }
            }
            // The input has been dropped, and so ended. The process may still have much to say.
            pending().await
        };
        let show = async {
            while let Some(event) = output.try_next().await? {
                self.shown += match event {
                    ExecEvent::Stdout(bytes) => stdio::out(bytes).await?,
                    ExecEvent::Stderr(bytes) => stdio::err(bytes).await,
                    ExecEvent::Exit(code) => return Ok(code),
                    _ => 0,
                }
            }
            Ok(0)
        };
        tokio::select! {
            outcome = show => outcome,
            failure = feed => failure,
        }
    }

    pub fn tell(&self, note: impl Display) {
        if !self.quiet {
            print::note(note);
        }
    }
}
