//! `kubeloom plugin`

use std::collections::HashMap;

use clap::{Args, Subcommand};

use super::Command;
use crate::error::{Error, Result};
use crate::session::Session;
use crate::{plugins, print};

/// List the programs named kubectl-NAME, which run as the command NAME
#[derive(Args)]
pub struct Plugin {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// List the plugins on PATH, and say which cannot be run
    List {
        /// Leave out their folders
        #[arg(long)]
        name_only: bool,

        /// kubectl passes over these.
        #[arg(hide = true)]
        strays: Vec<String>,
    },
}

impl Plugin {
    pub async fn run(self, session: &Session) -> Result<()> {
        let (Action::List { name_only, .. }, all) = (self.action, plugins::Plugin::all());
        if all.is_empty() {
            return Err(Error::usage("no file on PATH has a name that starts with kubectl-"));
        }
        print::out("The following compatible plugins are available:\n\n")?;
        let mut seen = HashMap::new();
        for plugin in &all {
            let path = plugin.path.display();
            print::line(plugin.path.file_name().filter(|_| name_only).unwrap_or(plugin.path.as_os_str()).display())?;
            let fault = |text: &str| session.fail(Error::usage(format!("{path} {text}")));
            if !plugin.is_executable() {
                fault("is not executable");
            }
            if let Some(earlier) = seen.insert(&plugin.name, &plugin.path) {
                fault(&format!("is hidden by {}, which is earlier on PATH", earlier.display()));
            }
            match plugin.name.split('-').next().unwrap_or_default() {
                plugins::Plugin::YIELDING => {}
                ours if Command::EMBEDDING.contains(&ours) => {
                    print::warning(format_args!("{path} is never run, since {ours} is a command of kubeloom's"));
                }
                plugins::Plugin::EXTENSIBLE => {
                    fault("is run only for a type that create lacks; as in kubectl, that fails this list");
                }
                taken if Command::has_subcommand(taken) || plugins::Plugin::TOPICS.contains(&taken) => {
                    fault(&format!("is never run, since {taken} is a built-in command"));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
