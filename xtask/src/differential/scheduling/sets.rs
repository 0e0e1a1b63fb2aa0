//! Generates small clusters, and pods with hard constraints for them.
//!
//! Upstream breaks ties at random. So that it has one answer, no two volumes or claims of a set have the same size,
//! and where pods have priorities no two have the same.

use fastrand::Rng;
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use crate::differential::pick;

pub const NAMESPACES: [&str; 2] = ["red", "blue"];
pub const PODS_PER_SET: usize = 12;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const HOST: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";
const ZONES: [&str; 3] = ["north", "south", "west"];
const APPS: [&str; 3] = ["web", "db", "cache"];

#[derive(Default)]
pub struct Set {
    /// As `POST /kubeloom/v1/nodes` takes them.
    pub nodes: Vec<Value>,
    pub cordoned: Option<String>,
    pub classes: Vec<Value>,
    pub volumes: Vec<Value>,
    /// These are in the first namespace, and so are the pods that use them.
    pub claims: Vec<Value>,
    pub budgets: Vec<Value>,
    pub pods: Vec<Value>,
}

/// A resource that only `node` has. To ask for it holds a pod to that node and, unlike an affinity, leaves the domains
/// of its spread as they were.
pub fn pin(node: &str) -> String {
    format!("example.com/{node}")
}

pub fn priority_class(priority: usize, preempts: bool) -> Value {
    let policy = if preempts { "PreemptLowerPriority" } else { "Never" };
    let name = format!("{}-{priority}", policy.to_lowercase());
    json!({"metadata": {"name": name}, "value": priority, "preemptionPolicy": policy})
}

/// `name` begins the names of its objects, since upstream is slow to remove those of the set before.
pub fn generate(rng: &mut Rng, name: &str) -> Set {
    let mut generator = Generator { rng, name, set: Set::default() };
    generator.nodes();
    if generator.chance(40) {
        generator.storage();
    }
    generator.pods();
    generator.set
}

struct Generator<'a> {
    rng: &'a mut Rng,
    name: &'a str,
    set: Set,
}

impl Generator<'_> {
    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        pick(self.rng, choices)
    }

    /// Null, unless the chance comes up.
    fn maybe(&mut self, percent: u8, make: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.chance(percent) { make(self) } else { Value::Null }
    }

    fn one_or_two(&mut self, make: impl Fn(&mut Self) -> Value) -> Value {
        (0..self.pick(&[1, 1, 1, 2])).map(|_| make(self)).collect()
    }

    fn node_name(&mut self) -> Value {
        self.set.nodes[self.rng.usize(..self.set.nodes.len())]["name"].clone()
    }

    fn nodes(&mut self) {
        for index in 0..self.rng.usize(2..=5) {
            let name = format!("{}-node-{index}", self.name);
            let mut labels = json!({"rank": index.to_string()});
            for (key, values, percent) in [(ZONE, &ZONES[..], 85), ("rack", &["a", "b"], 70)] {
                if self.chance(percent) {
                    labels.set(key, self.pick(values));
                }
            }
            let capacity =
                json!({"cpu": self.pick(&["2", "3", "4"]), "pods": self.pick(&["3", "9"]), pin(&name): "99"});
            let taint =
                json!({"key": "special", "effect": self.pick(&["NoSchedule", "NoExecute", "PreferNoSchedule"])});
            let taints = Vec::from_iter(self.chance(20).then_some(taint));
            self.set.nodes.push(json!({"name": name, "labels": labels, "capacity": capacity, "taints": taints}));
        }
        self.set.cordoned = self.maybe(15, Self::node_name).as_str().map(str::to_owned);
    }

    fn node_term(&mut self) -> Value {
        let requirement = |key, operator, values| json!([{"key": key, "operator": operator, "values": values}]);
        let expressions = match self.rng.u8(..6) {
            0 => return json!({"matchFields": requirement("metadata.name", "In", json!([self.node_name()]))}),
            1 => requirement(HOST, "In", json!([self.node_name(), self.node_name()])),
            2 => requirement("rank", self.pick(&["Gt", "Lt"]), json!(["1"])),
            3 => requirement("rack", self.pick(&["Exists", "DoesNotExist"]), json!([])),
            _ => requirement(ZONE, self.pick(&["In", "NotIn"]), json!([self.pick(&ZONES)])),
        };
        json!({"matchExpressions": expressions})
    }

    fn node_selector(&mut self) -> Value {
        json!({"nodeSelectorTerms": self.one_or_two(Self::node_term)})
    }

    fn storage(&mut self) {
        let [local, zonal, absent] = ["local", "zonal", "absent"].map(|class| format!("{}-{class}", self.name));
        let zones = json!([{"matchLabelExpressions": [{"key": ZONE, "values": [self.pick(&ZONES)]}]}]);
        for (name, provisioner) in [(&local, "kubernetes.io/no-provisioner"), (&zonal, "example.com/disk")] {
            let topologies = self.maybe(60, |_| zones.clone());
            self.set.classes.push(json!({
                "metadata": {"name": name}, "provisioner": provisioner, "volumeBindingMode": "WaitForFirstConsumer",
                "allowedTopologies": topologies,
            }));
        }
        for _ in 0..self.rng.usize(1..=4) {
            let class = self.pick(&[&local, &local, &zonal]);
            self.volume(class, "ReadWriteOnce");
        }
        for index in 0..5 {
            let class = self.pick(&["", "", "", &local, &local, &local, &zonal, &zonal, &absent]);
            let mode = self.pick(&["ReadWriteOnce", "ReadWriteOnce", "ReadWriteOncePod"]);
            let megabytes = self.pick(&[100, 100, 1200]) + index;
            let mut spec = claim_spec(class, mode, megabytes);
            if class.is_empty() {
                spec.set("volumeName", self.volume(class, mode));
            }
            self.set.claims.push(json!({"metadata": {"name": format!("{}-claim-{index}", self.name)}, "spec": spec}));
        }
    }

    /// Adds one, and gives its name.
    fn volume(&mut self, class: &str, mode: &str) -> String {
        let index = self.set.volumes.len();
        let name = format!("{}-volume-{index}", self.name);
        let labels = self.maybe(25, |this| {
            let key = this.pick(&[ZONE, "failure-domain.beta.kubernetes.io/zone"]);
            // Upstream reads these labels only once a volume is bound, and so may pick a node that they rule out.
            if class.is_empty() { json!({key: this.pick(&["north", "south__west"])}) } else { Value::Null }
        });
        let size = if class.is_empty() { 2000 } else { 1000 } + 150 * index;
        let spec = json!({
            "storageClassName": class, "accessModes": [mode], "capacity": {"storage": format!("{size}Mi")},
            "csi": {"driver": "example.com", "volumeHandle": name},
            "nodeAffinity": self.maybe(70, |this| json!({"required": this.node_selector()})),
        });
        self.set.volumes.push(json!({"metadata": {"name": name, "labels": labels}, "spec": spec}));
        name
    }

    fn pods(&mut self) {
        let mut priorities: Vec<_> = (0..PODS_PER_SET).collect();
        self.rng.shuffle(&mut priorities);
        let has_priorities = self.chance(50);
        if has_priorities && self.chance(50) {
            let spec = json!({"minAvailable": 99, "selector": {"matchLabels": {"app": self.pick(&APPS)}}});
            self.set.budgets.push(json!({"metadata": {"name": self.name}, "spec": spec}));
        }
        for priority in priorities {
            // Replicas are what spread and anti-affinity are for.
            let earlier = self.set.pods.last().cloned().filter(|_| self.chance(40));
            let mut pod = earlier.unwrap_or_else(|| self.pod());
            if has_priorities {
                let class = priority_class(priority, self.chance(90));
                pod.field("spec").set("priorityClassName", class["metadata"]["name"].clone());
            }
            self.set.pods.push(pod);
        }
    }

    fn pod(&mut self) -> Value {
        let app = self.pick(&APPS);
        let terms = |this: &mut Self| json!({REQUIRED: this.one_or_two(|this| this.pod_term(app))});
        let mut spec = json!({
            "terminationGracePeriodSeconds": 0,
            "containers": [{"name": "main", "image": "app", "resources": {"requests": {"cpu": self.pick(&["0", "500m", "1", "2"])}}}],
            "nodeSelector": self.maybe(8, |this| json!({"rack": this.pick(&["a", "b"])})),
            "tolerations": self.maybe(30, |this| json!([{"key": this.pick(&["special", ""]), "operator": "Exists"}])),
            "topologySpreadConstraints": self.maybe(35, |this| this.spreads(app)),
            "affinity": {
                "nodeAffinity": self.maybe(15, |this| json!({REQUIRED: this.node_selector()})),
                "podAffinity": self.maybe(18, terms),
                "podAntiAffinity": self.maybe(30, terms),
            },
        });
        if self.chance(25) {
            self.add_port(&mut spec);
        }
        let has_claims = !self.set.claims.is_empty() && self.chance(60);
        for index in 0..if has_claims { self.pick(&[1, 1, 2]) } else { usize::from(self.chance(8)) } {
            let mut volume = if has_claims { self.claim_source(index) } else { self.disk() };
            volume.set("name", format!("data-{index}"));
            spec.field("volumes").push(volume);
        }
        let namespace = if has_claims || self.chance(70) { NAMESPACES[0] } else { NAMESPACES[1] };
        let labels = json!({"app": app, "version": self.pick(&["1", "2"])});
        json!({"metadata": {"namespace": namespace, "labels": labels}, "spec": spec})
    }

    fn pod_selector(&mut self, own: &str) -> Value {
        let (other, operator) = (self.pick(&APPS), self.pick(&["In", "NotIn"]));
        match self.rng.u8(..20) {
            0 => Value::Null,
            1 => json!({}),
            2 => json!({"matchExpressions": [{"key": "app", "operator": "Exists"}]}),
            3..7 => {
                json!({"matchExpressions": [{"key": "app", "operator": operator, "values": [other, self.pick(&APPS)]}]})
            }
            7..10 => json!({"matchLabels": {"app": other}}),
            _ => json!({"matchLabels": {"app": own}}),
        }
    }

    fn pod_term(&mut self, app: &str) -> Value {
        let teams = [json!({}), json!({"matchLabels": {"team": self.pick(&NAMESPACES)}})];
        let mut term = json!({
            "topologyKey": self.pick(&[HOST, HOST, ZONE, "rack"]),
            "labelSelector": self.pod_selector(app),
            "namespaces": self.maybe(20, |this| json!([this.pick(&NAMESPACES)])),
            "namespaceSelector": self.maybe(25, |this| this.pick(&teams)),
        });
        if !term["labelSelector"].is_null() && self.chance(25) {
            term.set(self.pick(&["matchLabelKeys", "mismatchLabelKeys"]), json!(["version"]));
        }
        term
    }

    fn spreads(&mut self, app: &str) -> Value {
        let keys = self.pick(&[&[HOST][..], &[ZONE], &[ZONE], &[ZONE, HOST], &["rack", ZONE]]);
        let policy = |this: &mut Self| this.pick(&["Honor", "Ignore"]).into();
        let spread = |key| {
            let (selector, is_hard) = (self.pod_selector(app), self.chance(90));
            json!({
                "topologyKey": key,
                "maxSkew": self.pick(&[1, 1, 1, 2]),
                "whenUnsatisfiable": if is_hard { "DoNotSchedule" } else { "ScheduleAnyway" },
                "minDomains": self.maybe(if is_hard { 35 } else { 0 }, |this| this.rng.u8(2..=5).into()),
                "nodeAffinityPolicy": self.maybe(50, policy),
                "nodeTaintsPolicy": self.maybe(50, policy),
                "matchLabelKeys": self.maybe(if selector.is_null() { 0 } else { 20 }, |_| json!(["version"])),
                "labelSelector": selector,
            })
        };
        keys.iter().map(spread).collect()
    }

    fn add_port(&mut self, spec: &mut Value) {
        let (number, on_host_network) = (self.pick(&[80, 80, 443]), self.chance(25));
        let ports = json!([{
            "containerPort": number,
            "hostPort": if on_host_network { 0 } else { number },
            "protocol": self.pick(&["TCP", "TCP", "UDP"]),
            "hostIP": self.pick(&["", "", "0.0.0.0", "10.0.0.1", "10.0.0.2"]),
        }]);
        spec.set("hostNetwork", on_host_network);
        if self.chance(30) {
            let policy = self.maybe(60, |_| "Always".into());
            spec.set(
                "initContainers",
                json!([{"name": "side", "image": "app", "restartPolicy": policy, "ports": ports}]),
            );
        } else {
            spec["containers"][0].set("ports", ports);
        }
    }

    fn claim_source(&mut self, index: usize) -> Value {
        match self.rng.u8(..20) {
            0 => json!({"persistentVolumeClaim": {"claimName": "absent"}}),
            1..3 => {
                let class = self.pick(&self.set.classes.clone());
                let spec = claim_spec(class["metadata"]["name"].text(), "ReadWriteOnce", 50 + index);
                json!({"ephemeral": {"volumeClaimTemplate": {"spec": spec}}})
            }
            _ => {
                json!({"persistentVolumeClaim": {"claimName": self.pick(&self.set.claims.clone())["metadata"]["name"]}})
            }
        }
    }

    fn disk(&mut self) -> Value {
        let read_only = self.chance(50);
        self.pick(&[
            json!({"iscsi": {"targetPortal": "10.0.0.1", "iqn": "iqn.2001-04.com.example:a", "lun": 0, "readOnly": read_only}}),
            json!({"rbd": {"monitors": ["10.0.0.1", "10.0.0.2"], "image": "a", "readOnly": read_only}}),
        ])
    }
}

fn claim_spec(class: &str, mode: &str, megabytes: usize) -> Value {
    let resources = json!({"requests": {"storage": format!("{megabytes}Mi")}});
    json!({"storageClassName": class, "accessModes": [mode], "resources": resources})
}
