//! Seeded schedules of outages, partitions and lost replies, against three replicas that each elect and cache.
//!
//! `KUBELOOM_TEST_SEEDS` says how many to play.

use std::collections::BTreeMap;
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use futures_util::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use kubeloom::cache::Change;
use kubeloom::cluster::{Cluster, Fault, User};
use kubeloom::{Cache, Client};
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::harness::typed;

const REPLICAS: [&str; 3] = ["a", "b", "c"];
const STEPS: usize = 24;
const SECOND: Duration = Duration::from_secs(1);

type Known = BTreeMap<String, Arc<ConfigMap>>;

/// Who is at work as the leader.
#[derive(Default)]
struct Ledger {
    at_work: usize,
    most_at_once: usize,
    terms: Vec<i64>,
}

struct Shift(Arc<Mutex<Ledger>>);

impl Drop for Shift {
    fn drop(&mut self) {
        self.0.lock().at_work -= 1;
    }
}

struct Candidacy {
    _shutdown: oneshot::Sender<()>,
    task: JoinHandle<()>,
}

fn stand(client: &Client, identity: &'static str, ledger: &Arc<Mutex<Ledger>>) -> Candidacy {
    let ((_shutdown, is_shut_down), ledger) = (oneshot::channel(), Arc::clone(ledger));
    let election = client.leases().named("scheduler").lead(identity, move |term| {
        let (shift, mut ledger) = (Shift(Arc::clone(&ledger)), ledger.lock());
        ledger.at_work += 1;
        ledger.most_at_once = ledger.most_at_once.max(ledger.at_work);
        ledger.terms.push(term.number());
        async move {
            let _shift = shift;
            pending::<()>().await;
        }
    });
    Candidacy { _shutdown, task: tokio::spawn(async { assert_eq!(election.until(is_shut_down).await.unwrap(), None) }) }
}

/// What a reader has made of a cache's changes. Each must follow from the one before.
fn replay(cache: &Cache<ConfigMap>) -> (Arc<Mutex<Known>>, JoinHandle<()>) {
    let (known, mut changes) = (Arc::<Mutex<Known>>::default(), cache.changes());
    let written = Arc::clone(&known);
    let reader = tokio::spawn(async move {
        while let Some(change) = changes.next().await {
            let name = change.object().name_any();
            match change {
                Change::Added(new) => assert_eq!(written.lock().insert(name, new), None),
                Change::Updated { old, new } => assert_eq!(written.lock().insert(name, new), Some(old)),
                Change::Deleted(last) => assert_eq!(written.lock().remove(&name).unwrap().uid(), last.uid()),
            }
        }
    });
    (known, reader)
}

fn fault(rng: &mut Rng) -> Fault {
    let fault = match rng.u8(..10) {
        0..=2 => Fault::outage(),
        3 => Fault::lost_reply(),
        4 => Fault::lost_reply().verb(rng.choice(["create", "update"]).unwrap()),
        5 => Fault::delay(Duration::from_millis(rng.u64(100..12_000))),
        6 => Fault::status(rng.choice([429, 500, 503]).unwrap()),
        7 => Fault::dropped_watch(),
        8 => Fault::expired_revision(),
        _ => Fault::held_watch(),
    };
    if rng.u8(..4) == 0 { fault.times(rng.u64(1..6)) } else { fault }
}

async fn write(admin: &Client, rng: &mut Rng) {
    let (name, maps) = (format!("map-{}", rng.u8(..6)), admin.config_maps());
    let labels = json!({"cached": rng.choice(["yes", "yes", "no"]), "tier": rng.choice(["web", "db", "queue"])});
    match rng.u8(..4) {
        0 => maps.named(name).delete().if_exists().await.unwrap(),
        _ => drop(maps.named(name).apply(&typed::<ConfigMap>(json!({"metadata": {"labels": labels}}))).await.unwrap()),
    }
}

/// Gives the number of terms.
async fn play(seed: u64) -> usize {
    // The client's pauses draw on the thread's generator.
    fastrand::seed(seed);
    let (mut rng, ledger) = (Rng::with_seed(seed), Arc::default());
    let cluster = Cluster::builder().nodes(0).controllers([]).seed(seed).start().await.unwrap();
    let admin = Client::embedded(&cluster);
    let clients = REPLICAS.map(|name| Client::embedded_as(&cluster, User::new(name, ["system:masters"])));
    let (mut caches, mut faults) = (Vec::new(), Vec::new());
    for client in &clients {
        let cache = client.config_maps().labelled("cached", "yes").cache();
        let cache = cache.index("tier", |map| map.labels().get("tier").cloned()).await.unwrap();
        caches.push((replay(&cache), cache));
    }
    let mut candidacies = [0, 1, 2].map(|it| stand(&clients[it], REPLICAS[it], &ledger));

    for _ in 0..STEPS {
        let replica = rng.usize(..3);
        match rng.u8(..10) {
            0..=2 => faults.push(vec![cluster.inject(fault(&mut rng).user(REPLICAS[replica])).unwrap()]),
            3 => {
                let fault = fault(&mut rng);
                faults.push(REPLICAS.map(|name| cluster.inject(fault.clone().user(name)).unwrap()).into());
            }
            4..=7 if !faults.is_empty() => faults.remove(rng.usize(..faults.len())).iter().for_each(|it| it.clear()),
            4..=7 => {}
            kind => {
                let old =
                    std::mem::replace(&mut candidacies[replica], stand(&clients[replica], REPLICAS[replica], &ledger));
                assert!(!old.task.is_finished(), "seed {seed}: an election has ended");
                // One crashes, and the other shuts down.
                if kind == 8 {
                    old.task.abort();
                }
            }
        }
        for _ in 0..rng.u8(..4) {
            write(&admin, &mut rng).await;
        }
        let longest = rng.choice([100, 3_000, 20_000]).unwrap();
        cluster.advance(Duration::from_millis(rng.u64(..longest))).await;
    }
    cluster.clear_faults();
    cluster.advance(70 * SECOND).await;

    let stored = admin.config_maps().labelled("cached", "yes").list().await.unwrap();
    let stored: Vec<_> = stored.into_iter().map(Arc::new).collect();
    for ((replayed, reader), cache) in caches {
        assert!(!reader.is_finished(), "seed {seed}");
        assert_eq!(cache.list(), stored, "seed {seed}");
        assert_eq!(Vec::from_iter(replayed.lock().values().cloned()), stored, "seed {seed}");
        let web = stored.iter().filter(|map| map.labels()["tier"] == "web").cloned();
        assert_eq!(cache.indexed("tier", "web").unwrap(), Vec::from_iter(web), "seed {seed}");
        assert!(cache.staleness().is_none(), "seed {seed}: {:?}", cache.staleness());
    }
    let ledger = ledger.lock();
    assert_eq!((ledger.most_at_once, ledger.at_work), (1, 1), "seed {seed}");
    assert!(ledger.terms.is_sorted_by(|a, b| a < b), "seed {seed}: {:?}", ledger.terms);
    ledger.terms.len()
}

#[test]
fn there_are_never_two_leaders_and_each_cache_ends_equal_to_the_store() {
    let seeds = std::env::var("KUBELOOM_TEST_SEEDS").map_or(25, |seeds| seeds.parse().unwrap());
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    let terms: usize = (0..seeds).map(|seed| runtime().block_on(play(seed))).sum();
    println!("{seeds} schedules, {terms} terms");
    assert!(terms as u64 > 2 * seeds, "the faults seldom cost a leader its term");
}
