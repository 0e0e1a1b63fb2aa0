//! What a deploy tool needs of an apply.

mod amend;
mod dependencies;
mod diff;
mod example;
mod outages;
mod prune;
mod refusals;
mod rollback;

use kubeloom::apply::{Apply, ApplyError, Prune};
use kubeloom::{Client, Manifests, Object};
use serde_json::Value;

use crate::harness::Fixture;

/// Client-side and server-side.
const MODES: [fn(Apply) -> Apply; 2] = [|apply| apply, Apply::server_side];
/// The server refuses it, in the last stage of an apply.
const INVALID: &str = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: invalid}}";
/// It fails as soon as its pod has.
const MIGRATE: &str = "{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {backoffLimit: 0,
    template: {spec: {restartPolicy: Never, containers: [{name: main, image: 'app:1'}]}}}}";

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

/// All that a rollback must restore.
async fn state(client: &Client, resource: &str, name: &str) -> Object {
    let mut object = client.dynamic(resource).await.unwrap().named(name).require().await.unwrap();
    object["status"] = Value::Null;
    let metadata = &mut object["metadata"];
    metadata["annotations"]["deployment.kubernetes.io/revision"] = Value::Null;
    (metadata["resourceVersion"], metadata["generation"]) = (Value::Null, Value::Null);
    let owners = metadata["managedFields"].as_array_mut().unwrap();
    owners.retain(|owner| owner["subresource"].is_null());
    owners.iter_mut().for_each(|owner| owner["time"] = Value::Null);
    owners.sort_by_key(Value::to_string);
    object
}

/// Waits for an apply of `web` with a pod, lets `meanwhile` run, and then fails the wait by deleting `web`.
async fn failing_after(client: &Client, apply: Apply, meanwhile: impl Future<Output = ()>) -> ApplyError {
    let sabotage = async {
        client.pods().labelled("app", "web").wait_created().await.unwrap();
        meanwhile.await;
        client.deployments().named("web").delete().await.unwrap();
    };
    tokio::join!(apply.wait().or_roll_back(), sabotage).0.unwrap_err()
}
