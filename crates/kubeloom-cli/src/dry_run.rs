//! How far a write may go, which both the flags and the output must know.

use clap::ValueEnum;

/// Go's spellings of the Booleans that `--dry-run` and `--cascade` once took, and still do.
pub const TRUE: [&str; 6] = ["true", "True", "TRUE", "t", "T", "1"];
pub const FALSE: [&str; 6] = ["false", "False", "FALSE", "f", "F", "0"];

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum DryRun {
    #[default]
    #[value(aliases = FALSE)]
    None,
    #[value(aliases = TRUE)]
    Client,
    Server,
}

impl DryRun {
    /// What follows the verb in a line such as `pod/web created`.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Client => " (dry run)",
            Self::Server => " (server dry run)",
        }
    }
}
