//! `serve --data-dir`, killed under load and run out of room.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::{join_all, join3};
use http::Method;
use kubeloom::Client;
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use crate::process::{KUBELOOM, Kubeloom};

const MAPS: &str = "/api/v1/namespaces/default/configmaps";
const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/default/deployments";
const WRITERS: usize = 16;
/// Each restart lists all that was written, so one folder for a long run would make it quadratic.
const KILLS_PER_FOLDER: usize = 20;
/// How many writes in a row are acknowledged before a kill, so that the load is under way however slow the machine.
const WARM_UP: usize = 8;

fn serve(command: Command, folder: &Path) -> Kubeloom {
    let [data, config] = ["data", "config"].map(|name| folder.join(name).to_str().unwrap().to_owned());
    Kubeloom::start_through(command, &["serve", "--data-dir", &data, "--write-kubeconfig", &config], "")
}

fn serving(command: Command, folder: &Path) -> Kubeloom {
    let mut server = serve(command, folder);
    server.says("Serving");
    server
}

async fn connect(kubeconfig: &Path) -> Client {
    Client::builder().kubeconfig(kubeconfig).retries(0).connect().await.unwrap()
}

async fn create(client: &Client, path: &str, object: Value) -> kubeloom::Result<Value> {
    client.request(Method::POST, path).body("application/json", object.to_string()).json().await
}

async fn list(client: &Client, path: &str) -> Value {
    client.request(Method::GET, path).json().await.unwrap()
}

fn version(object: &Value) -> (String, u64) {
    let metadata = &object["metadata"];
    (metadata["name"].text().to_owned(), metadata["resourceVersion"].text().parse().unwrap())
}

/// Creates ConfigMaps until the server is gone, and gives those that were acknowledged.
async fn write(client: &Client, prefix: String) -> Vec<(String, u64)> {
    let mut made = Vec::new();
    while let Ok(map) = create(client, MAPS, json!({"metadata": {"name": format!("{prefix}-{}", made.len())}})).await {
        made.push(version(&map));
    }
    made
}

/// The ConfigMaps that a watcher hears of until the server is gone.
async fn watch(client: &Client, after: u64) -> Vec<(String, u64)> {
    let request = client.request(Method::GET, MAPS).query("watch", "true").query("resourceVersion", &after.to_string());
    let Ok(mut chunks) = request.stream().await else { return Vec::new() };
    let mut text = Vec::new();
    while let Some(Ok(chunk)) = chunks.next().await {
        text.extend(chunk);
    }
    let events = serde_json::Deserializer::from_slice(&text).into_iter::<Value>().map_while(Result::ok);
    events.map(|event| version(&event["object"])).collect()
}

/// `KUBELOOM_KILLS=200` makes it the long form.
#[tokio::test]
async fn kills_under_load_lose_nothing_that_was_seen_and_repeat_no_revision() {
    let kills: usize = std::env::var("KUBELOOM_KILLS").map_or(4, |count| count.parse().unwrap());
    let mut writes = 0;
    for done in (0..kills).step_by(KILLS_PER_FOLDER) {
        writes += writes_that_outlive(KILLS_PER_FOLDER.min(kills - done)).await;
    }
    println!("{writes} writes outlived {kills} kills");
}

async fn writes_that_outlive(kills: usize) -> usize {
    let folder = tempfile::tempdir().unwrap();
    let (mut seen, mut latest, first_config) = (BTreeMap::new(), 0, folder.path().join("first"));
    for round in 0..=kills {
        let server = serving(Command::new(KUBELOOM), folder.path());
        if round == 0 {
            std::fs::copy(folder.path().join("config"), &first_config).unwrap();
        }
        let client = connect(&first_config).await;
        if round == 0 {
            let labels = json!({"app": "web"});
            let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
            let spec = json!({"replicas": 10, "selector": {"matchLabels": labels}, "template": pod});
            create(&client, DEPLOYMENTS, json!({"metadata": {"name": "web"}, "spec": spec})).await.unwrap();
        } else {
            assert_eq!(list(&client, "/api/v1/namespaces/default/pods").await["items"].items().len(), 10);
        }
        let maps = list(&client, MAPS).await;
        let (stored, start) = (maps["items"].items().iter().map(version).collect::<BTreeMap<_, _>>(), version(&maps).1);
        assert!(start >= latest, "round {round}: revision {latest} was seen, and it starts at {start}");
        assert_eq!(stored.values().collect::<BTreeSet<_>>().len(), stored.len(), "round {round}: a revision repeats");
        for (name, revision) in &seen {
            assert_eq!(stored.get(name), Some(revision), "round {round}: {name} is lost");
        }
        if round == kills {
            break;
        }

        let writers = join_all((0..WRITERS).map(|writer| write(&client, format!("m{round}-{writer}"))));
        let killer = async {
            let mut first = Vec::new();
            for turn in 0..WARM_UP {
                let map = json!({"metadata": {"name": format!("m{round}-first-{turn}")}});
                first.push(version(&create(&client, MAPS, map).await.unwrap()));
            }
            tokio::time::sleep(Duration::from_micros(RandomState::new().hash_one(round) % 40_000)).await;
            drop(server);
            first
        };
        let (written, heard, first) = join3(writers, watch(&client, start), killer).await;
        for (name, revision) in written.into_iter().flatten().chain(heard).chain(first) {
            assert!(revision > start, "round {round}: {name} has the old revision {revision}");
            latest = latest.max(revision);
            seen.insert(name, revision);
        }
    }
    seen.len()
}

#[tokio::test]
async fn a_full_disk_ends_it_with_the_cause_and_keeps_what_was_acknowledged() {
    let folder = tempfile::tempdir().unwrap();
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"trap '' XFSZ; ulimit -f 8192; exec "$0" "$@""#, KUBELOOM]);
    let server = serving(limited, folder.path());
    let client = connect(&folder.path().join("config")).await;
    serve(Command::new(KUBELOOM), folder.path()).end().assert_refused(&["another server is using it"]);

    let mut made = Vec::new();
    let refusal = loop {
        let map = json!({"metadata": {"name": format!("m{:03}", made.len())}, "data": {"a": "x".repeat(500_000)}});
        match create(&client, MAPS, map).await {
            Ok(map) => made.push(version(&map)),
            Err(error) => break error,
        }
    };
    assert!(!made.is_empty() && refusal.to_string().contains("no room to write"), "{refusal}");
    server.end().assert_refused(&["cannot keep the cluster in", "no room to write"]);

    let _server = serving(Command::new(KUBELOOM), folder.path());
    let maps = list(&connect(&folder.path().join("config")).await, MAPS).await;
    let stored: Vec<_> = maps["items"].items().iter().map(version).collect();
    assert!(made.iter().all(|map| stored.contains(map)), "{made:?} in {stored:?}");
}
