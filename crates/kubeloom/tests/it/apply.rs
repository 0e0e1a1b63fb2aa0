use std::time::Duration;

use kubeloom::apply::{Change, Warning};
use kubeloom::{Client, ErrorKind, Manifest, Manifests, Object, Patch};
use serde_json::{Value, json};

use crate::harness::{Fixture, deployment};
use crate::scripted::{Reply, Scripted, absent, ok, status};

fn manifests(text: &str) -> Manifests {
    Manifests::parse("app.yaml", text).unwrap()
}

fn settings(data: &str) -> Manifests {
    manifests(&format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: settings}}\n{data}"))
}

#[tokio::test]
async fn apply_removes_only_what_it_once_set() {
    let Fixture { client, .. } = &Fixture::new().await;
    let change = async |data| client.apply(settings(data)).await.unwrap().applied[0].change;
    let stored = client.config_maps().named("settings");

    client.apply(settings("data: {a: '1'}")).dry_run().await.unwrap();
    assert_eq!(change("data: {a: '1'}").await, Change::Created);
    stored.patch(Patch::merge(json!({"data": {"theirs": "2"}}))).await.unwrap();
    assert_eq!(change("data: {a: '1'}").await, Change::Unchanged);
    assert_eq!(change("data: {b: '3'}").await, Change::Configured);
    assert_eq!(json!(stored.require().await.unwrap().data), json!({"b": "3", "theirs": "2"}));
}

#[tokio::test]
async fn refusals_are_located_and_stop_nothing_else() {
    let Fixture { client, .. } = &Fixture::new().await;
    let removed = manifests("apiVersion: batch/v1beta1\nkind: CronJob\nmetadata: {name: old}");
    let all: Manifests =
        [settings("dtaa: {}"), settings(""), settings("immutible: true"), removed].into_iter().collect();
    let error = client.apply(all).wait().await.unwrap_err();
    assert_eq!(error.report.outcomes().map(|it| it.is_ok()).collect::<Vec<_>>(), [false, true, false, false]);
    assert_eq!(
        error.problems(),
        [
            r#"app.yaml:4: configmap/settings: unknown field "dtaa"; did you mean "data"?"#,
            r#"app.yaml:4: configmap/settings: unknown field "immutible"; did you mean "immutable"?"#,
            "app.yaml:1: cronjob.batch/old: batch/v1beta1 CronJob was removed in Kubernetes 1.25; use batch/v1",
        ]
    );
}

#[tokio::test]
async fn a_wait_ends_ready_or_with_the_last_state() {
    let Fixture { client, .. } = &Fixture::new().await;
    let mut web: Object = deployment("web");
    let report = client.apply(Manifest::of(&web).unwrap()).wait().await.unwrap();
    assert_eq!(report.applied[0].object["status"]["observedGeneration"], 1);

    web["spec"]["replicas"] = json!(1);
    client.apply(Manifest::of(&web).unwrap()).await.unwrap();
    let error = client.deployments().named("web").wait_ready().timeout(Duration::ZERO).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
    assert!(error.message().starts_with("Deployment \"web\" is not ready after"), "{error}");
}

#[tokio::test]
async fn a_wait_ends_when_success_becomes_impossible() {
    let Fixture { client, .. } = &Fixture::new().await;
    let job = "{apiVersion: batch/v1, kind: Job, metadata: {name: late}, spec: {activeDeadlineSeconds: 1,
        template: {spec: {restartPolicy: Never, containers: [{name: main, image: 'app:1'}]}}}}";
    let error = kubeloom::Error::from(client.apply(manifests(job)).wait().await.unwrap_err());
    assert_eq!(error.kind(), ErrorKind::Unattainable);
    assert!(error.message().contains("job.batch/late failed: DeadlineExceeded"), "{error}");
}

#[tokio::test]
async fn a_file_mode_with_a_leading_zero_is_octal() {
    let Fixture { client, .. } = &Fixture::new().await;
    let template = "{apiVersion: v1, kind: PodTemplate, metadata: {name: keys}, template: {spec: {
        containers: [{name: main, image: 'app:1'}], volumes: [{name: keys, secret: {secretName: a, defaultMode: 0400}}]}}}";
    let report = client.apply(manifests(template)).await.unwrap();
    assert_eq!(report.applied[0].object["template"]["spec"]["volumes"][0]["secret"]["defaultMode"], 256);
}

#[tokio::test]
async fn an_unchanged_object_costs_one_read() {
    let Fixture { client, .. } = &Fixture::new().await;
    let stored = client.apply(settings("data: {a: '1'}")).await.unwrap().applied.remove(0).object;
    let server = Scripted::routing(move |path| match path {
        "/api/v1" => {
            ok(json!({"resources": [{"name": "configmaps", "kind": "ConfigMap", "namespaced": true, "verbs": []}]}))
        }
        _ if path.ends_with("/settings") => ok(stored.clone().into()),
        _ => absent("other"),
    });
    server.client().apply(settings("data: {a: '1'}")).within(client.namespace()).await.unwrap();
    let read = format!("GET /api/v1/namespaces/{}/configmaps/settings", client.namespace());
    assert_eq!(server.lines(), ["GET /api/v1", &read]);
}

#[tokio::test]
async fn warnings_stay_with_their_object() {
    let it = Fixture::new().await;
    it.config_map("settings", json!({})).await;
    let (sender, heard) = std::sync::mpsc::channel();
    let client = it.connect(Client::builder().on_warning(move |text| sender.send(text.to_owned()).unwrap())).await;
    let odd = manifests("{apiVersion: v1, kind: ConfigMap, metadata: {name: odd}, date: {}}");
    let all: Manifests = [odd, settings("")].into_iter().collect();
    let apply = || client.apply(all.clone()).field_validation(kubeloom::FieldValidation::Warn);

    let report = apply().quiet().await.unwrap();
    assert_eq!(report.applied[0].warnings, [Warning::Server("unknown field \"date\"".into())]);
    assert_eq!(report.applied[1].warnings, [Warning::NotAppliedBefore]);
    apply().await.unwrap();
    assert_eq!(heard.try_iter().collect::<Vec<_>>(), ["configmap/odd: unknown field \"date\""]);
}

#[tokio::test]
async fn what_client_side_apply_loses_is_named() {
    let Fixture { client, .. } = &Fixture::new().await;
    let losses = async |versions: [Value; 2]| {
        let [first, second] = versions.map(|it| client.apply(Manifest::of(&it).unwrap()));
        first.await.unwrap();
        let warnings = second.await.unwrap().applied.remove(0).warnings;
        warnings.iter().filter(|it| matches!(it, Warning::Lost(_))).map(ToString::to_string).collect::<Vec<_>>()
    };
    let worker = |env: Value| {
        let mut worker: Value = deployment("worker");
        worker["spec"]["template"]["spec"]["containers"][1]["env"] = env;
        worker
    };
    let (day, night) = (json!({"name": "SHIFT", "value": "day"}), json!({"name": "SHIFT", "value": "night"}));
    assert_eq!(
        losses([json!([day, night]), json!([day])].map(worker)).await,
        [
            "spec.template.spec.containers[1].env[0] (name=\"SHIFT\") was lost, because client-side apply confuses items \
          with the same name; write each name only once, and apply again"
        ]
    );
    assert!(losses([json!([day]), json!([night])].map(worker)).await.is_empty());

    let service =
        |ports| json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "dns"}, "spec": {"ports": ports}});
    let [udp, tcp] = ["UDP", "TCP"].map(|it| json!({"name": it.to_lowercase(), "port": 53, "protocol": it}));
    assert_eq!(
        losses([json!([udp]), json!([udp, tcp])].map(service)).await,
        ["spec.ports[1] (port=53, protocol=\"TCP\") was lost, because client-side apply confuses items with the same \
          port; use server-side apply, which tells them apart"]
    );
}

#[tokio::test]
async fn a_diff_shows_both_sides_and_stores_nothing() {
    let Fixture { client, .. } = &Fixture::new().await;
    let diff = async |data| client.apply(settings(data)).diff().await.remove(0);
    assert_eq!(diff("data: {a: '1'}").await.unwrap().live, None);
    let stored = client.apply(settings("data: {a: '1'}")).await.unwrap().applied.remove(0).object;

    let changed = diff("data: {b: '2'}").await.unwrap();
    assert!(!changed.is_empty());
    assert_eq!(changed.merged["data"], json!({"b": "2"}));
    assert_eq!(changed.merged["metadata"]["annotations"], stored["metadata"]["annotations"]);
    assert_eq!(changed.live, Some(stored));
    assert!(diff("data: {a: '1'}").await.unwrap().is_empty());
    assert_eq!(diff("dtaa: {}").await.unwrap_err().error.kind(), ErrorKind::Invalid);
}

#[tokio::test(start_paused = true)]
async fn a_diff_outlasts_a_burst_of_writes_by_others() {
    let discovery =
        ok(json!({"resources": [{"name": "configmaps", "kind": "ConfigMap", "namespaced": true, "verbs": []}]}));
    let at = |revision: u32| ok(json!({"metadata": {"name": "settings", "resourceVersion": revision.to_string()}}));
    let reads_and_dry_runs = (1..=16).chain([17, 17]).map(at);
    let server = Scripted::replying([discovery].into_iter().chain(reads_and_dry_runs));
    assert!(server.client().apply(settings("data: {a: '1'}")).diff().await.remove(0).unwrap().is_empty());
}

#[tokio::test]
async fn a_saved_revision_stops_neither_a_create_nor_a_recreation() {
    let Fixture { client, .. } = &Fixture::new().await;
    let saved = || manifests("{apiVersion: v1, kind: ConfigMap, metadata: {name: saved, resourceVersion: '1'}}");
    let first = client.apply(saved()).await.unwrap().applied.remove(0).object;
    let second = client.apply(saved()).recreate().await.unwrap().applied.remove(0).object;
    assert_ne!(first["metadata"]["uid"], second["metadata"]["uid"]);
}

/// What it takes to reach a Job's patch, which gets the `answer`.
fn until_the_patch(answer: Reply) -> (Manifest, Value, [Reply; 3]) {
    let discovery = ok(json!({"resources": [{"name": "jobs", "kind": "Job", "namespaced": true, "verbs": []}]}));
    let labels = json!({"app": "etl", "controller-uid": "u", "batch.kubernetes.io/controller-uid": "u"});
    let live = json!({
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": "etl", "uid": "u", "resourceVersion": "5"},
        "spec": {
            "selector": {"matchLabels": {"batch.kubernetes.io/controller-uid": "u"}},
            "template": {"metadata": {"labels": labels}},
        },
    });
    let wanted = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "etl"}});
    (Manifest::of(&wanted).unwrap(), live.clone(), [discovery, ok(live), answer])
}

#[tokio::test]
async fn a_denial_is_no_reason_to_recreate() {
    for (code, reason) in [(400, ""), (400, "BadRequest"), (403, "Forbidden"), (413, ""), (422, "Forbidden")] {
        let (job, _, replies) = until_the_patch(status(code, reason));
        let server = Scripted::replying(replies);
        let error = server.client().apply(job).quiet().recreate().await.unwrap_err();
        assert_eq!(error.report.refused[0].error.status().unwrap().code, code);
        assert_eq!(server.lines().len(), 3, "{code} {reason}");
    }
}

#[tokio::test]
async fn the_old_object_is_restored_if_its_successor_is_refused() {
    for (restoration, words) in [(201, "created again as it was"), (403, "could not be created again")] {
        let (job, live, replies) = until_the_patch(status(422, "Invalid"));
        let restored = if restoration == 201 { ok(live.clone()) } else { status(restoration, "Forbidden") };
        let rehearsal = status(409, "AlreadyExists");
        let rest = [ok(live), rehearsal, ok(json!({"kind": "Status"})), status(403, "Forbidden"), restored];
        let server = Scripted::replying(replies.into_iter().chain(rest));
        let error = server.client().apply(job).quiet().recreate().await.unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
        let spec = json!({"selector": {"matchLabels": {}}, "template": {"metadata": {"labels": {"app": "etl"}}}});
        assert_eq!(
            server.body(7),
            json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "etl"}, "spec": spec})
        );
    }
}
