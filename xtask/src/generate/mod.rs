//! `cargo xtask generate`: asks a new reference cluster, and its kube-apiserver binary, for the facts that the
//! committed tables hold. Nothing else edits those tables.

mod bootstrap;
mod feature_gates;
mod types;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use kubeloom_api::json::ValueExt;
use serde_json::{Map, Value};

use crate::reference::Reference;
use crate::shell::{output, root};
use types::Types;

const HEADER: &str = "# Written by `cargo xtask generate`. Do not edit.\n";

/// The kinds that the server answers with but no resource has, each with its package. OpenAPI lacks most of them.
const ANSWERS: [(&str, &str, &str); 6] = [
    ("apidiscovery.k8s.io/v2", "APIGroupDiscoveryList", "io.k8s.api.apidiscovery.v2"),
    ("meta.k8s.io/v1", "PartialObjectMetadata", META),
    ("v1", "APIGroup", META),
    ("v1", "APIGroupList", META),
    ("v1", "APIResourceList", META),
    ("v1", "APIVersions", META),
];
const META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1";

/// Rewrites the generated tables.
pub fn run() -> Result<()> {
    let root = root();
    let reference = Reference::start()?;

    let mut api_versions = vec!["v1".to_owned()];
    for group in get(&reference, "/apis")?["groups"].items() {
        api_versions.extend(group["versions"].items().iter().map(|version| version["groupVersion"].text().to_owned()));
    }

    let mut schemas = Map::new();
    let mut resources = String::new();
    let mut served = ["DeleteOptions", "Status"].map(|kind| ("v1".to_owned(), kind.to_owned())).to_vec();
    for api_version in &api_versions {
        let path = if api_version == "v1" { "/api/v1".to_owned() } else { format!("/apis/{api_version}") };
        let document = get(&reference, &format!("/openapi/v3{path}"))?;
        schemas.extend(document.at("components.schemas").entries().map(|(name, schema)| (name.into(), schema.clone())));
        for resource in get(&reference, &path)?["resources"].items() {
            let kind = kind_of(resource, api_version);
            resources += &resource_row(resource, &kind);
            served.push(kind);
        }
    }

    let structs = output(Command::new(root.join("tools/go-types")).arg(reference.program("kube-apiserver")))?;
    let types = Types::new(serde_json::from_str(&structs).context("cannot read what tools/go-types printed")?, schemas);
    let served = served.iter().map(|(api_version, kind)| (api_version.as_str(), kind.as_str()));
    let mut kinds: BTreeMap<_, _> =
        served.filter_map(|kind| Some((kind, types.of_kind(kind.0, kind.1)?.to_owned()))).collect();
    let answers =
        BTreeMap::from(ANSWERS.map(|(version, kind, package)| ((version, kind), format!("{package}.{kind}"))));
    let type_rows = types.table(kinds.values().cloned().collect(), answers.values().cloned().collect())?;
    kinds.extend(answers);
    let kind_rows = kinds.iter().map(|((api_version, kind), name)| format!("{api_version} {kind} {name}\n")).collect();

    for (name, table) in [("resources", resources), ("kinds", kind_rows), ("types", type_rows)] {
        write(&root.join(format!("crates/kubeloom-api/src/schema/generated/{name}.txt")), &format!("{HEADER}{table}"))?;
    }
    let gates = format!("{HEADER}{}", feature_gates::table(&reference)?);
    write(&root.join("crates/kubeloom-cli/src/commands/envtest/apiserver/feature-gates.txt"), &gates)?;
    write(&root.join("crates/kubeloom-cluster/src/bootstrap/objects.jsonl"), &bootstrap::objects(&reference)?)
}

/// The apiVersion and kind of a resource that discovery lists under `api_version`.
fn kind_of(resource: &Value, api_version: &str) -> (String, String) {
    let api_version = match (resource["group"].text(), resource["version"].text()) {
        (_, "") => api_version.to_owned(),
        ("", version) => version.to_owned(),
        (group, version) => format!("{group}/{version}"),
    };
    (api_version, resource["kind"].text().to_owned())
}

/// A subresource's line is indented under its resource's, which discovery lists just before it.
fn resource_row(resource: &Value, (api_version, kind): &(String, String)) -> String {
    let name = resource["name"].text();
    let mut words = match name.split_once('/') {
        Some((_, subresource)) => vec![format!("  {subresource} {api_version} {kind}")],
        None => {
            let scope = if resource["namespaced"].flag() { " namespaced" } else { "" };
            vec![format!("{name} {api_version} {kind} singular={}{scope}", resource["singularName"].text())]
        }
    };
    words.extend(["verbs", "shortNames", "categories"].into_iter().filter_map(|fact| list_fact(fact, &resource[fact])));
    words.join(" ") + "\n"
}

/// `name=a,b`, unless there are no values. A space would end the fact, so it is written `%20`.
fn list_fact(name: &str, values: &Value) -> Option<String> {
    let values: Vec<_> = values.items().iter().map(ValueExt::text).collect();
    (!values.is_empty()).then(|| format!("{name}={}", values.join(",").replace(' ', "%20")))
}

fn get(reference: &Reference, path: &str) -> Result<Value> {
    serde_json::from_str(&get_text(reference, path)?).with_context(|| format!("{path} is not JSON"))
}

fn get_text(reference: &Reference, path: &str) -> Result<String> {
    let mut kubectl = Command::new(reference.program("kubectl"));
    output(kubectl.arg("--kubeconfig").arg(reference.kubeconfig()).args(["get", "--raw", path]))
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}
