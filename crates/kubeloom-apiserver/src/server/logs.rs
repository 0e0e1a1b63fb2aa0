//! A pod's `log` subresource.

use std::sync::Arc;

use futures_util::stream;
use http::StatusCode;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{FieldError, Problem, Qualified, Status};
use kubeloom_api::time::{after, to_the_second};
use kubeloom_api::value::Value;
use kubeloom_kinds::resources::PODS;
use kubeloom_store::{NAME, Object, Selector, Store, Watch};
use tokio::sync::watch::{self, Receiver};

use super::Body;
use super::handler::Handler;
use super::reply::{self, Reply};
use super::websocket::Relay;
use crate::logs::Log;

impl Handler<'_> {
    pub fn log(&self) -> Result<Reply, Status> {
        let (query, registry, since) = (self.request.query, &self.server.registry, self.log_since()?);
        self.check_log_options()?;
        let stored = self.call.get(self.name)?;
        let pod = stored.to_value();
        self.check_container(&pod, self.request.query.text("container"))?;
        if pod["spec"]["nodeName"].is_blank() {
            return Ok(reply::text(StatusCode::NO_CONTENT, ""));
        }
        let container = match query.text("container") {
            "" => pod["spec"]["containers"][0]["name"].text(),
            named => named,
        };
        let id = run_to_show(&pod, container, query.flag("previous")).map_err(Status::bad_request)?;
        let log = self.server.logs.find(&stored.uid, id).unwrap_or_else(|| watch::channel(Log::default()).1);
        let position = log.borrow().seek(query.number("tailLines")?.unwrap_or(usize::MAX), since);
        let allowance = query.number("limitBytes")?.unwrap_or(usize::MAX);
        let mut reader = Reader { log, position, allowance, timestamps: query.flag("timestamps") };
        let body = if query.flag("follow") && is_running(&pod["status"], id) {
            let own = Selector::within(stored.namespace()).field(NAME, stored.name());
            let follower = Follower {
                reader,
                store: registry.store.clone(),
                pod_changed: registry.store.watch(&stored.resource, &own, stored.revision),
                alive: self.server.alive.clone(),
                pod: stored,
                id: id.into(),
                has_ended: false,
            };
            Body::stream(stream::unfold(follower, |mut it| async { Some((it.next_chunk().await?, it)) }))
        } else {
            Body::whole(reader.read())
        };
        let mut reply = reply::new(StatusCode::OK, "text/plain", body);
        reply.extensions_mut().insert(Relay::of_log(self.request.head)?);
        Ok(reply)
    }

    fn log_since(&self) -> Result<Timestamp, Status> {
        let query = self.request.query;
        match (query.number::<i64>("sinceSeconds")?, query.text("sinceTime")) {
            (Some(seconds), _) => Ok(after(self.call.registry.clock.now(), seconds.saturating_neg())),
            (None, "") => Ok(Timestamp::MIN),
            // Upstream passes only whole seconds on to the kubelet.
            (None, time) => time.parse().map(to_the_second).map_err(|_| {
                Status::bad_request(format!("sinceTime={time:?} is not a time such as 2006-01-02T15:04:05Z"))
            }),
        }
    }

    fn check_log_options(&self) -> Result<(), Status> {
        let (query, mut faults) = (self.request.query, Vec::new());
        let mut at_least = |option, least: i64, detail| {
            let too_low = query.number::<i64>(option)?.filter(|value| *value < least);
            faults.extend(too_low.map(|value| FieldError::new(option, Problem::Invalid(value.to_string()), detail)));
            Ok::<_, Status>(())
        };
        at_least("tailLines", 0, "must be greater than or equal to 0")?;
        at_least("limitBytes", 1, "must be greater than 0")?;
        if query.get("sinceSeconds").is_some() && query.get("sinceTime").is_some() {
            let why = "at most one of `sinceTime` or `sinceSeconds` may be specified";
            faults.push(FieldError::new("[]", Problem::Forbidden, why));
        } else {
            at_least("sinceSeconds", 1, "must be greater than 0")?;
        }
        match faults.as_slice() {
            [] => Ok(()),
            faults => Err(Status::invalid(Qualified { name: "PodLogOptions", group: "" }, self.name, faults)),
        }
    }
}

fn container_statuses(status: &Value) -> impl Iterator<Item = &Value> {
    let lists = ["containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses"];
    lists.into_iter().flat_map(|list| status[list].items())
}

fn is_running(status: &Value, id: &str) -> bool {
    container_statuses(status).any(|own| own["containerID"] == id && own["state"]["running"].is_object())
}

/// The `containerID` of the run whose log is meant, or why there is none.
fn run_to_show<'a>(pod: &'a Value, container: &str, previous: bool) -> Result<&'a str, String> {
    let subject = format!("container {container:?} in pod {}", pod["metadata"]["name"]);
    let Some(status) = container_statuses(&pod["status"]).find(|own| own["name"] == container) else {
        return Err(format!("{subject} is not available"));
    };
    let (state, last) = (&status["state"], status["lastState"]["terminated"]["containerID"].as_str());
    if previous {
        return last.ok_or_else(|| format!("previous terminated {subject} not found"));
    }
    if state["running"].is_object() {
        return Ok(status["containerID"].text());
    }
    state["terminated"]["containerID"].as_str().or(last).ok_or_else(|| match state["waiting"]["reason"].text() {
        _ if state["terminated"].is_object() => format!("{subject} is terminated"),
        "" => format!("{subject} is waiting to start - no logs yet"),
        "ErrImagePull" => format!("{subject} is waiting to start: image can't be pulled"),
        "ImagePullBackOff" => format!("{subject} is waiting to start: trying and failing to pull image"),
        reason => format!("{subject} is waiting to start: {reason}"),
    })
}

struct Reader {
    log: Receiver<Log>,
    position: usize,
    /// How many more bytes the client wants.
    allowance: usize,
    timestamps: bool,
}

impl Reader {
    /// What has been printed since the last call.
    fn read(&mut self) -> Vec<u8> {
        let log = self.log.borrow_and_update();
        let mut out = log.read(self.position, self.timestamps);
        out.truncate(self.allowance);
        self.position = log.end();
        self.allowance -= out.len();
        out
    }
}

/// Reads on until the pod's status says that the run is over.
struct Follower {
    reader: Reader,
    store: Store,
    /// The last version that was looked at.
    pod: Arc<Object>,
    id: String,
    has_ended: bool,
    pod_changed: Watch,
    alive: Receiver<()>,
}

impl Follower {
    async fn next_chunk(&mut self) -> Option<Vec<u8>> {
        loop {
            // Before reading, so that a run's last words are not missed.
            self.look_at_pod();
            match self.reader.read() {
                out if !out.is_empty() => return Some(out),
                _ if self.has_ended || self.reader.allowance == 0 => return None,
                _ => {}
            }
            tokio::select! {
                Ok(()) = self.reader.log.changed() => {}
                () = self.pod_changed.changed() => {}
                _ = self.alive.changed() => return None,
            }
        }
    }

    fn look_at_pod(&mut self) {
        self.pod_changed.skip();
        match self.store.get(PODS, &self.pod.key) {
            Some(pod) if pod.revision == self.pod.revision => {}
            Some(pod) if is_running(&pod.at("status"), &self.id) => self.pod = pod,
            _ => self.has_ended = true,
        }
    }
}
