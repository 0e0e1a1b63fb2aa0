//! The lists of admission plugins.

use kubeloom_api::json::ValueExt;
use kubeloom_cluster::User;
use serde_json::{Value, json};

use super::{SERVICES, refusal, start};
use crate::harness::Harness;

const MAPS: &str = "/api/v1/namespaces/default/configmaps";
const PODS: &str = "/api/v1/namespaces/default/pods";
const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1/namespaces/default";

fn list(names: &str) -> Vec<String> {
    names.split_terminator(',').map(String::from).collect()
}

async fn with(enabled: &str, disabled: &str) -> Harness {
    start(|it| (it.enable_admission_plugins, it.disable_admission_plugins) = (list(enabled), list(disabled)))
        .await
        .unwrap()
}

fn pod() -> Value {
    let container = json!({"name": "c", "image": "x:1", "resources": {"limits": {"a.test/gpu": "1"}}});
    json!({"metadata": {"name": "p"}, "spec": {"containers": [container]}})
}

#[tokio::test]
async fn a_disabled_plugin_has_no_say() {
    for (plugin, field) in [
        ("ServiceAccount", "serviceAccountName"),
        ("Priority", "priority"),
        ("DefaultTolerationSeconds", "tolerations"),
    ] {
        let spec = with("", plugin).await.post(PODS, pod()).await.ok()["spec"].take();
        let missing = ["serviceAccountName", "priority", "tolerations"].into_iter().filter(|it| spec[it].is_null());
        assert_eq!(Vec::from_iter(missing), [field]);
    }
    let create_nowhere = async |api: Harness| api.post("/api/v1/namespaces/none/pods", pod()).await.code;
    assert_eq!(create_nowhere(with("", "NamespaceLifecycle").await).await, 201);
    assert_eq!(create_nowhere(with("NamespaceExists", "NamespaceLifecycle").await).await, 404);
}

#[tokio::test]
async fn each_kind_of_webhook_is_disabled_on_its_own() {
    for (kind, other) in [("Mutating", "Validating"), ("Validating", "Mutating")] {
        let api = with("", &format!("{kind}AdmissionWebhook")).await;
        let rule = json!({"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]});
        let hook = json!({
            "name": "absent.a.test", "rules": [rule], "sideEffects": "None", "admissionReviewVersions": ["v1"],
            "clientConfig": {"service": {"namespace": "default", "name": "absent"}},
        });
        for (kind, code) in [(kind, 201), (other, 500)] {
            let path = format!("/apis/admissionregistration.k8s.io/v1/{}webhookconfigurations", kind.to_lowercase());
            api.post(&path, json!({"metadata": {"name": "w"}, "webhooks": [hook]})).await.ok();
            assert_eq!(api.post(&format!("{PODS}?dryRun=All"), pod()).await.code, code, "{kind}");
        }
    }
}

#[tokio::test]
async fn the_optional_plugins_run_when_they_are_enabled() {
    let all = "AlwaysPullImages,ExtendedResourceToleration,LimitPodHardAntiAffinityTopology,DenyServiceExternalIPs";
    let mut zonal = pod();
    let terms = json!({"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "zone"}]});
    zonal.field("spec").set("affinity", json!({"podAntiAffinity": terms}));
    let service = json!({"metadata": {"name": "s"}, "spec": {"externalIPs": ["192.0.2.1"], "ports": [{"port": 1}]}});
    for (enabled, code, pull_policy, tolerated) in
        [("", 201, "IfNotPresent", Value::Null), (all, 403, "Always", json!("a.test/gpu"))]
    {
        let api = with(enabled, "").await;
        assert_eq!(api.post(&format!("{PODS}?dryRun=All"), zonal.clone()).await.code, code);
        assert_eq!(api.post(SERVICES, service.clone()).await.code, code);
        let spec = api.post(PODS, pod()).await.ok()["spec"].take();
        assert_eq!(spec["containers"][0]["imagePullPolicy"], pull_policy);
        assert_eq!(spec["tolerations"][2]["key"], tolerated);
    }
}

#[tokio::test]
async fn owner_references_take_the_rights_that_they_amount_to() {
    let api = with("OwnerReferencesPermissionEnforcement", "").await;
    let rules = json!([
        {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["create", "patch"]},
        {"apiGroups": [""], "resources": ["secrets/finalizers"], "verbs": ["update"]},
    ]);
    api.post(&format!("{RBAC}/roles"), json!({"metadata": {"name": "r"}, "rules": rules})).await.ok();
    let (role, subject) = (json!({"kind": "Role", "name": "r"}), json!({"kind": "User", "name": "bob"}));
    let binding = json!({"metadata": {"name": "r"}, "roleRef": role, "subjects": [subject]});
    api.post(&format!("{RBAC}/rolebindings"), binding).await.ok();
    let owned = |name: &str, kind: &str, blocks: bool| {
        let owner = json!({"apiVersion": "v1", "kind": kind, "name": "o", "uid": "u", "blockOwnerDeletion": blocks});
        json!({"metadata": {"name": name, "ownerReferences": [owner]}})
    };

    let bob = api.as_user(User::named("bob"));
    let refusal = bob.post(MAPS, owned("a", "Pod", true)).await.refused(403);
    assert!(refusal.ends_with("refers to a resource you can't set finalizers on: , <nil>"), "{refusal}");
    assert!(bob.post(MAPS, owned("a", "Foo", true)).await.refused(403).contains("cannot find RESTMapping"));
    api.post(&format!("{MAPS}?dryRun=All"), owned("a", "Foo", true)).await.ok();
    bob.post(&format!("{MAPS}?dryRun=All"), owned("a", "Pod", false)).await.ok();
    bob.post(&format!("{MAPS}?dryRun=All"), owned("a", "Secret", true)).await.ok();

    bob.post(MAPS, json!({"metadata": {"name": "b"}})).await.ok();
    bob.patch(&format!("{MAPS}/b"), json!({"data": {"a": "b"}})).await.ok();
    let refusal = bob.patch(&format!("{MAPS}/b"), owned("b", "Pod", false)).await.refused(403);
    assert!(refusal.ends_with("cannot set an ownerRef on a resource you can't delete: , <nil>"), "{refusal}");
}

#[tokio::test]
async fn a_list_that_cannot_be_honoured_stops_the_start() {
    for (enabled, disabled, cause) in [
        ("NodeRestriction", "", "does not have the admission plugin NodeRestriction"),
        ("", "Serviceaccount", r#""Serviceaccount" is unknown"#),
        ("ServiceAccount", "ServiceAccount", "both enabled and disabled"),
    ] {
        let said =
            refusal(|it| (it.enable_admission_plugins, it.disable_admission_plugins) = (list(enabled), list(disabled)));
        assert!(said.await.contains(cause), "{cause}");
    }
    with("AlwaysAdmit,MutatingAdmissionPolicy,ResourceQuota", "NodeRestriction,AlwaysPullImages").await;
}
