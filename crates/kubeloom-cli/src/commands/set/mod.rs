//! `kubeloom set`

mod env;
mod image;
mod listing;
mod resources;
mod selector;
mod service_account;
mod subject;
mod update;
mod variables;

use clap::Subcommand;

use crate::error::Result;
use crate::session::Session;

/// Change one setting of objects
#[derive(Subcommand)]
pub enum Set {
    Env(Box<env::SetEnv>),
    Image(image::Image),
    Resources(resources::Resources),
    Selector(selector::Selector),
    #[command(visible_alias = "sa")]
    Serviceaccount(service_account::ServiceAccount),
    Subject(subject::AddSubjects),
}

impl Set {
    pub async fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::Env(command) => command.run(session).await,
            Self::Image(command) => command.run(session).await,
            Self::Resources(command) => command.run(session).await,
            Self::Selector(command) => command.run(session).await,
            Self::Serviceaccount(command) => command.run(session).await,
            Self::Subject(command) => command.run(session).await,
        }
    }
}
