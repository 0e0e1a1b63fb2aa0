//! What the builders give, and that a server takes it.

mod selectors;

use std::time::Duration;

use kubeloom::build::{self, ConcurrencyPolicy, Probe, PullPolicy, RestartPolicy};
use kubeloom::{ErrorKind, Manifest, Manifests};
use serde_json::json;

use crate::harness::Fixture;

const MINUTE: Duration = Duration::from_secs(60);

#[tokio::test]
async fn the_least_of_each_kind_is_accepted_by_create_and_by_server_side_apply() {
    let Fixture { client, .. } = &Fixture::new().await;
    let pod = || build::pod_template().container("main", "app:1", |c| c).build();
    let objects = |name: &str| {
        [
            json!(build::job(name).template(pod()).build()),
            json!(build::cron_job(name, "0 3 * * *").template(pod()).build()),
            json!(build::deployment(name).template(pod()).build()),
            json!(build::stateful_set(name).template(pod()).build()),
            json!(build::replica_set(name).template(pod()).build()),
            json!(build::replication_controller(name).template(pod()).build()),
            json!(build::service(name).port(80, 8080).build()),
            json!(build::config_map(name).build()),
            json!(build::secret(name).build()),
        ]
    };
    for object in objects("created") {
        let resources = client.dynamic(object["kind"].as_str().unwrap()).await.unwrap();
        resources.create(&object.into()).dry_run().await.unwrap();
    }
    let manifests: Manifests = objects("applied").iter().map(|it| Manifest::of(it).unwrap()).collect();
    assert_eq!(client.apply(manifests).server_side().await.unwrap().applied.len(), 9);
}

#[tokio::test]
async fn a_pods_steps_set_their_fields() {
    let Fixture { client, .. } = &Fixture::new().await;
    client.service_accounts().named("bot").apply(&json!({})).await.unwrap();
    let pod = build::pod("web")
        .init_container("migrate", "db:1", |c| c.command(["migrate"]).args(["--all"]).working_dir("/srv"))
        .sidecar("proxy", "proxy:1", |c| c.startup_probe(Probe::grpc(9000)).image_pull_policy(PullPolicy::Never))
        .container("app", "web:1", |c| {
            let c = c.env("A", "old").env_from_field("POD", "metadata.name").env("A", 1);
            let c = c.env_from_secret("S", "keys", "s").env_from_config_map("M", "settings", "m");
            let c = c.all_env_from_secret("keys").all_env_from_config_map("settings");
            let c = c.cpu("500m").memory("1Gi").cpu_limit("1").memory_limit("2Gi").port(81).named_port("http", 80);
            let ready = Probe::http("/ready", "http").period(Duration::from_millis(1500)).failure_threshold(2);
            let c = c.readiness_probe(ready).liveness_probe(Probe::tcp(81).initial_delay(MINUTE).timeout(MINUTE));
            c.mount("scratch", "/tmp").mount_read_only("keys", "/keys").with(|it| it.tty = Some(true))
        })
        .empty_dir_volume("scratch")
        .secret_volume("keys", "keys")
        .config_map_volume("settings", "settings")
        .claim_volume("data", "data-0")
        .service_account("bot")
        .image_pull_secret("registry")
        .node_selector("pool", "gpu")
        .tolerate("gpu")
        .tolerate_value("team", "etl")
        .restart_policy(RestartPolicy::OnFailure)
        .termination_grace_period(MINUTE)
        .with_pod(|pod| pod.hostname = Some("www".into()))
        .build();
    client.pods().create(&pod).dry_run().await.unwrap();

    let app = json!({
        "name": "app",
        "image": "web:1",
        "env": [
            {"name": "A", "value": "1"},
            {"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
            {"name": "S", "valueFrom": {"secretKeyRef": {"name": "keys", "key": "s"}}},
            {"name": "M", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": "m"}}},
        ],
        "envFrom": [{"secretRef": {"name": "keys"}}, {"configMapRef": {"name": "settings"}}],
        "resources": {"requests": {"cpu": "500m", "memory": "1Gi"}, "limits": {"cpu": "1", "memory": "2Gi"}},
        "ports": [{"containerPort": 81}, {"name": "http", "containerPort": 80}],
        "readinessProbe": {"httpGet": {"path": "/ready", "port": "http"}, "periodSeconds": 2, "failureThreshold": 2},
        "livenessProbe": {"tcpSocket": {"port": 81}, "initialDelaySeconds": 60, "timeoutSeconds": 60},
        "volumeMounts": [
            {"name": "scratch", "mountPath": "/tmp"},
            {"name": "keys", "mountPath": "/keys", "readOnly": true},
        ],
        "tty": true,
    });
    let spec = json!({
        "initContainers": [
            {"name": "migrate", "image": "db:1", "command": ["migrate"], "args": ["--all"], "workingDir": "/srv"},
            {
                "name": "proxy",
                "image": "proxy:1",
                "restartPolicy": "Always",
                "imagePullPolicy": "Never",
                "startupProbe": {"grpc": {"port": 9000}},
            },
        ],
        "containers": [app],
        "volumes": [
            {"name": "scratch", "emptyDir": {}},
            {"name": "keys", "secret": {"secretName": "keys"}},
            {"name": "settings", "configMap": {"name": "settings"}},
            {"name": "data", "persistentVolumeClaim": {"claimName": "data-0"}},
        ],
        "serviceAccountName": "bot",
        "imagePullSecrets": [{"name": "registry"}],
        "nodeSelector": {"pool": "gpu"},
        "tolerations": [{"key": "gpu", "operator": "Exists"}, {"key": "team", "operator": "Equal", "value": "etl"}],
        "restartPolicy": "OnFailure",
        "terminationGracePeriodSeconds": 60,
        "hostname": "www",
    });
    assert_eq!(json!(pod.spec), spec);
}

#[tokio::test]
async fn a_cron_job_describes_its_jobs_and_their_pods() {
    let Fixture { client, .. } = &Fixture::new().await;
    let cron_job = build::cron_job("nightly", "0 3 * * *")
        .container("main", "etl:1", |c| c)
        .labels([("team", "etl")])
        .annotation("contact", "ann")
        .pod_annotation("scrape", "no")
        .indexed(4)
        .parallelism(2)
        .backoff_limit(1)
        .active_deadline(MINUTE)
        .ttl_after_finished(Duration::MAX)
        .time_zone("Etc/UTC")
        .concurrency_policy(ConcurrencyPolicy::Forbid)
        .starting_deadline(MINUTE)
        .successful_jobs_history_limit(5)
        .failed_jobs_history_limit(6)
        .suspend(true)
        .build();
    client.cron_jobs().create(&cron_job).await.unwrap();

    let labels = json!({"team": "etl"});
    let job = json!({
        "completions": 4,
        "completionMode": "Indexed",
        "parallelism": 2,
        "backoffLimit": 1,
        "activeDeadlineSeconds": 60,
        "ttlSecondsAfterFinished": i32::MAX,
        "template": {
            "metadata": {"labels": labels, "annotations": {"scrape": "no"}},
            "spec": {"containers": [{"name": "main", "image": "etl:1"}], "restartPolicy": "Never"},
        },
    });
    let spec = json!({
        "schedule": "0 3 * * *",
        "timeZone": "Etc/UTC",
        "concurrencyPolicy": "Forbid",
        "startingDeadlineSeconds": 60,
        "successfulJobsHistoryLimit": 5,
        "failedJobsHistoryLimit": 6,
        "suspend": true,
        "jobTemplate": {"metadata": {"labels": labels}, "spec": job},
    });
    assert_eq!(json!(cron_job.spec), spec);
    assert_eq!(
        json!(cron_job.metadata),
        json!({"name": "nightly", "labels": labels, "annotations": {"contact": "ann"}})
    );
}

#[tokio::test]
async fn rollouts_and_claims_are_accepted() {
    let Fixture { client, .. } = &Fixture::new().await;
    let web = build::deployment("web").container("app", "web:1", |c| c).replicas(0).min_ready(MINUTE);
    let web = web.rolling_update("50%", 0).progress_deadline(2 * MINUTE).revision_history_limit(3);
    let stored = json!(client.deployments().create(&web.clone().build()).dry_run().await.unwrap().spec);
    assert_eq!(stored["strategy"]["rollingUpdate"], json!({"maxSurge": "50%", "maxUnavailable": 0}));
    let numbers = ["replicas", "minReadySeconds", "progressDeadlineSeconds", "revisionHistoryLimit"];
    assert_eq!(numbers.map(|field| &stored[field]), [0, 60, 120, 3]);
    let stored = json!(client.deployments().create(&web.recreate().build()).dry_run().await.unwrap().spec);
    assert_eq!(stored["strategy"], json!({"type": "Recreate"}));

    let db = build::stateful_set("db").container("db", "db:1", |c| c.mount("data", "/data")).parallel();
    let db = db.volume_claim_template("data", "1Gi").build();
    let stored = json!(client.stateful_sets().create(&db).dry_run().await.unwrap().spec);
    assert_eq!([&stored["serviceName"], &stored["podManagementPolicy"]], ["db", "Parallel"]);
    assert_eq!(stored["volumeClaimTemplates"][0]["spec"]["resources"]["requests"]["storage"], "1Gi");
}

#[tokio::test]
async fn several_ports_get_the_names_that_the_server_demands() {
    let Fixture { client, .. } = &Fixture::new().await;
    let dns = build::service("dns").port(53, 5353).udp_port(53, "dns").named_port("metrics", 90, 90).headless().build();
    let stored = client.services().create(&dns).await.unwrap().spec.unwrap();
    let names: Vec<_> = stored.ports.unwrap().into_iter().filter_map(|port| port.name).collect();
    assert_eq!(names, ["tcp-53", "udp-53", "metrics"]);
    assert_eq!(stored.cluster_ip.unwrap(), "None");
}

#[test]
fn a_template_is_merged_by_the_names_of_its_containers() {
    let shared = build::pod_template().container("main", "etl:2", |c| c.cpu("1")).service_account("bot").build();
    let pod = build::pod("run").container("main", "etl:1", |c| c.args(["--all"])).template(shared).build();
    let main = json!({"name": "main", "image": "etl:2", "args": ["--all"], "resources": {"requests": {"cpu": "1"}}});
    assert_eq!(json!(pod.spec), json!({"containers": [main], "serviceAccountName": "bot"}));
}

#[test]
fn data_is_text_or_bytes_and_a_secret_is_not_shown() {
    let map = build::config_map("a").data("x", "text").data("x", [0xff]).data("y", [0xff]).data("y", "text").build();
    assert_eq!(json!([map.data, map.binary_data]), json!([{"y": "text"}, {"x": "/w=="}]));

    let secret = build::secret("keys").data("password", "hush").secret_type("example.com/login").immutable();
    assert_eq!(format!("{secret:?}"), "Builder { .. }");
    let secret = json!(secret.build());
    assert_eq!([&secret["data"]["password"], &secret["type"]], ["aHVzaA==", "example.com/login"]);
}

#[tokio::test]
async fn an_owned_object_goes_into_its_owners_namespace() {
    let fixture = Fixture::new().await;
    let owner = fixture.config_map("owner", json!({})).await;
    let job = build::job("run").generate_name().container("main", "etl:1", |c| c).suspend(true);
    let built = job.clone().build_controlled_by(&owner).unwrap();
    assert_eq!(built.metadata.namespace, owner.metadata.namespace);

    let stored = fixture.client.jobs().create(&built).await.unwrap().metadata;
    assert!(stored.name.unwrap().starts_with("run-"));
    assert_eq!(stored.owner_references.unwrap()[0].controller, Some(true));
    assert_eq!(job.namespace("elsewhere").build_owned_by(&owner).unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn a_port_in_digits_is_a_number() {
    assert_eq!(build::service("web").port(80, "8080").build(), build::service("web").port(80, 8080).build());
}
