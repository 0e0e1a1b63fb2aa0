//! What `apply` and `diff` share: which manifests, and who merges them.

use clap::Args;
use kubeloom::apply::Apply;
use kubeloom::{Client, Manifests};

use super::{Files, SelectorText, Untyped};
use crate::error::{Error, Result};
use crate::session::Session;

#[derive(Args)]
pub struct Merging {
    #[command(flatten)]
    files: Files,

    /// Only the manifests with these labels
    #[arg(short = 'l', long, value_name = "LABELS", default_value = "", hide_default_value = true)]
    pub selector: SelectorText,

    /// Have the server merge, and refuse to change fields that others own
    #[arg(long)]
    pub server_side: bool,

    /// With --server-side, take over the fields that others own
    #[arg(long)]
    pub force_conflicts: bool,
}

impl Merging {
    /// The selected manifests. Those that cannot be read, or that contradict `-n`, are reported and left out.
    pub async fn manifests(&self, session: &Session, untyped: Untyped) -> Result<Manifests> {
        if self.files.is_empty() {
            return Err(Error::usage("name the manifests with -f or -k"));
        }
        if self.force_conflicts && !self.server_side {
            return Err(Error::usage("--force-conflicts needs --server-side"));
        }
        let (labels, mut selected) = (self.selector.labels()?.unwrap_or_default(), Vec::new());
        for manifest in self.files.read_selected(session, untyped, &labels).await {
            // The others are not looked up yet, since their definitions may be among these manifests.
            let is_elsewhere =
                manifest.namespace().zip(session.explicit_namespace()).is_some_and(|(own, given)| own != given);
            if !is_elsewhere || session.attempt(session.home_of(&manifest).await).is_some() {
                selected.push(manifest);
            }
        }
        Ok(selected.into_iter().collect())
    }

    pub fn apply(&self, client: &Client, manifests: Manifests, manager: Option<&str>) -> Apply {
        let apply = manager.into_iter().fold(client.apply(manifests), Apply::field_manager);
        match (self.server_side, self.force_conflicts) {
            (_, true) => apply.force_conflicts(),
            (true, false) => apply.server_side(),
            (false, false) => apply,
        }
    }
}
