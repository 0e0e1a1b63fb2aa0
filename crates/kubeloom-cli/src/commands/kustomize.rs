//! `kubeloom kustomize`

use std::process::ExitCode;

use clap::Args;

use crate::error::Result;
use crate::signals::Signals;
use crate::{child, kustomize};

/// Print the manifests that a kustomization gives, by running kustomize or the real kubectl from PATH
#[derive(Args)]
pub struct Kustomize {
    /// A folder, or the URL of one in a Git repository
    #[arg(value_name = "FOLDER", default_value = ".")]
    place: String,

    /// Write to this file or folder instead of stdout
    #[arg(short, long, value_name = "PATH")]
    output: Option<String>,

    /// LoadRestrictionsNone lets it read files outside its folder
    #[arg(long, value_name = "RULE")]
    load_restrictor: Option<String>,

    /// Render its Helm charts
    #[arg(long)]
    enable_helm: bool,

    /// The helm program
    #[arg(long, value_name = "PATH")]
    helm_command: Option<String>,

    /// The API versions that charts see. May be repeated
    #[arg(long, value_name = "VERSION")]
    helm_api_versions: Vec<String>,

    /// The Kubernetes version that charts see
    #[arg(long, value_name = "VERSION")]
    helm_kube_version: Option<String>,

    /// Have helm say what it does
    #[arg(long)]
    helm_debug: bool,

    /// Run its plugins and functions
    #[arg(long)]
    enable_alpha_plugins: bool,

    /// Run a function's container as you
    #[arg(long)]
    as_current_user: bool,

    /// A variable for functions. May be repeated
    #[arg(short, long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,

    /// A mount for functions' containers. May be repeated
    #[arg(long, value_name = "OPTIONS")]
    mount: Vec<String>,

    /// Give a network to the functions that ask for one
    #[arg(long)]
    network: bool,

    /// That network
    #[arg(long, value_name = "NAME")]
    network_name: Option<String>,

    /// The order of the manifests, legacy or none. sortOptions in the kustomization has replaced it
    #[arg(long, value_name = "ORDER", hide = true)]
    reorder: Option<String>,

    /// Label each object as kustomize's. buildMetadata in the kustomization has replaced it
    #[arg(long, hide = true)]
    enable_managedby_label: bool,
}

impl Kustomize {
    pub async fn run(self) -> Result<ExitCode> {
        let mut command = tokio::process::Command::from(kustomize::command()?);
        child::run(command.args(self.flags()).args(["--", &self.place]), Signals::catch()?).await
    }

    /// Only those that were given, since an older kustomize lacks some.
    fn flags(&self) -> Vec<String> {
        let switches = [
            ("enable-helm", self.enable_helm),
            ("helm-debug", self.helm_debug),
            ("enable-alpha-plugins", self.enable_alpha_plugins),
            ("as-current-user", self.as_current_user),
            ("network", self.network),
            ("enable-managedby-label", self.enable_managedby_label),
        ];
        let settings = [
            ("output", self.output.as_slice()),
            ("load-restrictor", self.load_restrictor.as_slice()),
            ("helm-command", self.helm_command.as_slice()),
            ("helm-api-versions", &self.helm_api_versions),
            ("helm-kube-version", self.helm_kube_version.as_slice()),
            ("env", &self.env),
            ("mount", &self.mount),
            ("network-name", self.network_name.as_slice()),
            ("reorder", self.reorder.as_slice()),
        ];
        let switches = switches.into_iter().filter(|(_, is_on)| *is_on).map(|(name, _)| format!("--{name}"));
        let settings =
            settings.into_iter().flat_map(|(name, values)| values.iter().map(move |it| format!("--{name}={it}")));
        switches.chain(settings).collect()
    }
}
