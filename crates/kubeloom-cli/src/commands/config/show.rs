//! `config view` and `config get-contexts`

use clap::Args;
use clap::builder::PossibleValue;
use kubeloom::Kubeconfig;
use kubeloom_api::json::ValueExt;
use kubeloom_api::schema;

use crate::error::Result;
use crate::globals::given;
use crate::output::Output;
use crate::print::{self, Columns};
use crate::session::Session;
use crate::switch::Switch;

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
    #[arg(long, optional_bool())]
    pub merge: Option<bool>,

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
    #[arg(short, long, value_name = "FORMAT", value_parser = ["name".into(), PossibleValue::new("").hide(true)])]
    output: Option<String>,
}

impl View {
    pub fn run(mut self, session: &Session, mut kubeconfig: Kubeconfig) -> Result<()> {
        if self.minify {
            kubeconfig = kubeconfig.minified(given(&session.globals.context))?;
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
    pub fn run(&self, session: &Session, kubeconfig: &Kubeconfig) -> Result<()> {
        let mut names: Vec<_> = self.names.iter().map(String::as_str).collect();
        if names.is_empty() {
            names.extend(kubeconfig.context_names());
        }
        names.sort_unstable();
        let contexts = names.into_iter().filter_map(|name| Some((name, session.attempt(kubeconfig.context(name))?)));
        if self.output.as_deref() == Some("name") {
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
