//! The client: a connection, its settings, and what discovery has found. The modules above add its handles and verbs.

mod builder;

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;

pub use builder::ClientBuilder;

use crate::discovery::{self, Cache};
use crate::request::Connection;
use crate::transport::{self, Settings};
use crate::{Discovery, Request, ResourceInfo, Result};

/// A connection to one cluster. Clones are cheap, and share connections and what discovery has found.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    connection: Arc<Connection>,
    namespace: String,
    discovery: Cache,
    /// Where a `kube::Client` made from this one starts its task.
    runtime: Option<tokio::runtime::Handle>,
}

impl Client {
    /// Connects as kubectl does: by the files that `KUBECONFIG` lists, or `~/.kube/config`, or else as the pod's
    /// service account. It makes no request.
    pub async fn connect() -> Result<Self> {
        Self::builder().connect().await
    }

    /// Connects to an embedded cluster as its administrator, in process and with no socket.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let cluster = kubeloom::cluster::Cluster::start().await?;
    /// let client = kubeloom::Client::embedded(&cluster);
    /// assert!(client.namespaces().named("default").exists().await?);
    /// # Ok(()) }
    /// ```
    #[cfg(feature = "cluster")]
    pub fn embedded(cluster: &kubeloom_cluster::Cluster) -> Self {
        Self::builder().embedded(cluster)
    }

    /// Connects to an embedded cluster as `user`, who has the rights that RBAC gives. A service account starts in its own
    /// namespace.
    #[cfg(feature = "cluster")]
    pub fn embedded_as(cluster: &kubeloom_cluster::Cluster, user: kubeloom_cluster::User) -> Self {
        Self::builder().embedded_as(cluster, user)
    }

    /// Starts a client with other settings than the defaults.
    pub fn builder() -> ClientBuilder {
        ClientBuilder::default()
    }

    /// The namespace of handles that are given no other.
    pub fn namespace(&self) -> &str {
        &self.0.namespace
    }

    /// The server's URL, unless the client was made from another transport.
    pub fn server(&self) -> Option<&str> {
        self.0.connection.server.as_deref()
    }

    /// The time to compare with the timestamps of objects, and to write into them. It is the machine's, or that of an
    /// embedded cluster, which a test may have moved.
    pub fn now(&self) -> Timestamp {
        (self.settings().clock)().try_into().unwrap_or(Timestamp::MAX)
    }

    /// A request to any path, which may have a query and is sent as written.
    ///
    /// ```no_run
    /// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
    /// let version: serde_json::Value = client.request(kubeloom::Method::GET, "/version").json().await?;
    /// # Ok(()) }
    /// ```
    pub fn request(&self, method: http::Method, path: impl Into<String>) -> Request {
        self.0.connection.request(method, path)
    }

    /// Everything that the server serves, asked afresh. Groups that do not answer are listed as
    /// [unavailable](Discovery::unavailable).
    pub async fn discover(&self) -> Result<Arc<Discovery>> {
        discovery::everything(&self.0.connection, &self.0.discovery).await
    }

    /// Like [`discover`](Self::discover), but from the cache if that has an answer, which may be out of date.
    pub async fn discover_cached(&self) -> Result<Arc<Discovery>> {
        discovery::remembered(&self.0.connection, &self.0.discovery).await
    }

    /// As much of discovery as it takes to look up `name`, be it a resource's or a category's. What is cached is used
    /// if it knows the name, and is otherwise refreshed, once.
    pub async fn discovery_of(&self, name: &str) -> Result<Arc<Discovery>> {
        discovery::of_name(&self.0.connection, &self.0.discovery, name).await
    }

    pub(crate) async fn resource_of_kind(&self, api_version: &str, kind: &str) -> Result<ResourceInfo> {
        discovery::of_kind(&self.0.connection, &self.0.discovery, api_version, kind).await
    }

    /// The same connection and settings, with another handler for warnings and no memory of discovery.
    pub(crate) fn warning_to(&self, handler: impl Fn(&str) + Send + Sync + 'static) -> Self {
        let Shared { connection, namespace, runtime, .. } = &*self.0;
        let Connection { transport, server, settings } = &**connection;
        let settings = Settings { on_warning: Arc::new(handler), ..settings.clone() };
        Self(Arc::new(Shared {
            connection: Arc::new(Connection { transport: transport.clone(), server: server.clone(), settings }),
            namespace: namespace.clone(),
            runtime: runtime.clone(),
            discovery: Cache::new(None),
        }))
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.0.connection.settings
    }
}

/// The same connection, for `kube::Api` and `kube::runtime`. Their requests get this client's credentials, timeout,
/// retries and handler of warnings.
impl From<Client> for kube::Client {
    fn from(client: Client) -> Self {
        let Shared { connection, namespace, runtime, .. } = &*client.0;
        let _entered = runtime.as_ref().map(tokio::runtime::Handle::enter);
        transport::to_kube(connection.transport.clone(), connection.settings.clone(), namespace)
    }
}

/// A client with the default settings. See [`ClientBuilder::over`].
impl From<kube::Client> for Client {
    fn from(transport: kube::Client) -> Self {
        Self::builder().over(transport)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("server", &self.server()).field("namespace", &self.namespace()).finish()
    }
}
