//! The controllers between two turns, from where those of a fork carry on.

use std::sync::Arc;

use kubeloom_api::user::User;
use kubeloom_apiserver::{Client, Registry};
use kubeloom_store::{Change, Key};
use tokio::sync::oneshot;

use super::Registration;
use crate::controller::Saved;
use crate::host::Host;
use crate::queue::Queue;

/// What each controller remembers, and all that they have left to do.
pub struct RunnerSnapshot {
    pub(super) controllers: Vec<SavedRegistration>,
    pub(super) queue: Queue,
    /// What had happened, and they had yet to hear of.
    pub(super) news: Vec<News>,
}

#[derive(Clone)]
pub enum News {
    Changed(Change),
    Revisit(Key),
}

pub struct SnapshotRequest {
    /// Copies the store and whatever else goes with the controllers, and gives the copy's revision.
    pub copy_cluster: Box<dyn FnOnce() -> u64 + Send>,
    pub done: oneshot::Sender<RunnerSnapshot>,
}

pub struct SavedRegistration {
    controller: Box<dyn Saved>,
    user: User,
    manager: &'static str,
}

impl SavedRegistration {
    pub fn of(Registration { controller, client }: &Registration) -> Self {
        let (user, manager) = client.identity();
        Self { controller: controller.save(), user: user.clone(), manager }
    }

    pub fn restore(&self, registry: &Arc<Registry>, host: &Host) -> Registration {
        let client = Client::new(Arc::clone(registry), self.user.clone(), self.manager);
        Registration { controller: self.controller.restore(host), client }
    }
}
