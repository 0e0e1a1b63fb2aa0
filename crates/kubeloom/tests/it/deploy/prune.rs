use std::time::Duration;

use kubeloom::apply::Prune;
use kubeloom::{Client, ErrorKind, LabelSelector, Manifests};
use serde_json::json;

use super::{INVALID, MODES, manifests, map, names, namespace, release, spools, web};
use crate::harness::{Fixture, typed};

fn map_in(namespace: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: far, namespace: {namespace}}}}}")
}

fn cluster_role(name: &str) -> String {
    format!("{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {{name: {name}}}}}")
}

#[tokio::test]
async fn the_last_object_of_a_kind_or_a_namespace_is_pruned() {
    for mode in MODES {
        let fixture = Fixture::new().await;
        let (client, other) = (&fixture.client, format!("{}-b", fixture.namespace));
        let [definition, silk] = spools(&fixture, "Namespaced");
        let all = [&*map("kept", ""), &namespace(&other), &map_in(&other), &definition, &silk, &web("app:1", 0)];
        mode(release(client, &all)).wait().await.unwrap();

        let group = format!("{}.test", fixture.namespace);
        let expected = [
            "deployment.apps/web".to_owned(),
            format!("spool.{group}/silk"),
            "configmap/far".to_owned(),
            format!("namespace/{other}"),
            format!("customresourcedefinition.apiextensions.k8s.io/spools.{group}"),
        ];
        let next = || mode(release(client, &all[..1]));
        assert_eq!(names(next().diff().await.pruned), expected);
        let rehearsal = next().dry_run().await.unwrap();
        assert_eq!(names(rehearsal.pruned()), expected, "{:?}", rehearsal.spared());
        assert_eq!(names(next().await.unwrap().pruned()), expected);
        assert!(!client.deployments().named("web").exists().await.unwrap());
        assert!(client.config_maps().named("kept").exists().await.unwrap());
        assert!(next().await.unwrap().pruned().is_empty());
    }
}

#[tokio::test]
async fn what_the_apply_did_not_make_is_not_pruned() {
    for mode in MODES {
        let fixture = Fixture::new().await;
        let Fixture { client, namespace, .. } = &fixture;
        let labelled = web("app:1", 1).replace("{labels: {", &format!("{{labels: {{release: {namespace}, "));
        let service =
            "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, clusterIP: None}}";
        let report = mode(release(client, &[&labelled, service, &map("a", "")])).await.unwrap();
        client.pods().labelled("release", namespace).wait_created().await.unwrap();
        client.endpoint_slices().labelled("release", namespace).wait_created().await.unwrap();

        fixture.config_map("created", json!({"release": namespace})).await;
        let theirs = manifests(&[&map("theirs", "")]).with_label("release", namespace);
        mode(client.apply(theirs)).field_manager("them").await.unwrap();
        let original = &report.applied[2].object["metadata"];
        let copy = json!({"name": "copy", "labels": original["labels"], "annotations": original["annotations"]});
        client.config_maps().create(&typed(json!({"metadata": copy}))).field_manager("kubectl").await.unwrap();

        let report = mode(release(client, &[&labelled, service])).await.unwrap();
        assert_eq!((names(report.pruned()), report.spared().len()), (names(["configmap/a"]), 0));
    }
}

#[tokio::test]
async fn another_installation_with_the_same_labels_is_spared() {
    let Fixture { client, namespace: production, .. } = &Fixture::new().await;
    let staging = format!("{production}-b");
    release(client, &[&namespace(&staging), &map("a", "")]).within(&staging).await.unwrap();

    let report = release(client, &[&map("a", "")]).await.unwrap();
    assert_eq!((report.pruned().len(), report.spared().len()), (0, 2));
    for told in [|prune: Prune, name: &str| prune.within(name), |prune: Prune, _: &str| prune.everywhere()] {
        let prune = told(Prune::labelled("release", production), &staging);
        let report = release(client, &[&map("a", "")]).prune(prune).dry_run().await.unwrap();
        assert_eq!(names(report.pruned()), ["configmap/a".to_owned(), format!("namespace/{staging}")]);
    }
}

#[tokio::test]
async fn a_cluster_scoped_object_that_names_no_installation_is_spared_unless_the_release_has_no_namespace() {
    let Fixture { client, namespace, .. } = &Fixture::new().await;
    let [old, new] = ["old", "new"].map(|suffix| cluster_role(&format!("{namespace}-{suffix}")));
    client.apply(manifests(&[&old]).with_label("release", namespace)).await.unwrap();

    let report = release(client, &[&new, &map("a", "")]).dry_run().await.unwrap();
    assert_eq!((report.pruned().len(), report.spared().len()), (0, 1));
    assert_eq!(release(client, &[&new]).await.unwrap().pruned().len(), 1);
    assert_eq!(release(client, &[&old]).await.unwrap().pruned().len(), 1);
}

#[tokio::test]
async fn a_namespace_is_spared_for_what_an_owner_outside_it_keeps_there() {
    let Fixture { client, namespace: ours, .. } = &Fixture::new().await;
    let (other, owner) = (format!("{ours}-b"), cluster_role(ours));
    let report = release(client, &[&map("a", ""), &namespace(&other), &owner]).await.unwrap();
    let uid = &report.applied[2].object["metadata"]["uid"];
    let owners =
        json!([{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "name": ours, "uid": uid}]);
    let data = typed(json!({"metadata": {"name": "data", "ownerReferences": owners}}));
    client.config_maps().within(&other).create(&data).await.unwrap();

    let report = release(client, &[&map("a", ""), &owner]).await.unwrap();
    assert_eq!(
        names(report.spared().iter().map(|(_, reason)| reason)),
        [r#"deleting it would delete ConfigMap "data" too"#]
    );
    assert_eq!(release(client, &[&map("a", "")]).dry_run().await.unwrap().pruned().len(), 2);
}

#[tokio::test]
async fn a_namespace_or_a_crd_that_holds_something_is_spared() {
    let fixture = Fixture::new().await;
    let (client, other) = (&fixture.client, format!("{}-b", fixture.namespace));
    let [definition, silk] = spools(&fixture, "Cluster");
    release(client, &[&map("a", ""), &namespace(&other), &definition]).wait().await.unwrap();
    client.apply(manifests(&[&map_in(&other), &silk])).await.unwrap();

    let report = release(client, &[&map("a", "")]).await.unwrap();
    assert_eq!(
        names(report.spared().iter().map(|(_, reason)| reason)),
        [r#"deleting it would delete ConfigMap "far" too"#, r#"deleting it would delete Spool "silk" too"#]
    );
}

#[tokio::test]
async fn nothing_is_pruned_by_mistake_or_after_a_failure() {
    let Fixture { client, namespace, .. } = &Fixture::new().await;
    release(client, &[&map("old", "")]).await.unwrap();
    let (ours, new) = (LabelSelector::default().equals("release", namespace), manifests(&[&map("new", "")]));

    // These are dry runs, so that a broken guard would not empty a cluster that other tests share.
    for (manifests, selector, words) in [
        (new.clone(), " ".parse().unwrap(), "requires no label"),
        (new.clone(), "!canary".parse().unwrap(), "requires no label"),
        (Manifests::default(), ours.clone(), "there are no manifests"),
        (new, ours, "no manifest matches"),
    ] {
        let error = kubeloom::Error::from(client.apply(manifests).prune(&selector).dry_run().await.unwrap_err());
        assert_eq!(error.kind(), ErrorKind::Invalid);
        assert!(error.message().starts_with("nothing was applied") && error.message().contains(words), "{error}");
    }
    release(client, &[INVALID]).await.unwrap_err();
    release(client, &[&web("app:1", 1)]).wait().timeout(Duration::ZERO).await.unwrap_err();
    assert!(client.config_maps().named("old").exists().await.unwrap());
}

#[tokio::test]
async fn an_account_with_few_rights_prunes_what_it_can_see() {
    let fixture = Fixture::new().await;
    let role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: ci},
        rules: [{apiGroups: [''], resources: [configmaps], verbs: ['*']},
                {apiGroups: [''], resources: [secrets], verbs: [get, create]}]}";
    let binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: ci},
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ci}, subjects: [{kind: User, name: ci}]}";
    fixture.client.apply(manifests(&[role, binding])).await.unwrap();
    let client = &fixture.connect(Client::builder().impersonate("ci")).await;
    // The authorizer learns of a binding a moment after it is stored.
    while client.config_maps().list().await.is_err_and(|error| error.is_forbidden()) {}

    release(client, &[&map("a", ""), &map("b", "")]).await.unwrap();
    let report = release(client, &[&map("a", "")]).await.unwrap();
    assert_eq!(names(report.pruned()), ["configmap/b"]);
    assert!(report.unsearched().iter().any(|error| error.resource() == Some("deployments.apps")));

    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: keys}}";
    let error = release(client, &[secret]).or_roll_back().await.unwrap_err();
    assert!(error.prune_error.unwrap().is_forbidden() && error.rollback.is_none());
    assert!(client.secrets().named("keys").exists().await.unwrap());
}
