//! Copies of a cluster.
//!
//! Objects and compiled CRDs never change, and are shared. The controllers' memory and queue are copied between two of
//! their turns, so a fork hears of no object anew.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use jiff::SignedDuration;
use kubeloom_apiserver::auth::Keys;
use kubeloom_apiserver::{CatalogSnapshot, Clock};
use kubeloom_controllers::{RunnerBuilder, RunnerSnapshot};
use kubeloom_store::Store;
use tokio::sync::Semaphore;

use super::family::Member;
use super::state::State;
use super::wiring::Wiring;
use super::{Builder, Cluster};
use crate::control_plane::ControlPlane;
use crate::error::Error;
use crate::host;

/// After this many writes by clients, a snapshot stops waiting for a cluster that may never settle.
const PATIENCE: u32 = 100;

/// A cluster at one moment, from which any number of others can [start](Self::fork).
///
/// It holds no thread, task or runtime, so a suite can keep one in a static and fork it in each test. A clone is another
/// handle to the same.
///
/// ```
/// # use kubeloom_cluster::{Cluster, Error, Snapshot};
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Error> {
/// static LOADED: tokio::sync::OnceCell<Snapshot> = tokio::sync::OnceCell::const_new();
///
/// let load = async || {
///     let cluster = Cluster::start().await?;
///     // Apply what every test needs.
///     cluster.snapshot().await
/// };
/// let cluster = LOADED.get_or_try_init(load).await?.fork().await?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Snapshot(Arc<Frozen>);

struct Frozen {
    /// With the routes that were in force.
    blueprint: Builder,
    keys: Arc<Keys>,
    catalog: CatalogSnapshot,
    /// Nothing writes to it, and its clock stands.
    state: State,
    /// How far a clock that runs is ahead of the machine's. None for a manual one.
    lead: Option<SignedDuration>,
    controllers: RunnerSnapshot,
}

impl Cluster {
    /// The cluster as it is once its controllers have [settled](Self::settle).
    ///
    /// Clients may write meanwhile, and the snapshot has all their writes up to one revision. If they keep the cluster
    /// from settling, it has the work that is left too, and each fork finishes that.
    ///
    /// # Errors
    ///
    /// When the cluster [runs commands](Builder::run_commands).
    pub async fn snapshot(&self) -> Result<Snapshot, Error> {
        Snapshot::of(&self.plane, &self.family.blueprint).await
    }

    /// Takes a [snapshot](Self::snapshot), and [forks](Snapshot::fork) it.
    ///
    /// # Errors
    ///
    /// When the cluster [runs commands](Builder::run_commands), or the system refuses a thread.
    pub async fn fork(&self) -> Result<Self, Error> {
        self.snapshot().await?.fork().await
    }
}

impl Snapshot {
    pub(super) async fn of(plane: &ControlPlane, blueprint: &Builder) -> Result<Self, Error> {
        if blueprint.run_commands {
            return Err(Error::ForkWithProcesses);
        }
        settle_unless_overtaken(plane).await;
        let (live, registry) = (State::of(plane), Arc::clone(&plane.api.registry));
        let copy = plane.controllers.snapshot(move || {
            let (catalog, state) = (registry.snapshot_catalog(), live.fork(Clock::manual(live.clock.now())));
            // No object may be from its future.
            state.clock.skip_to(live.clock.now());
            (state.store.revision(), (catalog, state, live.clock.lead()))
        });
        let (controllers, (catalog, state, lead)) = copy.await.ok_or(Error::Stopped)?;
        let is_manual = plane.clock.is_manual() || blueprint.manual_clock.is_some();
        let mut blueprint = blueprint.clone();
        blueprint.webhooks.routes = plane.routes.with_closures();
        let (keys, lead) = (Arc::clone(&plane.api.keys), (!is_manual).then_some(lead));
        Ok(Self(Arc::new(Frozen { blueprint, keys, catalog, state, lead, controllers })))
    }

    /// Starts an independent cluster with the same objects, timers, logs, pod rules, routes, closures, options and keys.
    ///
    /// It lives in memory, on the runtime that this runs on, and begins with no listener, fault or logged request. If that
    /// runtime's time is paused, it follows it from the snapshot's time. Otherwise a manual clock stays manual, and one
    /// that runs stays as far ahead of the machine's. With a [seed](Builder::seed) it draws the uids and names that its
    /// parent would have.
    ///
    /// # Errors
    ///
    /// When the system refuses a thread.
    pub async fn fork(&self) -> Result<Cluster, Error> {
        self.fork_as(None).await
    }

    pub(super) async fn fork_as(&self, member: Option<Member>) -> Result<Cluster, Error> {
        self.resume(self.0.state.fork(self.clock()), member).await
    }

    /// Shows `follow` the fork's store before its first timer fires.
    pub(crate) async fn fork_with<T>(&self, follow: impl FnOnce(&Store) -> T) -> Result<(Cluster, T), Error> {
        let state = self.0.state.fork(self.clock());
        let follower = follow(&state.store);
        Ok((self.resume(state, None).await?, follower))
    }

    async fn resume(&self, mut state: State, member: Option<Member>) -> Result<Cluster, Error> {
        let Frozen { blueprint, keys, catalog, controllers, .. } = &*self.0;
        if blueprint.seed.is_none() {
            state.random = Arc::default();
        }
        let wiring = Wiring::new(blueprint.clone(), state)?;
        let Wiring { state, registry, .. } = &wiring;
        registry.resume_catalog(catalog);
        let (clock, host) = (Arc::clone(&state.clock), state.host(None));
        let runner = RunnerBuilder::default().resume(controllers, &state.store, clock, registry, &host);
        let cluster = wiring.finish(Arc::clone(keys), runner.map_err(Error::Thread)?, member);
        cluster.plane.controllers.settle().await;
        Ok(cluster)
    }

    fn clock(&self) -> Clock {
        let time = self.0.state.clock.now();
        let clock = match (host::paused_runtime(), self.0.lead) {
            (Some(runtime), _) => Clock::following(runtime, time),
            (None, Some(lead)) => Clock::ahead_by(lead),
            (None, None) => Clock::manual(time),
        };
        // The machine's clock may have been set back.
        clock.skip_to(time);
        clock
    }
}

async fn settle_unless_overtaken(plane: &ControlPlane) {
    let writes = Arc::new(Semaphore::new(0));
    let counter = Arc::downgrade(&writes);
    let auditor = plane.store.audit(move |_, author| {
        counter.upgrade().map(|writes| writes.add_permits(author.request.is_some().into())).is_some()
    });
    tokio::select! {
        () = plane.advance_controllers(Duration::ZERO) => {}
        _ = writes.acquire_many(PATIENCE) => {}
    }
    plane.store.unfollow(&auditor);
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let State { store, clock, .. } = &self.0.state;
        f.debug_struct("Snapshot")
            .field("revision", &store.revision())
            .field("time", &clock.now())
            .finish_non_exhaustive()
    }
}
