//! Refusals that look like something else: an outage, or a write that changed nothing.

use super::{MODES, map, names, release, state, web};
use crate::harness::Fixture;

#[tokio::test]
async fn a_malformed_object_is_a_refusal_although_its_code_is_500() {
    let Fixture { client, .. } = &Fixture::new().await;
    release(client, &[&web("app:1", 0), &map("b", "")]).await.unwrap();
    let container = |fields: &str| web("app:1", 0).replace("name: app,", &format!("name: app, {fields},"));
    for typo in [
        map("b", "").replace(" data", " dtaa"),
        container("resources: {limits: {memory: 512MB}}"),
        container("ports: [containerPort: http]"),
        "{apiVersion: v1, kind: Secret, metadata: {name: keys}, data: {key: '?'}}".to_owned(),
    ] {
        for mode in MODES {
            let error = mode(release(client, &[&map("a", ""), &typo])).or_roll_back().await.unwrap_err();
            assert!(error.rollback.as_ref().unwrap().is_complete(), "{error}");
            assert_eq!(names(error.rollback.unwrap().deleted), ["configmap/a"]);
        }
    }
}

#[tokio::test]
async fn a_move_to_server_side_that_is_refused_halfway_is_undone() {
    let Fixture { client, .. } = &Fixture::new().await;
    let service = |spec| format!("{{apiVersion: v1, kind: Service, metadata: {{name: web}}, spec: {{{spec}}}}}");
    release(client, &[&service("selector: {app: old}, ports: [port: 80]")]).await.unwrap();
    let before = state(client, "services", "web").await;

    // Only the second write removes the ports, which a Service cannot do without.
    let error = release(client, &[&service("selector: {app: new}")]).server_side().or_roll_back().await.unwrap_err();
    assert_eq!(error.problems()[1..], ["rolled back: service/web was restored"]);
    assert_eq!(state(client, "services", "web").await, before);
}
