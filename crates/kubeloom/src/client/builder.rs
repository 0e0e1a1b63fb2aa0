//! Finding the cluster, and the settings of a client.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tower::Layer;

use super::{Client, Shared};
use crate::config::{Choices, Config, Environment};
use crate::debug::debug_by;
use crate::discovery::Cache;
use crate::request::Connection;
use crate::transport::{self, KeepAlive, Settings, Transport, network};
use crate::{Overrides, Result};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// The settings of a [`Client`].
///
/// ```no_run
/// # async fn example() -> kubeloom::Result<()> {
/// let client = kubeloom::Client::builder()
///     .context("staging")
///     .impersonate("system:serviceaccount:etl:scheduler")
///     .on_warning(|warning| eprintln!("Warning: {warning}"))
///     .connect()
///     .await?;
/// # Ok(()) }
/// ```
#[derive(Default)]
#[must_use]
pub struct ClientBuilder {
    choices: Choices,
    cache_dir: Option<PathBuf>,
    settings: Settings,
}

debug_by!(ClientBuilder { choices });

impl ClientBuilder {
    /// Reads this kubeconfig and no other.
    pub fn kubeconfig(mut self, path: impl Into<PathBuf>) -> Self {
        self.choices.kubeconfig = Some(path.into());
        self
    }

    /// Uses this context of the kubeconfig instead of the current one.
    pub fn context(mut self, name: impl Into<String>) -> Self {
        self.choices.context = Some(name.into());
        self
    }

    /// Uses these settings instead of the kubeconfig's.
    pub fn overrides(mut self, overrides: Overrides) -> Self {
        self.choices.overrides = overrides;
        self
    }

    /// Uses this namespace by default instead of the context's.
    pub fn namespace(mut self, name: impl Into<String>) -> Self {
        self.choices.namespace = Some(name.into());
        self
    }

    /// Acts as another user.
    pub fn impersonate(mut self, user: impl Into<String>) -> Self {
        self.choices.impersonation.user = user.into();
        self
    }

    /// Adds a group to the [impersonated](Self::impersonate) user.
    pub fn impersonate_group(mut self, group: impl Into<String>) -> Self {
        self.choices.impersonation.groups.push(group.into());
        self
    }

    /// Gives the [impersonated](Self::impersonate) user a uid.
    pub fn impersonate_uid(mut self, uid: impl Into<String>) -> Self {
        self.choices.impersonation.uid = uid.into();
        self
    }

    /// Bounds each request, with its retries; a minute by default. Of a stream it bounds only the opening.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings.timeout = timeout;
        self
    }

    /// Bounds how often a request is repeated; by default three times, or ten while the server asks for it with
    /// `Retry-After`. A read is repeated after a broken connection, a 429 or a 5xx. A write is repeated only if it
    /// cannot have happened: after a failure to connect, a 429, or a 500 or 503 with `Retry-After`.
    pub fn retries(mut self, retries: u32) -> Self {
        self.settings.set_retries(retries);
        self
    }

    /// Probes a quiet connection this often; every five seconds by default. The probes keep a watch, a followed log or
    /// a command open behind a load balancer, and six that go unanswered end it with an error.
    pub fn keep_alive(mut self, interval: Duration) -> Self {
        self.settings.keep_alive = Some(KeepAlive { interval: interval.clamp(Duration::from_millis(1), DAY) });
        self
    }

    /// Receives the text of each warning from the server. By default they are logged with `tracing`.
    pub fn on_warning(mut self, handler: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.settings.on_warning = Arc::new(handler);
        self
    }

    /// Keeps what discovery finds in this folder for six hours, so that short-lived programs share it.
    pub fn cache_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.cache_dir = Some(folder.into());
        self
    }

    /// Loads the configuration. It makes no request, and runs no credential plugin before the first.
    pub async fn connect(self) -> Result<Client> {
        self.connect_in(&Environment::of_process())
    }

    /// Uses an existing transport instead of a kubeconfig. Build it with `Config::default_retry` off, or it will
    /// itself repeat writes that may have happened.
    pub fn over(self, transport: kube::Client) -> Client {
        let Choices { namespace, impersonation, .. } = self.choices;
        let namespace = namespace.unwrap_or_else(|| transport.default_namespace().into());
        let transport = transport::stack(transport::from_kube(transport), impersonation);
        client(transport, namespace, None, self.settings, Cache::new(None))
    }

    /// Uses an embedded cluster instead of a kubeconfig, as its administrator.
    #[cfg(feature = "cluster")]
    pub fn embedded(self, cluster: &kubeloom_cluster::Cluster) -> Client {
        self.embedded_as(cluster, kubeloom_cluster::User::admin())
    }

    /// Uses an embedded cluster instead of a kubeconfig, as `user`.
    #[cfg(feature = "cluster")]
    pub fn embedded_as(self, cluster: &kubeloom_cluster::Cluster, user: kubeloom_cluster::User) -> Client {
        self.served_by(cluster.service_as(user))
    }

    #[cfg(feature = "cluster")]
    pub(crate) fn served_by(mut self, service: kubeloom_cluster::Service) -> Client {
        let (namespace, clock) = (service.user().namespace().unwrap_or("default").to_owned(), service.clone());
        self.settings.keep_alive = None;
        self.settings.clock = Arc::new(move || clock.now());
        self.over(kube::Client::new(service, namespace))
    }

    pub(crate) fn connect_in(self, environment: &Environment) -> Result<Client> {
        let Config { route, credentials, impersonation, namespace } = self.choices.resolve(environment)?;
        let server = route.server.to_string();
        let carrier = network::carrier(route, self.settings.keep_alive.unwrap_or_default());
        let transport = credentials.layer()?.layer(transport::stack(carrier, impersonation));
        let discovery = Cache::new(self.cache_dir.as_deref().map(|folder| (folder, server.as_str())));
        Ok(client(transport, namespace, Some(server), self.settings, discovery))
    }
}

fn client(
    transport: Transport,
    namespace: String,
    server: Option<String>,
    settings: Settings,
    discovery: Cache,
) -> Client {
    let runtime = Handle::try_current().ok();
    let connection = Arc::new(Connection { transport, server, settings });
    Client(Arc::new(Shared { connection, namespace, discovery, runtime }))
}
