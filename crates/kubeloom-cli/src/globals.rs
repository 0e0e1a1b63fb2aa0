//! The flags that choose a cluster and an identity.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use kubeloom::{Client, ClientBuilder, Overrides};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::duration;

/// The level at which kubectl begins to log requests.
const REQUEST_VERBOSITY: u32 = 6;

#[derive(Args, Default)]
pub struct Globals {
    /// The kubeconfig to read, instead of KUBECONFIG or ~/.kube/config
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<String>,

    /// The kubeconfig's context to use
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,

    /// The kubeconfig's cluster to use
    #[arg(long, value_name = "NAME")]
    pub cluster: Option<String>,

    /// The kubeconfig's user to use
    #[arg(long = "user", value_name = "NAME")]
    pub kubeconfig_user: Option<String>,

    /// The namespace to work in
    #[arg(short, long, value_name = "NAME")]
    pub namespace: Option<String>,

    /// The API server's address
    #[arg(short, long, value_name = "URL")]
    server: Option<String>,

    /// A bearer token to authenticate with
    #[arg(long)]
    token: Option<String>,

    /// A name for basic authentication
    #[arg(long, value_name = "NAME")]
    username: Option<String>,

    /// That name's password
    #[arg(long)]
    password: Option<String>,

    /// The certificates to trust
    #[arg(long, value_name = "FILE")]
    certificate_authority: Option<String>,

    /// A certificate to authenticate with
    #[arg(long, value_name = "FILE")]
    client_certificate: Option<String>,

    /// That certificate's key
    #[arg(long, value_name = "FILE")]
    client_key: Option<String>,

    /// The name that the server's certificate must have
    #[arg(long, value_name = "NAME")]
    tls_server_name: Option<String>,

    /// Accept any certificate from the server
    #[arg(long)]
    insecure_skip_tls_verify: bool,

    /// Act as this user
    #[arg(long = "as", value_name = "USER")]
    as_user: Option<String>,

    /// A group of that user. May be repeated
    #[arg(long, value_name = "GROUP")]
    as_group: Vec<String>,

    /// That user's uid
    #[arg(long, value_name = "UID")]
    as_uid: Option<String>,

    /// How long one request may take, such as 5s; 0 is no limit [default: 1m]
    #[arg(long, value_name = "DURATION", value_parser = request_timeout)]
    pub request_timeout: Option<Duration>,

    /// Where discovery is cached [default: KUBECACHEDIR, or ~/.kube/cache]
    #[arg(long, value_name = "FOLDER")]
    cache_dir: Option<String>,

    /// Exit with 1 if the server warns
    #[arg(long)]
    pub warnings_as_errors: bool,

    /// Fail unless the server is of the Kubernetes release whose kubectl this follows
    #[arg(long)]
    pub match_server_version: bool,

    /// From 6 up, log each request, its answer's code and its retries on stderr
    #[arg(short = 'v', long = "v", value_name = "LEVEL", default_value_t = 0, hide_default_value = true)]
    pub verbosity: u32,

    /// Accepted for kubectl's sake; answers are never compressed
    #[arg(long)]
    disable_compression: bool,

    /// The command as `--record` notes it.
    #[arg(skip)]
    pub command_line: String,
}

impl Globals {
    pub fn builder(&self) -> ClientBuilder {
        let mut builder = Client::builder().overrides(self.overrides());
        builder = given(&self.kubeconfig).into_iter().fold(builder, ClientBuilder::kubeconfig);
        builder = given(&self.context).into_iter().fold(builder, ClientBuilder::context);
        builder = given(&self.namespace).into_iter().fold(builder, ClientBuilder::namespace);
        builder = given(&self.as_user).into_iter().fold(builder, ClientBuilder::impersonate);
        builder = given(&self.as_uid).into_iter().fold(builder, ClientBuilder::impersonate_uid);
        builder = self.as_group.iter().fold(builder, ClientBuilder::impersonate_group);
        builder = self.request_timeout.into_iter().fold(builder, ClientBuilder::timeout);
        self.cache().into_iter().fold(builder, ClientBuilder::cache_dir)
    }

    /// Only the client's own events are logged: those of the crates beneath it can hold credentials.
    pub fn start_logging(&self) {
        if self.verbosity >= REQUEST_VERBOSITY {
            let lines =
                tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).with_level(false);
            let own = Targets::new().with_target("kubeloom", LevelFilter::DEBUG);
            tracing_subscriber::registry().with(lines).with(own).try_init().ok();
        }
    }

    fn overrides(&self) -> Overrides {
        let mut overrides = Overrides::default();
        overrides.cluster = given(&self.cluster).map(Into::into);
        overrides.user = given(&self.kubeconfig_user).map(Into::into);
        overrides.server = given(&self.server).map(Into::into);
        overrides.token = given(&self.token).map(Into::into);
        overrides.username = given(&self.username).map(Into::into);
        overrides.password = given(&self.password).map(Into::into);
        overrides.certificate_authority = given(&self.certificate_authority).map(Into::into);
        overrides.client_certificate = given(&self.client_certificate).map(Into::into);
        overrides.client_key = given(&self.client_key).map(Into::into);
        overrides.tls_server_name = given(&self.tls_server_name).map(Into::into);
        overrides.insecure_skip_tls_verify = self.insecure_skip_tls_verify;
        overrides
    }

    fn cache(&self) -> Option<PathBuf> {
        let from_environment = || std::env::var_os("KUBECACHEDIR").filter(|path| !path.is_empty()).map(PathBuf::from);
        let at_home = || Some(std::env::home_dir()?.join(".kube").join("cache"));
        given(&self.cache_dir).map(PathBuf::from).or_else(from_environment).or_else(at_home)
    }
}

/// Scripts pass an empty variable for a flag that they do not mean to set.
pub fn given(flag: &Option<String>) -> Option<&str> {
    flag.as_deref().filter(|value| !value.is_empty())
}

/// A bare number is seconds. Zero or nothing is no limit.
fn request_timeout(text: &str) -> Result<Duration, &'static str> {
    if text.is_empty() {
        return Ok(Duration::MAX);
    }
    text.parse().map(Duration::from_secs).or_else(|_| duration::parse(text)).map(duration::or_unlimited)
}
