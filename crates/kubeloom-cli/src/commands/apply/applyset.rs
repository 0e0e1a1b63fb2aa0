//! `apply --applyset`

use clap::Args;
use kubeloom::apply::ApplySet;

use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::session::Session;

#[derive(Args)]
pub struct Parent {
    /// With --prune and KUBECTL_APPLYSET=true, the object that keeps track of what was applied [default type: secrets]
    #[arg(long, value_name = "[TYPE/]NAME", default_value = "", hide = true)]
    applyset: String,
}

impl Parent {
    pub fn is_given(&self) -> bool {
        !self.applyset.is_empty()
    }

    pub async fn open(&self, session: &Session, dry_run: DryRun) -> Result<Option<ApplySet>> {
        if !self.is_given() {
            return Ok(None);
        }
        let is_enabled = std::env::var("KUBECTL_APPLYSET").is_ok_and(|it| it.eq_ignore_ascii_case("true"));
        Error::first_fault([(!is_enabled, "--applyset is an alpha feature; set KUBECTL_APPLYSET=true")])?;
        let (kind, name) = self.applyset.split_once('/').unwrap_or(("secrets", &self.applyset));
        let parents = session.resource(kind).await?;
        let lacks_namespace = parents.resource().namespaced && session.explicit_namespace().is_none();
        Error::first_fault([(lacks_namespace, "name the namespace of the --applyset with -n")])?;
        let set = ApplySet::open(session.client().await?, parents.named(name)).await?;
        Ok(Some(if dry_run == DryRun::None { set } else { set.dry_run() }))
    }
}
