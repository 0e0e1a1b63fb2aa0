use super::{INVALID, MODES, manifests, map, namespace, release, spools};
use crate::harness::Fixture;

fn secret(fields: &str) -> String {
    format!("{{apiVersion: v1, kind: Secret, metadata: {{name: keys}}, {fields}}}")
}

/// "hush" is in each value, and begins with these letters in base64.
fn assert_masked(text: &str) {
    assert!(!text.contains("hush") && !text.contains("aHVza"), "{text}");
}

#[tokio::test]
async fn it_prints_as_a_unified_diff() {
    for mode in MODES {
        let Fixture { client, namespace, .. } = &Fixture::new().await;
        let apply = |data| mode(client.apply(manifests(&[&map("a", data)])));
        apply("mode: slow").await.unwrap();

        let same = apply("mode: slow").diff().await;
        assert_eq!((same.has_changes(), same.to_string()), (false, String::new()));
        let text = apply("mode: fast").diff().await.to_string();
        let head = format!("--- live/{namespace}/configmap/a\n+++ merged/{namespace}/configmap/a\n");
        let hunk = "@@ -1,6 +1,6 @@\n apiVersion: v1\n data:\n-  mode: slow\n+  mode: fast\n kind: ConfigMap\n";
        assert!(text.starts_with(&(head + hunk)), "{text}");
    }
}

#[tokio::test]
async fn a_secret_shows_which_keys_change_and_no_value() {
    for mode in MODES {
        let Fixture { client, .. } = &Fixture::new().await;
        release(client, &[&secret("data: {gone: aHVzaA==, kept: aHVzaA==, turned: aHVzaA==}")]).await.unwrap();

        let next = secret("data: {kept: aHVzaA==}, stringData: {new: hush, turned: hush-2}");
        let diff = mode(release(client, &[&next])).diff().await;
        let text = diff.to_string();
        for line in ["   kept: '***'", "+  new: '***'", "-  turned: '*** (before)'", "+  turned: '*** (after)'"] {
            assert!(text.lines().any(|it| it == line), "{line} in {text}");
        }
        assert_masked(&format!("{text} {diff:?}"));

        let diff = mode(release(client, &[&map("a", "")])).diff().await;
        assert!(diff.to_string().contains("+++ /dev/null\n") && diff.to_string().contains("-  gone: '***'"), "{diff}");
        assert_masked(&format!("{diff} {diff:?}"));

        for fault in ["data: {kept: aHVzaA==, bad: '?'}", "stringData: {a: hush}, dtaa: {}", "stringData: {a: [hush]}"]
        {
            let diff = mode(release(client, &[&secret(fault)])).diff().await;
            assert_eq!(diff.problems().len(), 1, "{diff}");
            assert_masked(&format!("{diff} {diff:?}"));
        }
    }
}

#[tokio::test]
async fn a_first_deploy_shows_what_the_server_cannot_check_yet() {
    for mode in MODES {
        let fixture = Fixture::new().await;
        let (new, [definition, silk]) = (format!("{}-b", fixture.namespace), spools(&fixture, "Namespaced"));
        let documents = [&*namespace(&new), &definition, &silk, &secret("stringData: {a: hush}"), &map(&new, "")];

        let diff = mode(release(&fixture.client, &documents)).within(&new).diff().await;
        assert_eq!(diff.problems(), [""; 0]);
        let unchecked: Vec<_> =
            diff.iter().flatten().map(|it| (it.unchecked.is_some(), it.merged.namespace())).collect();
        assert_eq!(
            unchecked,
            [(false, None), (false, None), (true, Some(&*new)), (true, Some(&new)), (true, Some(&new))]
        );
        let text = diff.to_string();
        assert!(text.contains("+metres: 1\n") && text.contains("# secret/keys is shown as written"), "{text}");
        assert_masked(&text);
        assert!(!fixture.client.namespaces().named(&new).exists().await.unwrap());

        // What no manifest creates will be missing in the apply too.
        let other_version = silk.replace("/v1", "/v2");
        let diff =
            mode(release(&fixture.client, &[&definition, &other_version, &map("a", "")])).within(&new).diff().await;
        assert_eq!(diff.problems().len(), 2, "{diff}");
    }
}

#[tokio::test]
async fn a_refusal_is_shown_and_would_prune_nothing() {
    let Fixture { client, .. } = &Fixture::new().await;
    release(client, &[&map("a", "")]).await.unwrap();
    let diff = release(client, &[INVALID]).diff().await;
    assert!(diff.pruned.is_empty() && diff.to_string().starts_with("# app.yaml:1: deployment.apps/invalid"), "{diff}");
}

#[tokio::test]
async fn it_is_a_collection_and_its_future_outlives_the_apply() {
    let Fixture { client, .. } = &Fixture::new().await;
    let task = tokio::spawn(release(client, &[&map("a", ""), INVALID]).diff());
    let mut diff = task.await.unwrap();
    assert_eq!([(&diff).into_iter().count(), (&mut diff).into_iter().count()], [2, 2]);
    assert!(matches!(Vec::from(diff)[..], [Ok(_), Err(_)]));
}
