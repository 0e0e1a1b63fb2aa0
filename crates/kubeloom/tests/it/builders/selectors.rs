//! Selectors, and the labels that they must agree with.

use k8s_openapi::api::apps::v1::Deployment;
use kubeloom::build::{self, Builder};
use serde_json::{Value, json};

use crate::harness::Fixture;

/// The selector, and the labels of the pods.
fn labels(builder: Builder<Deployment>) -> [Value; 2] {
    let spec = json!(builder.build().spec);
    [spec["selector"]["matchLabels"].clone(), spec["template"]["metadata"]["labels"].clone()]
}

#[test]
fn only_the_labels_that_are_told_to_join_the_selector_in_any_order() {
    let steps: [fn(Builder<Deployment>) -> Builder<Deployment>; 3] = [
        |it| it.label("version", "1"),
        |it| it.selector("tier", "front"),
        |it| it.template(build::pod_template().label("team", "shop").build()),
    ];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let web = order.into_iter().fold(build::deployment("web"), |builder, step| steps[step](builder));
        assert_eq!(labels(web), [json!({"tier": "front"}), json!({"tier": "front", "version": "1", "team": "shop"})]);
    }
}

#[test]
fn the_selector_follows_the_pods_labels() {
    let web = || build::deployment("web");
    let set_by_closure =
        web().with_spec(|spec| spec.selector.match_labels = Some([("app".into(), "shop".into())].into()));
    for builder in [web().label("app", "shop"), web().selector("app", "a").pod_label("app", "shop"), set_by_closure] {
        assert_eq!(labels(builder), [json!({"app": "shop"}), json!({"app": "shop"})]);
    }
    assert_eq!(labels(web().generate_name()), [json!({"app": "web"}), json!({"app": "web"})]);
}

#[test]
fn a_service_selects_the_workload_of_its_name_unless_told_otherwise() {
    let selector = |service: Builder<_>| json!(service.build())["spec"]["selector"].clone();
    assert_eq!(selector(build::service("web")), labels(build::deployment("web"))[0]);
    assert_eq!(selector(build::service("web").selecting("tier", "front")), json!({"tier": "front"}));
    assert_eq!(selector(build::service("web").external_name("example.com")), Value::Null);
}

#[tokio::test]
async fn a_label_can_change_and_a_long_name_still_makes_a_selector() {
    let Fixture { client, .. } = &Fixture::new().await;
    let name = format!("{}.a", "long".repeat(20));
    let web = |name: &str| build::deployment(name).container("app", "web:1", |c| c).replicas(0);
    for version in ["1", "2"] {
        client.deployments().named(&name).apply(&web(&name).label("version", version).build()).await.unwrap();
    }
    assert_ne!(labels(web(&name)), labels(web(&format!("{name}b"))));
}
