//! Caches: what they serve on any cluster, and how they fare under faults.

use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use kubeloom::cache::{Change, Changes};
use kubeloom::cluster::{Cluster, Fault};
use kubeloom::{Cache, Client, ErrorKind, Patch};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::harness::{Fixture, typed};

const SECOND: Duration = Duration::from_secs(1);

fn names(maps: Vec<std::sync::Arc<ConfigMap>>) -> Vec<String> {
    maps.iter().map(|map| map.name_any()).collect()
}

fn told(change: &Change<ConfigMap>) -> String {
    let tier = |map: &ConfigMap| map.labels().get("tier").cloned().unwrap_or_default();
    match change {
        Change::Added(map) => format!("+{} {}", map.name_any(), tier(map)),
        Change::Updated { old, new } => format!("~{} {}>{}", new.name_any(), tier(old), tier(new)),
        Change::Deleted(map) => format!("-{}", map.name_any()),
    }
}

fn pending(changes: &mut Changes<ConfigMap>) -> Vec<String> {
    let mut next = || tokio::task::unconstrained(changes.next()).now_or_never().flatten();
    std::iter::from_fn(|| next().as_ref().map(told)).collect()
}

async fn create(client: &Client, name: &str, tier: &str) -> ConfigMap {
    let map = json!({"metadata": {"name": name, "labels": {"team": "etl", "tier": tier}}});
    client.config_maps().create(&typed(map)).await.unwrap()
}

async fn start() -> (Cluster, Client, Cache<ConfigMap>) {
    let cluster = Cluster::builder().nodes(0).start().await.unwrap();
    let client = Client::embedded(&cluster);
    let cache = client.config_maps().labelled("team", "etl").cache().await.unwrap();
    (cluster, client, cache)
}

#[tokio::test]
async fn it_serves_gets_lists_indexes_and_changes_of_the_callers_own_writes() {
    let Fixture { client, .. } = &Fixture::new().await;
    let maps = client.config_maps();
    create(client, "b", "web").await;
    let cache = maps.labelled("team", "etl").cache().index("tier", |map| map.labels().get("tier").cloned());
    let cache = cache.trim(|map| map.metadata.managed_fields = None).await.unwrap();
    let mut early = cache.changes();

    let a = create(client, "a", "web").await;
    cache.wait_for(&a).await.unwrap();
    assert_eq!(names(cache.list()), ["a", "b"]);
    assert_eq!(cache.get("a").unwrap().unwrap().metadata.managed_fields, None);
    assert_eq!(cache.get("kube-root-ca.crt").unwrap(), None);
    let mut late = cache.changes();

    cache.wait_for(&maps.named("b").label("tier", "db").await.unwrap()).await.unwrap();
    assert_eq!(
        [names(cache.indexed("tier", "web").unwrap()), names(cache.indexed("tier", "db").unwrap())],
        [["a"], ["b"]]
    );
    cache.wait_for(&maps.named("b").unlabel("team").await.unwrap()).await.unwrap();
    maps.named("a").delete().await.unwrap();
    cache.wait_for_deletion(&a).await.unwrap();

    assert!(cache.list().is_empty() && cache.indexed("tier", "db").unwrap().is_empty() && cache.staleness().is_none());
    assert_eq!(pending(&mut early), ["+b web", "+a web", "~b web>db", "-b", "-a"]);
    assert_eq!(pending(&mut late), ["+a web", "+b web", "~b web>db", "-b", "-a"]);
}

#[tokio::test]
async fn it_answers_nothing_that_it_cannot_know() {
    let Fixture { client, namespace, .. } = &Fixture::new().await;
    let unstored = client.config_maps().create(&typed(json!({"metadata": {"name": "a"}}))).dry_run().await.unwrap();
    create(client, "a", "web").await;
    let own = client.config_maps().cache().await.unwrap();
    let all = client.config_maps().everywhere().with_field("metadata.name", "a").cache().await.unwrap();
    assert!(all.get_in(namespace, "a").unwrap().is_some());
    let errors = [
        all.get("a").err(),
        own.get_in("other", "a").err(),
        own.indexed("tier", "web").err(),
        own.wait_for(&unstored).await.err(),
    ];
    assert_eq!(errors.map(|error| error.unwrap().kind()), [ErrorKind::Invalid; 4]);

    let alive = own.get("a").unwrap().unwrap();
    assert_eq!(own.wait_for_deletion(&alive).await.unwrap_err().kind(), ErrorKind::Unattainable);

    let namespaces = client.namespaces().untyped().cache().await.unwrap();
    assert_eq!(namespaces.get(namespace).unwrap().unwrap().kind(), "Namespace");
}

#[tokio::test]
async fn an_account_that_may_only_list_is_told_at_the_start() {
    let fixture = Fixture::new().await;
    let rules = json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["list"]}]);
    fixture.client.roles().create(&typed(json!({"metadata": {"name": "lister"}, "rules": rules}))).await.unwrap();
    let binding = kubeloom::generate::role_binding(
        "lister",
        kubeloom::generate::Role::Namespaced("lister"),
        &[kubeloom::generate::Subject::User("ann")],
    );
    fixture.client.role_bindings().untyped().create(&binding).await.unwrap();
    let ann = fixture.connect(Client::builder().impersonate("ann")).await;
    assert!(ann.config_maps().cache().await.unwrap_err().is_forbidden());
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Switch {
    metadata: kube::core::ObjectMeta,
    data: std::collections::BTreeMap<String, Position>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Position {
    On,
    Off,
}

impl k8s_openapi::Resource for Switch {
    const API_VERSION: &str = "v1";
    const GROUP: &str = "";
    const KIND: &str = "ConfigMap";
    const VERSION: &str = "v1";
    const URL_PATH_SEGMENT: &str = "configmaps";
    type Scope = k8s_openapi::NamespaceResourceScope;
}

impl k8s_openapi::Metadata for Switch {
    type Ty = kube::core::ObjectMeta;

    fn metadata(&self) -> &Self::Ty {
        &self.metadata
    }

    fn metadata_mut(&mut self) -> &mut Self::Ty {
        &mut self.metadata
    }
}

#[tokio::test]
async fn an_object_that_does_not_fit_is_neither_absent_nor_the_end() {
    let Fixture { client, .. } = &Fixture::new().await;
    let light = client.config_maps().named("light");
    let cache = client.resources::<Switch>().labelled("team", "etl").cache().await.unwrap();
    create(client, "light", "").await;
    for (position, fits) in [("Dim", false), ("On", true), ("Dim", false)] {
        light.patch(Patch::merge(json!({"data": {"hall": position}}))).await.unwrap();
        cache.refresh().await.unwrap();
        assert_eq!(cache.get("light").is_err_and(|error| error.misfit().is_some()), !fits);
        assert_eq!(cache.misfits().is_empty(), fits);
    }
    assert_eq!(cache.list()[0].data["hall"], Position::On);

    let mut changes = cache.changes().skip(1);
    light.delete().await.unwrap();
    assert!(matches!(changes.next().await, Some(Change::Deleted(_))));
    assert!(cache.get("light").unwrap().is_none() && cache.misfits().is_empty());
}

#[tokio::test(start_paused = true)]
async fn it_serves_through_an_outage_or_a_refusal_and_says_that_it_is_stale() {
    for (fault, kind) in [(Fault::outage(), ErrorKind::Connection), (Fault::status(403), ErrorKind::Forbidden)] {
        let (cluster, client, _) = start().await;
        let bot = Client::embedded_as(&cluster, kubeloom::cluster::User::new("bot", ["system:masters"]));
        for name in ["changed", "gone", "kept", "replaced"] {
            create(&client, name, "web").await;
        }
        let cache = bot.config_maps().labelled("team", "etl").cache().await.unwrap();
        let mut changes = cache.changes();
        assert_eq!(pending(&mut changes).len(), 4);

        cluster.inject(fault.user("bot")).unwrap();
        cluster.inject(Fault::dropped_watch().user("bot").times(1)).unwrap();
        client.config_maps().named("changed").label("tier", "db").await.unwrap();
        client.config_maps().named("gone").delete().await.unwrap();
        client.config_maps().named("replaced").delete().await.unwrap();
        let written = create(&client, "replaced", "db").await;
        let late = cache.wait_for(&written).timeout(600 * SECOND).await.unwrap_err();
        let stale = cache.staleness().unwrap();
        assert!(late.kind() == ErrorKind::Timeout && late.message().contains(stale.cause.message()), "{late}");
        assert!(stale.cause.kind() == kind && stale.duration > 590 * SECOND, "{stale}");
        assert_eq!(cache.list().len(), 4);

        cluster.clear_faults();
        cluster.advance(40 * SECOND).await;
        assert!(cache.staleness().is_none());
        assert_eq!(pending(&mut changes), ["-gone", "~changed web>db", "-replaced", "+replaced db"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_watch_that_falls_silent_is_noticed_and_made_up_for() {
    let (cluster, client, cache) = start().await;
    cluster.advance(3600 * SECOND).await;
    assert!(cache.staleness().is_none());
    assert_eq!(cluster.requests().iter().filter(|request| request.verb() == "list").count(), 1);

    let held = cluster.inject(Fault::held_watch()).unwrap();
    let first = create(&client, "first", "").await;
    cluster.settle().await;
    assert!(cache.list().is_empty());
    cache.wait_for(&first).await.unwrap();
    assert_eq!(names(cache.list()), ["first"]);

    create(&client, "second", "").await;
    cluster.advance(200 * SECOND).await;
    assert_eq!(names(cache.list()), ["first", "second"]);
    assert!(cache.staleness().unwrap().to_string().contains("said nothing"));

    create(&client, "third", "").await;
    held.clear();
    cluster.advance(SECOND).await;
    assert!(cache.list().len() == 3 && cache.staleness().is_none());
}

#[tokio::test(start_paused = true)]
async fn a_slow_reader_gets_merged_changes_and_a_quick_one_all() {
    let (_cluster, client, cache) = start().await;
    let (mut slow, mut quick, mut heard) = (cache.changes(), cache.changes(), 0);
    create(&client, "busy", "0").await;
    let brief = create(&client, "brief", "").await;
    client.config_maps().named("brief").delete().await.unwrap();
    cache.wait_for_deletion(&brief).await.unwrap();
    for tier in 1..=1023 {
        cache
            .wait_for(&client.config_maps().named("busy").label("tier", &tier.to_string()).await.unwrap())
            .await
            .unwrap();
        heard += pending(&mut quick).len();
    }
    assert_eq!(heard, 1026);
    assert_eq!(pending(&mut slow), ["+busy 1022", "~busy 1022>1023"]);
}

#[tokio::test(start_paused = true)]
async fn its_watch_ends_with_its_last_handle() {
    let (cluster, _, cache) = start().await;
    let changes = cache.changes();
    drop(cache);
    assert_eq!(cluster.inject(Fault::dropped_watch().times(1)).unwrap().fired(), 1);
    cluster.advance(10 * SECOND).await;
    drop(changes);
    cluster.settle().await;
    assert_eq!(cluster.inject(Fault::dropped_watch()).unwrap().fired(), 0);
}

#[tokio::test(start_paused = true)]
async fn it_follows_a_server_whose_revisions_have_gone_back() {
    let (lost, restored) = (Cluster::start().await.unwrap(), Cluster::start().await.unwrap());
    let server = std::sync::Arc::new(parking_lot::Mutex::new(lost.service()));
    let current = server.clone();
    let balancer = tower::service_fn(move |request| tower::ServiceExt::oneshot(current.lock().clone(), request));
    let client = Client::from(kube::Client::new(balancer, "default"));
    for number in 0..20 {
        create(&client, &format!("lost-{number}"), "").await;
    }
    let cache = client.config_maps().labelled("team", "etl").cache().await.unwrap();

    lost.inject(Fault::outage()).unwrap();
    lost.advance(60 * SECOND).await;
    *server.lock() = restored.service();
    cache.wait_for(&create(&client, "new", "").await).await.unwrap();
    assert_eq!(names(cache.list()), ["new"]);
}
