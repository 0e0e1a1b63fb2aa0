//! Which pod a connection goes to.

use std::rc::Rc;
use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use kubeloom::{ErrorKind, Named, Object};
use kubeloom_api::json::ValueExt;
use kubeloom_api::readiness::{condition, is_being_deleted};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};

use crate::error::{Error, Result};
use crate::session::Session;
use crate::{pods, print};

/// How often the next pod is looked for, while a connection waits for it.
const POLL: Duration = Duration::from_millis(250);

pub struct Route<'a> {
    session: &'a Session,
    target: &'a str,
    patience: Duration,
    reconnects: bool,
    /// Held during a search, so that there is one however many connections wait.
    current: Mutex<Rc<Destination>>,
}

pub struct Destination {
    /// What the command names.
    subject: Object,
    pod: Object,
    handle: Named<Pod>,
}

impl<'a> Route<'a> {
    pub async fn find(session: &'a Session, target: &'a str, patience: Duration, reconnects: bool) -> Result<Self> {
        let first = Destination::choose(session, target, patience).await?;
        Ok(Self { session, target, patience, reconnects, current: Mutex::new(first.into()) })
    }

    /// The same pod for as long as it runs. A tunnel goes by name, so only its uid tells it from its successor.
    pub async fn destination(&self) -> Result<Rc<Destination>> {
        let (started, current) = (Instant::now(), self.current.lock().await.clone());
        let problem = match current.handle.untyped().get().await {
            Ok(Some(pod)) if pod.at("metadata.uid") == current.pod.at("metadata.uid") => match check_running(&pod) {
                Ok(()) if !(self.reconnects && is_being_deleted(&pod)) => return Ok(current),
                Ok(()) => Error::usage(format!("pod/{} is being deleted", pod.name())),
                Err(problem) => problem,
            },
            Ok(_) => Error::usage(format!("pod/{} is gone", current.pod.name())),
            Err(error) if error.is_outage() => error.into(),
            Err(error) => return Err(error.into()),
        };
        if !self.reconnects {
            return Err(problem);
        }
        let mut latest = self.current.lock().await;
        if Rc::ptr_eq(&latest, &current) {
            print::note(format_args!("{problem}; waiting for a pod"));
            *latest = self.successor(started).await?.into();
            print::note(format_args!("Connections now go to pod/{}", latest.pod.name()));
        }
        Ok(latest.clone())
    }

    /// A pod that is ready, or when time is up one that runs.
    async fn successor(&self, started: Instant) -> Result<Destination> {
        loop {
            match Destination::choose(self.session, self.target, POLL).await {
                Ok(next) if is_serving(&next.pod) => return Ok(next),
                last if started.elapsed() >= self.patience => {
                    let (target, patience) = (self.target, self.patience);
                    return match last {
                        // Its message would tell of the last look alone.
                        Err(Error::Client(error)) if error.kind() == ErrorKind::Timeout => {
                            Err(Error::usage(format!("{target} has no pod after {patience:?}")))
                        }
                        last => last.and_then(|it| check_running(&it.pod).map(|()| it)),
                    };
                }
                _ => sleep(POLL).await,
            }
        }
    }
}

impl Destination {
    async fn choose(session: &Session, target: &str, patience: Duration) -> Result<Self> {
        let subject = pods::target(session, target).await?;
        let found = pods::of(session, subject.clone(), patience).await?;
        let pod = found.into_iter().min_by_key(|pod| (!is_serving(pod), check_running(pod).is_err()));
        let pod = pod.ok_or_else(|| Error::usage(format!("{target} has no pod")))?;
        Ok(Self { subject, handle: session.client().await?.pods().named(pod.name()), pod })
    }

    pub fn pod(&self) -> &Named<Pod> {
        &self.handle
    }

    /// The number that a port has for the user, and in the pod.
    pub fn port(&self, wanted: &str) -> Result<(u16, u16)> {
        let is_service = self.subject.kind() == "Service";
        let number = if is_service { &self.subject } else { &self.pod }.tcp_port(wanted)?;
        if number == 0 {
            return Err(Error::usage("the port to forward to may not be 0"));
        }
        // The clients of a headless Service reach the pod itself, at the port that they ask for.
        let is_direct = self.subject.at("spec.clusterIP") == "None"
            && self.subject.at("spec.ports").items().iter().any(|it| it["port"] == number);
        Ok((number, if is_service && !is_direct { self.subject.target_port(number, &self.pod)? } else { number }))
    }
}

fn check_running(pod: &Object) -> Result<()> {
    match pod.at("status.phase").text() {
        "Running" => Ok(()),
        phase => Err(Error::usage(format!("pod/{} is not running, but {phase}", pod.name()))),
    }
}

fn is_serving(pod: &Object) -> bool {
    check_running(pod).is_ok() && condition(pod, "Ready", "True").is_some() && !is_being_deleted(pod)
}
