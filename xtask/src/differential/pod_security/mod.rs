//! Pod Security: generated pods, workloads, updates and labels, sent by dry run to namespaces with generated labels.

mod coverage;
mod pods;

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fastrand::Rng;
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use self::coverage::Coverage;
use super::{Pair, pick};
use crate::api::{Answer, Api};

const NAMESPACES: &str = "/api/v1/namespaces";
const CASES_PER_NAMESPACE: usize = 20;
const CACHE_LIMIT: Duration = Duration::from_secs(60);

/// The versions that changed a check, and those just before them.
const TURNING_POINTS: &[u8] = &[0, 7, 8, 18, 19, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35];

struct Request {
    sort: &'static str,
    method: &'static str,
    path: String,
    body: Value,
}

impl Request {
    fn dry_run(&self, api: &Api) -> Result<Answer> {
        let patch = "application/strategic-merge-patch+json";
        let content_type = if self.method == "PATCH" { patch } else { "application/json" };
        api.send(self.method, &format!("{}?dryRun=All", self.path), content_type, &self.body)
    }
}

/// It has pods from before its labels.
struct Namespace {
    path: String,
    pods: Vec<Value>,
    labels: Value,
}

pub fn run(pair: &mut Pair, rng: &mut Rng, cases: usize) -> Result<()> {
    let prefix = format!("security-{:x}", rng.u32(..));
    let names = (0..cases.div_ceil(CASES_PER_NAMESPACE)).map(|number| format!("{prefix}-{number}"));
    let namespaces: Vec<_> = names.map(|name| Namespace::create(pair, rng, &name)).collect::<Result<_>>()?;
    await_caches(pair, &prefix)?;
    let mut coverage = Coverage::default();
    for namespace in namespaces.iter().cycle().take(cases) {
        let request = namespace.request(rng);
        let Request { sort, method, path, body } = &request;
        let [upstream, ours] = [request.dry_run(&pair.upstream)?, request.dry_run(&pair.ours)?];
        let [upstream, ours] = [upstream, ours].map(|answer| security_words(answer, sort.starts_with("Namespace")));
        coverage.add(sort, &upstream);
        pair.judge(|| format!("{method} {path} {body}\n  labels: {}", namespace.labels), upstream, ours);
    }
    coverage.print();
    Ok(())
}

/// An answer whose body is a list of what Pod Security said. Of a namespace, nothing else has anything to say.
fn security_words(Answer { code, warnings, body }: Answer, is_namespace: bool) -> Answer {
    let said = body["message"].as_str().map(str::to_owned).into_iter().chain(warnings);
    Answer { code, warnings: Vec::new(), body: said.filter(|it| is_namespace || it.contains("PodSecurity")).collect() }
}

/// Upstream admits by caches of namespaces and pods. They follow writes in order, so when they show these last ones
/// they show all.
fn await_caches(pair: &Pair, name: &str) -> Result<()> {
    let (api, path) = (&pair.upstream, format!("{NAMESPACES}/{name}"));
    let pod = json!({"metadata": {"name": "last"}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    let restricted =
        |mode| json!({"metadata": {"labels": {format!("pod-security.kubernetes.io/{mode}"): "restricted"}}});
    create_namespace(pair, name)?;
    api.create(&format!("{path}/pods"), &pod)?;
    api.must("PATCH", &path, &restricted("warn"))?;
    let began = Instant::now();
    for probe in [
        Request { sort: "", method: "POST", path: format!("{path}/pods"), body: pod },
        Request { sort: "", method: "PATCH", path, body: restricted("enforce") },
    ] {
        while probe.dry_run(api)?.warnings.is_empty() {
            ensure!(began.elapsed() < CACHE_LIMIT, "upstream's admission has not caught up in {CACHE_LIMIT:?}");
            sleep(Duration::from_millis(20));
        }
    }
    Ok(())
}

fn create_namespace(pair: &Pair, name: &str) -> Result<()> {
    pair.create(NAMESPACES, &json!({"metadata": {"name": name}}))?;
    // A controller may have been quicker, so a refusal is fine.
    let (accounts, account) =
        (format!("{NAMESPACES}/{name}/serviceaccounts"), json!({"metadata": {"name": "default"}}));
    [&pair.upstream, &pair.ours]
        .into_iter()
        .try_for_each(|api| api.send("POST", &accounts, "application/json", &account).map(drop))
}

impl Namespace {
    fn create(pair: &Pair, rng: &mut Rng, name: &str) -> Result<Self> {
        let (path, mut pods) = (format!("{NAMESPACES}/{name}"), Vec::<Value>::new());
        create_namespace(pair, name)?;
        let (collection, count) = (format!("{path}/pods"), pick(rng, &[1, 2, 4, 4, 8, 8, 8, 60]));
        while pods.len() < count {
            let twin = rng.choice(&pods).filter(|_| rng.u8(..3) == 0).cloned();
            let mut pod = twin.unwrap_or_else(|| pods::generate(rng));
            pod["metadata"]["name"] = format!("{}{}", rng.lowercase(), pods.len()).into();
            if pair.upstream.send("POST", &collection, "application/json", &pod)?.code == 201 {
                pair.ours.create(&collection, &pod)?;
                pods.push(pod);
            }
        }
        // Through `status`, which stores malformed labels too.
        let labels = labels(rng);
        for api in [&pair.upstream, &pair.ours] {
            api.must("PATCH", &format!("{path}/status"), &json!({"metadata": {"labels": labels}}))?;
        }
        Ok(Self { path, pods, labels })
    }

    fn request(&self, rng: &mut Rng) -> Request {
        let (stored, mut pod) = (&self.pods[rng.usize(..self.pods.len())], pods::generate(rng));
        let stored_path = format!("{}/pods/{}", self.path, stored["metadata"]["name"].text());
        let (sort, method, path, body) = match rng.u8(..20) {
            0..11 => {
                pod["metadata"]["name"] = "new".into();
                ("Pod create", "POST", format!("{}/pods", self.path), pod)
            }
            11..14 => {
                let (group, resource, workload) = workload(rng, pod);
                ("Workload create", "POST", format!("{}/{resource}", self.path.replace("/api/v1", group)), workload)
            }
            14 => ("Pod update", "PATCH", stored_path, pod_update(rng, stored)),
            15 | 16 => {
                let patch = json!({"spec": {"ephemeralContainers": [pods::ephemeral_container(rng, "aa")]}});
                ("Ephemeral container", "PATCH", format!("{stored_path}/ephemeralcontainers"), patch)
            }
            17 => {
                let namespace = json!({"metadata": {"name": "new", "labels": labels(rng)}});
                ("Namespace create", "POST", NAMESPACES.into(), namespace)
            }
            _ => ("Namespace update", "PATCH", self.path.clone(), json!({"metadata": {"labels": labels(rng)}})),
        };
        Request { sort, method, path, body }
    }
}

fn labels(rng: &mut Rng) -> Value {
    let mut labels = json!({});
    for (mode, percent) in [("enforce", 80), ("warn", 40), ("audit", 20)] {
        let key = format!("pod-security.kubernetes.io/{mode}");
        let level = match rng.u8(..25) {
            0 => pick(rng, &["", "Baseline", "strict"]),
            1..4 => "privileged",
            _ => pick(rng, &["baseline", "restricted"]),
        };
        let version = match rng.u8(..25) {
            0 => pick(rng, &["", "1.30", "v1", "v1.030", "v2.0", "v1.30.1", "v1.-1", "v1.9223372036854775808"]).into(),
            1..5 => pick(rng, &["latest", "latest", "v1.100", "v1.9223372036854775807"]).into(),
            5..10 => format!("v1.{}", rng.u8(..37)),
            _ => format!("v1.{}", pick(rng, TURNING_POINTS)),
        };
        for (key, value) in [(format!("{key}-version"), version), (key, level.into())] {
            if rng.u8(..100) < percent {
                labels[key] = value.into();
            }
        }
    }
    labels
}

/// The prefix of its path, its resource, and a workload of any kind with this template.
fn workload(rng: &mut Rng, mut template: Value) -> (&'static str, &'static str, Value) {
    let (labels, metadata) = (json!({"app": "new"}), json!({"name": "new"}));
    template["metadata"]["labels"] = labels.clone();
    let replicated = json!({"selector": {"matchLabels": labels}, "template": template});
    let mut job = json!({"template": template});
    job["template"]["spec"]["restartPolicy"] = "Never".into();
    let (group, resource, field, content) = match rng.u8(..8) {
        0 => ("/api/v1", "podtemplates", "template", template),
        1 => ("/api/v1", "replicationcontrollers", "spec", json!({"template": template})),
        2 => ("/apis/batch/v1", "jobs", "spec", job),
        3 => ("/apis/batch/v1", "cronjobs", "spec", json!({"schedule": "@daily", "jobTemplate": {"spec": job}})),
        _ => (
            "/apis/apps/v1",
            pick(rng, &["daemonsets", "deployments", "replicasets", "statefulsets"]),
            "spec",
            replicated,
        ),
    };
    (group, resource, json!({"metadata": metadata, field: content}))
}

fn pod_update(rng: &mut Rng, pod: &Value) -> Value {
    let list = pick(rng, &["containers", "initContainers"]);
    match (rng.choice(pod["spec"][list].items()), rng.u8(..6)) {
        (Some(container), 0..4) => json!({"spec": {list: [{"name": container["name"], "image": "app:2"}]}}),
        (_, 0 | 4) => json!({"spec": {"activeDeadlineSeconds": 60}}),
        (_, 1) => json!({"metadata": {"annotations": {"seccomp.security.alpha.kubernetes.io/pod": "unconfined"}}}),
        _ => json!({"metadata": {"labels": {"a": "b"}}}),
    }
}
