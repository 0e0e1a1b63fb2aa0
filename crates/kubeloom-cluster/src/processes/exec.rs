//! A further command in a running container.

use std::collections::hash_map::Entry;
use std::io::{self, Write};
use std::sync::Arc;

use async_trait::async_trait;
use kubeloom_apiserver::exec::{Event, Session, Streams};
use kubeloom_controllers::runtime::{Launch, StartError};
use kubeloom_kinds::resources::PODS;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::groups::Group;
use super::stdio::{BACKLOG, Ends};
use super::{Processes, Run, output};

struct Command {
    events: mpsc::Receiver<Event>,
    exit: oneshot::Receiver<i64>,
    exit_code: Option<i64>,
    group: Arc<Group>,
}

impl Processes {
    /// Runs `arguments` in the environment and directory of a container.
    pub(super) fn start_guest(
        self: &Arc<Self>,
        launch: &Launch<'_>,
        arguments: &[String],
        tty: bool,
    ) -> Result<Streams, StartError> {
        // Held throughout, so that the pod is not forgotten between the check and the start.
        let mut pods = self.pods.lock();
        let ended = || StartError::Failed(format!("container {} has ended", launch.name()));
        self.reader.get(PODS, &launch.key()).filter(|pod| pod.uid == launch.uid()).ok_or_else(ended)?;
        let run = match pods.entry(launch.uid().into()).or_default().entry(launch.name().into()) {
            Entry::Occupied(run) if run.get().exit_code.get().is_some() => return Err(ended()),
            Entry::Occupied(run) => run.into_mut(),
            Entry::Vacant(slot) => slot.insert(Run::new(self.prepare(launch)?, None, Arc::default())),
        };
        let mut command = run.context.command(arguments)?;
        let Ends { input, outputs, terminal, pts } =
            if tty { Ends::terminal(&mut command)? } else { Ends::pipes(&mut command)? };
        let ((sender, events), (report, exit)) = (mpsc::channel(BACKLOG), oneshot::channel());
        for (source, event) in outputs {
            output::copy(source, Sink(sender.clone(), event))?;
        }
        let processes = Arc::downgrade(self);
        let group = Arc::new(self.groups.spawn(command, pts, move |code| {
            let _ = report.send(code);
            processes.upgrade().inspect(|processes| processes.wake(None));
        })?);
        run.guests.retain(|guest| guest.0.is_live());
        run.guests.push(Guest(Arc::clone(&group)));
        Ok(Streams { session: Box::new(Command { events, exit, exit_code: None, group }), input, terminal })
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

struct Sink(mpsc::Sender<Event>, fn(Vec<u8>) -> Event);

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.blocking_send(self.1(bytes.into())).map(|()| bytes.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
