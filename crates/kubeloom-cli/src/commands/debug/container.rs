//! The flags that describe the debugger.

use std::collections::BTreeMap;

use clap::{Args, ValueEnum};
use kubeloom::streams::{Debugger, Profile};
use kubeloom_api::yaml;
use serde_json::Value;

use crate::console::Console;
use crate::error::{Error, Result};
use crate::flags::lists::quoted_pairs;
use crate::output;
use crate::pods;

#[derive(Args)]
pub struct ContainerFlags {
    /// The debugger's image
    #[arg(long, default_value = "", hide_default_value = true)]
    image: String,

    /// When it is pulled
    #[arg(long, value_name = "POLICY", value_parser = pods::one_of(pods::PULL_POLICIES))]
    image_pull_policy: Option<String>,

    /// Variables to set. May be repeated
    #[arg(long, value_name = "NAME=VALUE,...", value_parser = quoted_pairs)]
    env: Vec<BTreeMap<String, String>>,

    /// What the debugger may do
    #[arg(long, default_value = "legacy")]
    profile: ProfileName,

    /// A file of JSON or YAML with further fields of the container
    #[arg(long, value_name = "FILE", default_value = "", hide_default_value = true)]
    custom: String,

    /// Take COMMAND as the arguments of the image's own entry point
    #[arg(long)]
    arguments_only: bool,

    /// What the debugger runs, in place of its image's entry point
    #[arg(last = true)]
    command: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum ProfileName {
    /// On a node, the host's namespaces and files. A copy loses only its labels
    Legacy,
    /// Trace processes; on a node, the host's namespaces and files
    General,
    /// No privilege
    Baseline,
    /// No privilege, no capability and no root
    Restricted,
    /// Administer the network; on a node, the host's namespaces
    Netadmin,
    /// Every privilege; on a node, the host's namespaces and files
    Sysadmin,
}

impl ContainerFlags {
    pub fn debugger(&self, console: &Console) -> Result<Debugger> {
        let mut debugger = Debugger::default();
        debugger.image = Some(self.image.clone()).filter(|image| !image.is_empty());
        debugger.image_pull_policy = self.image_pull_policy.clone();
        *(if self.arguments_only { &mut debugger.args } else { &mut debugger.command }) = self.command.clone();
        debugger.env = self.env.iter().flatten().map(|(name, value)| (name.clone(), value.clone())).collect();
        (debugger.stdin, debugger.tty) = (console.stdin, console.tty);
        debugger.profile = match self.profile {
            ProfileName::Legacy => Profile::Legacy,
            ProfileName::General => Profile::General,
            ProfileName::Baseline => Profile::Baseline,
            ProfileName::Restricted => Profile::Restricted,
            ProfileName::Netadmin => Profile::Netadmin,
            ProfileName::Sysadmin => Profile::Sysadmin,
        };
        debugger.custom = self.custom()?;
        Ok(debugger)
    }

    fn custom(&self) -> Result<Value> {
        if self.custom.is_empty() {
            return Ok(Value::Null);
        }
        yaml::parse(&output::read(&self.custom)?).map_err(|fault| Error::usage(format!("{}: {fault}", self.custom)))
    }
}
