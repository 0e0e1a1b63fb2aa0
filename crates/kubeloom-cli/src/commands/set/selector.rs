//! `set selector`

use clap::{Arg, ArgAction, Args};
use kubeloom::LabelSelector;

use super::update::Update;
use crate::error::{Error, Result};
use crate::flags::Record;
use crate::session::Session;
use crate::switch::Switch;

/// Replace the selector of a Service
#[derive(Args)]
#[command(mut_arg("words", |words| words.help("TYPE NAME... or TYPE/NAME..., then the selector as KEY=VALUE,...")))]
#[command(mut_arg("selector", |flag| flag.hide(true)), mut_arg("recursive", on_by_default))]
pub struct Selector {
    #[command(flatten)]
    update: Update,

    /// Fail unless the Service is at this version
    #[arg(long, value_name = "VERSION")]
    resource_version: Option<String>,

    #[command(flatten)]
    record: Record,
}

impl Selector {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        let selector = self.update.take_last_word("selector")?.parse::<LabelSelector>();
        let selector = selector.map_err(|error| Error::usage(format!("invalid selector: {error}")))?;
        self.update.version = self.resource_version.filter(|version| !version.is_empty());
        self.update.reports_unchanged = true;
        let items = self.update.each_readable(session).await?;
        self.update.run(session, items, &self.record, "selector updated", |it| it.set_selector(&selector)).await
    }
}

fn on_by_default(switch: Arg) -> Arg {
    switch.action(ArgAction::Set).optional_bool().default_value("true")
}
