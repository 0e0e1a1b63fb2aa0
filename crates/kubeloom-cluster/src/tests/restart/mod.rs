//! A kill at any moment: each test plays a piece of work, then restarts a cluster from the state after every commit
//! on the way, lets it finish the work, and requires the same outcome. `--nocapture` counts the restarts.
//!
//! A fork from before each step has to reach that outcome too.

mod credentials;
mod damage;
mod deletion;
mod displacement;
mod jobs;
mod manifests;
mod misfits;
mod pods;
mod policies;
mod quota;
mod services;
mod state;
mod step;
mod storage;
mod workloads;

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use jiff::Timestamp;
use kubeloom_apiserver::auth::Secrets;
use kubeloom_apiserver::{Catalog, Clock};
use kubeloom_store::Change;

use state::State;
use step::Step;

use crate::Cluster;
use crate::bootstrap::Snapshot;
use crate::disk::{decode, encode, row_key};

const EPOCH: Timestamp = Timestamp::constant(1_893_456_000, 0);
const RETRY_AFTER: Duration = Duration::from_secs(180);

/// What a data folder holds.
#[derive(Clone)]
struct Folder {
    secrets: Secrets,
    nodes: usize,
    revision: u64,
    time: Timestamp,
    rows: BTreeMap<String, Vec<u8>>,
    /// Of all the objects that it holds or has held.
    uids: HashSet<String>,
}

impl Folder {
    async fn of_new_cluster(nodes: usize) -> Self {
        let cluster = Cluster::builder().nodes(nodes).seed(1).manual_clock_at(EPOCH).start().await.unwrap();
        Self::of(&cluster, nodes)
    }

    fn of(cluster: &Cluster, nodes: usize) -> Self {
        let plane = &cluster.plane;
        let objects = plane.store.contents("");
        let rows = objects.iter().map(|object| (row_key(object), encode(object))).collect();
        Self {
            secrets: plane.api.keys.secrets().clone(),
            nodes,
            revision: plane.store.revision(),
            time: plane.clock.now(),
            rows,
            uids: objects.iter().map(|object| object.uid.to_string()).collect(),
        }
    }

    /// Most of a restart's time would go into reading defaults that no piece of work touches.
    fn without_bystanders(mut self) -> Self {
        let bystanders = [".rbac.authorization.k8s.io/", "apiservices.", "componentstatuses/", "/kube-"];
        self.rows.retain(|key, _| key.contains("/default/") || !bystanders.iter().any(|part| key.contains(part)));
        self
    }

    fn commit(&mut self, change: &Change, time: Timestamp) {
        (self.revision, self.time) = (change.revision, time);
        self.uids.insert(change.latest().uid.to_string());
        match change.current() {
            Some(object) => self.rows.insert(row_key(object), encode(object)),
            None => self.rows.remove(&row_key(change.latest())),
        };
    }

    /// Pod rules are not kept, so those that the steps in `taken` left in force are given again.
    async fn start<'a>(&self, taken: impl IntoIterator<Item = &'a Step>) -> Cluster {
        let catalog = Catalog::builtin();
        let records = self.rows.iter().map(|(key, json)| decode(catalog, key, json).unwrap()).collect();
        let Self { nodes, revision, time, .. } = *self;
        let snapshot = Snapshot { secrets: self.secrets.clone(), nodes, revision, time, records };
        let builder =
            step::rules_after(taken).into_iter().fold(Cluster::builder().seed(1), |it, rule| it.pod_rule(rule));
        builder.start_from(Clock::manual(EPOCH), Some(snapshot), None).await.unwrap()
    }
}

/// A piece of work on a cluster of one node. Gives the state after each of its `steps`.
async fn play<const N: usize>(set_up: &[Step], steps: [Step; N]) -> [State; N] {
    play_on(Folder::of_new_cluster(1).await.without_bystanders(), set_up, steps).await
}

/// A restart falls in one of the `steps`. It has to reach the same state by the end of that step, and of the last.
async fn play_on<const N: usize>(origin: Folder, set_up: &[Step], steps: [Step; N]) -> [State; N] {
    let cluster = origin.start([]).await;
    for step in set_up {
        step.take(&cluster).await;
    }
    let mut folder = Folder::of(&cluster, origin.nodes);
    let (sender, commits) = mpsc::channel();
    let (clock, begun) = (Arc::clone(&cluster.plane.clock), folder.revision);
    cluster.plane.store.follow("", move |it| it.revision <= begun || sender.send((it.clone(), clock.now())).is_ok());
    let (mut stretches, mut states, mut snapshots) = (Vec::new(), Vec::new(), Vec::new());
    for step in &steps {
        snapshots.push(cluster.snapshot().await.unwrap());
        step.take(&cluster).await;
        stretches.push((Vec::from_iter(commits.try_iter()), cluster.plane.clock.now()));
        states.push(State::of(&cluster));
    }

    for (index, snapshot) in snapshots.iter().enumerate() {
        let fork = snapshot.fork().await.unwrap();
        let uids = Folder::of(&fork, origin.nodes).uids;
        for (step, state) in steps.iter().zip(&states).skip(index) {
            step.take(&fork).await;
            State::of(&fork).assert_same(state, &uids, &format!("in a fork from before step {index}"));
        }
    }
    for (index, (commits, end)) in stretches.iter().enumerate() {
        let (taken, remaining) = steps.split_at(index + 1);
        let mut is_answered = false;
        for (change, time) in commits {
            folder.commit(change, *time);
            let moment = format!("revision {} ({}) in step {index}", change.revision, row_key(change.latest()));
            let cluster = folder.start(set_up.iter().chain(taken)).await;
            is_answered |= steps[index].is_done_with(change);
            if !is_answered {
                // The client tries again, once whatever its first try had reserved has lapsed.
                cluster.advance(RETRY_AFTER).await;
                for step in &steps[index..] {
                    step.take(&cluster).await;
                }
                let [found, expected] = [&State::of(&cluster), &states[N - 1]].map(State::without_times);
                found.assert_same(&expected, &folder.uids, &format!("after a restart at {moment} and a second try"));
                continue;
            }
            cluster.advance(end.duration_since(*time).unsigned_abs()).await;
            State::of(&cluster).assert_same(&states[index], &folder.uids, &format!("after a restart at {moment}"));
            for step in remaining {
                step.take(&cluster).await;
            }
            if !remaining.is_empty() {
                State::of(&cluster).assert_same(
                    &states[N - 1],
                    &folder.uids,
                    &format!("at the end, after a restart at {moment}"),
                );
            }
        }
    }
    println!("{} restarts", stretches.iter().map(|(commits, _)| commits.len()).sum::<usize>());
    states.try_into().unwrap()
}

/// A rule's count of the pods that it has taken is not stored, and so stands in for a forgetful controller.
#[tokio::test]
#[should_panic(expected = "after a restart at revision")]
async fn work_that_rests_on_memory_is_caught() {
    let job = manifests::job(kubeloom_api::value::json!({}));
    play(&[step::rule("first=1 exit=1")], [step::create(manifests::JOBS, job), step::advance(60)]).await;
}
