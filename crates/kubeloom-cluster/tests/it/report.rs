//! What a recording puts in its page. `cargo xtask conformance page` uses such pages in a browser.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kubeloom_api::json::ValueExt;
use kubeloom_cluster::{Fault, Recorder, User};
use serde_json::{Value, json};

use crate::harness::Harness;

const MAPS: &str = "/api/v1/namespaces/default/configmaps";
const SECRETS: &str = "/api/v1/namespaces/default/secrets";

struct Page {
    html: String,
    data: Value,
}

impl Page {
    fn of(recorder: &Recorder) -> Self {
        let html = recorder.recording().html("a run");
        let (_, data) = html.split_once(r#"type="application/json">"#).unwrap();
        Self { data: serde_json::from_str(data.split_once('<').unwrap().0).unwrap(), html }
    }

    fn text(&self, id: &Value) -> &str {
        self.data["texts"][id.int() as usize].text()
    }

    fn steps(&self) -> &[Value] {
        self.data["run"]["steps"].items()
    }

    /// Each step that is not routine, as `actor: verb Kind name brief`.
    fn story(&self) -> Vec<String> {
        let line = |step: &Value| {
            let actor = self.text(&self.data["run"]["actors"][step["actor"].int() as usize]["name"]);
            let parts = ["verb", "kind", "name", "brief"].map(|part| self.text(&step[part]));
            format!("{actor}: {}", parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" "))
        };
        self.steps().iter().filter(|step| step["routine"].is_null()).map(line).collect()
    }

    fn lines(&self, ids: &Value) -> Vec<&str> {
        ids.items().iter().map(|id| self.text(id)).collect()
    }
}

async fn recorded() -> (Harness, Recorder) {
    let harness = Harness::with_manual_clock().await;
    harness.settle().await;
    let recorder = harness.cluster.record();
    (harness, recorder)
}

#[tokio::test]
async fn each_change_has_its_actor_and_only_its_own_lines() {
    let (harness, recorder) = recorded().await;
    harness.post(MAPS, json!({"metadata": {"name": "a"}, "data": {"size": "small"}})).await.ok();
    recorder.end_setup();
    harness.list(MAPS).await;
    harness.patch(&format!("{MAPS}/a"), json!({"data": {"size": "large"}})).await.ok();
    harness.patch(&format!("{MAPS}/a"), json!({"data": {"size": "large"}})).await.ok();
    harness.delete(&format!("{MAPS}/a")).await.ok();
    harness.deploy("web", 1).await;

    let page = Page::of(&recorder);
    let story = page.story();
    let expected = [
        "set-up: create ConfigMap default/a",
        "program: update ConfigMap default/a data.size: large",
        "program: patch ConfigMap default/a stored nothing",
        "program: delete ConfigMap default/a",
        "program: create Deployment default/web",
    ];
    assert_eq!(story[..5], expected);
    for start in ["deployment controller: create ReplicaSet", "scheduler: update Pod", "kubelet: update Pod"] {
        assert!(story.iter().any(|line| line.starts_with(start)), "{start} in {story:#?}");
    }
    let [edit] = page.steps()[2]["edits"].items() else { panic!("{}", page.steps()[2]) };
    assert_eq!((edit[1].int(), page.lines(&edit[2])), (1, vec!["  size: large"]));
    assert!(!page.data.to_string().contains("managedFields"));
}

#[tokio::test]
async fn workloads_and_owners_from_before_are_in_the_tree_and_the_default_roles_are_not() {
    let harness = Harness::with_manual_clock().await;
    harness.deploy("web", 1).await;
    let owner = harness.post(MAPS, json!({"metadata": {"name": "owner"}})).await.ok();
    let recorder = harness.cluster.record();
    let owners = json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": owner["metadata"]["uid"]}]);
    harness.post(MAPS, json!({"metadata": {"name": "owned", "ownerReferences": owners}})).await.ok();
    drop(harness);

    let page = Page::of(&recorder);
    let objects = page.data["run"]["objects"].items();
    let line = |object: &Value| {
        let owner = object["owners"][0].as_u64().map_or("", |owner| page.text(&objects[owner as usize]["kind"]));
        format!("{owner}>{} {}", page.text(&object["kind"]), object["state"].text())
    };
    let mut tree: Vec<_> = objects.iter().map(line).collect();
    tree.sort();
    let expected = [
        ">ConfigMap present",
        ">Deployment ready",
        "ConfigMap>ConfigMap present",
        "Deployment>ReplicaSet ready",
        "ReplicaSet>Pod ready",
    ];
    assert_eq!(tree, expected);
}

#[tokio::test]
async fn only_a_403_of_rbac_has_a_missing_rule() {
    let (harness, recorder) = recorded().await;
    harness.as_user(User::named("ann")).get("/apis/apps/v1/namespaces/shop/deployments/web/scale").await.refused(403);
    let pod = json!({"serviceAccountName": "nobody", "containers": [{"name": "c", "image": "i"}]});
    harness.post("/api/v1/namespaces/default/pods", json!({"metadata": {"name": "p"}, "spec": pod})).await.refused(403);
    harness.get(&format!("{MAPS}/absent")).await.refused(404);
    harness.cluster.inject(Fault::status(403)).unwrap();
    harness.get(MAPS).await.refused(403);

    let page = Page::of(&recorder);
    let requests: Vec<_> = page.steps().iter().map(|step| &step["request"]).collect();
    let verdicts: Vec<_> = requests.iter().map(|it| (it["refuser"].text(), !it["role"].is_null())).collect();
    assert_eq!(verdicts, [("rbac", true), ("admission", false), ("", false), ("fault", false)]);
    let role = page.lines(&requests[0]["role"]).join("\n");
    assert!(
        role.ends_with("shop\nrules:\n- apiGroups:\n  - apps\n  resources:\n  - deployments/scale\n  verbs:\n  - get")
    );
}

#[tokio::test]
async fn granting_more_than_one_has_is_refused_by_rbac() {
    let (harness, recorder) = recorded().await;
    let rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/default";
    let binding = |role: &str| {
        let subjects = json!([{"kind": "User", "name": "ann"}]);
        json!({"metadata": {"name": role}, "roleRef": {"kind": "ClusterRole", "name": role}, "subjects": subjects})
    };
    harness.post(&format!("{rbac}/rolebindings"), binding("admin")).await.ok();
    let ann = harness.as_user(User::named("ann"));
    ann.post(&format!("{rbac}/rolebindings"), binding("cluster-admin")).await.refused(403);

    let page = Page::of(&recorder);
    let step = page.steps().last().unwrap();
    assert_eq!(step["request"]["refuser"], "rbac");
    assert!(page.text(&step["brief"]).contains(r#"Resources:["*"]"#));
}

#[tokio::test]
async fn what_faults_do_to_watches_is_in_their_lane() {
    let (harness, recorder) = recorded().await;
    let _watch = harness.watch(&format!("{MAPS}?watch=true")).await;
    harness.cluster.inject(Fault::held_watch()).unwrap().clear();
    harness.cluster.inject(Fault::expired_revision()).unwrap();
    let expected = ["held watch", "released", "expired revision"];
    assert_eq!(Page::of(&recorder).story(), expected.map(|deed| format!("faults: watch ConfigMap in default {deed}")));
}

#[tokio::test]
async fn no_value_of_a_secret_reaches_the_page() {
    let harness = Harness::with_manual_clock().await;
    harness.post(SECRETS, json!({"metadata": {"name": "early"}, "stringData": {"a": "CANARY early"}})).await.ok();
    let recorder = harness.cluster.record();
    let long = "CANARY long ".repeat(40);
    let annotations = json!({"kapp.k14s.io/original": "CANARY kin"});
    let values = json!({"a": "CANARY \"1\"", "long": long, "pin": "@#7", "file": "CANARY top\nCANARY end"});
    harness
        .post(SECRETS, json!({"metadata": {"name": "s", "annotations": annotations}, "stringData": values}))
        .await
        .ok();
    harness.patch(&format!("{SECRETS}/s"), json!({"stringData": {"a": "CANARY 2"}})).await.ok();
    harness.delete(&format!("{SECRETS}/s")).await.ok();

    let template = json!({"kind": "Secret", "stringData": {"a": "CANARY template"}}).to_string();
    let copies = json!({"template": template, "url": "db://u:CANARY%202@host", "json": r#"{"a": "CANARY \"1\""}"#, "long": long});
    harness.post(MAPS, json!({"metadata": {"name": "copy"}, "data": copies})).await.ok();
    harness.patch(&format!("{MAPS}/copy"), json!({"data": {"b": BASE64_STANDARD.encode("CANARY 2")}})).await.ok();
    let label = harness.patch(&format!("{MAPS}/copy"), json!({"metadata": {"labels": {"a": "CANARY early"}}})).await;
    assert!(label.refused(422).contains("CANARY"));
    harness.cluster.inject(Fault::delay(Duration::ZERO).times(1)).unwrap();
    let never_stored = harness.post(SECRETS, json!({"metadata": {"name": "t", "labels": {"a": "CANARY never"}}}));
    assert!(never_stored.await.refused(422).contains("CANARY"));
    harness.get(&format!("{MAPS}?limit=1&access_token=CANARY")).await.ok();
    recorder.mark("it printed CANARY end and eyJhbGciOiJub25lIn0.eyJzdWIiOiJhIn0.CANARY");

    let page = Page::of(&recorder);
    for leak in ["CANARY", "Q0FOQVJZ", "@#7", "QCM3"] {
        assert!(!page.html.contains(leak), "{leak} in {}", page.data["texts"]);
    }
    let story = page.story();
    assert_eq!(story[1], "program: update Secret default/s data.a: <masked, change 1>");
    assert!(story[6].ends_with(r#""t" is invalid: metadata.labels: Invalid value: <masked>"#), "{story:#?}");
    assert_eq!(story[7], "program: it printed <masked> and <masked>");
    assert!(page.html.contains("limit=1&access_token="));
}

#[tokio::test]
async fn a_credential_is_found_inside_a_value_a_template_or_a_manifest() {
    let (harness, recorder) = recorded().await;
    let values = json!({
        "docker": r#"{"auths":{"registry":{"username":"u","password":"CANARY docker"}}}"#,
        "env": "USER=u\nDB_PASSWORD=CANARY-env\nMODE=innocent",
        "url": "postgres://u:CANARY-url@host",
        "odd": "CANARY & <odd>",
        "namespace": "default",
    });
    harness.post(SECRETS, json!({"metadata": {"name": "s"}, "stringData": values})).await.ok();
    let template = json!({"objects": [{"kind": "Secret", "stringData": {"a": "CANARY template"}}]});
    let revision = json!({"metadata": {"name": "r"}, "revision": 1, "data": template});
    harness.post("/apis/apps/v1/namespaces/default/controllerrevisions", revision).await.ok();

    let copies = json!({
        "plain": "CANARY docker, CANARY-env, CANARY-url, CANARY template, innocent",
        "escaped": r"CANARY \u0026 \u003codd\u003e CANARY+%26+%3Codd%3E",
        "yaml": "kind: Secret\nstringData:\n  a: CANARY yaml",
        "json": "{\n  \"kind\": \"Secret\",\n  \"stringData\": {\"a\": \"CANARY json\"}\n}",
    });
    let annotations = json!({"applied": copies["yaml"].to_string()});
    harness.post(MAPS, json!({"metadata": {"name": "copy", "annotations": annotations}, "data": copies})).await.ok();

    let page = Page::of(&recorder);
    assert!(!page.html.contains("CANARY"), "{}", page.data["texts"]);
    assert!(page.html.contains("innocent"));
    assert_eq!(page.story()[0], "program: create Secret default/s");
}

#[tokio::test]
async fn the_clusters_text_is_no_markup_and_is_cut_short() {
    let (harness, recorder) = recorded().await;
    let data = json!({"a": "</script><!-- script --><script>POLICY", "b": "x".repeat(500_000)});
    harness.post(MAPS, json!({"metadata": {"name": "a"}, "data": data})).await.ok();
    let page = Page::of(&recorder);
    assert_eq!((page.html.matches("<script").count(), page.html.matches("<!--").count()), (2, 0));
    assert!(page.lines(&page.steps()[0]["edits"][0][2]).contains(&"  a: </script><!-- script --><script>POLICY"));
    assert!(page.html.len() < 100_000);
}
