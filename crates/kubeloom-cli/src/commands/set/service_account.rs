//! `set serviceaccount`

use clap::Args;

use super::update::Update;
use crate::error::Result;
use crate::flags::Record;
use crate::session::Session;

/// Change the service account that a workload's pods run as
#[derive(Args)]
#[command(mut_arg("words", |words| words.help("TYPE NAME... or TYPE/NAME..., then the service account")))]
#[command(mut_arg("selector", |flag| flag.hide(true)))]
pub struct ServiceAccount {
    #[command(flatten)]
    update: Update,

    #[command(flatten)]
    record: Record,
}

impl ServiceAccount {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        let name = self.update.take_last_word("service account")?;
        self.update.ignore_names_if_local();
        self.update.reports_unchanged = true;
        let items = self.update.all_or_none(session).await?;
        self.update
            .run(session, items, &self.record, "serviceaccount updated", |it| it.set_service_account(&name))
            .await
    }
}
