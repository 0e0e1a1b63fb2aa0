//! Protobuf answers, held to upstream's: the encoder byte for byte, and the server in what it negotiates.

mod arbitrary {
    include!("../../crates/kubeloom-api/src/protobuf/tests/arbitrary.rs");
}

use std::fs;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use kubeloom_api::decode::decode;
use kubeloom_api::json::ValueExt;
use kubeloom_api::protobuf;
use kubeloom_api::schema::{Alternative, ResourceInfo, Type, builtin_resources};
use serde_json::{Value, json};

use crate::api::{Api, CRDS, once_served};
use crate::reference::Reference;
use crate::server::Server;
use crate::tally::Tally;
use arbitrary::arbitrary;

const JSON: &str = "application/json";
const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const AGGREGATED: &str = ";g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";
const WIDGETS: &str = "/apis/example.com/v1/namespaces/default/widgets";
/// For each object of a kind, the chance that a field of it is set.
const DENSITIES: [f32; 5] = [0.0, 0.4, 0.6, 0.8, 1.0];

pub fn beside_upstream() -> Result<Tally> {
    let (server, reference) = (Server::start()?, Reference::start_without_controllers()?);
    let (ours, upstream) = (Api::connect(&server.kubeconfig())?, Api::connect(&reference.kubeconfig())?);
    let mut tally = Tally::default();
    let mut score = |case: &str, outcome: Result<()>| match outcome {
        Ok(()) => tally.passed += 1,
        Err(error) => {
            tally.failed += 1;
            println!("FAIL {case}: {error:#}");
        }
    };
    [&upstream, &ours].into_iter().try_for_each(furnish)?;
    for (method, path, body) in requests() {
        // Upstream answers with a 500 where one custom object is asked for as a list. Elsewhere it is a 406.
        let is_one_widget = method == "GET" && path == format!("{WIDGETS}/a");
        for accept in offers().into_iter().filter(|accept| !(is_one_widget && accept.contains("MetadataList"))) {
            let [expected, found] = [&upstream, &ours].map(|api| outline(api, &accept, method, &path, &body));
            let (expected, found) = (expected?, found?);
            let outcome = if expected == found { Ok(()) } else { Err(anyhow!("{found}, not {expected}")) };
            score(&format!("{method} {path} accepting {accept}"), outcome);
        }
    }
    let discovery = ["/api", "/api/v1", "/apis", "/apis/apps", "/apis/apps/v1"].map(|path| (path, ""));
    for (path, target) in discovery.into_iter().chain([("/apis", AGGREGATED), ("/api/v1/nodes/absent", "")]) {
        score(path, encodes_alike(&upstream, path, target).map(drop));
    }
    let (etcd, rng) = (Etcd::of(&reference)?, &mut Rng::with_seed(1));
    for resource in builtin_resources().iter().filter(|resource| resource.verbs.iter().any(|verb| verb == "watch")) {
        for density in DENSITIES {
            let case = format!("{} {} at density {density}", resource.api_version(), resource.kind);
            score(&case, planted_encodes_alike(&etcd, &upstream, resource, density, rng));
        }
    }
    Ok(tally)
}

/// Makes what [`requests`] are about.
fn furnish(api: &Api) -> Result<()> {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let scale = json!({"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"});
    let version =
        json!({"name": "v1", "served": true, "storage": true, "schema": schema, "subresources": {"scale": scale}});
    let names = json!({"plural": "widgets", "kind": "Widget"});
    let spec = json!({"group": "example.com", "scope": "Namespaced", "names": names, "versions": [version]});
    let crd = json!({"metadata": {"name": "widgets.example.com"}, "spec": spec});
    api.create(CRDS, &crd)?;

    let metadata = json!({"name": "a", "labels": {"app": "a"}});
    let pod = json!({"metadata": metadata, "spec": {"containers": [{"name": "main", "image": "a"}]}});
    api.create(CONFIG_MAPS, &json!({"metadata": metadata}))?;
    api.create("/api/v1/namespaces/default/serviceaccounts", &json!({"metadata": metadata}))?;
    let controller = json!({"metadata": metadata, "spec": {"replicas": 0, "template": pod}});
    api.create("/api/v1/namespaces/default/replicationcontrollers", &controller)?;
    let widget =
        json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": metadata, "spec": {"replicas": 1}});
    once_served(|| api.create(WIDGETS, &widget))
}

fn requests() -> Vec<(&'static str, String, Value)> {
    let elsewhere = ["/api", "/apis", "/api/v1", "/apis/apps", "/apis/example.com/v1", "/api/v1/absent", "/version"];
    let mut gets = Vec::from(elsewhere.map(String::from));
    gets.extend(["/api/v1/namespaces/default/replicationcontrollers/a/scale".into(), format!("{WIDGETS}/a/scale")]);
    let mut others = Vec::new();
    for collection in [CONFIG_MAPS, WIDGETS] {
        gets.extend(["", "/a", "/absent"].map(|rest| format!("{collection}{rest}")));
        others.push(("DELETE", format!("{collection}/a?dryRun=All"), Value::Null));
        others.push(("DELETE", format!("{collection}?dryRun=All"), Value::Null));
    }
    others.push(("POST", format!("{CONFIG_MAPS}?dryRun=All"), json!({"metadata": {"name": "b"}})));
    others.push(("POST", CONFIG_MAPS.into(), json!({"metadata": {"name": "not a name"}})));
    others.push(("POST", "/api/v1/namespaces/default/serviceaccounts/a/token".into(), json!({})));
    others.push(("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews".into(), json!({})));
    gets.into_iter().map(|path| ("GET", path, Value::Null)).chain(others).collect()
}

/// `Accept` headers, among them those of client-go's typed, metadata and discovery clients.
fn offers() -> [String; 9] {
    let meta = |kind| format!(";as={kind};g=meta.k8s.io;v=v1");
    let [table, one, many] = ["Table", "PartialObjectMetadata", "PartialObjectMetadataList"].map(meta);
    [
        PROTOBUF.into(),
        format!("{PROTOBUF}, */*"),
        format!("*/*,{PROTOBUF}"),
        format!("{JSON},{PROTOBUF}"),
        format!("{JSON};q=0.5,{PROTOBUF}"),
        format!("{PROTOBUF}{table},{JSON}"),
        format!("{PROTOBUF}{one},{JSON}{one},{JSON}"),
        format!("{PROTOBUF}{many},{JSON}{many},{JSON}"),
        format!("{PROTOBUF}{AGGREGATED},{JSON}"),
    ]
}

/// An answer's code and content type, and in protobuf the kind that its envelope names.
fn outline(api: &Api, accept: &str, method: &str, path: &str, body: &Value) -> Result<String> {
    let answer = api.accepting(accept, method, path, body)?;
    let kind = match answer.body().strip_prefix(b"k8s\0\n") {
        Some([length, rest @ ..]) => rest.get(..usize::from(*length)).unwrap_or_default(),
        _ => &[],
    };
    let kind = kind.rsplit(|byte| *byte == 0x12).next().unwrap_or_default().escape_ascii();
    Ok(format!("{} {:?} {kind}", answer.status(), answer.headers().get("content-type")))
}

/// Upstream validates only what it is sent, so an object put straight into its storage may have any field set.
fn planted_encodes_alike(etcd: &Etcd, api: &Api, resource: &ResourceInfo, density: f32, rng: &mut Rng) -> Result<()> {
    let api_version = resource.api_version();
    let ty = Type::of_kind(&api_version, &resource.kind).context("the type table lacks it")?;
    let mut object = arbitrary(rng, &ty, density);
    object.set("apiVersion", api_version.as_str());
    object.set("kind", resource.kind.as_str());
    // The aggregator crashes on an APIService whose name has no dot.
    let (name, metadata) = (format!("planted.{}", rng.u32(..)), object.field("metadata"));
    metadata.set("name", name.as_str());
    metadata.set("namespace", if resource.namespaced { "default" } else { "" });
    // With this, a write by one of the API server's own controllers could remove it.
    metadata.unset("deletionGracePeriodSeconds");
    metadata.unset("deletionTimestamp");
    if resource.kind == "PriorityLevelConfiguration" {
        // Flow control crashes on one whose spec is not valid.
        let limited = json!({"borrowingLimitPercent": 5, "limitResponse": {"type": "Queue", "queuing": {}}});
        let specs = [json!({"type": "Limited", "limited": limited}), json!({"type": "Exempt", "exempt": {}})];
        object.set("spec", rng.choice(specs));
    }
    decode(&mut object, &ty)?;

    let folder = match resource.plural.as_str() {
        "apiservices" | "customresourcedefinitions" => &format!("{}/{}", resource.group, resource.plural),
        "endpoints" => "services/endpoints",
        "ingresses" => "ingress",
        "nodes" => "minions",
        "replicationcontrollers" => "controllers",
        "services" => "services/specs",
        plural => plural,
    };
    let (scope, namespace) = if resource.namespaced { ("/namespaces", "/default") } else { ("", "") };
    let root = if resource.group.is_empty() { "api" } else { "apis" };
    let path = format!("/{root}/{api_version}{scope}{namespace}/{}/{name}", resource.plural);
    etcd.put(&format!("/registry/{folder}{namespace}/{name}"), &object.to_string())?;
    ensure!(encodes_alike(api, &path, "")? == resource.kind, "upstream could not read it");
    Ok(())
}

/// Whether the JSON at `path`, converted to `target`, encodes to the protobuf there. Gives the kind that it found.
fn encodes_alike(api: &Api, path: &str, target: &str) -> Result<String> {
    let get = |media_type| api.accepting(&format!("{media_type}{target}"), "GET", path, &Value::Null);
    let mut json = get(JSON)?.into_body();
    // The API server's own controllers write to some kinds, so the JSON must be the same before and after.
    for _ in 0..20 {
        let (expected, after) = (get(PROTOBUF)?.into_body(), get(JSON)?.into_body());
        if after == json {
            let (object, mut found): (Value, _) = (serde_json::from_slice(&json)?, Vec::new());
            protobuf::encode(&mut found, object["apiVersion"].text(), object["kind"].text(), &json)?;
            let same = found.iter().zip(&expected).take_while(|(a, b)| a == b).count();
            ensure!(found == expected, "{} bytes for {}, the first {same} alike", found.len(), expected.len());
            return Ok(object["kind"].text().to_owned());
        }
        json = after;
    }
    bail!("it keeps changing")
}

/// The JSON gateway of a reference cluster's etcd.
struct Etcd {
    agent: ureq::Agent,
    url: String,
}

impl Etcd {
    fn of(reference: &Reference) -> Result<Self> {
        let pid = *reference.started()?.pids.get("etcd").context("the reference has no etcd")?;
        let arguments = fs::read_to_string(format!("/proc/{pid}/cmdline"))?;
        let url = arguments.split('\0').find_map(|argument| argument.strip_prefix("--listen-client-urls="));
        let agent = ureq::Agent::config_builder().proxy(None).build().into();
        Ok(Self { agent, url: url.context("etcd has no address")?.to_owned() })
    }

    fn put(&self, key: &str, value: &str) -> Result<()> {
        let body = json!({"key": BASE64_STANDARD.encode(key), "value": BASE64_STANDARD.encode(value)});
        self.agent.post(format!("{}/v3/kv/put", self.url)).send(body.to_string())?.body_mut().read_to_vec()?;
        Ok(())
    }
}
