//! What the kubelet checks before it starts a container.

mod admission;
mod contests;
mod registration;

use kubeloom_api::json::ValueExt;
use kubeloom_api::patch;
use kubeloom_cluster::Cluster;
use serde_json::{Value, json};

use crate::harness::{Harness, STRATEGIC};

const PODS: &str = "/api/v1/namespaces/default/pods";
const MAPS: &str = "/api/v1/namespaces/default/configmaps";
const CLAIMS: &str = "/api/v1/namespaces/default/persistentvolumeclaims";

/// The spec of a pod on `node-1` with these fields in it, and in its one container.
fn spec(fields: Value, container: Value) -> Value {
    let mut spec = json!({"nodeName": "node-1", "containers": [{"name": "app", "image": "app:1"}]});
    patch::merge(&mut spec["containers"][0], &container);
    patch::merge(&mut spec, &fields);
    spec
}

impl Harness {
    async fn run_pod(&self, name: &str, spec: Value) -> String {
        self.post(PODS, json!({"metadata": {"name": name}, "spec": spec})).await.ok();
        self.verdict(name).await
    }

    /// A pod's phase, with the reason and message of its failure or else of its first container that waits.
    async fn verdict(&self, name: &str) -> String {
        self.settle().await;
        let pod = self.get(&format!("{PODS}/{name}")).await.ok();
        let status = &pod["status"];
        let containers = status["initContainerStatuses"].items().iter().chain(status["containerStatuses"].items());
        let cause = containers.map(|it| &it["state"]["waiting"]).find(|it| !it.is_null()).unwrap_or(status);
        let parts = [&status["phase"], &cause["reason"], &cause["message"]].into_iter().filter_map(Value::as_str);
        parts.collect::<Vec<_>>().join(": ").replace(pod["metadata"]["uid"].text(), "UID")
    }

    async fn warnings_about(&self, name: &str) -> Vec<String> {
        let path = format!("/api/v1/events?fieldSelector=type=Warning,involvedObject.name={name}");
        let line = |event: &Value| format!("{}: {}", event["reason"].text(), event["message"].text());
        self.list(&path).await.iter().map(line).collect()
    }
}

#[tokio::test]
async fn a_malformed_image_waits_until_it_is_mended() {
    let cluster = Harness::with_nodes(1).await;
    for (name, list, image) in [("main", "containers", "nginx:"), ("init", "initContainers", "app:${TAG}")] {
        let with_image = |image| json!({list: [{"name": "first", "image": image}]});
        let why = format!(
            "Failed to apply default image tag {image:?}: couldn't parse image name {image:?}: invalid reference format"
        );
        let verdict = cluster.run_pod(name, spec(with_image(image), json!({}))).await;
        assert_eq!(verdict, format!("Pending: InvalidImageName: {why}"));
        let warnings = [&format!("InspectFailed: {why}"), "Failed: Error: InvalidImageName"];
        assert_eq!(cluster.warnings_about(name).await, warnings);
        cluster.patch_as(STRATEGIC, &format!("{PODS}/{name}"), json!({"spec": with_image("app:2")})).await.ok();
        assert_eq!(cluster.verdict(name).await, "Running");
    }
}

#[tokio::test]
async fn a_container_that_must_not_be_root_does_not_start_as_user_0() {
    let cluster = Harness::with_nodes(1).await;
    let root = json!({"runAsNonRoot": true, "runAsUser": 0});
    for (name, of_pod, of_container, is_refused) in [
        ("a", root.clone(), json!({}), true),
        ("b", json!({}), root.clone(), true),
        ("c", json!({"runAsNonRoot": true, "runAsUser": 1}), json!({"runAsUser": 0}), true),
        ("d", json!({"runAsUser": 0}), json!({"runAsNonRoot": true}), true),
        ("e", root.clone(), json!({"runAsUser": 1}), false),
        ("f", root.clone(), json!({"runAsNonRoot": false}), false),
        ("g", json!({"runAsNonRoot": true}), json!({}), false),
    ] {
        let spec = spec(json!({"securityContext": of_pod}), json!({"securityContext": of_container}));
        let refusal = format!(
            "Pending: CreateContainerConfigError: container's runAsUser breaks non-root policy \
             (pod: \"{name}_default(UID)\", container: app)"
        );
        assert_eq!(cluster.run_pod(name, spec).await, if is_refused { &refusal } else { "Running" });
    }
    let init = json!({"initContainers": [{"name": "chown", "image": "a", "securityContext": root}]});
    assert!(cluster.run_pod("init", spec(init, json!({}))).await.ends_with("container: chown)"));
}

#[cfg(unix)]
#[tokio::test]
async fn no_process_starts_for_a_container_that_fails_a_check() {
    let cluster = Harness::of(Cluster::builder().nodes(1).run_commands().start().await.unwrap());
    for (name, mut container, reason) in [
        ("a", json!({"image": "App"}), "InvalidImageName"),
        ("b", json!({"securityContext": {"runAsNonRoot": true, "runAsUser": 0}}), "CreateContainerConfigError"),
    ] {
        container.set("command", json!(["true"]));
        assert!(cluster.run_pod(name, spec(json!({}), container)).await.starts_with(&format!("Pending: {reason}")));
    }
}

#[tokio::test]
async fn a_sub_path_needs_its_variables_and_stays_in_its_volume() {
    let cluster = Harness::with_nodes(1).await;
    cluster.post(MAPS, json!({"metadata": {"name": "paths"}, "data": {"B": ""}})).await.ok();
    let container = json!({
        "envFrom": [{"configMapRef": {"name": "paths"}}],
        "env": [{"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}],
        "volumeMounts": [{"name": "v", "mountPath": "/v", "subPathExpr": "$(B)/$(POD)/$(A)/$$(C)"}],
    });
    let error = |why| format!("Pending: CreateContainerConfigError: {why}");
    let verdict = cluster.run_pod("web", spec(json!({"volumes": [{"name": "v"}]}), container)).await;
    assert_eq!(verdict, error("missing value for A, B"));
    for (first, verdict) in [
        ("/b", error("error SubPath `/b/web/a/$(C)` must not be an absolute path")),
        ("..", error("unable to provision SubPath `../web/a/$(C)`: must not contain '..'")),
        ("b", "Running".into()),
    ] {
        cluster.patch(&format!("{MAPS}/paths"), json!({"data": {"A": "a", "B": first}})).await.ok();
        assert_eq!(cluster.verdict("web").await, verdict);
    }
}

#[tokio::test]
async fn a_variable_cannot_come_from_binary_data() {
    let cluster = Harness::with_nodes(1).await;
    cluster.post(MAPS, json!({"metadata": {"name": "blob"}, "binaryData": {"k": "AA=="}})).await.ok();
    let env = json!({"env": [{"name": "K", "valueFrom": {"configMapKeyRef": {"name": "blob", "key": "k"}}}]});
    assert_eq!(
        cluster.run_pod("web", spec(json!({}), env)).await,
        "Pending: CreateContainerConfigError: couldn't find key k in ConfigMap default/blob"
    );
}

#[tokio::test]
async fn a_variable_takes_the_resources_of_a_container_that_exists() {
    let cluster = Harness::with_nodes(1).await;
    for (name, verdict) in [("app", "Running"), ("ap", "Pending: CreateContainerConfigError: container ap not found")] {
        let from = json!({"resourceFieldRef": {"containerName": name, "resource": "limits.cpu"}});
        let env = json!({"env": [{"name": "CORES", "valueFrom": from}]});
        assert_eq!(cluster.run_pod(name, spec(json!({}), env)).await, verdict);
    }
}

#[tokio::test]
async fn an_inline_csi_volume_waits_for_its_drivers_secret() {
    let cluster = Harness::with_nodes(1).await;
    let csi = json!({"csi": {"driver": "vault.test", "nodePublishSecretRef": {"name": "login"}}});
    assert_eq!(cluster.run_pod("web", mounting(csi)).await, "Pending: ContainerCreating");
    assert!(cluster.warnings_about("web").await[0].ends_with(r#"secrets "login" not found"#));
    cluster.post("/api/v1/namespaces/default/secrets", json!({"metadata": {"name": "login"}})).await.ok();
    assert_eq!(cluster.verdict("web").await, "Running");
}

#[tokio::test]
async fn a_host_name_has_at_most_64_characters() {
    let cluster = Harness::with_nodes(1).await;
    let fields = json!({"setHostnameAsFQDN": true, "subdomain": "s"});
    assert_eq!(cluster.run_pod(&"a".repeat(36), spec(fields.clone(), json!({}))).await, "Running");
    let name = "a".repeat(37);
    assert_eq!(cluster.run_pod(&name, spec(fields, json!({}))).await, "Pending: ContainerCreating");
    let warning = format!(
        "FailedCreatePodSandBox: Failed to create pod sandbox: failed to construct FQDN from pod hostname and cluster \
         domain, FQDN {name}.s.default.svc.cluster.local is too long (64 characters is the max, 65 characters requested)"
    );
    assert_eq!(cluster.warnings_about(&name).await, [warning]);
}

#[tokio::test]
async fn each_volume_that_lacks_something_is_told_of() {
    let cluster = Harness::with_nodes(1).await;
    let volumes = json!([
        {"name": "certs", "secret": {"secretName": "tls"}},
        {"name": "data", "persistentVolumeClaim": {"claimName": "c"}},
        {"name": "unused", "persistentVolumeClaim": {"claimName": "nowhere"}},
    ]);
    let mounts = json!({"volumeMounts": [{"name": "certs", "mountPath": "/a"}, {"name": "data", "mountPath": "/b"}]});
    assert_eq!(cluster.run_pod("web", spec(json!({"volumes": volumes}), mounts)).await, "Pending: ContainerCreating");
    let unusable = |why| {
        format!(
            "FailedMount: Unable to attach or mount volumes: unmounted volumes=[data], unattached volumes=[], \
             failed to process volumes=[data]: error processing PVC default/c: {why}"
        )
    };
    let warnings = [
        r#"FailedMount: MountVolume.SetUp failed for volume "certs" : secret "tls" not found"#,
        &unusable(r#"failed to fetch PVC from API server: persistentvolumeclaims "c" not found"#),
    ];
    assert_eq!(cluster.warnings_about("web").await, warnings);

    cluster.post("/api/v1/namespaces/default/secrets", json!({"metadata": {"name": "tls"}})).await.ok();
    cluster.post(CLAIMS, claim(json!({"storageClassName": "fast"}))).await.ok();
    assert_eq!(cluster.verdict("web").await, "Pending: ContainerCreating");
    assert_eq!(cluster.warnings_about("web").await.last(), Some(&unusable("PVC is not bound")));
    let class = json!({"metadata": {"name": "fast"}, "provisioner": "example.com/disk"});
    cluster.post("/apis/storage.k8s.io/v1/storageclasses", class).await.ok();
    assert_eq!(cluster.verdict("web").await, "Running");
}

fn claim(mut spec: Value) -> Value {
    spec.set("accessModes", json!(["ReadWriteOnce"]));
    spec.set("resources", json!({"requests": {"storage": "1Gi"}}));
    json!({"metadata": {"name": "c"}, "spec": spec})
}

#[tokio::test]
async fn a_block_volume_is_a_device_and_no_mount() {
    let cluster = Harness::with_nodes(1).await;
    cluster.post(CLAIMS, claim(json!({"volumeMode": "Block"}))).await.ok();
    let volumes = json!({"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "c"}}]});
    let device = json!({"volumeDevices": [{"name": "v", "devicePath": "/dev/v"}]});
    assert_eq!(cluster.run_pod("device", spec(volumes.clone(), device)).await, "Running");
    let mount = json!({"volumeMounts": [{"name": "v", "mountPath": "/v"}]});
    assert_eq!(cluster.run_pod("mount", spec(volumes, mount)).await, "Pending: ContainerCreating");
    let why = "volume v has volumeMode Block, but is specified in volumeMounts";
    assert!(cluster.warnings_about("mount").await[0].ends_with(why));
}

#[tokio::test]
async fn a_volume_is_mounted_only_on_a_node_that_reaches_it() {
    let cluster = Harness::with_nodes(1).await;
    let term = json!({"matchExpressions": [{"key": "disk", "operator": "Exists"}]});
    let local = json!({
        "accessModes": ["ReadWriteOnce"],
        "capacity": {"storage": "1Gi"},
        "local": {"path": "/disk"},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
    });
    cluster.post("/api/v1/persistentvolumes", json!({"metadata": {"name": "local"}, "spec": local})).await.ok();
    cluster.post(CLAIMS, claim(json!({"volumeName": "local"}))).await.ok();
    cluster.settle().await;
    assert_eq!(
        cluster.run_pod("web", mounting(json!({"persistentVolumeClaim": {"claimName": "c"}}))).await,
        "Pending: ContainerCreating"
    );
    let warning =
        r#"FailedMount: MountVolume.NodeAffinity check failed for volume "local" : no matching NodeSelectorTerms"#;
    assert_eq!(cluster.warnings_about("web").await, [warning]);
    cluster.patch("/api/v1/nodes/node-1", json!({"metadata": {"labels": {"disk": "ssd"}}})).await.ok();
    assert_eq!(cluster.verdict("web").await, "Running");
}

#[tokio::test]
async fn an_ephemeral_volume_waits_for_its_claim_to_be_bound() {
    let cluster = Harness::with_nodes(1).await;
    let ephemeral = |spec| mounting(json!({"ephemeral": {"volumeClaimTemplate": {"spec": claim(spec)["spec"]}}}));
    assert_eq!(cluster.run_pod("a", ephemeral(json!({}))).await, "Running");
    assert_eq!(
        cluster.run_pod("b", ephemeral(json!({"storageClassName": "fast"}))).await,
        "Pending: ContainerCreating"
    );
    assert!(cluster.warnings_about("b").await.last().unwrap().ends_with("PVC default/b-v: PVC is not bound"));
}

/// The spec of a pod that mounts `volume`.
fn mounting(mut volume: Value) -> Value {
    volume.set("name", "v");
    spec(json!({"volumes": [volume]}), json!({"volumeMounts": [{"name": "v", "mountPath": "/v"}]}))
}

#[tokio::test]
async fn a_missing_pull_secret_is_only_warned_of() {
    let cluster = Harness::with_nodes(1).await;
    let secrets = json!({"imagePullSecrets": [{"name": "a"}, {"name": "b"}]});
    assert_eq!(cluster.run_pod("web", spec(secrets, json!({}))).await, "Running");
    let warning = "FailedToRetrieveImagePullSecret: Unable to retrieve some image pull secrets (a, b); \
                   attempting to pull the image may not succeed.";
    assert_eq!(cluster.warnings_about("web").await, [warning]);
}
