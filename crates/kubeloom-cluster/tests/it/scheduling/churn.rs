//! The scheduler keeps counts and retries only the pods that a change concerns. Seeded churn shows that neither goes
//! stale.

use fastrand::Rng;

use super::*;

pub const APPS: [&str; 3] = ["web", "db", "cache"];
pub const ZONES: [&str; 3] = ["north", "south", "west"];

pub fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

pub fn constraint(rng: &mut Rng) -> Value {
    let term = term(pick(rng, &APPS), pick(rng, &[HOST, ZONE]));
    match rng.u8(..7) {
        0 => near(term),
        1 => apart(term),
        2 | 3 => spread(term),
        4 => port(json!({})),
        5 => tenths(rng.usize(3..8)),
        _ => priority(pick(rng, &["p1", "p2", "polite"])),
    }
}

async fn change_something(cluster: &Harness, rng: &mut Rng, step: usize) {
    let pods = cluster.list(PODS).await;
    let some_pod = rng.choice(&pods).map(|pod| format!("{PODS}/{}", pod["metadata"]["name"].text()));
    match (rng.u8(..10), some_pod) {
        (0..3, Some(path)) => drop(cluster.delete(&path).await.ok()),
        (3, Some(path)) => label(cluster, &path, "app", pick(rng, &APPS)).await,
        (4, _) => label(cluster, &format!("/api/v1/nodes/node-{}", rng.u8(1..=3)), ZONE, pick(rng, &ZONES)).await,
        _ => {
            let parts = [constraint(rng), constraint(rng), constraint(rng)];
            cluster.post(PODS, pod(&format!("{}-{step}", pick(rng, &APPS)), &parts)).await.ok();
        }
    }
    cluster.settle().await;
}

/// Makes the scheduler try each waiting pod again, and gives the pods as they then are.
pub async fn retry_all(cluster: &Harness, step: usize) -> Vec<Value> {
    for pod in cluster.list(&format!("{PODS}?fieldSelector=spec.nodeName=")).await {
        let touch = json!({"metadata": {"annotations": {"step": step.to_string()}}});
        cluster.patch(&format!("{PODS}/{}", pod["metadata"]["name"].text()), touch).await.ok();
    }
    cluster.settle().await;
    cluster.list(PODS).await
}

/// The pods of a new cluster that was given the same nodes and pods, the placed ones first.
async fn in_a_copy(cluster: &Harness, mut pods: Vec<Value>) -> Vec<Value> {
    let nodes = cluster.list("/api/v1/nodes").await;
    let copy = in_zones(&Vec::from_iter(nodes.iter().map(|node| node["metadata"]["labels"][ZONE].text()))).await;
    add_priorities(&copy).await;
    pods.sort_by_key(|pod| pod["spec"]["nodeName"].is_null());
    for pod in pods {
        let metadata = json!({"name": pod["metadata"]["name"], "labels": pod["metadata"]["labels"]});
        copy.post(PODS, json!({"metadata": metadata, "spec": pod["spec"]})).await.ok();
    }
    retry_all(&copy, 0).await
}

#[tokio::test]
async fn no_pod_waits_that_another_try_or_a_new_scheduler_would_place() {
    let nodes = |pods: &[Value]| Vec::from_iter(pods.iter().map(|pod| pod["spec"]["nodeName"].clone()));
    let messages = |pods: &[Value]| Vec::from_iter(pods.iter().map(|pod| message(pod).to_owned()));
    let mut waited = 0;
    for seed in 0..4 {
        let (cluster, rng) = (in_zones(&ZONES).await, &mut Rng::with_seed(seed));
        add_priorities(&cluster).await;
        for step in 1..=60 {
            change_something(&cluster, rng, step).await;
            let (before, after) = (cluster.list(PODS).await, retry_all(&cluster, step).await);
            assert_eq!(nodes(&before), nodes(&after), "seed {seed}, step {step}");
            waited += after.iter().filter(|pod| !message(pod).is_empty()).count();
            if step % 20 == 0 {
                assert_eq!(
                    messages(&after),
                    messages(&in_a_copy(&cluster, after.clone()).await),
                    "seed {seed}, step {step}"
                );
            }
        }
    }
    assert!(waited > 150, "{waited}");
}
