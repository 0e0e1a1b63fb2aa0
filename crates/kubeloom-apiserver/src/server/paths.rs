//! The paths that name no resource: discovery, OpenAPI, version, health and metrics.

use http::StatusCode;
use http::header::{ACCEPT, CONTENT_TYPE, HeaderValue};
use kubeloom_api::openapi::{self, Schema};
use kubeloom_api::status::{Reason, Status};
use serde_json::{Map, Value, json};

use super::accept::Offer;
use super::reply::{self, Reply};
use super::{ApiServer, Body, Request, discovery};
use crate::catalog::{Catalog, Resource};

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
const FIXED_PATHS: [&str; 9] =
    ["/api", "/apis", "/healthz", "/livez", "/metrics", "/openapi/v2", "/openapi/v3", "/readyz", "/version"];

pub fn answer(server: &ApiServer, request: &Request<'_>) -> Result<Reply, Status> {
    match find(server, request) {
        Some(reply) if matches!(request.info.verb, "get" | "head") => Ok(reply),
        Some(_) => Err(reply::no_such_method()),
        None => Ok(match request.info.path.split('/').collect::<Vec<_>>()[..] {
            ["", "api", ..] => reply::not_served_in(""),
            ["", "apis", group, _, ..] => reply::not_served_in(group),
            _ => reply::no_such_page(),
        }),
    }
}

fn find(server: &ApiServer, request: &Request<'_>) -> Option<Reply> {
    let parts: Vec<_> = request.info.path.trim_matches('/').splitn(6, '/').collect();
    if let ["healthz" | "livez" | "readyz"] | ["healthz" | "livez" | "readyz", "ping"] = parts.as_slice() {
        return Some(reply::text(StatusCode::OK, "ok"));
    }
    let catalog = &*server.registry.catalog();
    let document = match parts.as_slice() {
        [root @ ("api" | "apis")] if wants_aggregated(request.header(ACCEPT)) => {
            let is_down = |group: &str| request.stale_groups.iter().any(|stale| stale == group);
            let mut reply = reply::json(StatusCode::OK, &discovery::aggregated(catalog, *root == "api", is_down));
            reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(AGGREGATED));
            return Some(reply);
        }
        ["metrics"] => return Some(server.metrics.reply()),
        ["openapi", "v2"] => return Some(openapi_v2(catalog, request.header(ACCEPT))),
        ["openapi", "v3"] => openapi_index(catalog),
        ["openapi", "v3", "api", version] => openapi_document(catalog, "", version)?,
        ["openapi", "v3", "apis", group, version] => openapi_document(catalog, group, version)?,
        ["api"] => discovery::core_versions(),
        ["api", version] => discovery::resource_list(catalog, "", version)?,
        ["apis"] => discovery::group_list(catalog),
        ["apis", group] => discovery::group(catalog, group)?,
        ["apis", group, version] => discovery::resource_list(catalog, group, version)?,
        ["version"] => version(),
        [""] => {
            let served = version_paths(catalog).map(|path| format!("/{path}"));
            let mut paths: Vec<_> = served.chain(FIXED_PATHS.map(String::from)).collect();
            paths.sort();
            json!({"paths": paths})
        }
        _ => return None,
    };
    Some(reply::json(StatusCode::OK, &document))
}

pub fn wants_aggregated(accept: &str) -> bool {
    let understood = |offer: &Offer<'_>| match offer.content_type().and(Some(offer.target()))? {
        ["apidiscovery.k8s.io", "v2", "APIGroupDiscoveryList"] => Some(true),
        ["", "", ""] => Some(false),
        _ => None,
    };
    Offer::all(accept).iter().find_map(understood).unwrap_or(false)
}

fn version() -> Value {
    json!({
        "major": "1",
        "minor": "34",
        "emulationMajor": "1",
        "emulationMinor": "34",
        "minCompatibilityMajor": "1",
        "minCompatibilityMinor": "33",
        "gitVersion": crate::KUBERNETES_VERSION,
        "gitCommit": "",
        "gitTreeState": "",
        "buildDate": "",
        "goVersion": "",
        "compiler": "rustc",
        "platform": platform(std::env::consts::OS, std::env::consts::ARCH),
    })
}

/// From Rust's names for a system and an architecture to Go's, which clients expect.
fn platform(os: &str, architecture: &str) -> String {
    let is_little_endian = cfg!(target_endian = "little");
    let architecture = match architecture {
        "x86_64" => "amd64",
        "x86" => "386",
        "aarch64" => "arm64",
        "loongarch64" => "loong64",
        "powerpc64" if is_little_endian => "ppc64le",
        "powerpc64" => "ppc64",
        same => same,
    };
    format!("{}/{architecture}", if os == "macos" { "darwin" } else { os })
}

/// Each served version's path, such as `apis/apps/v1`.
fn version_paths(catalog: &Catalog) -> impl Iterator<Item = String> {
    catalog.groups().iter().flat_map(|group| {
        group.versions.iter().map(|version| match group.name.as_str() {
            "" => format!("api/{version}"),
            name => format!("apis/{name}/{version}"),
        })
    })
}

fn openapi_v2(catalog: &Catalog, accept: &str) -> Reply {
    let is_json = |offer: &Offer<'_>| offer.content_type() == Some(reply::JSON);
    let offers = Offer::all(accept);
    if accept.contains("proto-openapi") && !offers.first().is_some_and(is_json) {
        // kubectl reads this for `kind: List` files. An empty protobuf document sends it on to version 3.
        return reply::new(StatusCode::OK, "application/octet-stream", Body::whole(""));
    }
    if !offers.iter().any(is_json) {
        return reply::failure(&Status::new(Reason::NotAcceptable, "this document is served as application/json"));
    }
    let resources = catalog.resources().iter().map(|it| (&it.info, schema_of(it), it.list_kind()));
    reply::json(StatusCode::OK, &openapi::swagger(&resources.collect::<Vec<_>>()))
}

fn openapi_index(catalog: &Catalog) -> Value {
    let entry = |path: String| (path.clone(), json!({"serverRelativeURL": format!("/openapi/v3/{path}")}));
    json!({"paths": version_paths(catalog).map(entry).collect::<Map<_, _>>()})
}

fn openapi_document(catalog: &Catalog, group: &str, version: &str) -> Option<Value> {
    let resources: Vec<_> =
        catalog.in_version(group, version).map(|resource| (&resource.info, schema_of(resource))).collect();
    (!resources.is_empty()).then(|| openapi::document(&resources))
}

fn schema_of(resource: &Resource) -> Schema<'_> {
    resource
        .custom
        .as_ref()
        .map_or(Schema::Builtin, |custom| Schema::Custom(&custom.version["schema"]["openAPIV3Schema"]))
}

#[cfg(test)]
mod tests {
    use super::platform;

    #[test]
    fn a_platform_has_gos_names() {
        assert_eq!(platform("linux", "x86_64"), "linux/amd64");
        assert_eq!(platform("macos", "aarch64"), "darwin/arm64");
        assert_eq!(platform("linux", "s390x"), "linux/s390x");
    }
}
