use kubeloom::Manifest;
use serde_json::json;

use super::{manifests, map, namespace, spools, web};
use crate::harness::Fixture;

#[tokio::test]
async fn a_label_changes_no_selector_and_moves_no_line() {
    let Fixture { client, namespace, .. } = &Fixture::new().await;
    let before = client.apply(manifests(&[&web("app:1", 0)])).await.unwrap().applied.remove(0).object;

    let faulty = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, labels: null}\ndtaa: {}";
    let amended = manifests(&[faulty, &web("app:1", 0)]).with_label("app", "shop").with_namespace(namespace).unwrap();
    let error = client.apply(amended).await.unwrap_err();
    assert_eq!(error.problems(), [r#"app.yaml:4: configmap/a: unknown field "dtaa"; did you mean "data"?"#]);
    let after = &error.report.applied[0].object;
    assert_eq!((&after["metadata"]["labels"], &after["spec"]), (&json!({"app": "shop"}), &before["spec"]));
}

#[tokio::test]
async fn a_namespace_goes_only_to_kinds_that_have_them() {
    for scope in ["Namespaced", "Cluster"] {
        let fixture = Fixture::new().await;
        let (other, [definition, silk]) = (format!("{}-b", fixture.namespace), spools(&fixture, scope));
        let expected = (scope == "Namespaced").then_some(&*other);

        let all = manifests(&[&namespace(&other), &definition, &map("a", ""), &silk]).with_namespace(&other).unwrap();
        assert_eq!(Vec::from_iter(all.iter().map(Manifest::namespace)), [None, None, Some(&*other), expected]);
        fixture.client.apply(all).await.unwrap();

        // Without the CRD, only the server knows.
        let alone = manifests(&[&silk]).with_namespace(&other).unwrap();
        assert_eq!(alone.iter().next().unwrap().namespace(), None);
        assert_eq!(fixture.client.apply(alone).await.unwrap().applied[0].object.namespace(), expected);
    }
}

#[test]
fn another_namespace_or_a_blank_one_is_an_error() {
    let placed = || manifests(&["apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n  namespace: vault"]);
    assert_eq!(
        placed().with_namespace("shop").unwrap_err().to_string(),
        "app.yaml:5: secret/a: it names the namespace \"vault\", and cannot be put into \"shop\"; \
         leave its namespace out"
    );
    assert!(placed().with_namespace("vault").is_ok());
    assert!(manifests(&[&map("a", "")]).with_namespace("").is_err());
}
