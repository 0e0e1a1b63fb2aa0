//! `kubeloom rollout`

mod history;
mod status;
mod steer;
mod undo;

use clap::Subcommand;

use crate::error::Result;
use crate::flags::{Found, Targets};
use crate::print;
use crate::session::Session;

/// Follow and steer the rollouts of Deployments, StatefulSets and DaemonSets
#[derive(Subcommand)]
pub enum Rollout {
    Status(status::Status),
    History(history::History),
    Undo(undo::Undo),
    /// Replace every pod, by a new rollout
    Restart(steer::Steer),
    /// Keep changes to a Deployment from being rolled out
    Pause(steer::Steer),
    /// End a pause
    Resume(steer::Steer),
}

impl Rollout {
    pub async fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Status(command) => command.run(session).await,
            Self::History(command) => command.run(session).await,
            Self::Undo(command) => command.run(session).await,
            Self::Restart(command) => command.run(session, "restarted", |rollout| rollout.restart()).await,
            Self::Pause(command) => command.run(session, "paused", |rollout| rollout.pause()).await,
            Self::Resume(command) => command.run(session, "resumed", |rollout| rollout.resume()).await,
        }
    }
}

/// A type without names means all its objects.
async fn workloads(targets: &mut Targets, session: &Session) -> Result<Vec<Found>> {
    Ok(noting_none(std::mem::take(targets).or_all().objects(session).await?, session))
}

fn noting_none(found: Vec<Found>, session: &Session) -> Vec<Found> {
    if found.is_empty() && !session.has_failed() {
        print::none_found(None);
    }
    found
}

/// A flag's revision, in which zero stands for none.
fn numbered(revision: u32) -> Option<i64> {
    (revision > 0).then_some(revision.into())
}
