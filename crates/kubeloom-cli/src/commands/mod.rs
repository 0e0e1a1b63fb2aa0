//! The commands, one to a module.

mod apply;
mod attach;
mod auth;
mod autoscale;
mod certificate;
mod cluster_info;
mod completion;
mod config;
mod cordon;
mod cp;
mod create;
mod debug;
mod delete;
mod describe;
mod diff;
mod discovery;
mod drain;
mod edit;
mod embedded;
mod envtest;
mod events;
mod exec;
mod explain;
mod explore;
mod expose;
mod get;
mod kustomize;
mod logs;
mod metadata;
mod patch;
mod plugin;
mod port_forward;
mod proxy;
mod prune;
mod replace;
mod rollout;
mod run;
mod sandbox;
mod scale;
mod serve;
mod set;
mod taint;
mod top;
mod tree;
mod version;
mod wait;

use std::process::ExitCode;

use clap::Subcommand;

pub use envtest::StandIn;

use crate::error::Result;
use crate::session::Session;

/// Makes the enum `Command` of these variants, with a way to declare only some of them to clap.
macro_rules! commands {
    ($($(#[$($attribute:tt)*])* $name:ident $(($arguments:ty))?,)*) => {
        #[derive(Subcommand)]
        pub enum Command {
            $($(#[$($attribute)*])* $name $(($arguments))?,)*
        }

        /// Declares the commands whose names are among `words`. All their flags would take a fifth of a short run.
        pub fn declare_among(words: &[&str], mut root: clap::Command) -> clap::Command {
            $({
                #[derive(Subcommand)]
                #[allow(dead_code, reason = "it is declared, and then parsed as a `Command`")]
                enum One {
                    $(#[$($attribute)*])* $name $(($arguments))?
                }
                if words.iter().any(|word| One::has_subcommand(word)) {
                    root = One::augment_subcommands(root);
                }
            })*
            root
        }
    };
}

// In the order of the help: looking, reaching in, changing, nodes, the embedded cluster, and the rest.
commands! {
    Get(get::Get),
    Describe(describe::Describe),
    Tree(tree::Tree),
    Events(events::Events),
    Top(top::Top),
    Logs(logs::Logs),
    Wait(wait::Wait),
    Exec(exec::Exec),
    Attach(attach::Attach),
    Debug(Box<debug::Debug>),
    Cp(cp::Cp),
    PortForward(port_forward::PortForward),
    Proxy(proxy::Proxy),
    Create(Box<create::Create>),
    Run(Box<run::Run>),
    Expose(Box<expose::Expose>),
    Apply(Box<apply::Apply>),
    Diff(diff::Diff),
    Kustomize(kustomize::Kustomize),
    Replace(replace::Replace),
    Patch(patch::Patch),
    Edit(edit::Edit),
    #[command(subcommand)]
    Set(set::Set),
    /// Set or remove labels
    Label(metadata::Metadata),
    /// Set or remove annotations
    Annotate(metadata::Metadata),
    Scale(scale::Scale),
    Autoscale(autoscale::Autoscale),
    #[command(subcommand)]
    Rollout(rollout::Rollout),
    Delete(delete::Delete),
    /// Keep new pods off nodes
    Cordon(cordon::Cordon),
    /// Let nodes take new pods again
    Uncordon(cordon::Cordon),
    Drain(drain::Drain),
    Taint(taint::Taint),
    Certificate(certificate::Certificate),
    Sandbox(sandbox::Sandbox),
    Serve(serve::Serve),
    Explore(explore::Explore),
    Envtest(envtest::Envtest),
    #[command(subcommand)]
    Auth(auth::Auth),
    ClusterInfo(cluster_info::ClusterInfo),
    Explain(explain::Explain),
    ApiResources(discovery::ApiResources),
    /// List the groups and versions that the server has
    ApiVersions,
    #[command(subcommand)]
    Config(config::Config),
    Plugin(plugin::Plugin),
    Version(version::Version),
    Completion(completion::Completion),
}

impl Command {
    /// The commands that run a cluster of their own, and so take none of the flags that choose one.
    pub const EMBEDDING: [&str; 4] = ["envtest", "explore", "sandbox", "serve"];

    /// The code with which the command of this name exits when its arguments are refused.
    pub fn refusal_code(name: Option<&str>) -> ExitCode {
        match name {
            Some("diff") => diff::Diff::TROUBLE.into(),
            Some("explore") => explore::Explore::TROUBLE.into(),
            _ => ExitCode::FAILURE,
        }
    }

    /// Whether it leaves no connection to be tended while it blocks.
    pub fn is_brief(&self) -> bool {
        matches!(self, Self::Get(get) if get.is_brief())
    }

    /// `grammar` gives the whole command line, which `completion` describes.
    pub async fn run(self, session: &Session, grammar: fn() -> clap::Command) -> Result<ExitCode> {
        match self {
            Self::Get(command) => command.run(session).await?,
            Self::Describe(command) => command.run(session).await?,
            Self::Tree(command) => command.run(session).await?,
            Self::Events(command) => command.run(session).await?,
            Self::Top(command) => command.run(session).await?,
            Self::Logs(command) => command.run(session).await?,
            Self::Wait(command) => command.run(session).await?,
            Self::Exec(command) => return command.run(session).await,
            Self::Attach(command) => return command.run(session).await,
            Self::Debug(command) => return command.run(session).await,
            Self::Cp(command) => command.run(session).await?,
            Self::PortForward(command) => command.run(session).await?,
            Self::Proxy(command) => command.run(session).await?,
            Self::Create(command) => command.run(session).await?,
            Self::Run(command) => command.run(session).await?,
            Self::Expose(command) => command.run(session).await?,
            Self::Apply(command) => command.run(session).await?,
            Self::Diff(command) => command.run(session).await,
            Self::Kustomize(command) => return command.run().await,
            Self::Replace(command) => command.run(session).await?,
            Self::Patch(command) => command.run(session).await?,
            Self::Edit(command) => command.run(session).await?,
            Self::Set(command) => command.run(session).await?,
            Self::Label(command) => command.run(session, metadata::Map::Labels).await?,
            Self::Annotate(command) => command.run(session, metadata::Map::Annotations).await?,
            Self::Scale(command) => command.run(session).await?,
            Self::Autoscale(command) => command.run(session).await?,
            Self::Rollout(command) => command.run(session).await?,
            Self::Delete(command) => command.run(session).await?,
            Self::Cordon(command) => command.run(session, false).await?,
            Self::Uncordon(command) => command.run(session, true).await?,
            Self::Drain(command) => command.run(session).await?,
            Self::Taint(command) => command.run(session).await?,
            Self::Certificate(command) => command.run(session).await?,
            Self::Sandbox(command) => return command.run().await,
            Self::Serve(command) => command.run().await?,
            Self::Explore(command) => return Ok(command.run().await),
            Self::Envtest(command) => return command.run().await,
            Self::Auth(command) => command.run(session).await?,
            Self::ClusterInfo(command) => command.run(session).await?,
            Self::Explain(command) => command.run(session).await?,
            Self::ApiResources(command) => command.run(session).await?,
            Self::ApiVersions => discovery::api_versions(session).await?,
            Self::Config(command) => command.run(session)?,
            Self::Plugin(command) => command.run(session).await?,
            Self::Version(command) => command.run(session).await?,
            Self::Completion(command) => command.run(grammar())?,
        }
        Ok(session.exit_code())
    }
}
