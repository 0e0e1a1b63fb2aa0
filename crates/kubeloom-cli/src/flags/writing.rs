//! `--dry-run`, `--field-manager` and `--validate`

use clap::Args;
use kubeloom::{FieldValidation, Write};
use kubeloom_api::go;

use super::Untyped;
use crate::dry_run::DryRun;

/// `--dry-run` alone, for a command that sends no fields.
#[derive(Args, Default)]
pub struct DryRunFlag {
    /// Change nothing: client sends no write, and server has it checked but not stored
    #[arg(long = "dry-run", value_name = "WHERE", default_value = "none")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "client")]
    pub mode: DryRun,
}

#[derive(Args, Default)]
pub struct Writing {
    #[command(flatten)]
    dry_run: DryRunFlag,

    /// The name to record as the owner of the fields written [default: kubectl's]
    #[arg(long, value_name = "NAME")]
    pub field_manager: Option<String>,

    /// What to do about unknown and repeated fields: strict (or true), warn, or ignore (or false)
    #[arg(long, value_name = "MODE", value_parser = validation)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "strict")]
    pub validate: Option<FieldValidation>,
}

impl Writing {
    pub fn dry_run(&self) -> DryRun {
        self.dry_run.mode
    }

    /// Whether the command must send no write, and print what it would have sent.
    pub fn is_client_only(&self) -> bool {
        self.dry_run() == DryRun::Client
    }

    pub fn untyped(&self) -> Untyped {
        if self.validate == Some(FieldValidation::Ignore) { Untyped::IsSkipped } else { Untyped::EndsFile }
    }

    /// Puts the flags on a write. `manager` is kubectl's name for the command, such as `kubectl-label`.
    pub fn configure<'a, K, Mode>(&self, write: Write<'a, K, Mode>, manager: &str) -> Write<'a, K, Mode> {
        let write = write.field_manager(match self.field_manager.as_deref() {
            // The server then goes by the name of the program.
            Some("") => "kubectl",
            chosen => chosen.unwrap_or(manager),
        });
        let write = self.validate.into_iter().fold(write, Write::field_validation);
        if self.dry_run() == DryRun::None { write } else { write.dry_run() }
    }
}

fn validation(text: &str) -> Result<FieldValidation, &'static str> {
    match (text, go::boolean(text)) {
        ("strict", _) | (_, Some(true)) => Ok(FieldValidation::Strict),
        ("warn", _) => Ok(FieldValidation::Warn),
        ("ignore", _) | (_, Some(false)) => Ok(FieldValidation::Ignore),
        _ => Err("expected strict, warn or ignore"),
    }
}
