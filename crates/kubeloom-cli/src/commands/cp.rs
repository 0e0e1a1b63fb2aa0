//! `kubeloom cp`

use std::error::Error as _;
use std::path::Path;
use std::pin::pin;
use std::str::FromStr;
use std::sync::mpsc;
use std::time::Duration;

use clap::Args;
use k8s_openapi::api::core::v1::Pod;
use kubeloom::Named;
use kubeloom::streams::{CopyOut, Preserve, TarFailure};
use tokio::sync::oneshot;

use crate::error::{Error, Result};
use crate::session::Session;
use crate::signals::Signals;
use crate::{pods, print};

/// What GNU tar exits with if a file changed while it was read, as a log does.
const FILE_CHANGED: i32 = 1;
/// How long an interrupted copy may take to end. It may be writing to a pipe that nobody reads.
const GRACE: Duration = Duration::from_secs(10);

/// Copy a file or a folder into a container, or out of one
///
/// The container needs sh and tar. What goes into a folder of the pod keeps its name. What comes out of a pod gets the
/// very path that is given, and its links are left out.
#[derive(Args)]
pub struct Cp {
    /// PATH, or [NAMESPACE/]POD:PATH
    source: Place,

    /// The same, on the other side
    target: Place,

    /// The container [default: the annotated one, or the first]
    #[arg(short, long, value_name = "NAME")]
    container: Option<String>,

    /// Give the copies in the container its own user and umask
    #[arg(long)]
    no_preserve: bool,

    /// How often to resume a copy out of a pod that breaks off; a negative count is no limit
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    retries: i64,
}

#[derive(Clone)]
struct Place {
    pod: Option<PodName>,
    path: String,
}

#[derive(Clone)]
struct PodName {
    namespace: Option<String>,
    name: String,
}

impl Cp {
    pub async fn run(self, session: &Session) -> Result<()> {
        let outcome = match (&self.source.pod, &self.target.pod) {
            (None, Some(pod)) => self.copy_in(session, pod).await,
            (Some(pod), None) => self.copy_out(session, pod).await,
            _ => Err(Error::usage("one side must be in a pod, as POD:PATH, and the other a local path with no colon")),
        };
        if let Err(Error::Client(error)) = &outcome
            && let Some(code) = tar_code(error)
        {
            session.exit_with(code.try_into().unwrap_or(1));
        }
        session.attempt(outcome);
        Ok(())
    }

    async fn copy_in(&self, session: &Session, pod: &PodName) -> Result<()> {
        let (from, mut to) = (&self.source.path, self.target.path.clone());
        std::fs::metadata(from).map_err(|cause| Error::Read { path: from.into(), cause })?;
        let (pod, container) = self.reach(session, pod).await?;
        // Such a path as `site/.` stands for the contents.
        let name = from.rsplit('/').next().filter(|name| !matches!(*name, "" | "." | ".."));
        if let Some(name) = name
            && pod.exec(["sh", "-c", r#"test -d "$1""#, "sh", &to]).container(&container).await?.success()
        {
            to = format!("{to}/{name}");
        }
        let preserve = if self.no_preserve { Preserve::Nothing } else { Preserve::Owners };
        Ok(pod.copy_in(from, &to).container(&container).preserve(preserve).keep_link().await?)
    }

    async fn copy_out(&self, session: &Session, pod: &PodName) -> Result<()> {
        let (pod, container) = self.reach(session, pod).await?;
        let (retries, (complain, complaints)) = (self.retries, mpsc::channel());
        let resuming =
            move |retry, bytes| drop(print::line(format!("Resuming copy at {bytes} bytes, retry {retry}/{retries}")));
        let copy = pod
            .copy_out(&self.source.path, &self.target.path)
            .container(&container)
            .contents_only()
            .retries(retries.try_into().unwrap_or(u32::MAX), resuming)
            .on_skip(|path: &Path| {
                print::warning(format_args!("{path:?} is left out: it is a link, a pipe or a device"))
            })
            .on_incomplete(move |failure| drop(complain.send(failure)));
        let Some(()) = unless_interrupted(session, copy).await? else { return Ok(()) };
        let Ok(failure) = complaints.try_recv() else { return Ok(()) };
        print::warning(format_args!("what tar could read is in {:?}", self.target.path));
        match tar_code(&failure) {
            Some(FILE_CHANGED) => print::warning(failure.message()),
            _ => return Err(failure.into()),
        }
        Ok(())
    }

    /// The pod and its container.
    async fn reach(&self, session: &Session, pod: &PodName) -> Result<(Named<Pod>, String)> {
        let client = session.client().await?;
        let handle = client.pods().within(pod.namespace.as_deref().unwrap_or(client.namespace())).named(&pod.name);
        let pod = pods::to_enter(session, handle.untyped().require().await?, Duration::ZERO).await?;
        // kubectl tells of its choice on stdout if it copies out of the pod.
        let tell = |choice| if self.source.pod.is_some() { drop(print::line(choice)) } else { print::note(choice) };
        Ok((handle, pods::container(&pod, self.container.as_deref(), tell)?.to_owned()))
    }
}

/// After a signal, the copy gets time to remove the part that has arrived.
async fn unless_interrupted(session: &Session, copy: CopyOut) -> Result<Option<()>> {
    let (stop, stopped) = oneshot::channel::<()>();
    let mut copy = pin!(copy.until(stopped));
    let outcome = Signals::catch_all()?.interrupting(session, &mut copy).await;
    if outcome.is_none() {
        drop(stop);
        tokio::time::timeout(GRACE, copy).await.ok();
    }
    Ok(outcome.transpose()?)
}

fn tar_code(error: &kubeloom::Error) -> Option<i32> {
    Some(error.source()?.downcast_ref::<TarFailure>()?.exit_code)
}

impl FromStr for Place {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let (pod, path) = match text.split_once(':') {
            None => (None, text.to_owned()),
            // kubectl takes the paths of Windows in a pod too.
            Some((pod, path)) => (Some(pod.parse()?), path.replace('\\', "/")),
        };
        match path.trim_end_matches('/') {
            _ if path.is_empty() => Err("the path may not be empty"),
            "" => Ok(Self { pod, path }),
            trimmed => Ok(Self { pod, path: trimmed.into() }),
        }
    }
}

impl FromStr for PodName {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let (namespace, name) = text.split_once('/').unwrap_or(("", text));
        if name.is_empty() || name.contains('/') {
            return Err("expected POD or NAMESPACE/POD before the colon");
        }
        Ok(Self { namespace: (!namespace.is_empty()).then(|| namespace.into()), name: name.into() })
    }
}
