//! Restarts, programs that never recover, pairs, and the end of the time.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use futures_util::TryStreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Api, WatchEvent};
use kubeloom::cluster::Cluster;
use kubeloom::cluster::explore::{Error, Outcome};
use kubeloom::{Client, build};
use tokio::sync::Notify;
use tokio::time::sleep;

use super::{assert_clean, assert_found, explore, put, tokens};

const KILL: &str = "kill:create:configmaps:default/lock:1";

async fn lock(client: &Client) -> Outcome {
    Ok(client.config_maps().create(&build::config_map("lock").build()).await.map(drop)?)
}

#[tokio::test]
async fn each_way_of_never_recovering_is_told() {
    let fails = explore(async |client| lock(&client).await).await;
    assert_found(&fails, KILL, "it never recovers: the program fails 6 times over");
    let waits = explore(async |client| {
        while lock(&client).await.is_err() {
            sleep(Duration::from_secs(60)).await;
        }
        Ok(())
    });
    assert_found(&waits.await, KILL, "does not exit");
}

#[tokio::test]
async fn a_loop_with_no_pause_is_ended() {
    let cluster = Cluster::start().await.unwrap();
    let spins = async |client: Client| {
        if lock(&client).await.is_err() {
            while client.config_maps().named("lock").exists().await? {}
        }
        Ok(())
    };
    let writes = async |client: Client| {
        for count in 0..if lock(&client).await.is_err() { u32::MAX } else { 0 } {
            put(&client, "count", count).await?;
        }
        Ok(())
    };
    assert_found(
        &kubeloom::explore(&cluster, spins).replay(KILL.parse().unwrap()).await.unwrap(),
        KILL,
        "with no pause",
    );
    assert_found(
        &kubeloom::explore(&cluster, writes).replay(KILL.parse().unwrap()).await.unwrap(),
        KILL,
        "never comes to rest",
    );
}

#[tokio::test]
async fn a_heartbeat_is_quiet() {
    let cluster = Cluster::start().await.unwrap();
    let exploration = kubeloom::explore(&cluster, async |client| {
        loop {
            put(&client, "heartbeat", format!("{} {}.{}", client.now(), client.now().as_second(), fastrand::u8(..)))
                .await?;
            sleep(Duration::from_millis(500)).await;
        }
    });
    assert_clean(&exploration.quiet_for(Duration::from_secs(10)).await.unwrap());
}

#[tokio::test]
async fn a_task_does_not_outlive_its_killed_program() {
    let exploration = explore(async |client| {
        let (worker, name) = (client.clone(), format!("work-{}", fastrand::u32(1000..)));
        let work = tokio::spawn(async move {
            sleep(Duration::from_secs(60)).await;
            put(&worker, &name, "done").await.is_ok()
        });
        put(&client, "begun", "yes").await?;
        work.await?.then_some(()).ok_or("it has failed".into())
    });
    assert_eq!(tokens(&exploration.await), ["kill:patch:configmaps::2", "lost:patch:configmaps::2"]);
}

/// Its recovery has a bug of its own.
async fn recover_badly(client: Client) -> Outcome {
    let (maps, lock_name) = (client.config_maps(), "lock");
    if maps.named(lock_name).exists().await? && !maps.named("recovering").exists().await? {
        put(&client, "recovering", "yes").await?;
        maps.named("recovering").delete().await?;
        return Ok(());
    }
    put(&client, lock_name, "yes").await
}

#[tokio::test]
async fn a_pair_finds_a_bug_in_the_recovery_and_replays() {
    const PAIR: &str = "kill:patch:configmaps:default/lock:1+kill:patch:configmaps::1";
    let cluster = Cluster::start().await.unwrap();
    assert_clean(&kubeloom::explore(&cluster, recover_badly).await.unwrap());
    assert_found(
        &kubeloom::explore(&cluster, recover_badly).depth(2).await.unwrap(),
        PAIR,
        "extra    configmaps default/recovering",
    );
    assert_eq!(
        tokens(&kubeloom::explore(&cluster, recover_badly).replay(PAIR.parse().unwrap()).await.unwrap()),
        [PAIR]
    );
    let absent = kubeloom::explore(&cluster, recover_badly).replay("kill:create:pods::1".parse().unwrap()).await;
    assert!(matches!(absent, Err(Error::NotReplayed(_))), "{absent:?}");
}

#[tokio::test]
async fn a_program_that_fails_undisturbed_is_an_error() {
    let cluster = Cluster::start().await.unwrap();
    let error = kubeloom::explore(&cluster, async |_| Err("no licence".into())).restarts(0).await.unwrap_err();
    assert!(error.to_string().ends_with("even with no disturbance the program fails: no licence"), "{error}");
    let sleeper = async |client: Client| {
        client.pods().list().await?;
        pending().await
    };
    assert!(matches!(kubeloom::explore(&cluster, sleeper).await, Err(Error::Idle)));
}

#[tokio::test]
async fn what_was_not_reached_is_named() {
    let (cluster, stop) = (Cluster::start().await.unwrap(), Arc::new(Notify::new()));
    let stuck = Arc::clone(&stop);
    let program = async move |client: Client| {
        if put(&client, "a", 1).await.is_err() {
            stuck.notify_one();
            pending::<()>().await;
        }
        Ok(())
    };
    let exploration =
        kubeloom::explore(&cluster, program).real_time().jobs(1.try_into().unwrap()).quiet_for(Duration::MAX);
    let exploration = exploration.until(stop.notified()).await.unwrap();
    assert!(!exploration.is_clean() && exploration.findings().is_empty());
    assert!(
        exploration.to_string().contains("Not reached in time, 3 of 4: lost:patch:configmaps:default/a:1, 500:"),
        "{exploration}"
    );
}

#[tokio::test]
async fn a_refusal_is_not_spent_on_a_request_that_changes_nothing() {
    let exploration = explore(async |client| {
        put(&client, "state", "begun").await?;
        put(&client, "state", "begun").await?;
        put(&client, "state", "done").await.or(Ok(()))
    });
    let expected = ["500:patch:configmaps:default/state:2.1", "409:patch:configmaps:default/state:2.1"];
    assert_eq!(tokens(&exploration.await), expected);
}

#[tokio::test]
async fn a_watch_that_has_expired_cannot_be_resumed() {
    const EXPIRY: &str = "expired:patch:configmaps:default/a:1";
    let resumes = async |client: Client| {
        let maps = Api::<ConfigMap>::default_namespaced(client.clone().into());
        let version = maps.list(&Default::default()).await?.metadata.resource_version.unwrap_or_default();
        put(&client, "a", 1).await?;
        for _ in 0..2 {
            let mut events = Box::pin(maps.watch(&Default::default(), &version).await?);
            if let Some(WatchEvent::Added(_)) = events.try_next().await? {
                return put(&client, "seen", "a").await;
            }
        }
        Ok(())
    };
    let cluster = Cluster::start().await.unwrap();
    let exploration = kubeloom::explore(&cluster, resumes).replay(EXPIRY.parse().unwrap()).await.unwrap();
    assert_found(&exploration, EXPIRY, "missing  configmaps default/seen");
}
