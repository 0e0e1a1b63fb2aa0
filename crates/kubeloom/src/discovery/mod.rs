//! From a name to a resource.
//!
//! [`Discovery`] holds what the server said and answers questions with no I/O. The functions here fetch no more of it
//! than a question needs, so a dead API group troubles only those who ask for it.

mod cache;
mod fetch;
mod resolver;

use std::sync::Arc;

pub(crate) use cache::Cache;
pub use resolver::Discovery;
use resolver::{Version, is_standard};

use crate::request::Connection;
use crate::{Error, ErrorKind, ResourceInfo, Result};

/// Whether a resource's objects live in namespaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Each object is in one namespace.
    Namespaced,
    /// Objects belong to the whole cluster.
    Cluster,
}

/// Everything that the server serves, asked afresh.
pub(crate) async fn everything(connection: &Arc<Connection>, cache: &Cache) -> Result<Arc<Discovery>> {
    let index = Arc::new(fetch::index(connection).await?);
    let discovery = fetch::complete(connection, index, Version::is_unread).await;
    cache.keep(&discovery);
    Ok(discovery)
}

/// Everything that the server served when it was last asked. Only the groups that were not read then are read now.
pub(crate) async fn remembered(connection: &Arc<Connection>, cache: &Cache) -> Result<Arc<Discovery>> {
    match cache.discovery() {
        Some(cached) => Ok(fetch::complete(connection, cached, Version::is_unread).await),
        None => everything(connection, cache).await,
    }
}

/// As much as it takes to look up `name`: what is cached if that knows the name, and otherwise a fresh answer.
pub(crate) async fn of_name(connection: &Arc<Connection>, cache: &Cache, name: &str) -> Result<Arc<Discovery>> {
    if let Some(cached) = cache.discovery() {
        let discovery = read_groups_for(connection, name, cached.clone()).await;
        if discovery.knows(name) {
            if !Arc::ptr_eq(&cached, &discovery) {
                cache.keep(&discovery);
            }
            return Ok(discovery);
        }
    }
    let discovery = read_groups_for(connection, name, Arc::new(fetch::index(connection).await?)).await;
    cache.keep(&discovery);
    Ok(discovery)
}

/// The resource of a kind in exactly this `apiVersion`.
pub(crate) async fn of_kind(
    connection: &Arc<Connection>,
    cache: &Cache,
    api_version: &str,
    kind: &str,
) -> Result<ResourceInfo> {
    if let Some(resource) = cache.kind(api_version, kind) {
        return Ok(resource);
    }
    let (group, version) = split_api_version(api_version);
    let resources = match fetch::version(connection, group, version).await {
        Err(error) if error.kind() == ErrorKind::Unserved => vec![],
        outcome => outcome?,
    };
    let resource = resources.iter().find(|resource| resource.kind == kind).cloned();
    cache.keep_version(api_version, resources);
    resource.ok_or_else(|| {
        Error::new(ErrorKind::Unserved, format!("no matches for kind {kind:?} in version {api_version:?}"))
            .with_hint("check the spelling, and that its CustomResourceDefinition is installed")
    })
}

/// Reads the groups that could serve `name`, where the index gave only their names. A standard group wins any tie, so
/// the others are left alone if one has the name.
async fn read_groups_for(connection: &Arc<Connection>, name: &str, discovery: Arc<Discovery>) -> Arc<Discovery> {
    let wanted = |version: &Version| version.is_unread() && version.could_serve(name);
    let discovery = fetch::complete(connection, discovery, |it| wanted(it) && is_standard(&it.group)).await;
    if discovery.candidates(name).first().is_some_and(|resource| is_standard(&resource.group)) {
        return discovery;
    }
    fetch::complete(connection, discovery, wanted).await
}

/// `jobs.batch`, or `pods`.
pub(crate) fn qualified_name(resource: &ResourceInfo) -> String {
    kubeloom_api::status::Qualified { name: &resource.plural, group: &resource.group }.to_string()
}

pub(crate) fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}
