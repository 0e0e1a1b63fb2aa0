//! What a deploy tool needs of an apply.

mod amend;
mod diff;
mod example;
mod outages;
mod prune;
mod rollback;

use kubeloom::apply::{Apply, Prune};
use kubeloom::{Client, Manifests};

use crate::harness::Fixture;

/// Client-side and server-side.
const MODES: [fn(Apply) -> Apply; 2] = [|apply| apply, Apply::server_side];
/// The server refuses it, in the last stage of an apply.
const INVALID: &str = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: invalid}}";

fn manifests(documents: &[&str]) -> Manifests {
    Manifests::parse("app.yaml", &documents.join("\n---\n")).unwrap()
}

/// An apply that labels and prunes by the client's namespace, which no other test has.
fn release(client: &Client, documents: &[&str]) -> Apply {
    let manifests = manifests(documents).with_label("release", client.namespace());
    client.apply(manifests).prune(Prune::labelled("release", client.namespace()))
}

fn map(name: &str, data: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{{data}}}}}")
}

fn namespace(name: &str) -> String {
    format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}}}}}")
}

/// It is ready with no replicas. With one it never is, as the fixture has no nodes.
fn web(image: &str, replicas: u32) -> String {
    format!(
        "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, spec: {{replicas: {replicas},
          selector: {{matchLabels: {{app: web}}}},
          template: {{metadata: {{labels: {{app: web}}}}, spec: {{containers: [{{name: app, image: '{image}'}}]}}}}}}}}"
    )
}

/// A CRD in a group of the test's own, and an object of its kind.
fn spools(Fixture { namespace, .. }: &Fixture, scope: &str) -> [String; 2] {
    let definition = format!(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
          metadata: {{name: spools.{namespace}.test}},
          spec: {{group: {namespace}.test, scope: {scope}, names: {{kind: Spool, plural: spools}},
            versions: [{{name: v1, served: true, storage: true,
              schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}]}}}}"
    );
    [definition, format!("{{apiVersion: {namespace}.test/v1, kind: Spool, metadata: {{name: silk}}, metres: 1}}")]
}

fn names(objects: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    objects.into_iter().map(|object| object.to_string()).collect()
}
