//! Deleting namespaces, CRDs and owners.

use std::sync::{Arc, mpsc};

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::{Value, json};

use super::manifests::*;
use super::step::{create, delete, patch, rule};
use super::{Folder, State, play, play_on};
use crate::disk::row_key;

const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const NAMESPACES: &str = "/api/v1/namespaces";
const SECRETS: &str = "/api/v1/namespaces/default/secrets";
const SITES: &str = "/apis/example.com/v1/namespaces/default/sites";

fn held(name: &str) -> Value {
    json!({"metadata": {"name": name, "finalizers": ["example.com/hold"]}})
}

fn let_go() -> Value {
    json!({"metadata": {"finalizers": null}})
}

/// `object`, owned by those of these `apiVersion`s, kinds and names.
fn owned(mut object: Value, owners: &[[&str; 3]]) -> Value {
    for [version, kind, name] in owners {
        let reference = json!({"apiVersion": version, "kind": kind, "name": name, "blockOwnerDeletion": true});
        object["metadata"].field("ownerReferences").push(reference);
    }
    object
}

fn bare(name: &str) -> Value {
    json!({"metadata": {"name": name}})
}

fn crd() -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    let spec = json!({
        "group": "example.com", "scope": "Namespaced", "names": {"plural": "sites", "kind": "Site"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
    });
    named("sites.example.com", spec)
}

fn site(mut object: Value) -> Value {
    (object["apiVersion"], object["kind"]) = ("example.com/v1".into(), "Site".into());
    object
}

fn family(state: &State) -> [usize; 3] {
    ["deployments.", "replicasets.", "pods/"].map(|resource| state.all(resource).len())
}

#[tokio::test]
async fn a_namespace_is_created_among_all_the_defaults() {
    let [end] = play_on(Folder::of_new_cluster(1).await, &[], [create(NAMESPACES, bare("shop"))]).await;
    assert_eq!(end.each("serviceaccounts/shop/", "metadata.name"), json!(["default"]));
    assert_eq!(end.each("configmaps/shop/", "metadata.name"), json!(["kube-root-ca.crt"]));
}

#[tokio::test]
async fn a_namespace_is_deleted() {
    let [deployments, pvcs, secrets] = [DEPLOYMENTS, PVCS, SECRETS].map(|path| path.replace("default", "shop"));
    let set_up = [
        create(NAMESPACES, bare("shop")),
        create(&deployments, workload(json!({"replicas": 1}))),
        create(&pvcs, pvc(None)),
        create(&secrets, held("key")),
    ];
    let [waiting, end] = play(&set_up, [delete(NAMESPACES, "shop"), patch(&secrets, "key", let_go())]).await;
    let remaining =
        ["NamespaceContentRemaining SomeResourcesRemain", "NamespaceFinalizersRemaining SomeFinalizersRemain"];
    assert_eq!(waiting.conditions("namespaces//shop"), remaining);
    assert!(end.all("").iter().all(|object| object["metadata"]["namespace"] != "shop"));
    assert_eq!((end.all("namespaces//shop").len(), end.all("persistentvolumes/").len()), (0, 0));
}

#[tokio::test]
async fn no_controller_keeps_an_object_of_a_namespace_that_has_gone() {
    let (cluster, (sender, versions)) = (Folder::of_new_cluster(1).await.start([]).await, mpsc::channel());
    cluster.plane.store.follow("shop", move |change| sender.send(Arc::downgrade(change.latest())).is_ok());
    let objects = [
        (DEPLOYMENTS, workload(json!({}))),
        (STATEFUL_SETS, workload(json!({"volumeClaimTemplates": [pvc(None)]}))),
        (DAEMON_SETS, workload(json!({}))),
        (JOBS, job(json!({}))),
    ];
    create(NAMESPACES, bare("shop")).take(&cluster).await;
    for (collection, object) in objects {
        create(&collection.replace("default", "shop"), object).take(&cluster).await;
    }
    delete(NAMESPACES, "shop").take(&cluster).await;
    let kept = versions.try_iter().filter_map(|version| Some(row_key(&*version.upgrade()?)));
    assert_eq!(Vec::from_iter(kept), [""; 0]);
}

#[tokio::test]
async fn a_crd_is_established() {
    let [_, end] = play(&[], [create(CRDS, crd()), create(SITES, site(bare("blog")))]).await;
    let established = ["NamesAccepted NoConflicts", "Established InitialNamesAccepted"];
    assert_eq!(end.conditions("customresourcedefinitions."), established);
}

#[tokio::test]
async fn a_crd_is_deleted_with_the_dependents_of_its_objects() {
    let mut set_up = vec![create(CRDS, crd())];
    for name in ["blog", "wiki"] {
        let key = owned(bare(&format!("of-{name}")), &[["example.com/v1", "Site", name]]);
        set_up.extend([create(SITES, site(bare(name))), create(SECRETS, key)]);
    }
    let [end] = play(&set_up, [delete(CRDS, "sites.example.com")]).await;
    assert_eq!(["customresourcedefinitions.", "sites.", "secrets/"].map(|resource| end.all(resource).len()), [0, 0, 0]);
}

#[tokio::test]
async fn a_deleted_crd_waits_for_its_objects_but_not_for_dependents_that_stay() {
    let [blog, wiki] = ["blog", "wiki"].map(|name| ["example.com/v1", "Site", name]);
    let set_up = [
        create(CRDS, crd()),
        create(SITES, site(bare("blog"))),
        create(SITES, site(held("wiki"))),
        create(CONFIG_MAPS, bare("keeper")),
        create(SECRETS, owned(bare("of-blog"), &[blog])),
        create(SECRETS, owned(bare("of-wiki"), &[wiki])),
        create(SECRETS, owned(bare("shared"), &[wiki, ["v1", "ConfigMap", "keeper"]])),
        // No collector touches a cluster-scoped object with a namespaced owner, so it must not hold the CRD up.
        create(NAMESPACES, owned(bare("wide"), &[wiki])),
    ];
    let [waiting, end] = play(&set_up, [delete(CRDS, "sites.example.com"), patch(SITES, "wiki", let_go())]).await;
    assert_eq!(waiting.each("secrets/", "metadata.name"), json!(["of-wiki", "shared"]));
    assert_eq!(end.each("secrets/", "metadata.ownerReferences.0.name"), json!(["keeper"]));
    assert_eq!((end.all("customresourcedefinitions.").len(), end.all("sites.").len()), (0, 0));
}

#[tokio::test]
async fn an_owner_is_deleted_in_the_background() {
    let set_up = [create(DEPLOYMENTS, workload(json!({"replicas": 2})))];
    let [end] = play(&set_up, [delete(DEPLOYMENTS, "web?propagationPolicy=Background")]).await;
    assert_eq!(family(&end), [0, 0, 0]);
}

#[tokio::test]
async fn an_owner_is_deleted_in_the_foreground() {
    let key = owned(held("key"), &[["apps/v1", "Deployment", "web"]]);
    let set_up = [create(DEPLOYMENTS, workload(json!({"replicas": 2}))), create(SECRETS, key)];
    let steps = [delete(DEPLOYMENTS, "web?propagationPolicy=Foreground"), patch(SECRETS, "key", let_go())];
    let [waiting, end] = play(&set_up, steps).await;
    assert_eq!((family(&waiting), family(&end)), ([1, 0, 0], [0, 0, 0]));
}

#[tokio::test]
async fn owners_leave_orphans_for_their_successor() {
    let web = || create(STATEFUL_SETS, workload(json!({"replicas": 2})));
    let [orphaned, end] = play(&[web()], [delete(STATEFUL_SETS, "web?propagationPolicy=Orphan"), web()]).await;
    assert_eq!(orphaned.each("pods/", "metadata.ownerReferences"), json!([null, null]));
    assert_eq!(orphaned.all("statefulsets.").len(), 0);
    let owner = "<statefulsets.apps web>";
    assert_eq!(end.each("pods/", "metadata.ownerReferences.0.uid"), json!([owner, owner]));
    assert_eq!(end.each("controllerrevisions.", "metadata.ownerReferences.0.uid"), json!([owner]));
}

#[tokio::test]
async fn a_deleted_job_lets_go_of_its_pods() {
    let set_up = [rule("run=forever"), create(JOBS, job(json!({"parallelism": 2})))];
    let [end] = play(&set_up, [delete(JOBS, "etl?propagationPolicy=Orphan")]).await;
    assert_eq!(end.each("pods/", "metadata.finalizers"), json!([null, null]));
    assert_eq!(end.all("jobs.").len(), 0);
}
