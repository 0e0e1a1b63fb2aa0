//! `kubeloom diff`

use std::fs::{self, Permissions};
use std::num::NonZeroUsize;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use clap::Args;
use futures_util::TryStreamExt;
use kubeloom::apply::{Apply, Difference, Refusal};
use kubeloom::{FieldValidation, Object};
use kubeloom_api::json::ValueExt;
use kubeloom_api::yaml;
use serde_json::json;
use tempfile::TempDir;

use super::prune::Prune;
use crate::error::{Error, Result};
use crate::flags::{Merging, Untyped};
use crate::session::Session;

/// Show what an apply would change
///
/// Exits with 0 if nothing would, 1 if something would, and more on an error. The values of Secrets are masked.
/// KUBECTL_EXTERNAL_DIFF names a program to run on the two folders in place of `diff -u -N`.
#[derive(Args)]
pub struct Diff {
    #[command(flatten)]
    merging: Merging,

    /// The name to apply as [default: kubectl's]
    #[arg(long, value_name = "NAME")]
    field_manager: Option<String>,

    #[command(flatten)]
    prune: Prune,

    /// How many objects to compare at a time [default: 32]
    #[arg(long, value_name = "COUNT")]
    concurrency: Option<i32>,

    /// Compare managedFields too
    #[arg(long)]
    show_managed_fields: bool,
}

impl Diff {
    /// The exit code of any failure, since 1 means that there are differences.
    pub const TROUBLE: u8 = 2;

    pub async fn run(self, session: &Session) {
        let code = session.attempt(self.compare(session).await).flatten();
        session.exit_with(code.unwrap_or(Self::TROUBLE));
    }

    /// The program's exit code, unless an object has failed.
    async fn compare(&self, session: &Session) -> Result<Option<u8>> {
        let pruning = self.prune.plan(session, &self.merging.selector).await?;
        let manifests = self.merging.manifests(session, Untyped::IsSkipped).await?;
        let apply = self.merging.apply(session.client().await?, manifests, self.field_manager.as_deref());
        // kubectl compares a manifest that has unknown fields, as if without them.
        let apply = apply.field_validation(FieldValidation::Warn);
        let (live, merged) = (private_folder("LIVE-")?, private_folder("MERGED-")?);
        let limit = self.concurrency.and_then(|count| NonZeroUsize::new(count.try_into().ok()?));
        let mut kept = Vec::new();
        for outcome in limit.into_iter().fold(apply, Apply::concurrency).diff().await {
            match outcome {
                // kubectl shows only what the server has checked.
                Ok(Difference { manifest, unchecked: Some(error), .. }) => {
                    session.refuse(&Refusal::of(manifest, error))
                }
                Ok(difference) => {
                    kept.push(json!({"metadata": difference.merged["metadata"]}));
                    self.save(difference.masked(), &live, &merged)?;
                }
                Err(refusal) => session.refuse(&refusal),
            }
        }
        let mut leftovers = pruning.leftovers(session, &Vec::from_iter(&kept)).await?;
        while let Some(leftover) = leftovers.try_next().await? {
            leftover.delete().dry_run().await?;
            let object = leftover.masked().object;
            fs::write(live.path().join(file_name(&object)), yaml::write(&object)).map_err(Error::Scratch)?;
        }
        if session.has_failed() { Ok(None) } else { run_program(&live, &merged) }
    }

    fn save(&self, difference: Difference, live: &TempDir, merged: &TempDir) -> Result<()> {
        let text = |mut object: Object| {
            if !self.show_managed_fields {
                object.field("metadata").unset("managedFields");
            }
            yaml::write(&object)
        };
        let name = file_name(&difference.merged);
        let absent = if difference.is_secret() { "null\n" } else { "" };
        let texts = [(live, difference.live.map_or(absent.into(), text)), (merged, text(difference.merged))];
        texts.iter().try_for_each(|(folder, text)| fs::write(folder.path().join(&name), text)).map_err(Error::Scratch)
    }
}

fn file_name(object: &Object) -> String {
    [object.api_version(), object.kind(), object.namespace().unwrap_or_default(), object.name()]
        .join(".")
        .replace('/', ".")
}

fn private_folder(prefix: &str) -> Result<TempDir> {
    tempfile::Builder::new().prefix(prefix).permissions(Permissions::from_mode(0o700)).tempdir().map_err(Error::Scratch)
}

/// As in kubectl, the user's arguments follow the folders, and only those that look like plain flags are passed on.
fn run_program(live: &TempDir, merged: &TempDir) -> Result<Option<u8>> {
    let chosen = std::env::var("KUBECTL_EXTERNAL_DIFF").unwrap_or_default();
    let mut words = chosen.split_whitespace();
    let (program, options) = words.next().map_or(("diff", &["-u", "-N"][..]), |program| (program, &[]));
    let plain = words.filter(|word| word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-=".contains(letter)));
    let status = Command::new(program).args(options).args([live.path(), merged.path()]).args(plain).status();
    let status = status.map_err(|cause| Error::Command { program: program.into(), cause })?;
    Ok(status.code().and_then(|code| code.try_into().ok()))
}
