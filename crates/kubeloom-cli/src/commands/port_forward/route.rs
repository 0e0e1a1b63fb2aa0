//! Which pod a connection goes to.

use std::rc::Rc;
use std::time::Duration;

use futures_util::stream::{self, BoxStream, Fuse};
use futures_util::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::Pod;
use kubeloom::{ErrorKind, Event, Named, Object, Watch};
use kubeloom_api::json::ValueExt;
use kubeloom_api::readiness::{condition, is_being_deleted};
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

use crate::error::{Error, Result};
use crate::session::Session;
use crate::{pods, print};

type States = Fuse<BoxStream<'static, kubeloom::Result<Object>>>;

pub struct Route<'a> {
    session: &'a Session,
    target: &'a str,
    subject: Named<Object>,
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
        let subject = pods::named(session, target).await?;
        let first = Destination::choose(session, &subject, patience).await?;
        Ok(Self { session, target, subject, patience, reconnects, current: Mutex::new(first.into()) })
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
        let (target, patience) = (self.target, self.patience);
        if let Ok(next) = timeout(patience.saturating_sub(started.elapsed()), self.next_serving()).await {
            return next;
        }
        match Destination::choose(self.session, &self.subject, Duration::ZERO).await {
            // Its message would tell of the last look alone.
            Err(Error::Client(error)) if error.kind() == ErrorKind::Timeout => {
                Err(Error::usage(format!("{target} has no pod after {patience:?}")))
            }
            last => last.and_then(|it| check_running(&it.pod).map(|()| it)),
        }
    }

    /// The subject is watched too, since it may be made anew, or come to select other pods.
    async fn next_serving(&self) -> Result<Destination> {
        let mut subjects = states(self.subject.watch());
        let mut subject = subjects.select_next_some().await?;
        let mut candidates = self.pods_of(&subject).await?;
        loop {
            tokio::select! {
                pod = candidates.select_next_some() => match pod? {
                    pod if is_serving(&pod) => return Destination::new(self.session, subject, pod).await,
                    _ => {}
                },
                next = subjects.select_next_some() => {
                    let former = std::mem::replace(&mut subject, next?);
                    if subject.kind() == "Pod" || subject.at("spec.selector") != former.at("spec.selector") {
                        candidates = self.pods_of(&subject).await?;
                    }
                }
            }
        }
    }

    async fn pods_of(&self, subject: &Object) -> Result<States> {
        Ok(match subject.kind() {
            "Pod" => stream::iter([Ok(subject.clone())]).chain(stream::pending()).boxed().fuse(),
            _ => states(self.session.client().await?.pods().untyped().matching(&subject.pod_selector()?).watch()),
        })
    }
}

impl Destination {
    async fn choose(session: &Session, subject: &Named<Object>, patience: Duration) -> Result<Self> {
        let subject = subject.require().await?;
        let pod = pods::best(session, subject.clone(), patience).await?;
        Self::new(session, subject, pod).await
    }

    async fn new(session: &Session, subject: Object, pod: Object) -> Result<Self> {
        Ok(Self { subject, handle: pods::handle(session, &pod).await?, pod })
    }

    pub fn pod(&self) -> &Named<Pod> {
        &self.handle
    }

    /// The number that a port has for the user, and in the pod.
    pub fn port(&self, wanted: &str) -> Result<(u16, u16)> {
        let is_service = self.subject.kind() == "Service";
        let number = if is_service { &self.subject } else { &self.pod }.tcp_port(wanted)?;
        Ok((number, if is_service { self.subject.target_port(number, &self.pod)? } else { number }))
    }
}

/// Each state that the watched objects come to be in. It outlasts an outage, and never ends.
fn states(watch: Watch<Object>) -> States {
    let objects = watch.map(|event| match event {
        Ok(Event::Listed(all)) => Ok(all),
        Ok(Event::Added(one) | Event::Modified(one)) => Ok(vec![one]),
        Err(error) if !error.is_outage() => Err(error),
        Ok(Event::Deleted(_)) | Err(_) => Ok(Vec::new()),
    });
    objects.map_ok(|objects| stream::iter(objects).map(Ok)).try_flatten().chain(stream::pending()).boxed().fuse()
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
