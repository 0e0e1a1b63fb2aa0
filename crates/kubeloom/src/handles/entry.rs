//! The ways from a client to a handle.

use crate::discovery::split_api_version;
use crate::{Client, Kind, Object, ResourceInfo, Resources, Result, Scope};

impl Client {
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

    /// The objects of the resource with this name, in any form that [`Discovery::candidates`](crate::Discovery::candidates) takes.
    ///
    /// ```no_run
    /// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
    /// for role in client.dynamic("clusterroles.rbac.authorization.k8s.io").await?.list().await? {
    ///     println!("{}: {}", role.name(), role["rules"]);
    /// }
    /// # Ok(()) }
    /// ```
    pub async fn dynamic(&self, name: &str) -> Result<Resources<Object>> {
        let resource = self.discovery_of(name).await?.resolve(name)?.clone();
        Ok(self.dynamic_for(resource))
    }

    /// The objects of a kind in exactly this `apiVersion`, as a manifest names them. No other group is consulted.
    pub async fn dynamic_kind(&self, api_version: &str, kind: &str) -> Result<Resources<Object>> {
        Ok(self.dynamic_for(self.resource_of_kind(api_version, kind).await?))
    }

    /// The objects at this `apiVersion` and plural, with no discovery at all.
    pub fn dynamic_at(&self, api_version: &str, plural: &str, scope: Scope) -> Resources<Object> {
        let (group, version) = split_api_version(api_version);
        let mut resource = ResourceInfo::new(group, version, "", plural);
        resource.namespaced = scope == Scope::Namespaced;
        self.dynamic_for(resource)
    }

    /// The objects of a resource that [`Discovery`](crate::Discovery) gave.
    pub fn dynamic_for(&self, resource: ResourceInfo) -> Resources<Object> {
        Resources::new(self.clone(), resource)
    }
}
