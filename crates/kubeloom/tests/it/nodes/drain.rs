use std::time::Duration;

use kubeloom::cluster::{Cluster, Fault, Outcome, PodRule};
use kubeloom::nodes::{DrainError, Hazard, PodName};
use kubeloom::{Client, ErrorKind, LabelSelector, Object};
use serde_json::json;
use tokio::time::Instant;

use super::{guarded_pod, node, pod};
use crate::harness::{Fixture, deployment, typed};
use crate::kubelet::set_phase;

fn names(pods: &[PodName]) -> Vec<&str> {
    pods.iter().map(|pod| pod.name.as_str()).collect()
}

#[tokio::test]
async fn hazards_stop_a_drain_before_it_changes_anything() {
    let fixture = Fixture::new().await;
    let (client, node) = (&fixture.client, node(&fixture).await);
    let template =
        json!({"metadata": {"labels": {"app": "daemon"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    let mut spec = json!({"selector": {"matchLabels": {"app": "daemon"}}, "template": template});
    spec["template"]["spec"]["nodeSelector"] = json!({"drained": fixture.namespace});
    spec["template"]["spec"]["tolerations"] = json!([{"operator": "Exists"}]);
    node.label("drained", &fixture.namespace).await.unwrap();
    client.daemon_sets().create(&typed(json!({"metadata": {"name": "daemon"}, "spec": spec}))).await.unwrap();
    let daemon = client.pods().untyped().labelled("app", "daemon").wait_created().await.unwrap().remove(0);
    let binding = json!({"metadata": {"name": daemon.name()}, "target": {"name": node.name()}});
    client.pods().named(daemon.name()).subresource::<Object>("binding").create(&binding.into()).await.unwrap();

    let bare = json!({"metadata": {"ownerReferences": null}});
    pod(&fixture, "bare", bare.clone()).await;
    pod(&fixture, "ended", bare).await;
    set_phase(client, ("app", "ended"), 1, "Succeeded").await;
    pod(&fixture, "mirror", json!({"metadata": {"annotations": {"kubernetes.io/config.mirror": "x"}}})).await;
    pod(&fixture, "plain", json!({})).await;
    pod(&fixture, "scratch", json!({"spec": {"volumes": [{"name": "tmp", "emptyDir": {}}]}})).await;

    let Err(DrainError::Refused(refused)) = node.drain().await else { panic!("it was not refused") };
    assert_eq!(
        Vec::from_iter(refused.iter().map(|(pod, hazard)| (pod.name.as_str(), *hazard))),
        [("bare", Hazard::Unmanaged), (daemon.name(), Hazard::DaemonSet), ("scratch", Hazard::EmptyDir)]
    );
    let drain = || node.drain().ignore_daemon_sets().evict_unmanaged().delete_empty_dir_data();
    let rehearsal = drain().dry_run().await.unwrap();
    assert_eq!(client.pods().list().await.unwrap().len(), 6);
    assert_eq!(node.require().await.unwrap().spec.unwrap().unschedulable, None);

    let drained = drain().await.unwrap();
    assert_eq!(names(&drained.evicted), ["bare", "ended", "plain", "scratch"]);
    assert_eq!((names(&drained.skipped), &drained.evicted), (vec![daemon.name(), "mirror"], &rehearsal.evicted));
    assert_eq!(client.pods().list().await.unwrap().len(), 2);
    assert_eq!(node.require().await.unwrap().spec.unwrap().unschedulable, Some(true));
}

#[tokio::test]
async fn a_timeout_names_the_budget_and_the_pod_that_lingers() {
    let fixture = Fixture::new().await;
    let node = node(&fixture).await;
    guarded_pod(&fixture, "db").await;
    pod(&fixture, "held", json!({"metadata": {"finalizers": ["example.test/hold"]}})).await;
    pod(&fixture, "plain", json!({})).await;

    let rehearsal = kubeloom::Error::from(node.drain().dry_run().await.unwrap_err());
    assert_eq!(rehearsal.kind(), ErrorKind::DisruptionBudget);
    let error = node.drain().timeout(Duration::ZERO).await.unwrap_err();
    let DrainError::Incomplete { drained, remaining } = &error else { panic!("{error}") };
    assert_eq!((names(&drained.evicted), remaining.len()), (vec!["plain"], 2));
    assert!(remaining[0].1.message().contains("The disruption budget guard"), "{error}");
    assert!(remaining[1].1.message().contains("example.test/hold"), "{error}");
    assert_eq!(kubeloom::Error::from(error).kind(), ErrorKind::Timeout);
}

#[tokio::test]
async fn it_goes_on_once_the_budget_allows() {
    let fixture = Fixture::new().await;
    let node = node(&fixture).await;
    guarded_pod(&fixture, "db").await;
    pod(&fixture, "plain", json!({})).await;

    let (drained, ()) = tokio::join!(node.drain(), async {
        fixture.client.pods().named("plain").wait_deleted().await.unwrap();
        fixture.client.pod_disruption_budgets().named("guard").delete().await.unwrap();
    });
    assert_eq!(names(&drained.unwrap().evicted), ["db", "plain"]);
}

#[tokio::test]
async fn a_node_that_does_not_exist_is_not_drained() {
    let Fixture { client, namespace, .. } = &Fixture::new().await;
    for (name, kind) in [(namespace.as_str(), ErrorKind::NotFound), ("", ErrorKind::Invalid)] {
        assert_eq!(kubeloom::Error::from(client.nodes().named(name).drain().await.unwrap_err()).kind(), kind);
    }
}

/// Six pods, of which two are on `node-1`, and a budget that spares one at a time.
async fn guarded_deployment(outcome: Outcome) -> (Cluster, Client) {
    let cluster = Cluster::start().await.unwrap();
    cluster.add_pod_rule(PodRule::new(outcome)).await;
    let client = Client::embedded(&cluster);
    client.deployments().create(&deployment("web")).await.unwrap();
    client.deployments().named("web").scale(6).wait().await.unwrap();
    let spec = json!({"maxUnavailable": 1, "selector": {"matchLabels": {"app": "web"}}});
    client.pod_disruption_budgets().create(&typed(json!({"metadata": {"name": "web"}, "spec": spec}))).await.unwrap();
    (cluster, client)
}

#[tokio::test(start_paused = true)]
async fn slow_pods_move_to_other_nodes_one_at_a_time() {
    let (start, stop) = (Duration::from_secs(60), Duration::from_secs(20));
    let (_cluster, client) = guarded_deployment(Outcome::new().ready_after(start).stop_after(stop)).await;

    let began = Instant::now();
    assert_eq!(client.nodes().named("node-1").drain().await.unwrap().evicted.len(), 2);
    // The second may leave once the first one's successor is ready. Time is paused, so this is no race.
    assert!((start + stop..start * 2).contains(&began.elapsed()), "{:?}", began.elapsed());
    assert_eq!(client.pods().with_field("spec.nodeName", "node-1").list().await.unwrap(), []);
    client.deployments().named("web").wait_ready().await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_drain_that_fails_just_after_its_cordon_takes_it_back_or_says_so() {
    for (was_cordoned, may_uncordon) in [(false, true), (true, true), (false, false)] {
        let (cluster, client) = guarded_deployment(Outcome::new()).await;
        let node = client.nodes().named("node-1");
        if was_cordoned {
            node.cordon().await.unwrap();
        }
        let refuse_after = |passes, verb| {
            cluster.inject(Fault::delay(Duration::from_nanos(1)).verb(verb).times(passes)).unwrap();
            cluster.inject(Fault::status(403).verb(verb)).unwrap();
        };
        refuse_after(1, "list");
        refuse_after(if may_uncordon { 3 } else { 2 }, "patch");

        let error = kubeloom::Error::from(node.drain().await.unwrap_err());
        assert!(error.is_forbidden() && error.message().contains("still be cordoned") != may_uncordon, "{error}");
        let is_cordoned = node.require().await.unwrap().spec.unwrap().unschedulable.is_some();
        assert_eq!(is_cordoned, was_cordoned || !may_uncordon);
    }
}

#[tokio::test]
async fn a_selector_narrows_a_drain_and_a_blank_one_is_refused() {
    let fixture = Fixture::new().await;
    let node = node(&fixture).await;
    pod(&fixture, "bare", json!({"metadata": {"ownerReferences": null}})).await;
    guarded_pod(&fixture, "db").await;

    let blank = node.drain().evict_unmanaged().matching(&LabelSelector::default()).await.unwrap_err();
    assert_eq!(kubeloom::Error::from(blank).kind(), ErrorKind::Invalid);
    let drain = node.drain().matching(&"app=db".parse().unwrap()).disable_eviction().without_cordon();
    assert_eq!(names(&drain.plan().await.unwrap().evicted), ["db"]);
    assert_eq!(fixture.client.pods().list().await.unwrap().len(), 2);
    assert_eq!(names(&drain.await.unwrap().evicted), ["db"]);
    assert_eq!(fixture.client.pods().list().await.unwrap().len(), 1);
    assert_eq!(node.require().await.unwrap().spec.unwrap().unschedulable, None);
}

#[tokio::test]
async fn a_pod_that_never_goes_is_abandoned_and_each_step_is_told() {
    let fixture = Fixture::new().await;
    let node = node(&fixture).await;
    pod(&fixture, "held", json!({"metadata": {"finalizers": ["example.test/hold"]}})).await;
    pod(&fixture, "plain", json!({})).await;

    let (sender, news) = std::sync::mpsc::channel();
    let drain = || node.drain().abandon_after(Duration::ZERO);
    let drained = drain().on_progress(move |pod, step| sender.send(format!("{} {step:?}", pod.name)).unwrap());
    let drained = drained.await.unwrap();
    assert_eq!((names(&drained.evicted), names(&drained.abandoned)), (vec!["plain"], vec!["held"]));
    assert_eq!(Vec::from_iter(news), ["held Begun", "plain Begun", "plain Gone", "held Abandoned"]);
    assert_eq!(names(&drain().plan().await.unwrap().abandoned), ["held"]);
}
