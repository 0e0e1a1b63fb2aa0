//! `set subject`

use std::collections::BTreeSet;

use clap::Args;
use kubeloom::generate::Subject;

use super::update::Update;
use crate::error::{Error, Result};
use crate::flags::Record;
use crate::session::Session;

/// Add users, groups and service accounts to a RoleBinding or a ClusterRoleBinding
#[derive(Args)]
pub struct AddSubjects {
    #[command(flatten)]
    update: Update,

    /// A user to add. May be repeated
    #[arg(long, value_name = "NAME")]
    user: Vec<String>,

    /// A group to add. May be repeated
    #[arg(long, value_name = "NAME")]
    group: Vec<String>,

    /// A service account to add; for a RoleBinding, :NAME is in the current namespace. May be repeated
    #[arg(long, value_name = "NAMESPACE:NAME")]
    serviceaccount: Vec<String>,
}

impl AddSubjects {
    pub async fn run(self, session: &Session) -> Result<()> {
        let [users, groups, accounts] = [&self.user, &self.group, &self.serviceaccount].map(BTreeSet::from_iter);
        let users = users.into_iter().map(|name| Subject::User(name));
        let mut subjects: Vec<_> = users.chain(groups.into_iter().map(|name| Subject::Group(name))).collect();
        let items = self.update.all_or_none(session).await?;
        let may_imply_namespace = items.iter().all(|item| item.object.kind() != "ClusterRoleBinding");
        for account in accounts {
            let (namespace, name) = match *account.split(':').collect::<Vec<_>>() {
                [namespace, name] if !namespace.is_empty() && !name.is_empty() => (namespace, name),
                ["", name] if may_imply_namespace && !name.is_empty() => (current_namespace(session).await?, name),
                _ => return Err(Error::usage(format!("--serviceaccount takes NAMESPACE:NAME, not {account:?}"))),
            };
            subjects.push(Subject::ServiceAccount { namespace, name });
        }
        if subjects.is_empty() {
            return Err(Error::usage("give a --user, a --group or a --serviceaccount"));
        }
        self.update.run(session, items, &Record::default(), "subjects updated", |it| it.add_subjects(&subjects)).await
    }
}

/// With `-n`, `--local` needs no kubeconfig.
async fn current_namespace(session: &Session) -> Result<&str> {
    match session.explicit_namespace() {
        Some(namespace) => Ok(namespace),
        None => Ok(session.client().await?.namespace()),
    }
}
