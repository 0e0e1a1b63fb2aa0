//! `kubeloom auth`

mod can_i;
mod reconcile;

use clap::Subcommand;
use kubeloom::Client;
use kubeloom_api::json::ValueExt;
use serde_json::Value;

use crate::dry_run::DryRun;
use crate::error::Result;
use crate::output::{Format, Output};
use crate::print;
use crate::session::Session;

/// Ask who you are and what you may do, or reconcile roles and bindings
#[derive(Subcommand)]
pub enum Auth {
    CanI(can_i::CanI),
    Reconcile(reconcile::Reconcile),
    /// Print who the server takes you for
    Whoami(Output),
}

impl Auth {
    pub async fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::CanI(question) => question.run(session).await,
            Self::Reconcile(command) => command.run(session).await,
            Self::Whoami(output) => who_am_i(session.client().await?, &output).await,
        }
    }
}

async fn who_am_i(client: &Client, output: &Output) -> Result<()> {
    let (printer, review) = (output.printer()?, client.who_am_i().await?);
    if !matches!(printer.format(), Format::Message) {
        return printer.report_typed(review.into(), "", DryRun::None);
    }
    let user = review.at("status.userInfo");
    let known = [("Username", "username"), ("UID", "uid"), ("Groups", "groups")];
    let known = known.into_iter().map(|(label, field)| (label.to_owned(), &user[field]));
    let extra = user["extra"].entries().map(|(key, values)| (format!("Extra: {key}"), values));
    let shown = |value: &Value| match value {
        Value::Array(items) => format!("[{}]", items.iter().map(Value::text).collect::<Vec<_>>().join(" ")),
        text => text.text().to_owned(),
    };
    let rows = known.chain(extra).filter(|(_, value)| !value.is_blank()).map(|(label, value)| [label, shown(value)]);
    print::table(["ATTRIBUTE", "VALUE"], &rows.collect::<Vec<_>>())
}
