//! A ValidatingAdmissionPolicy's status, and policies that an earlier release stored.

use kubeloom_api::value::{Value, json};

use super::manifests::*;
use super::step::{create, patch};
use super::{Folder, State, play};

const POLICIES: &str = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies";
const BINDINGS: &str = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings";

fn policy(expression: &str) -> Value {
    let pods = json!({"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]});
    let validation = json!({"expression": expression});
    named("rule", json!({"matchConstraints": {"resourceRules": [pods]}, "validations": [validation]}))
}

fn binding() -> Value {
    named("rule", json!({"policyName": "rule", "validationActions": ["Deny"]}))
}

#[tokio::test]
async fn each_generation_of_a_policy_is_type_checked() {
    let steps = [create(POLICIES, policy("object.spec.replicas == 1")), patch(POLICIES, "rule", policy("true"))];
    let [faulty, mended] = play(&[], steps).await.map(|state| state.each("validatingadmissionpolicies.", "status"));
    assert_eq!(faulty[0]["typeChecking"]["expressionWarnings"][0]["fieldRef"], "spec.validations[0].expression");
    assert_eq!(mended, json!([{"observedGeneration": 2}]));
}

#[tokio::test]
async fn a_stored_expression_that_no_longer_compiles_fails_and_may_be_kept() {
    let cluster = Folder::of_new_cluster(1).await.without_bystanders().start([]).await;
    create(POLICIES, policy("'stand-in' != ''")).take(&cluster).await;
    create(BINDINGS, binding()).take(&cluster).await;
    let mut folder = Folder::of(&cluster, 1);
    let (_, row) = folder.rows.iter_mut().find(|(key, _)| key.starts_with("validatingadmissionpolicies.")).unwrap();
    *row = String::from_utf8_lossy(row).replace("'stand-in' != ''", "dyn(true)").into();

    let cluster = folder.start([]).await;
    create(DEPLOYMENTS, workload(json!({}))).take(&cluster).await;
    let conditions = State::of(&cluster).each("replicasets.", "status.conditions").to_string();
    assert!(conditions.contains("compilation error: must evaluate to bool but got dyn"), "{conditions}");
    patch(POLICIES, "rule", json!({"spec": {"failurePolicy": "Ignore"}})).take(&cluster).await;
    create(PODS, named("web", pod_spec("web:1"))).take(&cluster).await;
}
