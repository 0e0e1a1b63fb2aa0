//! What a rollback keeps for the sake of an object that it has to leave.

use kubeloom::Patch;
use kubeloom::apply::Rollback;
use serde_json::{Value, json};

use super::{MIGRATE, failing_after, map, names, release, web};
use crate::harness::Fixture;
use crate::kubelet::set_phase;

#[tokio::test]
async fn a_new_object_stays_while_one_that_is_not_restored_names_it() {
    let Fixture { client, .. } = &Fixture::new().await;
    release(client, &[&web("app:1", 0)]).wait().await.unwrap();
    let user = web("app:2", 1).replace("name: app,", "name: app, envFrom: [configMapRef: {name: used}],");
    let apply = release(client, &[&map("used", ""), &map("unused", ""), &user, MIGRATE]);
    let hotfix = async {
        client.pods().labelled("app", "web").wait_created().await.unwrap();
        let web = client.deployments().untyped().named("web");
        web.edit(|web| web.set_image("app", "app:2.1").unwrap()).await.unwrap();
        set_phase(client, ("job-name", "migrate"), 1, "Failed").await;
    };
    assert_eq!(
        tokio::join!(apply.wait().or_roll_back(), hotfix).0.unwrap_err().problems()[2..],
        [
            "rolled back: job.batch/migrate was deleted",
            "rolled back: configmap/unused was deleted",
            "not rolled back: deployment.apps/web: another writer has since changed \
             spec.template.spec.containers[\"app\"].image",
            "not rolled back: configmap/used: deployment.apps/web names it, and stays",
        ]
    );
}

/// Rolls back the first deploy of a webhook that matches nothing, after another writer has added `fields` to it.
async fn webhook_given(fields: Value, is_applied: bool) -> Rollback {
    let Fixture { client, namespace, .. } = &Fixture::new().await;
    let configuration = format!(
        "{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
          metadata: {{name: {namespace}}}, webhooks: [{{name: gate.example.test, sideEffects: None,
            admissionReviewVersions: [v1], clientConfig: {{service: {{namespace: {namespace}, name: door}}}}}}]}}"
    );
    let rbac = "apiVersion: rbac.authorization.k8s.io/v1";
    let documents = [
        &*configuration,
        "{apiVersion: v1, kind: Service, metadata: {name: door}, spec: {selector: {app: gate}, clusterIP: None}}",
        &web("app:1", 0)
            .replace("{name: web}", "{name: backend}")
            .replace("web", "gate")
            .replace("{containers", "{serviceAccountName: keeper, containers"),
        "{apiVersion: v1, kind: ServiceAccount, metadata: {name: keeper}}",
        &format!(
            "{{{rbac}, kind: RoleBinding, metadata: {{name: grant}}, roleRef: {{kind: Role, name: reader}},
              subjects: [{{kind: ServiceAccount, name: keeper}}]}}"
        ),
        &format!("{{{rbac}, kind: Role, metadata: {{name: reader}}}}"),
        &map("unused", ""),
        &web("app:1", 1),
    ];
    let error = failing_after(client, release(client, &documents), async {
        let stored = client.dynamic("validatingwebhookconfigurations").await.unwrap().named(namespace);
        stored.wait_created().await.unwrap();
        let hook = Patch::merge(fields).applied_to(json!({"name": "gate.example.test"})).unwrap();
        let change = json!({"webhooks": [hook]});
        match is_applied {
            true => stored.apply(&change).field_manager("other").force_conflicts().await.unwrap(),
            false => stored.patch(Patch::strategic(change)).await.unwrap(),
        };
    });
    *error.await.rollback.unwrap()
}

#[tokio::test]
async fn a_webhook_that_stays_keeps_all_that_serves_it() {
    let rollback = webhook_given(json!({"timeoutSeconds": 3}), false).await;
    assert_eq!(names(&rollback.deleted), ["deployment.apps/web", "configmap/unused"]);
    assert_eq!(
        Vec::from_iter(rollback.left.iter().skip(1).map(|(manifest, _)| manifest.name())),
        ["backend", "door", "grant", "keeper", "reader"]
    );
    assert_eq!(rollback.left[1].1.message(), "service/door selects its pods, and stays");
}

#[tokio::test]
async fn an_injected_ca_does_not_keep_a_webhook() {
    for is_applied in [false, true] {
        let rollback = webhook_given(json!({"clientConfig": {"caBundle": "Y2E="}}), is_applied).await;
        assert!(rollback.is_complete(), "{:?}", rollback.left);
    }
}
