//! `kubeloom completion`

use std::path::Path;

use clap::{Args, ValueEnum};

use crate::error::Result;
use crate::print;

/// Print a script that completes commands, flags and names in a shell
#[derive(Args)]
pub struct Completion {
    /// The shell that is to read it
    shell: Shell,
}

#[derive(Clone, ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
    Powershell,
    /// Commands and flags only
    Elvish,
}

impl Completion {
    pub fn run(self, mut grammar: clap::Command) -> Result<()> {
        // Installed as `kubectl`, the program may not be on PATH by its own name.
        let program = std::env::args_os().next().unwrap_or_default();
        let name = if Path::new(&program).ends_with("kubectl") { "kubectl" } else { "kubeloom" };
        let script = match self.shell {
            Shell::Bash => include_str!("kubeloom.bash"),
            Shell::Zsh => include_str!("kubeloom.zsh"),
            Shell::Fish => include_str!("kubeloom.fish"),
            Shell::Powershell => include_str!("kubeloom.ps1"),
            Shell::Elvish => {
                let mut script = Vec::new();
                clap_complete::generate(clap_complete::Shell::Elvish, &mut grammar, name, &mut script);
                return print::out(script);
            }
        };
        print::out(script.replace("kubeloom", name))
    }
}
