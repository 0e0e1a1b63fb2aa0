use std::panic::resume_unwind;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::status::Status;
use kubeloom_api::user::User;
use kubeloom_api::value::json;
use kubeloom_apiserver::admission::Chain;
use kubeloom_apiserver::{DeleteOptions, Reader, Registry};
use kubeloom_kinds::resources::{CLUSTER_ROLES, NAMESPACES};
use kubeloom_store::Change;

use super::*;
use crate::controller::{Next, Wake};

const YEAR: Duration = Duration::from_secs(365 * 86_400);

/// Panics at every call, quietly, and counts its looks.
#[derive(Clone)]
struct Broken(Arc<AtomicU32>);

#[async_trait(?Send)]
impl Controller for Broken {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        wake.object(change.latest());
        resume_unwind(Box::new(()))
    }

    async fn reconcile(&mut self, _: &Client, _: &str, _: &Key, _: Timestamp) -> Result<Next, Status> {
        self.0.fetch_add(1, Relaxed);
        resume_unwind(Box::new(()))
    }
}

#[tokio::test]
async fn a_controller_that_always_panics_holds_up_neither_settling_nor_the_clock() {
    let (store, clock, looks) = (Store::default(), Arc::new(Clock::manual(Timestamp::UNIX_EPOCH)), Arc::default());
    let registry = Registry::new(store.clone(), Arc::clone(&clock), Arc::default(), Chain::default(), Arc::default());
    let client = Client::new(Arc::new(registry), User::admin(), "test");
    client.create(NAMESPACES, json!({"metadata": {"name": "shop"}})).await.unwrap();
    let broken = Registration { controller: Box::new(Broken(Arc::clone(&looks))), client };
    let runner = RunnerBuilder::default().start(&store, Arc::clone(&clock), vec![broken]).unwrap();
    runner.handle.settle().await;
    assert_eq!(looks.load(Relaxed), 1);

    runner.handle.advance(YEAR).await;
    assert_eq!(clock.now(), Timestamp::UNIX_EPOCH + YEAR);
    let retries = 365 * 24 * 12;
    assert!((retries..retries + 20).contains(&looks.load(Relaxed)), "one in every five minutes of the year");

    clock.skip_to(Timestamp::MAX);
    let before = looks.load(Relaxed);
    runner.handle.settle().await;
    assert!(looks.load(Relaxed) <= before + 1, "there is no later time to retry at");
}

/// Hears only of new objects, and wants to see each again in a year. Counts its looks.
#[derive(Clone)]
struct Yearly(Arc<AtomicU32>);

#[async_trait(?Send)]
impl Controller for Yearly {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        if change.old().is_none() {
            wake.object(change.latest());
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, resource: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        self.0.fetch_add(1, Relaxed);
        Ok(client.get(resource, key).map_or(Next::OnChange, |_| Next::At(now + YEAR)))
    }
}

#[tokio::test]
async fn a_timer_does_not_outlive_its_object() {
    let (store, clock, looks) = (Store::default(), Arc::new(Clock::manual(Timestamp::UNIX_EPOCH)), Arc::default());
    let registry = Registry::new(store.clone(), Arc::clone(&clock), Arc::default(), Chain::default(), Arc::default());
    let client = Client::new(Arc::new(registry), User::admin(), "test");
    let role = client.create(CLUSTER_ROLES, json!({"metadata": {"name": "reader"}})).await.unwrap();
    let yearly = Registration { controller: Box::new(Yearly(Arc::clone(&looks))), client: client.clone() };
    let runner = RunnerBuilder::default().start(&store, clock, vec![yearly]).unwrap();
    runner.handle.settle().await;
    client.delete(&role, DeleteOptions::default()).await.unwrap();
    runner.handle.settle().await;
    assert_eq!(looks.load(Relaxed), 2);
    runner.handle.advance(2 * YEAR).await;
    assert_eq!(looks.load(Relaxed), 2);
}
