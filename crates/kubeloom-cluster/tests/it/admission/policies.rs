//! ValidatingAdmissionPolicies. The scenarios in `conformance/scenarios/policies` hold their answers to upstream's.

use serde_json::{Value, json};

use crate::harness::{Harness, named};

const POLICIES: &str = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies";
const BINDINGS: &str = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings";
const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";

/// Stores a policy with `spec` for writes to `resource`, and a binding that denies.
async fn enforce(api: &Harness, resource: &str, mut spec: Value) {
    let rule = json!({"operations": ["*"], "apiGroups": ["*"], "apiVersions": ["*"], "resources": [resource]});
    spec["matchConstraints"] = json!({"resourceRules": [rule]});
    let answer = api.post(POLICIES, json!({"metadata": {"name": "rule"}, "spec": spec})).await;
    assert_eq!((answer.code, answer.warnings()), (201, Vec::new()), "{}", answer.body);
    let spec = json!({"policyName": "rule", "validationActions": ["Deny"]});
    api.post(BINDINGS, json!({"metadata": {"name": "bound"}, "spec": spec})).await.ok();
}

#[tokio::test]
async fn a_policy_holds_from_the_next_write_until_its_binding_goes() {
    let api = Harness::start().await;
    enforce(&api, "configmaps", json!({"validations": [{"expression": "request.name != 'bad'", "message": "no"}]}))
        .await;
    api.post(CONFIG_MAPS, named("good")).await.ok();
    let denied = api.post(CONFIG_MAPS, named("bad")).await;
    let why = "ValidatingAdmissionPolicy 'rule' with binding 'bound' denied request: no";
    assert_eq!(denied.body["reason"], "Invalid");
    assert_eq!(denied.body["details"], json!({"name": "bad", "kind": "configmaps", "causes": [{"message": why}]}));
    assert_eq!(denied.refused(422), format!("configmaps \"bad\" is forbidden: {why}"));
    api.delete(&format!("{BINDINGS}/bound")).await.ok();
    api.post(CONFIG_MAPS, named("bad")).await.ok();
}

#[tokio::test]
async fn a_policy_that_denies_everything_can_be_removed() {
    let api = Harness::start().await;
    enforce(&api, "*/*", json!({"validations": [{"expression": "false"}]})).await;
    api.post(CONFIG_MAPS, named("a")).await.refused(422);
    api.settle().await;
    assert_eq!(api.get(&format!("{POLICIES}/rule")).await.ok()["status"]["observedGeneration"], 1);
    api.delete(&format!("{POLICIES}/rule")).await.ok();
    api.post(CONFIG_MAPS, named("a")).await.ok();
}

#[tokio::test]
async fn a_controller_is_judged_as_its_service_account() {
    let api = Harness::start().await;
    let validation = json!({"expression": "false", "messageExpression": "request.userInfo.username"});
    enforce(&api, "pods", json!({"validations": [validation]})).await;
    api.deploy("web", 1).await;
    let sets = api.list("/apis/apps/v1/namespaces/default/replicasets").await;
    let message = sets[0]["status"]["conditions"][0]["message"].as_str().unwrap();
    assert!(message.ends_with("denied request: system:serviceaccount:kube-system:replicaset-controller"), "{message}");
}

#[tokio::test]
async fn a_long_chain_of_variables_is_followed_to_its_end() {
    let api = Harness::start().await;
    let link = |n: usize| json!({"name": format!("v{}", n + 1), "expression": format!("variables.v{n} + 1")});
    let variables = Vec::from_iter([json!({"name": "v0", "expression": "0"})].into_iter().chain((0..5000).map(link)));
    let validation = json!({"expression": "false", "messageExpression": "string(variables.v5000)"});
    enforce(&api, "configmaps", json!({"variables": variables, "validations": [validation]})).await;
    let message = api.post(CONFIG_MAPS, named("a")).await.refused(422);
    assert!(message.ends_with("denied request: 5000"), "{message}");
}

#[tokio::test]
async fn an_update_may_not_take_away_what_an_expression_reads() {
    let api = Harness::start().await;
    let params = json!({"apiVersion": "v1", "kind": "ConfigMap"});
    enforce(&api, "secrets", json!({"paramKind": params, "validations": [{"expression": "params == null"}]})).await;
    let message = api.patch(&format!("{POLICIES}/rule"), json!({"spec": {"paramKind": null}})).await.refused(422);
    assert!(message.contains("undeclared reference to 'params'"), "{message}");
}
