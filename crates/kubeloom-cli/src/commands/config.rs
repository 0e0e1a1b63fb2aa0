//! `kubeloom config`

use clap::{Args, Subcommand};
use kubeloom::Kubeconfig;
use kubeloom_api::json::ValueExt;
use kubeloom_api::schema;

use crate::error::{Error, Result};
use crate::globals::Globals;
use crate::output::Output;
use crate::print::{self, Columns};
use crate::session::Session;

/// Show the kubeconfig, or change its contexts
#[derive(Subcommand)]
pub enum Config {
    View(View),
    GetContexts(GetContexts),
    /// List the clusters
    GetClusters,
    /// List the users
    GetUsers,
    SetContext(SetContext),
    /// Print the name of the current context
    CurrentContext,
    /// Make a context the current one
    #[command(visible_alias = "use")]
    UseContext {
        /// The context
        name: String,
    },
}

/// Print the merged kubeconfig, without its secrets
#[derive(Args)]
pub struct View {
    /// Only what the current context, or --context, uses
    #[arg(long)]
    minify: bool,

    /// Show the secrets too
    #[arg(long)]
    raw: bool,

    /// Put in the certificates and keys that it names as files, and show the secrets
    #[arg(long)]
    flatten: bool,

    /// Merge the files that KUBECONFIG lists; false needs --kubeconfig
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    merge: Option<bool>,

    #[command(flatten)]
    output: Output,
}

/// List the contexts
#[derive(Args)]
pub struct GetContexts {
    /// Only these
    #[arg(value_name = "NAME")]
    names: Vec<String>,

    /// Leave out the header
    #[arg(long)]
    no_headers: bool,

    /// Print only the names
    #[arg(short, long, value_name = "FORMAT", value_parser = ["name"])]
    output: Option<String>,
}

/// Give a context the --namespace, --cluster or --user, and create it if need be
#[derive(Args)]
pub struct SetContext {
    /// The context
    name: Option<String>,

    /// Change the current context
    #[arg(long)]
    current: bool,
}

impl Config {
    pub fn run(self, session: &Session) -> Result<()> {
        let explicit = session.globals.kubeconfig.as_deref().filter(|path| !path.is_empty());
        let paths = explicit.map_or_else(Kubeconfig::default_paths, |path| vec![path.into()]);
        let mut kubeconfig = Kubeconfig::read(&paths)?;
        match self {
            Self::View(view) if view.merge == Some(false) && explicit.is_none() => {
                Err(Error::usage("--merge=false needs --kubeconfig"))
            }
            Self::View(view) => view.run(session, kubeconfig),
            Self::GetContexts(list) => list.run(session, &kubeconfig),
            Self::GetClusters => ["NAME"].into_iter().chain(kubeconfig.cluster_names()).try_for_each(print::line),
            Self::GetUsers => ["NAME"].into_iter().chain(kubeconfig.user_names()).try_for_each(print::line),
            Self::SetContext(set) => set.run(&session.globals, kubeconfig),
            Self::CurrentContext => print::line(current(&kubeconfig)?),
            Self::UseContext { name } => {
                kubeconfig.use_context(&name)?;
                print::line(format_args!("Switched to context {name:?}."))
            }
        }
    }
}

fn current(kubeconfig: &Kubeconfig) -> Result<&str> {
    kubeconfig
        .current_context()
        .ok_or_else(|| Error::usage("there is no current context; choose one with config use-context"))
}

impl SetContext {
    fn run(self, globals: &Globals, mut kubeconfig: Kubeconfig) -> Result<()> {
        let name = match (self.name.filter(|name| !name.is_empty()), self.current) {
            (Some(name), false) => name,
            (None, true) => current(&kubeconfig)?.to_owned(),
            _ => return Err(Error::usage("give either a context's name or --current")),
        };
        let verb = if kubeconfig.context(&name).is_ok() { "modified" } else { "created" };
        let flags =
            [("cluster", &globals.cluster), ("user", &globals.kubeconfig_user), ("namespace", &globals.namespace)];
        let fields: Vec<_> = flags.into_iter().filter_map(|(field, value)| Some((field, value.as_deref()?))).collect();
        kubeconfig.set_context(&name, &fields)?;
        print::line(format_args!("Context {name:?} {verb}."))
    }
}

impl View {
    fn run(mut self, session: &Session, mut kubeconfig: Kubeconfig) -> Result<()> {
        if self.minify {
            kubeconfig = kubeconfig.minified(session.globals.context.as_deref().filter(|name| !name.is_empty()))?;
        }
        if self.flatten {
            kubeconfig = kubeconfig.flattened()?;
        } else if !self.raw {
            kubeconfig = kubeconfig.redacted();
        }
        if self.output.template.is_none() {
            self.output.format.get_or_insert_with(|| "yaml".into());
        }
        self.output.printer()?.print_as(kubeconfig.to_json(), schema::kubeconfig())
    }
}

impl GetContexts {
    fn run(&self, session: &Session, kubeconfig: &Kubeconfig) -> Result<()> {
        let mut names: Vec<_> = self.names.iter().map(String::as_str).collect();
        if names.is_empty() {
            names.extend(kubeconfig.context_names());
        }
        names.sort_unstable();
        let contexts = names.into_iter().filter_map(|name| Some((name, session.attempt(kubeconfig.context(name))?)));
        if self.output.is_some() {
            return contexts.map(|(name, _)| name).try_for_each(print::line);
        }
        let rows = contexts.map(|(name, context)| {
            let mark = if kubeconfig.current_context() == Some(name) { "*" } else { "" };
            let [cluster, user, namespace] = ["cluster", "user", "namespace"].map(|field| context[field].text());
            [mark, name, cluster, user, namespace].map(str::to_owned)
        });
        let header = ["CURRENT", "NAME", "CLUSTER", "AUTHINFO", "NAMESPACE"].map(str::to_owned);
        Columns::default().print((!self.no_headers).then_some(&header), &rows.collect::<Vec<_>>())
    }
}
