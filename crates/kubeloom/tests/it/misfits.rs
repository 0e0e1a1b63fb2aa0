//! An object that does not fit its Rust type is named, and spoils no other.

use std::sync::mpsc;

use futures_util::StreamExt;
use kubeloom::kube::{self, CustomResource};
use kubeloom::{Error, Event, Resources};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::custom::{definition, manifests};
use crate::harness::Fixture;

#[derive(CustomResource, Clone, Debug, Serialize, Deserialize)]
#[kube(group = "fit.example.com", version = "v1", kind = "Shoe", namespaced, schema = "disabled")]
struct ShoeSpec {
    size: u32,
}

fn shoe(name: &str, size: Value) -> Value {
    json!({"apiVersion": "fit.example.com/v1", "kind": "Shoe", "metadata": {"name": name}, "spec": {"size": size}})
}

async fn shoes(fixture: &Fixture) -> Resources<Shoe> {
    let kind = definition("fit.example.com", "Shoe", "Namespaced");
    let all = [kind, shoe("a", json!(40)), shoe("odd", json!("large")), shoe("z", json!(41))];
    fixture.client.apply(manifests(&all)).await.unwrap();
    fixture.client.resources()
}

fn name(shoe: Shoe) -> String {
    kube::ResourceExt::name_any(&shoe)
}

fn blamed(error: Error) -> String {
    let misfit = error.misfit().unwrap();
    assert!(error.message().starts_with(&format!("Shoe {:?} in the namespace", misfit.object.name())), "{error}");
    format!("misfit {}{}", misfit.object.name(), if misfit.is_deleted { " deleted" } else { "" })
}

#[tokio::test]
async fn a_list_names_it_and_can_go_on_without_it() {
    let fixture = Fixture::new().await;
    let shoes = shoes(&fixture).await;
    assert_eq!(blamed(shoes.list().await.unwrap_err()), "misfit odd");
    assert_eq!(blamed(shoes.all().wait_created().await.unwrap_err()), "misfit odd");
    let streamed = shoes.list().page_size(2).stream().map(|item| item.map_or_else(blamed, name));
    assert_eq!(streamed.collect::<Vec<_>>().await, ["a", "misfit odd", "z"]);

    let (sender, heard) = mpsc::channel();
    let rest = shoes.list().on_misfit(move |error| sender.send(blamed(error)).unwrap()).await.unwrap();
    assert_eq!(Vec::from_iter(rest.into_iter().map(name).chain(heard)), ["a", "z", "misfit odd"]);
}

#[tokio::test]
async fn a_watch_names_it_and_goes_on() {
    let fixture = Fixture::new().await;
    let shoes = shoes(&fixture).await;
    let mut events = shoes.watch().map(|event| match event {
        Ok(Event::Listed(all)) => Vec::from_iter(all.into_iter().map(name)).join(" "),
        Ok(Event::Added(shoe) | Event::Modified(shoe) | Event::Deleted(shoe)) => name(shoe),
        Err(error) => blamed(error),
    });
    assert_eq!(events.by_ref().take(2).collect::<Vec<_>>().await, ["misfit odd", "a z"]);
    shoes.untyped().create(&shoe("b", json!(-1)).into()).await.unwrap();
    shoes.named("odd").delete().await.unwrap();
    shoes.untyped().create(&shoe("c", json!(42)).into()).await.unwrap();
    assert_eq!(events.take(3).collect::<Vec<_>>().await, ["misfit b", "misfit odd deleted", "c"]);
}
