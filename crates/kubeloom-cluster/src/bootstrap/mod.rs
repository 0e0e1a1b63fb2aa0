//! What a cluster starts with: the objects of a new one, or those that it kept.

use std::sync::Arc;

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::time::stamp;
use kubeloom_api::user::User;
use kubeloom_api::value::{Value, json};
use kubeloom_apiserver::auth::{Secrets, only_certificates};
use kubeloom_apiserver::{API_SERVER, ApiServerOptions, Catalog, Client, Clock, Random, Registry};
use kubeloom_controllers::Fleet;
use kubeloom_kinds::ServiceRanges;
use kubeloom_kinds::resources::{NAMESPACES, SERVICES};
use kubeloom_store::{Author, Record, Store};

use crate::error::Error;

/// Upstream's default roles, their bindings and its priority classes. `cargo xtask generate` writes the file.
const DEFAULT_OBJECTS: &str = include_str!("objects.jsonl");

/// What a cluster starts from, besides its objects.
pub struct Origin {
    pub secrets: Secrets,
    /// How many simulated nodes it began with.
    pub nodes: usize,
    /// The objects up to this revision are the defaults, as they were installed. After a restart none is known to be.
    pub untouched_until: u64,
}

/// All that a cluster keeps across a restart.
pub struct Snapshot {
    pub secrets: Secrets,
    pub nodes: usize,
    pub revision: u64,
    /// What its clock showed at that revision.
    pub time: Timestamp,
    pub records: Vec<Record>,
}

impl Snapshot {
    /// Fills the empty `store`.
    pub fn restore(self, store: &Store, clock: &Clock, random: &Random) -> Origin {
        store.restore(self.revision, self.records);
        clock.skip_to(self.time);
        random.resume_at(self.revision);
        Origin { secrets: self.secrets, nodes: self.nodes, untouched_until: 0 }
    }
}

/// What a new cluster's first objects depend on.
pub struct Plan<'a> {
    pub nodes: usize,
    /// Whether a controller would fill in `admin`, `edit` and `view`.
    pub aggregates_roles: bool,
    pub options: &'a ApiServerOptions,
}

/// Makes a new cluster of the empty `store`, which `registry` serves.
pub async fn populate(
    registry: &Arc<Registry>,
    store: &Store,
    random: &Random,
    plan: Plan<'_>,
) -> Result<Origin, Error> {
    let Plan { nodes, aggregates_roles, options } = plan;
    let client = Client::new(Arc::clone(registry), User::api_server(), API_SERVER);
    let installer = Installer { catalog: registry.catalog(), random, now: client.now(), aggregates_roles };
    let install = |record| {
        store.put(None, record, Author::default()).map(drop).map_err(|_| Status::internal("a default is listed twice"))
    };
    let populated = async {
        for name in ["default", "kube-node-lease", "kube-public", "kube-system"] {
            client.create(NAMESPACES, json!({"metadata": {"name": name}})).await?;
        }
        DEFAULT_OBJECTS.lines().try_for_each(|line| install(installer.read(line)?))?;
        self_description(&installer.catalog, installer.now, &options.service_ranges)
            .chain(options.client_ca.as_deref().map(client_ca))
            .try_for_each(|object| install(installer.freeze(object)?))?;
        client.create(SERVICES, api_service(&options.service_ranges)).await?;
        api_endpoints().into_iter().try_for_each(|object| install(installer.freeze(object)?))?;
        Fleet::new(Arc::clone(registry)).populate(nodes).await
    };
    populated.await.map_err(Error::Bootstrap)?;
    Ok(Origin { secrets: Secrets::generate().map_err(Error::keys)?, nodes, untouched_until: store.revision() })
}

/// Prepares objects that are known to be valid and whole. Skipping the write path is most of what makes a start fast.
struct Installer<'a> {
    catalog: Arc<Catalog>,
    random: &'a Random,
    now: Timestamp,
    aggregates_roles: bool,
}

impl Installer<'_> {
    /// A role's rules end its line and make up half of the file, so they are stored without being parsed.
    fn read(&self, line: &str) -> Result<Record, Status> {
        let parse = |json: &str| self.freeze(serde_json::from_str(json).map_err(Status::internal)?);
        match line.strip_suffix('}').and_then(|fields| fields.split_once(r#","rules":"#)) {
            Some((others, rules)) => {
                let is_empty = !self.aggregates_roles && others.contains(r#""aggregationRule":"#);
                Ok(parse(&format!("{others}}}"))?.with_field("rules", if is_empty { "null" } else { rules }))
            }
            None => parse(line),
        }
    }

    fn freeze(&self, mut object: Value) -> Result<Record, Status> {
        let metadata = object.field("metadata");
        metadata.set("uid", self.random.uid());
        metadata.set("creationTimestamp", stamp(self.now));
        let kind = object["kind"].text();
        let resource = self.catalog.of_kind(object["apiVersion"].text(), kind);
        Ok(resource.ok_or_else(|| Status::internal(format!("{kind} is not served")))?.freeze(&object))
    }
}

/// Tells the servers that extend the API whose certificates to believe.
fn client_ca(pem: &str) -> Value {
    let metadata = json!({"name": "extension-apiserver-authentication", "namespace": "kube-system"});
    let certificates = only_certificates(pem);
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"client-ca-file": certificates}})
}

fn api_service(ranges: &ServiceRanges) -> Value {
    json!({
        "metadata": {
            "name": "kubernetes",
            "namespace": "default",
            "labels": {"component": "apiserver", "provider": "kubernetes"},
        },
        "spec": {"clusterIP": ranges.api_server_ip(), "ports": [{"name": "https", "port": 443, "targetPort": 6443}]},
    })
}

/// The API server publishes its own address, which here is as simulated as those of the nodes.
fn api_endpoints() -> [Value; 2] {
    let (address, ports) = ("172.18.0.1", json!([{"name": "https", "port": 6443, "protocol": "TCP"}]));
    let metadata = |label: &str, value| json!({"name": "kubernetes", "namespace": "default", "labels": {label: value}});
    let endpoints = json!({
        "apiVersion": "v1",
        "kind": "Endpoints",
        "metadata": metadata("endpointslice.kubernetes.io/skip-mirror", "true"),
        "subsets": [{"addresses": [{"ip": address}], "ports": ports}],
    });
    let mut slice = json!({
        "apiVersion": "discovery.k8s.io/v1",
        "kind": "EndpointSlice",
        "metadata": metadata("kubernetes.io/service-name", "kubernetes"),
        "addressType": "IPv4",
        "endpoints": [{"addresses": [address], "conditions": {"ready": true}}],
        "ports": ports,
    });
    slice.field("metadata").set("generation", 1);
    [endpoints, slice]
}

/// The objects through which upstream reports on itself.
fn self_description(catalog: &Catalog, now: Timestamp, ranges: &ServiceRanges) -> impl Iterator<Item = Value> {
    let now = stamp(now);
    let status = |kind: &str, reason: &str, message: &str| {
        let condition =
            json!({"type": kind, "status": "True", "lastTransitionTime": now, "reason": reason, "message": message});
        json!({"conditions": [condition]})
    };
    let mut objects = vec![json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "ServiceCIDR",
        "metadata": {"name": "kubernetes", "finalizers": ["networking.k8s.io/service-cidr-finalizer"]},
        "spec": {"cidrs": [ranges.cidr()]},
        "status": status("Ready", "", "Kubernetes Service CIDR is ready"),
    })];
    for name in ["controller-manager", "scheduler"] {
        let conditions = json!([{"type": "Healthy", "status": "True", "message": "ok"}]);
        objects.push(json!({"apiVersion": "v1", "kind": "ComponentStatus", "metadata": {"name": name}, "conditions": conditions}));
    }
    let groups = catalog.groups().iter().filter(|group| group.name != "apiregistration.k8s.io");
    for (group, group_priority) in groups.zip((0..=18_000).rev().step_by(100)) {
        for (version, priority) in group.versions.iter().zip((1..=15).rev()) {
            let mut spec =
                json!({"version": version, "groupPriorityMinimum": group_priority, "versionPriority": priority});
            if !group.name.is_empty() {
                spec.set("group", group.name.as_str());
            }
            objects.push(json!({
                "apiVersion": "apiregistration.k8s.io/v1",
                "kind": "APIService",
                "metadata": {
                    "name": format!("{version}.{}", group.name),
                    "labels": {"kube-aggregator.kubernetes.io/automanaged": "onstart"},
                },
                "spec": spec,
                "status": status("Available", "Local", "Local APIServices are always available"),
            }));
        }
    }
    objects.into_iter()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_default_object_is_stored_as_its_line_says() {
        let installer = Installer {
            catalog: Catalog::builtin().clone(),
            random: &Random::default(),
            now: Timestamp::now(),
            aggregates_roles: true,
        };
        for line in DEFAULT_OBJECTS.lines() {
            let mut stored = installer.read(line).unwrap().to_value();
            let written: Value = serde_json::from_str(line).unwrap();
            for field in ["uid", "creationTimestamp"] {
                assert!(stored.field("metadata").unset(field).is_some());
            }
            ["apiVersion", "kind"].into_iter().for_each(|field| stored.copy_field(field, &written));
            assert_eq!(stored, written);
        }
    }
}
