//! `kubeloom auth can-i` and `kubeloom auth whoami`

use clap::{Args, Subcommand};
use kubeloom::access::{Action, Permission};
use kubeloom::{Client, ErrorKind};
use kubeloom_api::json::ValueExt;
use serde_json::Value;

use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::output::{Format, Output};
use crate::print::{self, Columns};
use crate::session::Session;

/// Ask who you are and what you may do
#[derive(Subcommand)]
pub enum Auth {
    CanI(CanI),
    /// Print who the server takes you for
    Whoami(Output),
}

/// Ask whether something is allowed; it exits with 1 if not
#[derive(Args)]
pub struct CanI {
    /// Such as get, list or *
    verb: Option<String>,

    /// TYPE, TYPE/NAME, or a path such as /healthz
    target: Option<String>,

    /// A subresource, such as log
    #[arg(long, value_name = "NAME")]
    subresource: Option<String>,

    /// In every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,

    /// Answer only with the exit code
    #[arg(short, long)]
    quiet: bool,

    /// Print everything that is allowed in the namespace
    #[arg(long)]
    list: bool,

    /// Leave out that list's header
    #[arg(long)]
    no_headers: bool,
}

impl Auth {
    pub async fn run(self, session: &Session) -> Result<()> {
        match self {
            Self::CanI(question) => question.run(session).await,
            Self::Whoami(output) => who_am_i(session.client().await?, &output).await,
        }
    }
}

impl CanI {
    async fn run(self, session: &Session) -> Result<()> {
        let client = session.client().await?;
        let is_plain = !self.quiet && !self.all_namespaces && self.subresource.is_none();
        let action = match (&self.verb, &self.target, self.list) {
            (None, _, true) if is_plain => return self.print_all(client).await,
            (_, _, true) => return Err(Error::usage("--list takes no arguments, nor -q, -A or --subresource")),
            (Some(verb), Some(target), _) if !self.no_headers => self.action(session, verb, target).await?,
            _ => return Err(Error::usage("give VERB and TYPE, TYPE/NAME or a path; or --list")),
        };
        let verdict = client.can(action).await?;
        session.exit_with(u8::from(!verdict.allowed));
        match (self.quiet, verdict.allowed) {
            (true, _) => Ok(()),
            (_, true) => print::line("yes"),
            (_, false) => print::line(verdict.reasons.iter().fold("no".to_owned(), |line, why| line + " - " + why)),
        }
    }

    async fn action(&self, session: &Session, verb: &str, target: &str) -> Result<Action> {
        match (target.starts_with('/'), &self.subresource) {
            (true, None) => return Ok(Action::on_path(verb, target)),
            (true, Some(_)) => return Err(Error::usage("a path has no --subresource")),
            (false, _) => {}
        }
        let (kind, name) = target.split_once('/').unwrap_or((target, ""));
        let action = match kind {
            // These can be impersonated, but are not served.
            "*" | "users" | "groups" => Action::on(verb, "", kind),
            _ => match session.resource(kind).await {
                Ok(found) => {
                    let resource = found.resource();
                    if resource.subresources.iter().any(|subresource| subresource.name == name) {
                        print::warning(format_args!("{name} is taken as a name; did you mean --subresource={name}?"));
                    }
                    Action::on(verb, &resource.group, &resource.plural)
                }
                Err(Error::Client(error)) if error.kind() == ErrorKind::Unserved => {
                    print::warning(error);
                    Action::on(verb, "", kind)
                }
                Err(error) => return Err(error),
            },
        };
        let namespace = if self.all_namespaces { "" } else { session.client().await?.namespace() };
        Ok(action.within(namespace).named(name).subresource(self.subresource.as_deref().unwrap_or_default()))
    }

    async fn print_all(&self, client: &Client) -> Result<()> {
        let permissions = client.permissions(client.namespace()).await?;
        if let Some(reason) = &permissions.incomplete {
            print::warning(format_args!("the list may be incomplete: {reason}"));
        }
        let rows: Vec<_> = Permission::in_rules(&permissions.rules).iter().map(Permission::cells).collect();
        let header = ["Resources", "Non-Resource URLs", "Resource Names", "Verbs"].map(str::to_owned);
        Columns::default().print((!self.no_headers).then_some(&header), &rows)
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
