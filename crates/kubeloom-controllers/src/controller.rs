//! What a controller is.

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::user::User;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_store::{Change, Key};

use crate::host::Host;
pub use crate::queue::Wake;

/// The names that the fields of each program upstream are owned under.
pub const CONTROLLER_MANAGER: &str = "kube-controller-manager";
pub const SCHEDULER: &str = "kube-scheduler";
pub const KUBELET: &str = "kubelet";

/// Drives one aspect of the cluster towards what its objects ask for.
///
/// It is handed what it reads and writes through, so its own value is all that it remembers. That has to follow from
/// the objects alone: after a restart it hears of each as if just added, and must then finish whatever was under way.
#[async_trait(?Send)]
pub trait Controller: Save + Send {
    /// Says which objects `change` gives it reason to look at. Called for each change, in order, and never during a
    /// [`Self::reconcile`]. The `reader` may be further on. An error is logged.
    fn observe(&mut self, reader: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status>;

    /// Whether it observes Events too. Most changes are to those, and few controllers have a use for them.
    fn observes_events(&self) -> bool {
        false
    }

    /// Hears that something outside the store has changed for `pod`: a process has ended, or its outcome has.
    fn observe_runtime(&mut self, _pod: &Key, _wake: &mut Wake<'_>) {}

    /// Looks afresh at an object, which may be gone, and acts. After an error it is called again, with backoff.
    async fn reconcile(&mut self, client: &Client, resource: &str, key: &Key, now: Timestamp) -> Result<Next, Status>;
}

/// Copies what a controller remembers, for a fork. To derive `Clone` is enough, unless it holds a part of its [`Host`].
pub trait Save {
    fn save(&self) -> Box<dyn Saved>;
}

/// A controller's memory, which holds nothing of the cluster that it came from.
pub trait Saved: Send + Sync {
    /// A controller that carries on from here, in the cluster of `host`.
    fn restore(&self, host: &Host) -> Box<dyn Controller>;
}

impl<C: Controller + Clone + Sync + 'static> Save for C {
    fn save(&self) -> Box<dyn Saved> {
        Box::new(self.clone())
    }
}

impl<C: Controller + Clone + Sync + 'static> Saved for C {
    fn restore(&self, _: &Host) -> Box<dyn Controller> {
        Box::new(self.clone())
    }
}

/// When to look at an object again, if no change comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    OnChange,
    /// At this time; in its turn if that has passed.
    At(Timestamp),
}

/// The service account that upstream's controller of this name writes as.
pub fn account(name: &str) -> User {
    User::service_account("kube-system", name)
}

/// The outcome of a write that is not needed if its object has gone in the meantime.
pub fn unless_gone<T>(outcome: Result<T, Status>) -> Result<(), Status> {
    match outcome {
        Err(status) if status.reason != Reason::NotFound => Err(status),
        _ => Ok(()),
    }
}
