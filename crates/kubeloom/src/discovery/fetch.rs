//! Reads discovery documents: aggregated where the server has them, and otherwise one for each group and version.

use std::sync::Arc;
use std::time::Duration;

use futures_util::TryFutureExt;
use futures_util::future::{join_all, try_join};
use http::Method;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIGroup, APIResource, APIResourceList};
use kube::client::{APIGroupDiscovery, APIResourceDiscovery};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::resolver::{Discovery, State, Version, is_standard};
use crate::request::{Connection, JSON, version_path};
use crate::{Error, ErrorKind, Request, ResourceInfo, Result, SubresourceInfo};

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
                          application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

/// How long an add-on's group may hold up a search through all groups.
const PATIENCE: Duration = Duration::from_secs(3);

/// The answer at `/api` or `/apis`. A server that lacks the aggregated form sends a legacy one without complaint.
#[derive(Deserialize)]
#[serde(tag = "kind")]
enum Index {
    #[serde(rename = "APIGroupDiscoveryList")]
    Aggregated { items: Option<Vec<APIGroupDiscovery>> },
    #[serde(rename = "APIVersions")]
    Core {
        #[serde(default)]
        versions: Vec<String>,
    },
    #[serde(rename = "APIGroupList")]
    Groups {
        #[serde(default)]
        groups: Vec<APIGroup>,
    },
}

/// Every group and version, with their resources if the server sends those along.
pub(super) async fn index(connection: &Arc<Connection>) -> Result<Discovery> {
    let get = |path| connection.request(Method::GET, path).accept(AGGREGATED).decode(document::<Index>);
    // A server of add-on groups alone has no core group.
    let core = get("/api").or_else(async |error| match error.kind() {
        ErrorKind::Unserved => Ok(Index::Core { versions: vec![] }),
        _ => Err(error),
    });
    let (core, groups) = try_join(core, get("/apis")).await?;
    Ok(Discovery { versions: [core, groups].into_iter().flat_map(Index::into_versions).collect() })
}

/// Reads the wanted versions side by side. One that fails is marked unavailable, and troubles no other.
pub(super) async fn complete(
    connection: &Arc<Connection>,
    mut discovery: Arc<Discovery>,
    wanted: impl Fn(&Version) -> bool,
) -> Arc<Discovery> {
    if discovery.versions.iter().any(&wanted) {
        let versions = &mut Arc::make_mut(&mut discovery).versions;
        let reads: Vec<_> = versions.iter_mut().filter(|it| wanted(it)).map(|it| read_into(connection, it)).collect();
        join_all(reads).await;
    }
    discovery
}

async fn read_into(connection: &Arc<Connection>, entry: &mut Version) {
    let read = async {
        let mut request = request(connection, &entry.group, &entry.version)?;
        if !is_standard(&entry.group) {
            request = request.retries(0).timeout(PATIENCE.min(connection.settings.timeout));
        }
        Ok::<_, Error>(from_legacy(&entry.group, &entry.version, request.decode(document).await?))
    };
    match read.await {
        Ok(resources) => (entry.state, entry.resources) = (State::Current, resources),
        Err(error) if error.kind() == ErrorKind::Unserved => entry.state = State::Current,
        Err(error) => {
            tracing::debug!(%error, "an API group is unavailable");
            entry.state = State::Unavailable;
        }
    }
}

/// The resources of one version of one group.
pub(super) async fn version(connection: &Arc<Connection>, group: &str, version: &str) -> Result<Vec<ResourceInfo>> {
    Ok(from_legacy(group, version, request(connection, group, version)?.decode(document).await?))
}

fn request(connection: &Arc<Connection>, group: &str, version: &str) -> Result<Request> {
    Ok(connection.request(Method::GET, version_path(group, version)?).accept(JSON))
}

/// Go writes an empty list as null, and reads any null as absent.
fn document<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    fn drop_nulls(value: &mut Value) {
        match value {
            Value::Object(fields) => fields.retain(|_, field| {
                drop_nulls(field);
                !field.is_null()
            }),
            Value::Array(items) => items.iter_mut().for_each(drop_nulls),
            _ => {}
        }
    }
    let mut value = serde_json::from_slice(body).map_err(Error::undecodable)?;
    drop_nulls(&mut value);
    serde_json::from_value(value).map_err(Error::undecodable)
}

impl Index {
    fn into_versions(self) -> Vec<Version> {
        let unread =
            |group: &str, version| Version { group: group.into(), version, state: State::Unread, resources: vec![] };
        match self {
            Self::Aggregated { items } => items.into_iter().flatten().flat_map(aggregated_versions).collect(),
            Self::Core { versions } => versions.into_iter().map(|version| unread("", version)).collect(),
            Self::Groups { groups } => (groups.into_iter())
                .flat_map(|APIGroup { name, mut versions, preferred_version, .. }| {
                    versions.sort_by_key(|version| Some(version) != preferred_version.as_ref());
                    versions.into_iter().map(move |it| unread(&name, it.version))
                })
                .collect(),
        }
    }
}

fn aggregated_versions(group: APIGroupDiscovery) -> impl Iterator<Item = Version> {
    let name = group.metadata.and_then(|metadata| metadata.name).unwrap_or_default();
    group.versions.into_iter().map(move |listed| {
        let version = listed.version.unwrap_or_default();
        let state = if listed.freshness.as_deref() == Some("Stale") { State::Unavailable } else { State::Current };
        let resources = listed.resources.into_iter().filter_map(|it| from_aggregated(&name, &version, it)).collect();
        Version { group: name.clone(), version, state, resources }
    })
}

/// `None` for an entry that exists only to hold subresources.
fn from_aggregated(group: &str, version: &str, resource: APIResourceDiscovery) -> Option<ResourceInfo> {
    let subresources = resource.subresources.into_iter().filter_map(|subresource| {
        let kind = subresource.response_kind?;
        // A kind of the resource's own group and version may leave both out.
        let (group, version) = match kind.version.as_deref().filter(|version| !version.is_empty()) {
            Some(version) => (kind.group.as_deref().unwrap_or_default(), version),
            None => (group, version),
        };
        Some(SubresourceInfo::new(&subresource.subresource?, group, version, &kind.kind?, subresource.verbs))
    });
    let kind = resource.response_kind?.kind.filter(|kind| !kind.is_empty())?;
    let mut info = ResourceInfo::new(group, version, &kind, &resource.resource?);
    info.singular = resource.singular_resource.unwrap_or_default();
    info.namespaced = resource.scope.as_deref() == Some("Namespaced");
    info.verbs = resource.verbs;
    info.short_names = resource.short_names;
    info.categories = resource.categories;
    info.subresources = subresources.collect();
    Some(info)
}

/// The legacy list has subresources beside their parents, as `pods/log`.
fn from_legacy(group: &str, version: &str, list: APIResourceList) -> Vec<ResourceInfo> {
    let (children, parents): (Vec<_>, Vec<_>) = list.resources.into_iter().partition(|it| it.name.contains('/'));
    let subresource = |parent: &str, child: &APIResource| {
        let name = child.name.strip_prefix(parent)?.strip_prefix('/')?;
        let (group, version) = match child.version.as_deref() {
            Some(version) => (child.group.as_deref().unwrap_or_default(), version),
            None => (group, version),
        };
        Some(SubresourceInfo::new(name, group, version, &child.kind, child.verbs.clone()))
    };
    let resource = |parent: APIResource| {
        let mut info = ResourceInfo::new(group, version, &parent.kind, &parent.name);
        info.singular = parent.singular_name;
        info.namespaced = parent.namespaced;
        info.verbs = parent.verbs;
        info.short_names = parent.short_names.unwrap_or_default();
        info.categories = parent.categories.unwrap_or_default();
        info.subresources = children.iter().filter_map(|child| subresource(&parent.name, child)).collect();
        info
    };
    parents.into_iter().map(resource).collect()
}
