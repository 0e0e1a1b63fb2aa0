//! A server with one pod of one container, whose logs it serves as a kubelet does. It runs on paused time.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream;
use http::{Response, Uri};
use jiff::{SignedDuration, Timestamp};
use kubeloom::{Client, Logs};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::network::{Chunks, client_of, reset};

pub fn at(millis: i64) -> Timestamp {
    Timestamp::from_second(1_900_000_000).unwrap() + SignedDuration::from_millis(millis)
}

pub async fn pass(seconds: u64) {
    tokio::time::sleep(Duration::from_secs(seconds)).await;
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stage {
    #[default]
    Running,
    BackingOff,
    Succeeded,
    Deleted,
}

#[derive(Default)]
pub struct Node {
    pub runs: Vec<Vec<(Timestamp, String)>>,
    pub stage: Stage,
    /// Which of the pods with this name it is.
    pub uid: u8,
    /// The pod that the API server shows, while that is behind the node.
    pub stale: Option<Value>,
    /// Breaks every connection.
    pub is_down: bool,
    /// What the kubelet answers in place of a log.
    pub answer: Option<(u16, &'static str)>,
    /// Raising it ends the open logs cleanly.
    pub hang_ups: u32,
    /// How often the log has been asked for.
    pub reads: AtomicU32,
}

impl Node {
    pub fn print(&mut self, millis: i64, text: &str) {
        self.runs.last_mut().unwrap().push((at(millis), text.into()));
    }

    pub fn restart(&mut self) {
        self.runs.push(vec![]);
        self.stage = Stage::Running;
    }

    pub fn pod(&self) -> Value {
        let (run, id) = (self.runs.len() - 1, |run| format!("cri://{}-{run}", self.uid));
        let ended = |run| json!({"terminated": {"containerID": id(run)}});
        let (phase, state, last) = match self.stage {
            Stage::Running => ("Running", json!({"running": {}}), run.checked_sub(1).map(ended)),
            Stage::BackingOff => ("Running", json!({"waiting": {}}), Some(ended(run))),
            Stage::Succeeded => ("Succeeded", ended(run), run.checked_sub(1).map(ended)),
            Stage::Deleted => return Value::Null,
        };
        let status =
            json!({"name": "app", "containerID": id(run), "restartCount": run, "state": state, "lastState": last});
        self.stale.clone().unwrap_or(json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": "web", "namespace": "default", "uid": self.uid.to_string(), "resourceVersion": "1"},
            "spec": {"containers": [{"name": "app"}]},
            "status": {"phase": phase, "containerStatuses": [status]},
        }))
    }
}

#[derive(Clone)]
pub struct Kubelet(watch::Sender<Node>);

impl Kubelet {
    pub fn new() -> Self {
        Self(watch::Sender::new(Node { runs: vec![vec![]], ..Node::default() }))
    }

    pub fn act(&self, change: impl FnOnce(&mut Node)) {
        self.0.send_modify(change);
    }

    pub fn reads(&self) -> u32 {
        self.0.borrow().reads.load(Ordering::Relaxed)
    }

    pub fn client(&self) -> Client {
        let kubelet = self.clone();
        client_of(move |request| std::future::ready(kubelet.answer(request.uri()).ok_or_else(reset)))
    }

    pub fn logs(&self) -> Logs {
        self.client().pods().named("web").logs()
    }

    fn answer(&self, uri: &Uri) -> Option<Response<Chunks>> {
        let query: HashMap<_, _> = form_urlencoded::parse(uri.query().unwrap_or("").as_bytes()).into_owned().collect();
        let node = self.0.borrow();
        let (pod, whole) = (node.pod(), |body: String| stream::iter([Ok(Bytes::from(body))]).boxed());
        let refusal = |code: u16, reason: &str| {
            let status = json!({"kind": "Status", "reason": reason, "message": reason, "details": {"name": "web"}});
            (code, whole(status.to_string()))
        };
        let (code, body) = match (uri.path().rsplit('/').next()?, node.answer) {
            _ if node.is_down => return None,
            ("pods", _) if query.contains_key("watch") => (200, self.changes()),
            ("pods", _) => {
                let items = Vec::from_iter(pod.as_object());
                (200, whole(json!({"metadata": {"resourceVersion": "1"}, "items": items}).to_string()))
            }
            _ if pod.is_null() => refusal(404, "NotFound"),
            ("web", _) => (200, whole(pod.to_string())),
            (_, Some((200, text))) => (200, whole(text.into())),
            (_, Some((code, reason))) => refusal(code, reason),
            (_, None) => (200, self.log(&node, &query)),
        };
        Response::builder().status(code).body(body).ok()
    }

    /// Each new state of the pod, beginning with the present one.
    fn changes(&self) -> Chunks {
        let states = stream::unfold((self.0.subscribe(), None), |(mut node, seen)| async move {
            let (pod, is_down) =
                node.wait_for(|it| it.is_down || Some(it.pod()) != seen).await.map(|it| (it.pod(), it.is_down)).ok()?;
            let event = match &pod {
                Value::Null => json!({"type": "ERROR", "object": {"kind": "Status", "code": 410}}),
                pod => json!({"type": "MODIFIED", "object": pod}),
            };
            Some((if is_down { Err(reset()) } else { Ok(format!("{event}\n").into()) }, (node, Some(pod))))
        });
        states.boxed()
    }

    fn log(&self, node: &Node, query: &HashMap<String, String>) -> Chunks {
        node.reads.fetch_add(1, Ordering::Relaxed);
        let run = node.runs.len() - 1 - usize::from(query.contains_key("previous") && node.stage != Stage::BackingOff);
        let since = query.get("sinceTime").map_or(Timestamp::MIN, |time| time.parse().unwrap());
        assert!(since == Timestamp::MIN || since.subsec_nanosecond() == 0);
        let first = query.get("tailLines").map_or(0, |tail| node.runs[run].len().saturating_sub(tail.parse().unwrap()));
        let (follows, hang_ups) = (query.contains_key("follow"), node.hang_ups);
        let is_over = move |node: &Node| {
            !follows || node.hang_ups != hang_ups || node.runs.len() != run + 1 || node.stage != Stage::Running
        };
        let lines = stream::unfold((self.0.subscribe(), first), move |(mut receiver, next)| async move {
            let node = receiver.wait_for(|it| it.is_down || is_over(it) || next < it.runs[run].len()).await.ok()?;
            let chunk = match node.is_down {
                true => Err(reset()),
                false => {
                    let (time, text) = node.runs.get(run)?.get(next).filter(|_| node.hang_ups == hang_ups)?;
                    Ok(if *time < since { Bytes::new() } else { format!("{time:.9} {text}").into() })
                }
            };
            drop(node);
            Some((chunk, (receiver, next + 1)))
        });
        lines.boxed()
    }
}
