//! What a failing test is told of its cluster.

use std::time::Duration;

use futures_util::TryStreamExt;
use kubeloom::cluster::{Cluster, Outcome, PodRule, User};
use kubeloom::{Client, Method, Scope, build};

#[tokio::test(start_paused = true)]
async fn it_names_what_is_unready_what_warns_and_what_was_refused() {
    let cluster =
        Cluster::builder().pod_rule(PodRule::new(Outcome::new().exit(3)).image("crash")).start().await.unwrap();
    let client = Client::embedded(&cluster);
    assert_eq!(cluster.dump().to_string(), "Not ready: none\nWarning Events: none\nRefused requests: none\n");

    client.pods().create(&build::pod("well").container("app", "app:1", |c| c).build()).await.unwrap();
    client.pods().create(&build::pod("ill").container("app", "crash", |c| c).build()).await.unwrap();
    let set = build::replica_set("web").service_account("nobody").container("app", "app:1", |c| c).build();
    client.replica_sets().create(&set).await.unwrap();
    let secret = build::secret("held").data("password", "hush").build();
    client.secrets().create(&secret).await.unwrap();
    client.object(&secret).add_finalizer("example.com/hold").await.unwrap();
    client.secrets().named("held").record_warning("Odd", "two\nlines \x1b[31m").await.unwrap();
    client.secrets().named("held").delete().await.unwrap();
    assert_eq!(client.jobs().named("absent").get().await.unwrap(), None);
    client.dynamic_at("extensions/v1beta1", "jobs", Scope::Namespaced).named("absent").get().await.unwrap_err();
    for _ in 0..3 {
        Client::embedded_as(&cluster, User::new("ann", ["staff"])).jobs().list().await.unwrap_err();
    }
    cluster.advance(Duration::from_secs(5)).await;

    let dump = cluster.dump().to_string();
    for expected in [
        r#"Pod default/ill: container "app": CrashLoopBackOff"#,
        "(it last exited with code 3)",
        r#"Secret default/held: it is being deleted, and has the finalizers ["example.com/hold"]"#,
        r#"ReplicaSet default/web: FailedCreate: Error creating: pods "web-" is forbidden"#,
        r"Secret default/held: Odd: two\nlines ^[[31m",
        "admin: get jobs.extensions default/absent: 404",
        r#"ann: list jobs.batch default: 403 jobs.batch is forbidden: User "ann" cannot list"#,
        "(3 times)",
    ] {
        assert!(dump.contains(expected), "{expected}\n{dump}");
    }
    assert!(!["well", "hush", "jobs.batch default/absent"].iter().any(|text| dump.contains(text)), "{dump}");
    assert_eq!((cluster.dump().unready.len(), cluster.dump().refusals.len()), (3, 2), "{dump}");
    let mut served = client.request(Method::GET, "/kubeloom/v1/dump").stream().await.unwrap();
    assert_eq!(served.try_next().await.unwrap().unwrap(), dump);
}
