//! An operator's calls: conditions, Events, finalizers and owners.

mod conditions;
mod events;
mod finalizers;
mod owners;

use kubeloom::{Client, Object, Resources};
use serde_json::{Value, json};

use crate::custom::{definition, manifests};
use crate::harness::Fixture;

/// The objects of a new kind, whose one version `change` may alter.
async fn sites(fixture: &Fixture, change: impl FnOnce(&mut Value)) -> Resources<Object> {
    let group = group(fixture);
    let mut definition = definition(&group, "Site", "Namespaced");
    change(&mut definition["spec"]["versions"][0]);
    fixture.client.apply(manifests(&[definition, site(fixture, "shop").into()])).wait().await.unwrap();
    sites_of(&fixture.client, fixture).await
}

async fn sites_of(client: &Client, fixture: &Fixture) -> Resources<Object> {
    client.dynamic_kind(&format!("{}/v1", group(fixture)), "Site").await.unwrap()
}

fn group(fixture: &Fixture) -> String {
    format!("{}.example.com", fixture.namespace)
}

fn site(fixture: &Fixture, name: &str) -> Object {
    json!({"apiVersion": format!("{}/v1", group(fixture)), "kind": "Site", "metadata": {"name": name}}).into()
}
