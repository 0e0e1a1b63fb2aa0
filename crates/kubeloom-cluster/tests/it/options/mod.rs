//! What upstream's API server takes as flags. The messages are those of kube-apiserver 1.34.3 with the same flags.

mod keys;
mod plugins;

use kubeloom_api::json::ValueExt;
use kubeloom_cluster::{ApiServerOptions, Cluster, Error, ServiceRanges};
use serde_json::json;

use crate::harness::Harness;

const SERVICES: &str = "/api/v1/namespaces/default/services";

async fn start(set: impl FnOnce(&mut ApiServerOptions)) -> Result<Harness, Error> {
    let mut options = ApiServerOptions::default();
    set(&mut options);
    Cluster::builder().nodes(0).api_server(options).start().await.map(Harness::of)
}

async fn refusal(set: impl FnOnce(&mut ApiServerOptions)) -> String {
    start(set).await.err().unwrap().to_string()
}

#[tokio::test]
async fn services_get_their_addresses_and_ports_from_the_ranges() {
    let ranges = ServiceRanges::default().with_cluster_ips("10.1.2.0/29").unwrap().with_node_ports(100..=104).unwrap();
    let api = start(|options| options.service_ranges = ranges).await.unwrap();
    let service = |spec: &[(&str, &str)], node_port: Option<u16>| {
        let ports = json!([{"port": 1, "nodePort": node_port}]);
        let mut service = json!({"metadata": {"generateName": "s"}, "spec": {"type": "NodePort", "ports": ports}});
        spec.iter().for_each(|(field, value)| service.field("spec").set(field, *value));
        api.post(SERVICES, service)
    };
    let outside = service(&[("clusterIP", "10.96.0.5")], None).await.refused(422);
    assert!(outside.ends_with("10.96.0.5: the provided network does not match the current range"), "{outside}");
    assert!(service(&[], Some(30000)).await.refused(422).ends_with("The range of valid ports is 100-104"));
    for _ in 0..5 {
        assert!((100..=104).contains(&service(&[], None).await.ok()["spec"]["ports"][0]["nodePort"].int()));
    }
    assert!(service(&[], None).await.refused(500).ends_with("failed to allocate a serviceIP: range is full"));

    let all = api.list(SERVICES).await;
    assert_eq!(all[0]["spec"]["clusterIP"], "10.1.2.1");
    assert!(all.iter().all(|it| ("10.1.2.1"..="10.1.2.6").contains(&it["spec"]["clusterIP"].text())));
    assert_eq!(api.list("/apis/networking.k8s.io/v1/servicecidrs").await[0]["spec"]["cidrs"], json!(["10.1.2.0/29"]));
}

#[tokio::test]
async fn it_listens_on_loopback_only() {
    let cluster = Cluster::start().await.unwrap();
    assert!(matches!(cluster.listen_on(([0, 0, 0, 0], 0).into()).await, Err(Error::NotLoopback(_))));
    assert!(cluster.listen_on(([127, 0, 0, 1], 0).into()).await.unwrap().address().ip().is_loopback());
}
