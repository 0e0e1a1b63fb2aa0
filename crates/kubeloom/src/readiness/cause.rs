//! Why a workload has failed. Its own status says only that it has; the image or the exit code is in its pods.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::StreamExt;
use kubeloom_api::json::ValueExt;
use tokio::time::timeout;

use super::obstacle::{beside, pods_of};
use super::{Readiness, explanation, is_being_deleted, is_ended_job, is_job, pod};
use crate::{Client, Event, Named, Object, Selection};

/// The time for all the searches of a wait. Its own is up by now, or the outcome is known.
pub(crate) const SEARCH: Duration = Duration::from_secs(5);
/// A watch does not say when it has replayed all that is past.
const END_OF_HISTORY: Duration = Duration::from_millis(300);
const LAST_LINES: u32 = 10;
const MAX_LOG_BYTES: u64 = 4096;

/// For each Job by UID, the last revision at which it had not failed. A Job that gives up deletes its running pods, and
/// only the history since then has them.
#[derive(Clone, Default)]
pub(crate) struct Clues(BTreeMap<String, String>);

impl Clues {
    pub fn note(&mut self, object: &Object) {
        if is_job(object) && matches!(Readiness::of(object), Readiness::InProgress(_)) {
            let [uid, revision] = ["uid", "resourceVersion"].map(|field| object["metadata"][field].text().to_owned());
            self.0.insert(uid, revision);
        }
    }
}

impl Named<Object> {
    /// What holds `object` back or made it fail, beyond what its status says. What the account may not read is left out
    /// of the search.
    pub(crate) async fn cause(&self, object: &Object, clues: &Clues) -> Option<String> {
        let client = &self.address.client;
        match (Readiness::of(object), object.api_version(), object.kind()) {
            (Readiness::InProgress(_), ..) => self.obstacle(object).await,
            _ if is_being_deleted(object) && !is_ended_job(object) => None,
            (Readiness::Failed(_), "v1", "Pod") => last_words(client, object).await,
            (Readiness::Failed(_), "batch/v1", "Job") => of_job(client, object, clues).await,
            (Readiness::Failed(_), ..) => match of_crash(client, object).await {
                None => self.obstacle(object).await,
                crash => crash,
            },
            _ => None,
        }
    }

    /// How the last attempt of `object` failed, if it is in progress and tries again.
    pub(crate) async fn last_crash(&self, object: &Object) -> Option<String> {
        let client = &self.address.client;
        match (Readiness::of(object), object.api_version(), object.kind()) {
            (Readiness::InProgress(_), "v1", "Pod") => Some(with_log(client, object, pod::crash(object)?).await),
            (Readiness::InProgress(_), ..) => of_crash(client, object).await,
            _ => None,
        }
    }
}

/// How the newest pod that has crashed ended, and the end of its log. A pod of the old revision is not to blame while a
/// newer one is stuck.
async fn of_crash(client: &Client, workload: &Object) -> Option<String> {
    let pods = pods_of(client, workload)?.list().await.ok()?;
    let unready = pods.iter().filter(|pod| !Readiness::of(pod).is_success() && !is_being_deleted(pod));
    let pod = newest(unready.filter(|pod| pod::crashed(pod).is_some() || pod::trouble(pod).is_some()))?;
    Some(with_log(client, pod, pod::trouble(pod).or_else(|| pod::crash(pod))?).await)
}

async fn of_job(client: &Client, job: &Object, clues: &Clues) -> Option<String> {
    let selection = pods_of(client, job)?;
    let pods = selection.list().await.ok()?;
    let failed = pods.iter().filter(|pod| pod.at("status.phase") == "Failed" && !is_being_deleted(pod));
    if let Some(pod) = newest(failed) {
        return Some(with_log(client, pod, pod::failure(pod)).await);
    }
    let past = match clues.0.get(job.at("metadata.uid").text()) {
        Some(revision) => history(&selection, revision).await,
        None => Vec::new(),
    };
    // The exit code of a pod that is being deleted may be only that of its being stopped.
    let crash = |pod: &Object| if is_being_deleted(pod) { pod::earlier_crash(pod) } else { pod::crash(pod) };
    let blamed = past.iter().chain(&pods).filter_map(|pod| Some((pod, pod::trouble(pod).or_else(|| crash(pod))?)));
    // Each pod is without a node for a moment, which is to blame only if that is how it stayed.
    let is_placed = |pod: &Object| past.iter().chain(&pods).any(|it| it.name() == pod.name() && has_node(it));
    match blamed.rev().find(|(pod, _)| has_node(pod) || !is_placed(pod)) {
        Some((pod, why)) => Some(with_log(client, pod, why).await),
        None => telling_warning(client, job).await,
    }
}

async fn history(pods: &Selection<Object>, revision: &str) -> Vec<Object> {
    let (mut events, mut states) = (pods.list().watch_since(revision), Vec::new());
    while let Ok(Some(Ok(Event::Added(pod) | Event::Modified(pod) | Event::Deleted(pod)))) =
        timeout(END_OF_HISTORY, events.next()).await
    {
        states.push(pod);
    }
    states
}

/// Events outlast their pods. Of a Job's they tell only by name: its own, perhaps an index, and five characters.
async fn telling_warning(client: &Client, job: &Object) -> Option<String> {
    let events =
        beside(client, "v1", "events", job).with_field("type", "Warning").with_field("involvedObject.kind", "Pod");
    let is_its_pod = |name: &str| {
        let Some(rest) = name.strip_prefix(job.name()).and_then(|rest| rest.strip_prefix('-')) else { return false };
        let (index, suffix) = rest.split_once('-').unwrap_or(("0", rest));
        suffix.len() == 5 && index.parse::<u32>().is_ok()
    };
    let events = events.list().await.ok()?;
    let own = events.iter().filter(|event| {
        is_its_pod(event.at("involvedObject.name").text())
            && event["lastTimestamp"].text() >= job.at("metadata.creationTimestamp").text()
    });
    // A kubelet follows the warning that names the image with shorter ones.
    let event = own.max_by_key(|event| event["message"].text().len())?;
    Some(format!("pod {}: {}", event.at("involvedObject.name").text(), explanation(event)))
}

fn has_node(pod: &Object) -> bool {
    !pod.at("spec.nodeName").is_blank()
}

fn newest<'a>(pods: impl Iterator<Item = &'a Object>) -> Option<&'a Object> {
    pods.max_by_key(|pod| pod.at("metadata.creationTimestamp").text())
}

pub(super) async fn with_log(client: &Client, pod: &Object, why: String) -> String {
    let words = last_words(client, pod).await.map(|words| format!("; {words}"));
    format!("pod {}: {why}{}", pod.name(), words.unwrap_or_default())
}

pub(super) async fn last_words(client: &Client, pod: &Object) -> Option<String> {
    let logs = client.pods().within(pod.namespace()?).named(pod.name()).logs();
    let logs = logs.container(pod::crashed(pod)?["name"].text()).tail(LAST_LINES).limit_bytes(MAX_LOG_BYTES);
    // An exit code without the log is better than neither.
    let lines: String = timeout(SEARCH / 2, logs).await.ok()?.ok()?.lines().flat_map(|line| ["\n    ", line]).collect();
    (!lines.is_empty()).then(|| format!("its log ends with:{lines}"))
}
