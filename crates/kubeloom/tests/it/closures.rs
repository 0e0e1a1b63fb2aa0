//! Webhooks as closures over typed objects. The manual's own example runs an operator with them.

use k8s_openapi::api::core::v1::ConfigMap;
use kube::{CustomResource, ResourceExt};
use kubeloom::cluster::Cluster;
use kubeloom::{Client, Manifests, Patch};
use serde::{Deserialize, Serialize};
use serde_json::json;

macro_rules! rope {
    ($spec:ident, $root:literal, $version:literal, $unit:ident) => {
        #[derive(CustomResource, Clone, Debug, Serialize, Deserialize)]
        #[kube(group = "a.test", version = $version, kind = "Rope", root = $root, namespaced, schema = "disabled")]
        struct $spec {
            $unit: u32,
        }
    };
}

rope!(Metres, "V1", "v1", metres);
rope!(Centimetres, "V2", "v2", centimetres);
rope!(Millimetres, "V3", "v3", millimetres);

const CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ropes.a.test}
spec:
  group: a.test
  scope: Namespaced
  names: {kind: Rope, plural: ropes}
  versions:
  - {name: v1, served: true, storage: true, schema: &any {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
  - {name: v2, served: true, storage: false, schema: *any}
  - {name: v3, served: true, storage: false, schema: *any}
";

async fn client_of(cluster: &Cluster) -> Client {
    let client = Client::embedded(cluster);
    client.apply(Manifests::parse("crd.yaml", CRD).unwrap()).wait().await.unwrap();
    client
}

#[tokio::test]
async fn a_conversion_goes_by_way_of_a_hub_and_names_a_direction_that_is_missing() {
    let builder = Cluster::builder()
        .convert(|it: V1| V2 { metadata: it.metadata, spec: Centimetres { centimetres: it.spec.metres * 100 } })
        .convert(|it: V2| V3 { metadata: it.metadata, spec: Millimetres { millimetres: it.spec.centimetres * 10 } });
    let cluster = builder.start().await.unwrap();
    let client = client_of(&cluster).await;
    client.resources::<V1>().create(&V1::new("a", Metres { metres: 2 })).await.unwrap();
    assert_eq!(client.resources::<V3>().named("a").require().await.unwrap().spec.millimetres, 2000);
    let error = client.resources::<V3>().create(&V3::new("b", Millimetres { millimetres: 1 })).await.unwrap_err();
    assert!(error.to_string().contains("no closure converts a.test/v3 to a.test/v1"), "{error}");
}

#[tokio::test]
async fn a_mutation_sees_the_old_object_and_keeps_the_fields_that_its_type_lacks() {
    let builder = Cluster::builder().mutate::<V1>(|review| {
        let before = review.old.as_ref().map_or(0, |old| old.spec.metres);
        review.object.spec.metres = review.object.spec.metres.max(before);
        review.object.labels_mut().insert("by".into(), review.user.name.clone());
        Ok(())
    });
    let cluster = builder.start().await.unwrap();
    let ropes = client_of(&cluster).await.resources::<V1>();
    assert_eq!(ropes.create(&V1::new("a", Metres { metres: 5 })).await.unwrap().labels()["by"], "admin");
    let patched = ropes.named("a").untyped().patch(Patch::merge(json!({"spec": {"metres": 1, "colour": "red"}}))).await;
    assert_eq!(patched.unwrap()["spec"], json!({"metres": 5, "colour": "red"}));
}

#[tokio::test]
async fn closures_judge_built_in_kinds_and_outlast_the_clearing_of_routes() {
    let is_signed = |map: &ConfigMap| map.name_any() == "kube-root-ca.crt" || map.labels().contains_key("team");
    let builder = Cluster::builder()
        .validate::<ConfigMap>(move |review| is_signed(&review.object).then_some(()).ok_or("whose is it?".into()));
    let cluster = builder.start().await.unwrap();
    cluster.clear_routes();
    let (maps, mut map) = (Client::embedded(&cluster).config_maps(), ConfigMap::default());
    map.metadata.name = Some("a".into());
    let error = maps.create(&map).await.unwrap_err();
    assert_eq!(
        error.status().unwrap().message,
        r#"admission webhook "validate.configmaps" denied the request: whose is it?"#
    );
    map.labels_mut().insert("team".into(), "etl".into());
    maps.create(&map).await.unwrap();
}
