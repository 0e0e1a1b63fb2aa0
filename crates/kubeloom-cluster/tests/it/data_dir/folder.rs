//! The folder itself: its privacy, its format, and what is refused.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use kubeloom_api::json::ValueExt;
use kubeloom_cluster::{Cluster, DataError, Error};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};
use tower_service::Service;

use super::{MAPS, PROBES, SCALERS, named, start};
use crate::outcomes::PODS;

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().mode() & 0o777
}

/// Why no cluster starts in `folder`, which must be left as it was.
async fn refusal(folder: &Path) -> DataError {
    let before = contents(folder);
    let Err(Error::Data { source, .. }) = Cluster::builder().data_dir(folder).start().await else {
        panic!("the folder was not refused");
    };
    assert!(contents(folder) == before, "the folder was changed: {source}");
    source
}

#[tokio::test]
async fn it_is_private_and_holds_one_cluster_at_a_time() {
    let parent = tempdir().unwrap();
    let folder = parent.path().join("new/data");
    let cluster = start(&folder).await;
    assert_eq!(mode(&folder), 0o700);
    assert_eq!(contents(&folder).keys().map(|file| mode(file)).collect::<Vec<_>>(), [0o600, 0o600]);
    cluster.post(MAPS, named("before")).await.ok();
    assert!(matches!(refusal(&folder).await, DataError::InUse));
    cluster.post(MAPS, named("after")).await.ok();
}

#[tokio::test]
async fn a_folder_that_others_share_is_left_alone() {
    let folder = tempdir().unwrap();
    fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
    fs::write(folder.path().join("notes"), "mine").unwrap();
    assert!(matches!(refusal(folder.path()).await, DataError::Shared));
    assert_eq!(mode(folder.path()), 0o755);
}

#[tokio::test]
async fn a_newer_format_and_damaged_files_are_refused_untouched() {
    let folder = tempdir().unwrap();
    let (marker, database) = (folder.path().join("format"), folder.path().join("cluster.redb"));
    start(folder.path()).await.post(MAPS, named("precious")).await.ok();
    fs::write(&marker, "2\n").unwrap();
    assert!(matches!(refusal(folder.path()).await, DataError::NewerFormat(2)));
    fs::write(&marker, "one").unwrap();
    assert!(matches!(refusal(folder.path()).await, DataError::Damaged(_)));
    fs::write(&marker, "1\n").unwrap();

    let whole = fs::read(&database).unwrap();
    let cut = |length: usize| whole[..length].to_vec();
    let mut altered = whole.clone();
    (0..whole.len()).filter(|at| whole[*at..].starts_with(b"precious")).for_each(|at| altered[at] = b'q');
    let mut overwritten = whole.clone();
    overwritten[4096..].fill(0xa5);
    let damages = [cut(0), cut(100), cut(8192), cut(whole.len() / 2), b"text".repeat(5000), altered, overwritten];
    for (index, bytes) in damages.iter().enumerate() {
        fs::write(&database, bytes).unwrap();
        let error = refusal(folder.path()).await;
        assert!(matches!(error, DataError::Damaged(_)), "{index}: {error}");
    }
    fs::remove_file(&database).unwrap();
    assert!(matches!(refusal(folder.path()).await, DataError::Damaged(_)));

    fs::write(&database, whole).unwrap();
    start(folder.path()).await.get(&format!("{MAPS}/precious")).await.ok();
}

#[tokio::test]
async fn an_interrupted_first_start_is_made_again_or_completed() {
    let folder = tempdir().unwrap();
    let marker = folder.path().join("format");
    fs::write(&marker, "").unwrap();
    fs::write(folder.path().join("cluster.redb.new"), "half a database").unwrap();
    let first = start(folder.path()).await.list("/api/v1/nodes").await;
    fs::write(&marker, "").unwrap();
    assert_eq!(start(folder.path()).await.list("/api/v1/nodes").await, first);
    assert_eq!(fs::read_to_string(marker).unwrap(), "1\n");
}

/// The archive was written by the first release of the format, and is never made anew. Its keys guard nothing.
#[tokio::test]
async fn a_folder_of_format_1_opens() {
    let folder = unpack("format-1.tar.gz");
    let kubeconfig: Value = serde_json::from_slice(&fs::read(folder.path().join("kubeconfig")).unwrap()).unwrap();
    let bearer = format!("Bearer {}", kubeconfig["users"][0]["user"]["token"].text());

    let cluster = start(folder.path()).await;
    let map = cluster.send("GET", &format!("{MAPS}/kept"), &[("authorization", &bearer)], "").await.ok();
    assert_eq!(map["data"], json!({"greeting": "grüezi"}));
    assert_eq!(map["metadata"]["managedFields"][0]["fieldsV1"], json!({"f:data": {"f:greeting": {}}}));
    assert_eq!(cluster.list(PROBES).await[0]["spec"]["size"], 3);
    assert_eq!(cluster.list(SCALERS).await[0]["spec"]["targetCPUUtilizationPercentage"], 60);
    assert_eq!(cluster.list(&format!("{PODS}?fieldSelector=spec.nodeName=node-1")).await.len(), 2);
    cluster.post(MAPS, named("new")).await.ok();
}

/// The same release wrote this one, with a token that it had signed with HS256.
#[tokio::test]
async fn the_tokens_of_format_1_keep_working_beside_new_ones() {
    let folder = unpack("format-1-token.tar.gz");
    let old = fs::read_to_string(folder.path().join("token")).unwrap();
    let cluster = start(folder.path()).await;
    let new = cluster.post("/api/v1/namespaces/default/serviceaccounts/default/token", json!({})).await.ok();
    let keys = cluster.get("/openid/v1/jwks").await.ok();
    drop(cluster);

    let cluster = start(folder.path()).await;
    assert_eq!(cluster.get("/openid/v1/jwks").await.ok(), keys);
    for token in [old.trim(), new["status"]["token"].text()] {
        cluster.send("GET", "/api", &[("authorization", &format!("Bearer {token}"))], "").await.ok();
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_cluster_that_ends_into_a_folder_keeps_every_write_that_it_acknowledged() {
    let (folder, cluster) = (tempdir().unwrap(), Cluster::start().await.unwrap());
    let (mut service, (acknowledged, mut count)) = (cluster.service(), tokio::sync::watch::channel(0));
    let writer = tokio::spawn(async move {
        let create = |index| http::Request::post(MAPS).body(named(&format!("m{index}")).to_string()).unwrap();
        for index in 1.. {
            let Ok(reply) = service.call(create(index)).await else { return };
            assert_eq!(reply.status(), 201);
            acknowledged.send_replace(index);
            tokio::task::yield_now().await;
        }
    });
    count.wait_for(|count| *count >= 10).await.unwrap();
    cluster.shutdown_into(folder.path()).await.unwrap();
    writer.await.unwrap();
    let last = *count.borrow();
    start(folder.path()).await.get(&format!("{MAPS}/m{last}")).await.ok();

    let refusal = Cluster::start().await.unwrap().shutdown_into(folder.path()).await;
    assert!(matches!(refusal, Err(Error::Data { source: DataError::Occupied, .. })));
}

fn unpack(archive: &str) -> TempDir {
    let (folder, archive) = (tempdir().unwrap(), format!("{}/tests/it/data_dir/{archive}", env!("CARGO_MANIFEST_DIR")));
    assert!(Command::new("tar").args(["-xzf", &archive, "-C"]).arg(folder.path()).status().unwrap().success());
    folder
}
