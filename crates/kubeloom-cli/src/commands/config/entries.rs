//! `config set-context`, `config set-cluster` and `config set-credentials`
//!
//! A flag here that is named like a global one takes its place, and so has no short form, as in kubectl.

use std::path::is_separator;

use clap::Args;
use kubeloom::Kubeconfig;
use kubeloom::kubeconfig::{ClusterSettings, UserSettings};
use kubeloom_api::json::ValueExt;
use serde_json::Value;

use super::current;
use crate::error::{Error, Result};
use crate::flags::lists::{self, Assignment, List};
use crate::print;
use crate::switch::Switch;

/// clap would take a field that is spelt `Vec` for one that holds a single item per flag.
type Several<T> = Vec<T>;

/// Change a context, and create it if need be
#[derive(Args)]
pub struct SetContext {
    /// The context
    name: Option<String>,

    /// Change the current context
    #[arg(long)]
    current: bool,

    /// The cluster that it is to use
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,

    /// The user that it is to use
    #[arg(long = "user", value_name = "NAME")]
    kubeconfig_user: Option<String>,

    /// The namespace that it is to work in
    #[arg(long, value_name = "NAME")]
    namespace: Option<String>,
}

/// Change a cluster, and create it if need be
#[derive(Args)]
pub struct SetCluster {
    /// The cluster
    name: String,

    /// The API server's address. It clears the TLS server name
    #[arg(long, value_name = "URL")]
    server: Option<String>,

    /// The name that the server's certificate must have
    #[arg(long, value_name = "NAME")]
    tls_server_name: Option<String>,

    /// The proxy to go through
    #[arg(long, value_name = "URL")]
    proxy_url: Option<String>,

    /// Accept any certificate from the server, and drop the authority
    #[arg(long = "insecure-skip-tls-verify", optional_bool())]
    insecure: Option<bool>,

    /// The certificates to trust
    #[arg(long, value_name = "FILE")]
    certificate_authority: Option<String>,

    /// Store that file's content, and not its path
    #[arg(long)]
    embed_certs: bool,
}

/// Change a user, and create it if need be
#[derive(Args)]
pub struct SetCredentials {
    /// The user
    name: String,

    /// A certificate to authenticate with
    #[arg(long, value_name = "FILE")]
    client_certificate: Option<String>,

    /// That certificate's key
    #[arg(long, value_name = "FILE")]
    client_key: Option<String>,

    /// Store the content of those files, and not their paths
    #[arg(long)]
    embed_certs: bool,

    /// A bearer token, in place of a name and password
    #[arg(long)]
    token: Option<String>,

    /// A name for basic authentication, in place of a token
    #[arg(long, value_name = "NAME")]
    username: Option<String>,

    /// That name's password
    #[arg(long)]
    password: Option<String>,

    /// An auth provider, such as oidc
    #[arg(long, value_name = "NAME")]
    auth_provider: Option<String>,

    /// A setting of that provider, or KEY- to remove one. May be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = lists::assignments)]
    auth_provider_arg: Vec<Several<Assignment>>,

    /// A program that prints credentials. It clears the arguments
    #[arg(long, value_name = "PROGRAM")]
    exec_command: Option<String>,

    /// Its arguments, split at commas, in place of those it has. May be repeated
    #[arg(long, value_name = "ARGUMENTS")]
    exec_arg: Vec<List>,

    /// A variable for it, or KEY- to remove one. May be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = lists::assignment)]
    exec_env: Vec<Assignment>,

    /// The protocol that it speaks, such as client.authentication.k8s.io/v1
    #[arg(long, value_name = "VERSION")]
    exec_api_version: Option<String>,

    /// Whether it may use the terminal: IfAvailable, Never or Always
    #[arg(long, value_name = "MODE")]
    exec_interactive_mode: Option<String>,

    /// Tell it of the cluster
    #[arg(long, optional_bool())]
    exec_provide_cluster_info: Option<bool>,
}

impl SetContext {
    pub fn run(self, mut kubeconfig: Kubeconfig) -> Result<()> {
        let name = match (self.name.filter(|name| !name.is_empty()), self.current) {
            (Some(name), false) => name,
            (None, true) => current(&kubeconfig)?.to_owned(),
            _ => return Err(Error::usage("give either a context's name or --current")),
        };
        let verb = if kubeconfig.context(&name).is_ok() { "modified" } else { "created" };
        let flags = [("cluster", &self.cluster), ("user", &self.kubeconfig_user), ("namespace", &self.namespace)];
        let fields: Vec<_> = flags.into_iter().filter_map(|(field, value)| Some((field, value.as_deref()?))).collect();
        kubeconfig.set_context(&name, &fields)?;
        print::line(format_args!("Context {name:?} {verb}."))
    }
}

impl SetCluster {
    pub fn run(self, mut kubeconfig: Kubeconfig) -> Result<()> {
        let mut settings = ClusterSettings::default();
        settings.server = self.server;
        settings.tls_server_name = self.tls_server_name;
        settings.proxy_url = self.proxy_url;
        settings.insecure_skip_tls_verify = self.insecure;
        settings.certificate_authority = self.certificate_authority;
        settings.embed = self.embed_certs;
        kubeconfig.set_cluster(&self.name, &settings)?;
        print::line(format_args!("Cluster {:?} set.", self.name))
    }
}

impl SetCredentials {
    pub fn run(self, mut kubeconfig: Kubeconfig) -> Result<()> {
        let mut settings = UserSettings::default();
        settings.client_certificate = self.client_certificate;
        settings.client_key = self.client_key;
        settings.embed = self.embed_certs;
        settings.token = self.token;
        settings.username = self.username;
        settings.password = self.password;
        settings.auth_provider = self.auth_provider;
        settings.auth_provider_config = self.auth_provider_arg.concat();
        settings.exec_command = self.exec_command;
        settings.exec_args = List::join(&self.exec_arg);
        settings.exec_env = self.exec_env;
        settings.exec_api_version = self.exec_api_version;
        settings.exec_interactive_mode = self.exec_interactive_mode;
        settings.exec_provide_cluster_info = self.exec_provide_cluster_info;
        kubeconfig.set_user(&self.name, &settings)?;
        surprises(&settings, &kubeconfig.user(&self.name)?).for_each(print::warning);
        print::line(format_args!("User {:?} set.", self.name))
    }
}

/// What kubectl does too, but without a word.
fn surprises(given: &UserSettings, user: &Value) -> impl Iterator<Item = &'static str> {
    let is_for_exec = !given.exec_args.is_empty()
        || !given.exec_env.is_empty()
        || given.exec_api_version.is_some()
        || given.exec_interactive_mode.is_some()
        || given.exec_provide_cluster_info.is_some();
    let was_path = given.exec_command.as_ref().is_some_and(|command| command.contains(is_separator));
    let surprises = [
        (is_for_exec && user["exec"].is_null(), "the --exec flags had no effect; the user needs an --exec-command"),
        (
            !given.auth_provider_config.is_empty() && user["auth-provider"].is_null(),
            "--auth-provider-arg had no effect; the user needs an --auth-provider",
        ),
        (
            was_path && !user.at("exec.command").text().contains(is_separator),
            "the command is beside the kubeconfig, so it was stored without its folder and will be looked for on PATH",
        ),
    ];
    surprises.into_iter().filter_map(|(holds, text)| holds.then_some(text))
}
