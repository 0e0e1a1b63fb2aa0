//! A further command in a running container.

use std::collections::hash_map::Entry;
use std::io::{self, PipeWriter, Write};
use std::sync::Arc;
use std::thread;

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_apiserver::exec::{Event, Executor, Input, Session};
use kubeloom_controllers::runtime::{Launch, StartError};
use kubeloom_kinds::resources::PODS;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::groups::Group;
use super::{Processes, Run, output};

/// How many pieces may be on their way in each direction, before the sender has to wait.
const BACKLOG: usize = 8;

struct Command {
    events: mpsc::Receiver<Event>,
    exit: oneshot::Receiver<i64>,
    exit_code: Option<i64>,
    group: Arc<Group>,
}

impl Executor for Processes {
    fn exec(
        self: Arc<Self>,
        pod: &Value,
        container: &Value,
        arguments: &[String],
    ) -> Result<(Box<dyn Session>, Input), String> {
        let [host_ip, pod_ip] = ["status.hostIP", "status.podIP"].map(|path| pod.at(path).text());
        let started = self.start_guest(&Launch { pod, container, host_ip, pod_ip }, arguments);
        started.map(|(command, input)| (Box::new(command) as _, input)).map_err(|error| error.to_string())
    }
}

impl Processes {
    /// Runs `arguments` in the environment and directory of a container.
    fn start_guest(
        self: &Arc<Self>,
        launch: &Launch<'_>,
        arguments: &[String],
    ) -> Result<(Command, Input), StartError> {
        // Held throughout, so that the pod is not forgotten between the check and the start.
        let mut pods = self.pods.lock();
        let ended = || StartError::Failed(format!("container {} has ended", launch.name()));
        self.reader.get(PODS, &launch.key()).filter(|pod| pod.uid == launch.uid()).ok_or_else(ended)?;
        let run = match pods.entry(launch.uid().into()).or_default().entry(launch.name().into()) {
            Entry::Occupied(run) if run.get().exit_code.get().is_some() => return Err(ended()),
            Entry::Occupied(run) => run.into_mut(),
            Entry::Vacant(slot) => slot.insert(Run::new(self.prepare(launch)?, None, Arc::default())),
        };
        let ((stdin, input), (stdout, out), (stderr, err)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        let mut command = run.context.command(arguments)?;
        command.stdin(stdin).stdout(out).stderr(err);
        let ((sender, events), (report, exit), input) = (mpsc::channel(BACKLOG), oneshot::channel(), feed(input)?);
        output::copy(stdout, Sink(sender.clone(), Event::Stdout))?;
        output::copy(stderr, Sink(sender, Event::Stderr))?;
        let processes = Arc::downgrade(self);
        let group = Arc::new(self.groups.spawn(command, move |code| {
            let _ = report.send(code);
            processes.upgrade().inspect(|processes| processes.wake(None));
        })?);
        run.guests.retain(|guest| guest.0.is_live());
        run.guests.push(Guest(Arc::clone(&group)));
        Ok((Command { events, exit, exit_code: None, group }, input))
    }
}

#[async_trait]
impl Session for Command {
    async fn next(&mut self) -> Event {
        let code = match self.exit_code {
            Some(code) => code,
            None => tokio::select! {
                Some(event) = self.events.recv() => return event,
                code = &mut self.exit => *self.exit_code.insert(code.unwrap_or(super::system::UNKNOWN)),
            },
        };
        timeout(output::LINGER, self.events.recv()).await.ok().flatten().unwrap_or(Event::Exit(code))
    }
}

impl Drop for Command {
    fn drop(&mut self) {
        self.group.kill();
    }
}

/// A container's hold on a session's command, which it kills by letting go.
pub(super) struct Guest(Arc<Group>);

impl Drop for Guest {
    fn drop(&mut self) {
        self.0.kill();
    }
}

fn feed(mut pipe: PipeWriter) -> io::Result<Input> {
    let (input, mut pieces) = mpsc::channel::<Vec<u8>>(BACKLOG);
    thread::Builder::new()
        .name("kubeloom-input".into())
        .spawn(move || std::iter::from_fn(|| pieces.blocking_recv()).try_for_each(|piece| pipe.write_all(&piece)))?;
    Ok(input)
}

struct Sink(mpsc::Sender<Event>, fn(Vec<u8>) -> Event);

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.blocking_send(self.1(bytes.into())).map(|()| bytes.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
