//! `kubeloom completion`

use clap::Args;
use clap_complete::Shell;

use crate::error::Result;
use crate::print;

/// Print a script that completes commands and flags in a shell
#[derive(Args)]
pub struct Completion {
    /// The shell that is to read it
    shell: Shell,
}

impl Completion {
    pub fn run(self, mut grammar: clap::Command) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut grammar, "kubeloom", &mut script);
        print::out(script)
    }
}
