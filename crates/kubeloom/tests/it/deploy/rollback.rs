use std::time::Duration;

use kubeloom::apply::Change;
use kubeloom::{ErrorKind, Patch};
use serde_json::json;

use super::{INVALID, MIGRATE, MODES, failing_after, manifests, map, names, namespace, release, spools, state, web};
use crate::harness::Fixture;
use crate::kubelet::set_phase;

#[tokio::test]
async fn a_refusal_restores_content_and_owners_from_either_mode_to_either() {
    for (first, second) in MODES.into_iter().flat_map(|first| MODES.map(|second| (first, second))) {
        let Fixture { client, .. } = &Fixture::new().await;
        let old = [&*map("a", "changed: x, dropped: x"), &map("same", ""), &map("left-out", "")];
        first(release(client, &old)).await.unwrap();
        let before = state(client, "configmaps", "a").await;

        let new = [&*map("a", "changed: z, added: z"), &map("a", "changed: w"), old[1], &map("new", ""), INVALID];
        let error = second(release(client, &new)).or_roll_back().await.unwrap_err();
        let problems = error.problems();
        assert!(
            problems[0].contains("deployment.apps/invalid") && error.rollback.unwrap().is_complete(),
            "{problems:?}"
        );
        assert_eq!(problems[1], "rolled back: configmap/a was restored");
        assert_eq!(problems.last().unwrap(), "rolled back: configmap/new was deleted");
        assert_eq!(state(client, "configmaps", "a").await, before);
        assert_eq!(client.config_maps().labelled("release", client.namespace()).list().await.unwrap().len(), 3);

        let later = first(release(client, &[&map("a", "changed: v")])).await.unwrap();
        assert_eq!(later.applied[0].object["data"], json!({"changed": "v"}));
    }
}

#[tokio::test]
async fn a_workload_that_is_late_is_restored() {
    for mode in MODES {
        let Fixture { client, .. } = &Fixture::new().await;
        mode(release(client, &[&web("app:1", 0)])).wait().await.unwrap();
        let before = state(client, "deployments", "web").await;

        let late = mode(release(client, &[&web("app:2", 1)])).wait().timeout(Duration::ZERO);
        let error = kubeloom::Error::from(late.or_roll_back().await.unwrap_err());
        assert_eq!(error.kind(), ErrorKind::Timeout);
        assert!(error.message().ends_with("\nrolled back: deployment.apps/web was restored"), "{error}");
        assert_eq!(state(client, "deployments", "web").await, before);
    }
}

#[tokio::test]
async fn fields_that_were_taken_by_force_go_back_to_their_manager() {
    let Fixture { client, .. } = &Fixture::new().await;
    client.apply(manifests(&[&map("a", "k: theirs")])).server_side().field_manager("them").await.unwrap();
    let before = state(client, "configmaps", "a").await;
    release(client, &[&map("a", "k: ours"), INVALID]).force_conflicts().or_roll_back().await.unwrap_err();
    assert_eq!(state(client, "configmaps", "a").await, before);
}

#[tokio::test]
async fn what_others_write_meanwhile_is_kept() {
    for mode in MODES {
        let Fixture { client, .. } = &Fixture::new().await;
        let maps = client.config_maps().untyped();
        mode(release(client, &[&map("apart", "k: old"), &map("clash", "k: old")])).await.unwrap();

        let new = ["apart", "clash", "adopted", "reapplied"].map(|name| map(name, "k: new"));
        let apply = mode(release(client, &[&new[0], &new[1], &new[2], &new[3], &web("app:1", 1)]));
        let error = failing_after(client, apply, async {
            for (name, key) in [("apart", "other"), ("clash", "k"), ("adopted", "other")] {
                maps.named(name).patch(Patch::merge(json!({"data": {key: "theirs"}}))).await.unwrap();
            }
            mode(client.apply(manifests(&[&map("reapplied", "k: newer")]))).await.unwrap();
        });
        let problems = error.await.problems();
        assert_eq!(
            problems[1..5],
            [
                "rolled back: configmap/apart was restored",
                "rolled back: deployment.apps/web was deleted",
                "not rolled back: configmap/clash: another writer has since changed data.k",
                "not rolled back: configmap/adopted: \"kubeloom\" has written to it since",
            ]
        );
        assert!(problems[5].starts_with("not rolled back: configmap/reapplied"), "{problems:?}");
        let apart = maps.named("apart").require().await.unwrap();
        assert_eq!(apart["data"], json!({"k": "old", "other": "theirs"}));
        assert_eq!(maps.named("clash").require().await.unwrap()["data"], json!({"k": "theirs"}));
        let later = mode(release(client, &[&map("apart", "")])).await.unwrap();
        assert_eq!(later.applied[0].object["data"], json!({"other": "theirs"}));
    }
}

#[tokio::test]
async fn a_first_deploy_is_removed_but_for_a_namespace_that_others_use() {
    for mode in MODES {
        let fixture = Fixture::new().await;
        let (client, [definition, silk]) = (&fixture.client, spools(&fixture, "Namespaced"));
        let [empty, used] = ["b", "c"].map(|suffix| format!("{}-{suffix}", fixture.namespace));
        let apply =
            mode(release(client, &[&namespace(&empty), &namespace(&used), &definition, &silk, &web("app:1", 1)]));
        let error = failing_after(client, apply, async {
            client.apply(manifests(&[&map("theirs", "")])).within(&used).await.unwrap();
        });
        let rollback = error.await.rollback.unwrap();
        assert_eq!(
            names(rollback.left.iter().map(|(manifest, reason)| format!("{manifest}: {reason}"))),
            [format!("namespace/{used}: deleting it would delete ConfigMap \"theirs\" too")]
        );
        assert_eq!(
            Vec::from_iter(rollback.deleted.iter().map(|it| it.kind())),
            ["Spool", "Deployment", "Namespace", "CustomResourceDefinition"]
        );
        assert!(client.config_maps().within(&used).named("theirs").exists().await.unwrap());
    }
}

#[tokio::test]
async fn what_controllers_have_filled_in_or_scaled_is_still_deleted() {
    for mode in MODES {
        let Fixture { client, namespace, .. } = &Fixture::new().await;
        let size = format!("storageClassName: {namespace}, accessModes: [ReadWriteOnce]");
        let volume = format!(
            "{{apiVersion: v1, kind: PersistentVolume, metadata: {{name: {namespace}}},
              spec: {{{size}, capacity: {{storage: 1Gi}}, hostPath: {{path: /data}}}}}}"
        );
        let claim = format!(
            "{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: data}},
              spec: {{{size}, resources: {{requests: {{storage: 1Gi}}}}}}}}"
        );
        let apply = mode(release(client, &[&volume, &claim, MIGRATE, &web("app:1", 1)]));
        let (outcome, ()) = tokio::join!(apply.wait().or_roll_back(), async {
            client.pods().labelled("app", "web").wait_created().await.unwrap();
            client.deployments().named("web").scale(2).await.unwrap();
            client.persistent_volume_claims().named("data").wait_ready().await.unwrap();
            set_phase(client, ("job-name", "migrate"), 1, "Failed").await;
        });
        let rollback = outcome.unwrap_err().rollback.unwrap();
        assert!(rollback.is_complete() && rollback.deleted.len() == 4, "{rollback:?}");
        assert!(!client.deployments().named("web").exists().await.unwrap());
    }
}

#[tokio::test]
async fn what_cannot_be_undone_is_told_and_kept() {
    let Fixture { client, .. } = &Fixture::new().await;
    let frozen = |name, data| map(name, data).replace(" data:", " immutable: true, data:");
    release(client, &[&map("frozen", "k: old"), &frozen("anew", "k: old")]).await.unwrap();

    let apply = || release(client, &[&frozen("frozen", "k: new"), &frozen("anew", "k: new"), INVALID]).recreate();
    assert!(apply().dry_run().or_roll_back().await.unwrap_err().rollback.is_none());
    let error = apply().or_roll_back().await.unwrap_err();
    assert!(error.report.applied.iter().all(|applied| applied.change == Change::Configured));
    let kinds: Vec<_> = error.rollback.unwrap().left.iter().map(|(_, reason)| reason.kind()).collect();
    assert_eq!(kinds, [ErrorKind::Invalid, ErrorKind::Conflict]);
    assert!(client.config_maps().named("anew").exists().await.unwrap());
}

#[tokio::test]
async fn a_stateful_set_is_rid_of_the_pod_that_would_hold_it_up() {
    let Fixture { client, .. } = &Fixture::new().await;
    let db = |image| web(image, 2).replace("Deployment", "StatefulSet").replace("web", "db");
    let running = async |name: &str, image: &str| {
        let pod = client.pods().untyped().labelled("statefulset.kubernetes.io/pod-name", name);
        let wait =
            pod.wait_until(|pod| pod["spec"]["containers"][0]["image"] == image).at_least(1).across_replacements();
        wait.await.unwrap().remove(0)["metadata"]["uid"].clone()
    };
    release(client, &[&db("db:1")]).await.unwrap();
    for count in [1, 2] {
        set_phase(client, ("app", "db"), count, "Running").await;
    }
    let (untouched, apply) = (running("db-0", "db:1").await, release(client, &[&db("db:2"), &web("app:1", 1)]));
    let error = failing_after(client, apply, async { drop(running("db-1", "db:2").await) }).await;

    assert_eq!(names(&error.rollback.unwrap().restored), ["statefulset.apps/db"]);
    let pods = client.pods().untyped().labelled("app", "db").list().await.unwrap();
    assert!(pods.iter().all(|pod| pod["spec"]["containers"][0]["image"] == "db:1"));
    running("db-1", "db:1").await;
    assert_eq!(running("db-0", "db:1").await, untouched);
}
