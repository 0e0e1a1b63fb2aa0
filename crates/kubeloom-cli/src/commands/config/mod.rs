//! `kubeloom config`

mod entries;
mod show;

use clap::{Args, Subcommand};
use kubeloom::Kubeconfig;

use crate::error::{Error, Result};
use crate::print;
use crate::session::Session;

/// Show or change the kubeconfig. Its comments and layout are kept
#[derive(Subcommand)]
pub enum Config {
    View(show::View),
    /// Print the name of the current context
    CurrentContext(Strays),
    GetContexts(show::GetContexts),
    /// List the clusters
    GetClusters(Strays),
    /// List the users
    GetUsers(Strays),
    /// Make a context the current one
    #[command(visible_alias = "use")]
    UseContext {
        /// The context
        name: String,
    },
    SetContext(entries::SetContext),
    SetCluster(entries::SetCluster),
    SetCredentials(Box<entries::SetCredentials>),
    /// Give a context another name
    RenameContext {
        /// The context
        name: String,
        /// Its new name
        new_name: String,
    },
    /// Remove a context
    DeleteContext(OneName),
    /// Remove a cluster
    DeleteCluster(OneName),
    /// Remove a user
    DeleteUser {
        /// The user
        name: String,
    },
    /// Set one value
    Set {
        /// Its path, such as clusters.shop.server
        property: String,
        /// The value. That of a field ending in -data is base64
        value: String,
        /// Take the value of a field ending in -data as it is, and encode it
        #[arg(long)]
        set_raw_bytes: bool,
    },
    /// Clear one value, or remove an entry
    Unset {
        /// Its path, such as contexts.work.namespace or users.ann
        property: String,
    },
}

/// Arguments that kubectl passes over.
#[derive(Args)]
pub struct Strays {
    #[arg(hide = true)]
    strays: Vec<String>,
}

#[derive(Args)]
pub struct OneName {
    /// The one to remove
    #[arg(value_name = "NAME")]
    names: Vec<String>,
}

impl Config {
    pub fn run(self, session: &Session) -> Result<()> {
        let mut kubeconfig = crate::kubeconfig::read(&session.globals)?;
        match self {
            Self::View(view)
                if view.merge == Some(false) && crate::kubeconfig::explicit(&session.globals).is_none() =>
            {
                Err(Error::usage("--merge=false needs --kubeconfig"))
            }
            Self::View(view) => view.run(session, kubeconfig),
            Self::CurrentContext(_) => print::line(current(&kubeconfig)?),
            Self::GetContexts(list) => list.run(session, &kubeconfig),
            Self::GetClusters(_) => ["NAME"].into_iter().chain(kubeconfig.cluster_names()).try_for_each(print::line),
            Self::GetUsers(_) => ["NAME"].into_iter().chain(kubeconfig.user_names()).try_for_each(print::line),
            Self::UseContext { name } => {
                kubeconfig.use_context(&name)?;
                print::line(format_args!("Switched to context {name:?}."))
            }
            Self::SetContext(set) => set.run(kubeconfig),
            Self::SetCluster(set) => set.run(kubeconfig),
            Self::SetCredentials(set) => set.run(kubeconfig),
            Self::RenameContext { name, new_name } => {
                kubeconfig.rename_context(&name, &new_name)?;
                print::line(format_args!("Context {name:?} renamed to {new_name:?}."))
            }
            Self::DeleteContext(one) => one.with(|name| {
                kubeconfig.delete_context(name)?;
                if kubeconfig.current_context() == Some(name) {
                    print::warning("that was the current context; choose another with config use-context");
                }
                deleted("context", name, &kubeconfig)
            }),
            Self::DeleteCluster(one) => one.with(|name| {
                kubeconfig.delete_cluster(name)?;
                deleted("cluster", name, &kubeconfig)
            }),
            Self::DeleteUser { name } => {
                kubeconfig.delete_user(&name)?;
                deleted("user", &name, &kubeconfig)
            }
            Self::Set { property, value, set_raw_bytes } => {
                if set_raw_bytes { kubeconfig.set_raw(&property, &value) } else { kubeconfig.set(&property, &value) }?;
                print::line(format_args!("Property {property:?} set."))
            }
            Self::Unset { property } => {
                kubeconfig.unset(&property)?;
                print::line(format_args!("Property {property:?} unset."))
            }
        }
    }
}

impl OneName {
    /// With no name or several, kubectl removes nothing and succeeds.
    fn with(&self, remove: impl FnOnce(&str) -> Result<()>) -> Result<()> {
        if let [name] = &self.names[..] {
            return remove(name);
        }
        print::warning("nothing was removed; give just one name");
        Ok(())
    }
}

fn current(kubeconfig: &Kubeconfig) -> Result<&str> {
    kubeconfig
        .current_context()
        .ok_or_else(|| Error::usage("there is no current context; choose one with config use-context"))
}

/// As in kubectl, it names the default file even if the entry was in another.
fn deleted(noun: &str, name: &str, kubeconfig: &Kubeconfig) -> Result<()> {
    let file = kubeconfig.default_file().unwrap_or("".as_ref());
    print::line(format_args!("deleted {noun} {name} from {}", file.display()))
}
