//! The client: a connection, its settings, and the way to every handle.

mod builder;
mod builtin;

use std::fmt;
use std::sync::Arc;

pub use builder::ClientBuilder;

use crate::discovery::Cache;
use crate::transport::{self, Settings, Transport};
use crate::{Kind, Request, ResourceInfo, Resources, Result};

/// A connection to one cluster. Clones are cheap, and share connections and what discovery has found.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    transport: Transport,
    namespace: String,
    server: Option<String>,
    settings: Settings,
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
        self.0.server.as_deref()
    }

    /// The objects of a Rust type: one of `k8s_openapi`, or one with `#[derive(CustomResource)]`. Requests go to the
    /// type's own group and version, with no discovery.
    pub fn resources<K>(&self) -> Resources<K>
    where
        K: Kind + kube::Resource<DynamicType = (), Scope: 'static>,
    {
        use std::any::TypeId;
        let mut resource = ResourceInfo::new(&K::group(&()), &K::version(&()), &K::kind(&()), &K::plural(&()));
        resource.namespaced = TypeId::of::<K::Scope>() == TypeId::of::<kube::core::NamespaceResourceScope>();
        Resources::new(self.clone(), resource)
    }

    /// A request to any path, which may have a query and is sent as written.
    ///
    /// ```no_run
    /// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
    /// let version: serde_json::Value = client.request(kubeloom::Method::GET, "/version").json().await?;
    /// # Ok(()) }
    /// ```
    pub fn request(&self, method: http::Method, path: impl Into<String>) -> Request {
        Request::new(self.clone(), method, path.into())
    }

    /// The same connection and settings, with another handler for warnings and no memory of discovery.
    pub(crate) fn warning_to(&self, handler: impl Fn(&str) + Send + Sync + 'static) -> Self {
        let Shared { transport, namespace, server, settings, runtime, .. } = &*self.0;
        let settings = Settings { on_warning: Arc::new(handler), ..*settings };
        Self(Arc::new(Shared {
            transport: transport.clone(),
            namespace: namespace.clone(),
            server: server.clone(),
            runtime: runtime.clone(),
            settings,
            discovery: Cache::new(None),
        }))
    }

    pub(crate) fn transport(&self) -> &Transport {
        &self.0.transport
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub(crate) fn discovery_cache(&self) -> &Cache {
        &self.0.discovery
    }
}

/// The same connection, for `kube::Api` and `kube::runtime`. Their requests get this client's credentials, timeout,
/// retries and handler of warnings.
impl From<Client> for kube::Client {
    fn from(client: Client) -> Self {
        let Shared { transport, namespace, settings, runtime, .. } = &*client.0;
        let _entered = runtime.as_ref().map(tokio::runtime::Handle::enter);
        transport::to_kube(transport.clone(), settings.clone(), namespace)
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
