//! The standard streams of a process that is about to start.

use std::io::{self, Read, Write};
use std::process::Command;
use std::sync::Arc;
use std::thread;

use kubeloom_apiserver::exec::{Event, Input, Terminal};
use tokio::sync::mpsc;

use super::system::{Pts, Pty};

/// How many pieces may be on their way in each direction, before the sender has to wait.
pub const BACKLOG: usize = 8;

/// Something that a process writes to, and what a client is told that it was.
pub type Output = (Box<dyn Read + Send>, fn(Vec<u8>) -> Event);

/// Our ends of its streams.
pub struct Ends {
    pub input: Option<Input>,
    pub outputs: Vec<Output>,
    pub terminal: Option<Arc<dyn Terminal>>,
    /// The terminal's other end, to start the process on.
    pub pts: Option<Pts>,
}

impl Ends {
    /// No input, and one pipe for both outputs, which keeps them in the order of writing.
    pub fn one_pipe(command: &mut Command) -> io::Result<Self> {
        let (output, writer) = io::pipe()?;
        command.stdout(writer.try_clone()?).stderr(writer);
        Ok(Self { input: None, outputs: vec![(Box::new(output), Event::Stdout)], terminal: None, pts: None })
    }

    /// A pipe for each stream.
    pub fn pipes(command: &mut Command) -> io::Result<Self> {
        let ((stdin, input), (stdout, out), (stderr, err)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        command.stdin(stdin).stdout(out).stderr(err);
        let outputs: Vec<Output> = vec![(Box::new(stdout), Event::Stdout), (Box::new(stderr), Event::Stderr)];
        Ok(Self { input: Some(feed(input)?), outputs, terminal: None, pts: None })
    }

    /// One terminal for all three.
    pub fn terminal(command: &mut Command) -> io::Result<Self> {
        if !command.get_envs().any(|(name, _)| name == "TERM") {
            command.env("TERM", "xterm");
        }
        let (pty, pts) = Pty::open()?;
        let (input, screen) = (Some(feed(pty.file()?)?), Box::new(pty.file()?));
        Ok(Self { input, outputs: vec![(screen, Event::Stdout)], terminal: Some(Arc::new(pty)), pts: Some(pts) })
    }
}

fn feed(mut pipe: impl Write + Send + 'static) -> io::Result<Input> {
    let (input, mut pieces) = mpsc::channel::<Vec<u8>>(BACKLOG);
    thread::Builder::new()
        .name("kubeloom-input".into())
        .spawn(move || std::iter::from_fn(|| pieces.blocking_recv()).try_for_each(|piece| pipe.write_all(&piece)))?;
    Ok(input)
}
