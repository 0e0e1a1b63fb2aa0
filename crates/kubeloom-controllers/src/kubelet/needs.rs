//! The ConfigMaps, Secrets and claims without which a pod cannot start.

use foldhash::HashSet;
use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;
use kubeloom_apiserver::Reader;
use kubeloom_kinds::claim_of;
use kubeloom_kinds::resources::{CONFIG_MAPS, NODES, PVCS, PVS, SECRETS};
use kubeloom_store::Key;

use crate::blocked::Awaited;
use crate::namespace::ROOT_CA;
use crate::views::PvView;

/// An object that is missing, or not as it has to be.
pub struct Lack {
    /// A change to this may mend it.
    pub awaited: Awaited,
    /// As a kubelet words it.
    pub message: String,
}

#[derive(Clone, Copy)]
struct Kind {
    resource: &'static str,
    name: &'static str,
    /// How a volume's error about a missing key begins.
    lacks_key: &'static str,
}

const CONFIG_MAP: Kind =
    Kind { resource: CONFIG_MAPS, name: "ConfigMap", lacks_key: "configmap references non-existent config key" };
const SECRET: Kind = Kind { resource: SECRETS, name: "Secret", lacks_key: "references non-existent secret key" };

/// Looks up what one pod refers to.
pub struct Needs<'a> {
    pub reader: &'a Reader,
    pub pod: &'a Value,
}

impl Needs<'_> {
    /// What keeps each of its volumes from being mounted. One that no container uses is never mounted.
    pub fn of_volumes(&self) -> Vec<Lack> {
        let (mut mounts, mut devices) = (None, None);
        let mut lacks = Vec::new();
        for volume in self.pod["spec"]["volumes"].items() {
            let (name, lack) = (volume["name"].text(), self.of_files(volume));
            let claim = claim_of(self.pod, volume).map(|(key, _)| key);
            if lack.is_none() && claim.is_none() {
                continue;
            }
            let is_mounted = mounts.get_or_insert_with(|| self.names_in("volumeMounts")).contains(name);
            let is_device = devices.get_or_insert_with(|| self.names_in("volumeDevices")).contains(name);
            if is_mounted || is_device {
                lacks.extend(lack.or_else(|| self.of_claim(name, claim?, is_mounted, is_device)));
            }
        }
        lacks
    }

    /// What keeps a container's environment from being made.
    pub fn of_environment(&self, container: &Value) -> Option<Lack> {
        environment_sources(container).find_map(|(kind, reference)| {
            self.check(kind, reference, reference["key"].as_str(), &["data"], |entry, object| {
                format!("couldn't find key {entry} in {} {object}", kind.name)
            })
        })
    }

    /// The objects that a container's environment is made from.
    pub fn sources_of(&self, container: &Value) -> Vec<Awaited> {
        let named = |(kind, reference): (Kind, &Value)| Some((kind.resource, self.key(reference["name"].as_str()?)));
        environment_sources(container).filter_map(named).collect()
    }

    /// The names of those of its `imagePullSecrets` that do not exist.
    pub fn missing_pull_secrets(&self) -> Vec<&str> {
        let names = self.pod["spec"]["imagePullSecrets"].items().iter().map(|secret| secret["name"].text());
        names.filter(|name| !name.is_empty() && self.reader.get(SECRETS, &self.key(name)).is_none()).collect()
    }

    fn key(&self, name: &str) -> Key {
        Key::new(self.pod["metadata"]["namespace"].text(), name)
    }

    /// The volumes that its containers have in this list.
    fn names_in(&self, list: &str) -> HashSet<&str> {
        let containers = ["initContainers", "containers"].into_iter().flat_map(|kind| self.pod["spec"][kind].items());
        containers.flat_map(|container| container[list].items()).map(|entry| entry["name"].text()).collect()
    }

    fn of_claim(&self, volume: &str, key: Key, is_mounted: bool, is_device: bool) -> Option<Lack> {
        let claim = self.reader.get(PVCS, &key).map(|claim| claim.to_value()).unwrap_or_default();
        let unusable = |why: &str| format!("error processing PVC {key}: {why}");
        let why = match claim["spec"]["volumeMode"].text() {
            _ if claim.is_null() => unusable(&format!(
                "failed to fetch PVC from API server: persistentvolumeclaims {:?} not found",
                key.name()
            )),
            _ if !claim["metadata"]["deletionTimestamp"].is_null() => unusable("PVC is being deleted"),
            _ if claim["status"]["phase"] != "Bound" => unusable("PVC is not bound"),
            "Block" if is_mounted => format!("volume {volume} has volumeMode Block, but is specified in volumeMounts"),
            "Filesystem" if is_device => {
                format!("volume {volume} has volumeMode Filesystem, but is specified in volumeDevices")
            }
            _ => return self.of_bound_volume(claim["spec"]["volumeName"].text()),
        };
        let message = format!(
            "Unable to attach or mount volumes: unmounted volumes=[{volume}], unattached volumes=[], \
             failed to process volumes=[{volume}]: {why}"
        );
        Some(Lack { awaited: (PVCS, key), message })
    }

    /// A PersistentVolume may be out of the node's reach.
    fn of_bound_volume(&self, name: &str) -> Option<Lack> {
        let node = self.reader.get(NODES, &Key::new("", self.pod["spec"]["nodeName"].text()))?;
        let stored = self.reader.get(PVS, &Key::new("", name))?;
        let volume = match stored.view::<PvView>() {
            Ok(volume) => volume,
            Err(unfit) => return Some(Lack { awaited: (PVS, stored.key.clone()), message: unfit.to_string() }),
        };
        (!volume.node_affinity.selects_labels(&node)).then(|| Lack {
            awaited: (NODES, node.key.clone()),
            message: format!(
                "MountVolume.NodeAffinity check failed for volume {name:?} : no matching NodeSelectorTerms"
            ),
        })
    }

    /// Which ConfigMap or Secret a volume lacks, for its files or for its driver.
    fn of_files(&self, volume: &Value) -> Option<Lack> {
        // Admission gives every pod the root CA, so a cluster that leaves out its publisher could start none.
        let is_given =
            |map: &Value| map["name"] == ROOT_CA && map["items"].items().iter().all(|it| it["key"] == "ca.crt");
        let is_needed = |source: &&Value| !is_given(&source["configMap"]);
        let mut sources = volume["projected"]["sources"].items().iter().filter(is_needed).chain([volume]);
        let lack = sources.find_map(|source| {
            self.of_source(CONFIG_MAP, &source["configMap"]).or_else(|| self.of_source(SECRET, &source["secret"]))
        });
        let lack = lack.or_else(|| self.of_driver(&volume["csi"]))?;
        let message = format!("MountVolume.SetUp failed for volume {} : {}", volume["name"], lack.message);
        Some(Lack { message, ..lack })
    }

    fn of_driver(&self, csi: &Value) -> Option<Lack> {
        let key = self.key(csi["nodePublishSecretRef"]["name"].as_str()?);
        let (namespace, name) = (key.namespace(), key.name());
        let message = format!(
            "fetching NodePublishSecretRef {key} failed: kubernetes.io/csi: failed to find the secret {name} in the \
             namespace {namespace} with error: secrets {name:?} not found"
        );
        self.reader.get(SECRETS, &key).is_none().then_some(Lack { awaited: (SECRETS, key), message })
    }

    fn of_source(&self, kind: Kind, source: &Value) -> Option<Lack> {
        let entries = source["items"].items().iter().map(|item| item["key"].text());
        self.check(kind, source, entries, &["data", "binaryData"], |entry, _| format!("{}: {entry}", kind.lacks_key))
    }

    /// Looks for each of `entries` in the `maps` of the object that `reference` names.
    fn check<'e>(
        &self,
        kind: Kind,
        reference: &Value,
        entries: impl IntoIterator<Item = &'e str>,
        maps: &[&str],
        without_entry: impl Fn(&str, &Key) -> String,
    ) -> Option<Lack> {
        let name = reference["name"]
            .as_str()
            .or(reference["secretName"].as_str())
            .filter(|_| !reference["optional"].flag())?;
        let (key, mut entries) = (self.key(name), entries.into_iter().peekable());
        let message = match self.reader.get(kind.resource, &key) {
            None => format!("{} {name:?} not found", kind.name.to_lowercase()),
            Some(object) => {
                entries.peek()?;
                let object = object.to_value();
                without_entry(entries.find(|entry| maps.iter().all(|map| object[map][entry].is_null()))?, &key)
            }
        };
        Some(Lack { awaited: (kind.resource, key), message })
    }
}

/// Each place where a container may refer to an object for its environment; null where it does not.
fn environment_sources(container: &Value) -> impl Iterator<Item = (Kind, &Value)> {
    let whole = container["envFrom"].items().iter();
    let whole = whole.flat_map(|from| [(CONFIG_MAP, &from["configMapRef"]), (SECRET, &from["secretRef"])]);
    let single = container["env"].items().iter().map(|variable| &variable["valueFrom"]);
    whole.chain(single.flat_map(|from| [(CONFIG_MAP, &from["configMapKeyRef"]), (SECRET, &from["secretKeyRef"])]))
}
