//! Sessions with a container's own process.

use std::time::Duration;

use futures_util::TryStreamExt;
use k8s_openapi::api::core::v1::Pod;
use kubeloom::streams::{Attach, TerminalSize};
use kubeloom::{Named, Object};
use kubeloom_api::json::ValueExt;

use super::{Console, Link, Terminal, stdio};
use crate::error::{Error, Result};
use crate::progress::warn_of_outage;
use crate::session::Session;
use crate::{pods, print};

impl Console {
    /// Joins the container's own process from now on.
    pub async fn attach(&mut self, session: &Session, pod: &Object, container: &str) -> Result<()> {
        if self.tty && !has_tty(pod, container) {
            self.tell(format_args!("Unable to use a TTY - container {container} did not allocate one"));
        }
        let attach = pods::handle(session, pod).await?.attach().container(container);
        let link = self.open(attach, self.wants_terminal(has_tty(pod, container))).await?;
        self.stay(link, pod, container).await
    }

    /// Waits for a container that was just made, and shows all its output: by attaching, or else from its log.
    pub async fn join(&mut self, session: &Session, pod: &Object, container: &str, patience: Duration) -> Result<()> {
        let handle = pods::handle(session, pod).await?;
        let (started, quiet) = (handle.wait_started(container).starting_from(pod.clone()), self.quiet);
        let started = started.timeout(patience).on_outage(warn_of_outage).on_progress(|pod, _| {
            let obstacle = pod.container_status(container).and_then(|it| it.at("state.waiting.message").as_str());
            if let Some(obstacle) = obstacle.filter(|_| !quiet) {
                print::warning(format_args!("container {container}: {obstacle}"));
            }
        });
        let pod = Object::from(serde_json::to_value(started.await?)?);

        (self.shown, self.reads_log) = (0, false);
        if pod.container_status(container).is_some_and(|status| status.at("state.running").is_object()) {
            match self.attach_from_start(&handle, &pod, container).await {
                Err(Error::Client(cause)) if !quiet => {
                    print::warning(format_args!(
                        "cannot stay attached to pod/{}, so its log is shown: {cause}",
                        pod.name()
                    ));
                }
                Err(Error::Client(_)) => {}
                outcome => return outcome,
            }
        }
        self.reads_log = true;
        self.catch_up(&handle, container).await
    }

    /// If [`join`](Self::join) had to read the log, prints what that has gained since.
    pub async fn catch_up(&mut self, pod: &Named<Pod>, container: &str) -> Result<()> {
        if !self.reads_log {
            return Ok(());
        }
        let (mut pieces, mut to_skip) = (pod.logs().container(container).stream().await?, self.shown);
        while let Some(mut piece) = pieces.try_next().await? {
            to_skip -= piece.split_to(to_skip.min(piece.len())).len();
            self.shown += stdio::out(piece).await?;
        }
        Ok(())
    }

    async fn attach_from_start(&mut self, handle: &Named<Pod>, pod: &Object, container: &str) -> Result<()> {
        let (attach, on_terminal) =
            (|| handle.attach().container(container), self.wants_terminal(has_tty(pod, container)));
        let link = match self.open(attach().including_earlier_output(), on_terminal).await {
            // It may be only the log that cannot be had.
            Err(Error::Client(cause)) => self.open(attach(), on_terminal).await.inspect(|_| {
                print::warning(format_args!("the first of the container's output may be missing: {cause}"));
            })?,
            outcome => outcome?,
        };
        self.stay(link, pod, container).await
    }

    async fn open(&self, mut attach: Attach, on_terminal: bool) -> Result<Link> {
        if !self.stdin {
            return Ok(Link { input: None, output: attach.stream().await?, terminal: None });
        }
        let terminal = on_terminal.then(Terminal::watch).transpose()?;
        // A size that is wrong at first makes a full-screen program draw itself anew, even if it had the right one.
        let size = terminal.as_ref().map(Terminal::size).transpose()?;
        if let Some(size) = size {
            attach = attach.terminal(TerminalSize { columns: size.columns.saturating_add(1), ..size });
        }
        let (input, output) = attach.interact().await?;
        if let Some(size) = size {
            // If the session is over already, its output tells why.
            input.resize(size).await.ok();
        }
        Ok(Link { input: Some(input), output, terminal })
    }

    /// Sees an attachment through.
    async fn stay(&mut self, link: Link, pod: &Object, container: &str) -> Result<()> {
        let has_terminal = link.terminal.is_some();
        if has_terminal {
            self.tell("What you type and see goes into the container's log, secrets too. For a prompt, press Enter.");
        }
        self.relay(link).await?;
        if !has_terminal || self.quiet || pod.at("spec.restartPolicy") != "Always" {
            return Ok(());
        }
        let again = format!("'kubectl attach {} -c {container} -i -t'", pod.name());
        print::line(match pod.at("spec.ephemeralContainers").items().iter().any(|it| it["name"] == container) {
            true => format!(
                "Session ended, the ephemeral container will not be restarted but may be reattached using {again} \
                 if it is still running"
            ),
            false => format!("Session ended, resume using {again} command when the pod is running"),
        })
    }
}

/// Whether an attachment has a terminal is the container's choice, and not that of `-t`.
fn has_tty(pod: &Object, container: &str) -> bool {
    pod.container(container).is_some_and(|container| container["tty"].flag())
}
