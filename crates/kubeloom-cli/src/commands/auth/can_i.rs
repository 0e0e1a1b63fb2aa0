//! `kubeloom auth can-i`

use clap::Args;
use kubeloom::access::{Action, Permission};
use kubeloom::{Client, ErrorKind, ResourceInfo};

use crate::error::{Error, Result};
use crate::print::{self, Columns};
use crate::session::Session;

const VERBS: [&str; 16] = [
    "*",
    "get",
    "list",
    "watch",
    "create",
    "update",
    "patch",
    "delete",
    "deletecollection",
    "use",
    "bind",
    "escalate",
    "impersonate",
    "approve",
    "sign",
    "attest",
];
const PATH_VERBS: [&str; 8] = ["*", "get", "head", "options", "post", "put", "patch", "delete"];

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

impl CanI {
    pub async fn run(self, session: &Session) -> Result<()> {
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
        let known = if target.starts_with('/') { &PATH_VERBS[..] } else { &VERBS };
        if !known.contains(&verb) {
            print::warning(format_args!("verb '{verb}' is not a known verb"));
        }
        match (target.starts_with('/'), &self.subresource) {
            (true, None) => return Ok(Action::on_path(verb, target)),
            (true, Some(_)) => return Err(Error::usage("a path has no --subresource")),
            (false, _) => {}
        }
        let (kind, name) = target.split_once('/').unwrap_or((target, ""));
        let action = match kind.to_lowercase().as_str() {
            // These can be impersonated, but are not served.
            "*" | "users" | "groups" => Action::on(verb, "", kind),
            _ => match session.resource(kind).await {
                Ok(found) => {
                    let resource = found.resource();
                    if resource.subresources.iter().any(|subresource| subresource.name == name) {
                        print::warning(format_args!("{name} is taken as a name; did you mean --subresource={name}?"));
                    }
                    if !resource.namespaced && !self.all_namespaces {
                        warn_of_scope(resource);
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

/// A RoleBinding in the namespace makes the answer yes, though it would let no real request through.
fn warn_of_scope(ResourceInfo { plural, group, .. }: &ResourceInfo) {
    let place = if group.is_empty() { String::new() } else { format!(" in group '{group}'") };
    print::warning(format_args!("resource '{plural}' is not namespace scoped{place}; -A asks about the whole cluster"));
}
