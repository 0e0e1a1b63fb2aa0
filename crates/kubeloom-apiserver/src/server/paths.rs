//! The paths that name no resource: discovery, OpenAPI, OpenID, version, health and metrics.

use http::StatusCode;
use http::header::{ACCEPT, CONTENT_TYPE, HeaderValue};
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::value::{Map, Value, json};
use kubeloom_store::Store;

use super::accept::{self, Offer};
use super::encoding::Encoding;
use super::reply::{self, Reply};
use super::{ApiServer, Body, Request, discovery, openapi, openid};
use crate::catalog::Catalog;

const AGGREGATED_JSON: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
const AGGREGATED_PROTOBUF: &str =
    "application/vnd.kubernetes.protobuf;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
const FIXED_PATHS: [&str; 11] = [
    openid::CONFIGURATION_PATH,
    openid::KEY_SET_PATH,
    "/api",
    "/apis",
    "/healthz",
    "/livez",
    "/metrics",
    "/openapi/v2",
    "/openapi/v3",
    "/readyz",
    "/version",
];

pub fn answer(server: &ApiServer, request: &Request<'_>) -> Result<Reply, Status> {
    match find(server, request) {
        Some(answer) if matches!(request.info.verb, "get" | "head") => answer,
        Some(_) => Err(reply::no_such_method()),
        None => match request.info.path.split('/').collect::<Vec<_>>()[..] {
            ["", "api", ..] => reply::not_served_in(""),
            ["", "apis", group, _, ..] => reply::not_served_in(group),
            _ => Ok(reply::no_such_page()),
        },
    }
}

fn find(server: &ApiServer, request: &Request<'_>) -> Option<Result<Reply, Status>> {
    let parts: Vec<_> = request.info.path.trim_matches('/').splitn(6, '/').collect();
    if let ["healthz" | "livez" | "readyz"] | ["healthz" | "livez" | "readyz", "ping"] = parts.as_slice() {
        return Some(Ok(reply::text(StatusCode::OK, "ok")));
    }
    let (catalog, accept) = (&*server.registry.catalog(), request.header(ACCEPT));
    let store = &server.registry.store;
    let in_json = |document: Value| Ok(reply::json(StatusCode::OK, &document));
    let negotiated = |document: Value| {
        reply::object(StatusCode::OK, accept::plain(accept).ok_or_else(accept::not_acceptable)?, &document)
    };
    Some(match parts.as_slice() {
        [root @ ("api" | "apis")] => match aggregated_in(accept) {
            Some(encoding) => aggregated(catalog, *root == "api", &request.stale_groups, encoding),
            None if *root == "api" => negotiated(discovery::core_versions()),
            None => negotiated(discovery::group_list(catalog)),
        },
        ["api", version] => negotiated(discovery::resource_list(catalog, "", version)?),
        ["apis", group] => negotiated(discovery::group(catalog, group)?),
        ["apis", group, version] => negotiated(discovery::resource_list(catalog, group, version)?),
        [".well-known", "openid-configuration"] => openid::configuration(&server.keys, request)?,
        ["openid", "v1", "jwks"] => openid::key_set(&server.keys, request)?,
        ["metrics"] => Ok(server.metrics.reply()),
        ["openapi", "v2"] => openapi_v2(catalog, store, accept),
        ["openapi", "v3"] => in_json(openapi_index(catalog)),
        ["openapi", "v3", "api", version] => Ok(openapi::v3(catalog, store, "", version)?),
        ["openapi", "v3", "apis", group, version] => Ok(openapi::v3(catalog, store, group, version)?),
        ["version"] if Offer::all(accept).iter().any(is_json) => in_json(version()),
        ["version"] => Err(reply::only_as(reply::JSON)),
        [""] => {
            let served = version_paths(catalog).map(|path| format!("/{path}"));
            let mut paths: Vec<_> = served.chain(FIXED_PATHS.map(String::from)).collect();
            paths.sort();
            in_json(json!({"paths": paths}))
        }
        _ => return None,
    })
}

/// The encoding of aggregated discovery, if `accept` prefers that to the older form.
pub fn aggregated_in(accept: &str) -> Option<Encoding> {
    let understood = |offer: &Offer<'_>| match (offer.encoding()?, offer.target()) {
        (encoding, ["apidiscovery.k8s.io", "v2", "APIGroupDiscoveryList"]) => Some(Some(encoding)),
        (_, ["", "", ""]) => Some(None),
        _ => None,
    };
    Offer::all(accept).iter().find_map(understood)?
}

fn aggregated(catalog: &Catalog, core: bool, stale_groups: &[String], encoding: Encoding) -> Result<Reply, Status> {
    let document = discovery::aggregated(catalog, core, |group| stale_groups.iter().any(|stale| stale == group));
    let content_type = match encoding {
        Encoding::Json => AGGREGATED_JSON,
        Encoding::Protobuf => AGGREGATED_PROTOBUF,
    };
    let mut reply = reply::object(StatusCode::OK, encoding, &document)?;
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    Ok(reply)
}

fn is_json(offer: &Offer<'_>) -> bool {
    offer.content_type() == Some(reply::JSON)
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

fn openapi_v2(catalog: &Catalog, store: &Store, accept: &str) -> Result<Reply, Status> {
    let offers = Offer::all(accept);
    if accept.contains("proto-openapi") && !offers.first().is_some_and(is_json) {
        // kubectl reads this for `kind: List` files. An empty protobuf document sends it on to version 3.
        return Ok(reply::new(StatusCode::OK, "application/octet-stream", Body::whole("")));
    }
    if !offers.iter().any(is_json) {
        return Err(Status::new(Reason::NotAcceptable, "this document is served as application/json"));
    }
    Ok(openapi::v2(catalog, store))
}

fn openapi_index(catalog: &Catalog) -> Value {
    let entry = |path: String| (path.clone(), json!({"serverRelativeURL": format!("/openapi/v3/{path}")}));
    json!({"paths": version_paths(catalog).map(entry).collect::<Map>()})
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
