//! Which pods are read, and until when.

use std::future::pending;
use std::pin::pin;

use futures_util::future::{self, TryFutureExt};
use futures_util::{StreamExt, TryStreamExt, stream};
use kubeloom_api::json::ValueExt;
use kubeloom_api::readiness::{is_ended_job, is_ended_pod};
use tokio::sync::mpsc;

use super::container::Shared;
use super::lines::{Report, Sink};
use super::options::Options;
use super::roster::Roster;
use super::runs;
use crate::handles::{Address, Step, Watcher};
use crate::{Error, ErrorKind, Event, Named, Object, Result, Selection};

/// Reads the logs of the pod, the workload or the selection of pods at `address`.
pub(super) async fn read(address: Address, options: Options, sink: Sink) -> Result<()> {
    check(&address, &options)?;
    let options = Options { follow: options.follow && !options.previous, ..options };
    let at_once = if options.follow { None } else { Some(1) };
    let (started, mut readers) = mpsc::unbounded_channel();
    let shared = Shared::new(address.client.clone(), options, sink);
    let reading = stream::poll_fn(|context| readers.poll_recv(context)).map(Ok);
    let finding = find(address, &shared, Roster::new(shared.clone(), started));
    future::try_join(finding, reading.try_for_each_concurrent(at_once, runs::read)).await.map(drop)
}

fn check(address: &Address, options: &Options) -> Result<()> {
    let (problem, hint) = if address.has_blank_selector() {
        ("the selector is empty, so it would read the logs of all pods", "if that is meant, use `all().logs()`")
    } else if options.since.is_some() && options.since_time.is_some() {
        ("a log cannot begin at both `since` and `since_time`", "give one of them")
    } else if options.limit_bytes.is_some() {
        ("`limit_bytes` does not apply to lines", "stop reading them when there are enough")
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::Invalid, problem).with_hint(hint))
}

/// Tells the roster of the pods until there can be no more.
async fn find(address: Address, shared: &Shared, mut roster: Roster) -> Result<()> {
    let sink = &shared.sink;
    let (selection, mut subject) = match address.name {
        Some(_) => {
            let subject = Subject::find(Named::at(address), sink).await?;
            (subject.selection()?, Some(subject))
        }
        None => (Selection::at(address), None),
    };
    let owner = subject.as_ref().map(|subject| subject.object.clone());
    let mut pods = Pods { watcher: Watcher::new(selection.list()), owner };
    let first = pods.list(sink).await?;
    check_container(&first, &shared.options)?;
    roster.begin(&first);
    sink.send(Report::Listed).await;
    if !shared.options.follow {
        return Ok(());
    }
    let ending = async {
        match &mut subject {
            Some(subject) => subject.end(sink).await,
            None => pending().await,
        }
    };
    future::select(pin!(ending), pin!(pods.follow(&mut roster, sink))).await.factor_first().0?;
    // The watch of the pods may be behind that of their owner.
    pods.watcher = Watcher::new(selection.list());
    pods.list(sink).map_ok(|last| roster.replace(&last)).await
}

fn check_container(pods: &[Object], options: &Options) -> Result<()> {
    let (Some(wanted), Some(first)) = (&options.container, pods.first()) else { return Ok(()) };
    if pods.iter().flat_map(Object::container_names).any(|name| name == wanted) {
        return Ok(());
    }
    let names = first.container_names().collect::<Vec<_>>().join(", ");
    Err(Error::new(ErrorKind::Invalid, format!("there is no container {wanted:?}"))
        .with_hint(format!("the pod {:?} has {names}", first.name())))
}

/// The pod or the workload whose logs were asked for.
struct Subject {
    named: Named<Object>,
    object: Object,
    watcher: Watcher<Object>,
}

impl Subject {
    async fn find(named: Named<Object>, sink: &Sink) -> Result<Self> {
        let mut watcher = Watcher::new(named.selection().list());
        match listed(&mut watcher, sink).await?.pop() {
            Some(object) => Ok(Self { named, object, watcher }),
            None => {
                let message = format!("there is no {} {:?}", named.resource().kind, named.name());
                Err(Error::new(ErrorKind::NotFound, message))
            }
        }
    }

    fn selection(&self) -> Result<Selection<Object>> {
        if self.object.kind() == "Pod" {
            return Ok(self.named.selection());
        }
        let pods = self.named.address.client.pods().within(self.named.namespace().unwrap_or_default());
        Ok(pods.untyped().matching(&self.object.pod_selector()?))
    }

    /// Waits until it has finished or is gone.
    async fn end(&mut self, sink: &Sink) -> Result<()> {
        while !has_finished(&self.object) {
            let current = match next_event(&mut self.watcher, sink).await? {
                Event::Listed(mut found) => found.pop(),
                Event::Added(object) | Event::Modified(object) => Some(object),
                Event::Deleted(_) => None,
            };
            match current.filter(|it| it.at("metadata.uid") == self.object.at("metadata.uid")) {
                Some(current) => self.object = current,
                None => break,
            }
        }
        Ok(())
    }
}

fn has_finished(subject: &Object) -> bool {
    subject.kind() == "Pod" && is_ended_pod(subject) || is_ended_job(subject)
}

struct Pods {
    watcher: Watcher<Object>,
    /// What they must be or belong to. Its selector may match the pods of others too.
    owner: Option<Object>,
}

impl Pods {
    async fn list(&mut self, sink: &Sink) -> Result<Vec<Object>> {
        listed(&mut self.watcher, sink).await.map(|all| self.own(all))
    }

    /// Ends only with a refusal.
    async fn follow(&mut self, roster: &mut Roster, sink: &Sink) -> Result<()> {
        loop {
            match next_event(&mut self.watcher, sink).await? {
                Event::Listed(all) => roster.replace(&self.own(all)),
                Event::Added(pod) | Event::Modified(pod) if self.owns(&pod) => roster.update(&pod),
                Event::Added(pod) | Event::Modified(pod) | Event::Deleted(pod) => roster.remove(&pod),
            }
        }
    }

    fn own(&self, all: Vec<Object>) -> Vec<Object> {
        all.into_iter().filter(|pod| self.owns(pod)).collect()
    }

    fn owns(&self, pod: &Object) -> bool {
        let Some(owner) = &self.owner else { return true };
        let mut controllers = pod.at("metadata.ownerReferences").items().iter().filter(|it| it["controller"].flag());
        match owner.kind() {
            "Pod" => pod.at("metadata.uid") == owner.at("metadata.uid"),
            "Service" => true,
            "Deployment" => controllers.any(|it| it["kind"] == "ReplicaSet"),
            _ => controllers.any(|it| it["uid"] == *owner.at("metadata.uid")),
        }
    }
}

/// The first event of a new watcher.
async fn listed(watcher: &mut Watcher<Object>, sink: &Sink) -> Result<Vec<Object>> {
    loop {
        if let Event::Listed(objects) = next_event(watcher, sink).await? {
            return Ok(objects);
        }
    }
}

async fn next_event(watcher: &mut Watcher<Object>, sink: &Sink) -> Result<Event<Object>> {
    loop {
        match watcher.next().await? {
            Step::Event(event) => return Ok(event),
            Step::Setback(error) => sink.send(Report::Setback(error, watcher.outage().duration())).await,
            Step::Misfit(error) => return Err(error),
            Step::Connected => {}
        }
    }
}
