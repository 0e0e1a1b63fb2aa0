//! `apiserver_request_total`, with upstream's labels, in Prometheus's text format.

use std::fmt::Write;

use compact_str::CompactString;
use foldhash::HashMap;
use http::StatusCode;
use http::header::{ACCEPT, CONTENT_TYPE};
use parking_lot::Mutex;

use super::accept::media_type;
use super::paths::aggregated_in;
use super::reply::{self, Reply};
use super::request_info::RequestInfo;
use super::{Body, Request};
use crate::catalog::Catalog;
use crate::registry::Registry;

/// Only what is served is counted, but CRDs may come and go without end. Series past this many are left out.
const MAX_SERIES: usize = 50_000;

const HEADING: &str = "\
# HELP apiserver_request_total [STABLE] How many requests the API server has answered, by what they asked and the code.
# TYPE apiserver_request_total counter
";

/// How many requests of each sort have been answered.
#[derive(Default)]
pub struct Metrics(Mutex<HashMap<Labels, u64>>);

/// Each value is a fixed word or a name from the catalog, which Rust and Prometheus quote alike.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Labels {
    code: u16,
    component: &'static str,
    dry_run: &'static str,
    group: CompactString,
    resource: CompactString,
    scope: &'static str,
    subresource: CompactString,
    verb: &'static str,
    version: CompactString,
}

impl Metrics {
    /// Counts a request that was authorized. As upstream, one for a path or a method that is not served has no series.
    pub fn count(&self, registry: &Registry, request: &Request<'_>, code: StatusCode) {
        let labels = match request.info.resource {
            _ if code == StatusCode::METHOD_NOT_ALLOWED => None,
            "" => Labels::of_path(request),
            _ => Labels::of_resource(&registry.catalog(), request),
        };
        if let Some(labels) = labels {
            self.add(Labels { code: code.as_u16(), ..labels });
        }
    }

    fn add(&self, labels: Labels) {
        let mut series = self.0.lock();
        if let Some(count) = series.get_mut(&labels) {
            *count += 1;
        } else if series.len() < MAX_SERIES {
            series.insert(labels, 1);
        }
    }

    pub(super) fn reply(&self) -> Reply {
        let mut series: Vec<_> = self.0.lock().clone().into_iter().collect();
        series.sort_unstable();
        let mut text = HEADING.to_owned();
        for (Labels { code, component, dry_run, group, resource, scope, subresource, verb, version }, count) in series {
            // Writing to a String cannot fail.
            let _ = writeln!(
                text,
                "apiserver_request_total{{code=\"{code}\",component={component:?},dry_run={dry_run:?},group={group:?},\
                 resource={resource:?},scope={scope:?},subresource={subresource:?},verb={verb:?},version={version:?}}} {count}"
            );
        }
        reply::new(StatusCode::OK, "text/plain; version=0.0.4; charset=utf-8", Body::whole(text))
    }
}

impl Labels {
    fn of_resource(catalog: &Catalog, request: &Request<'_>) -> Option<Self> {
        let RequestInfo { verb, group, version, namespace, resource, name, subresource, .. } = request.info;
        let served = catalog.route(group, version, resource)?;
        if !subresource.is_empty() {
            served.subresource(subresource)?;
        }
        let scope = match (name, namespace) {
            _ if verb == "create" => "resource",
            ("", "") => "cluster",
            ("", _) => "namespace",
            _ => "resource",
        };
        let verb = match verb {
            _ if matches!(subresource, "attach" | "exec" | "log" | "portforward" | "proxy") => "CONNECT",
            "get" => "GET",
            "list" => "LIST",
            "watch" => "WATCH",
            "create" => "POST",
            "update" => "PUT",
            "patch" if media_type(request.header(CONTENT_TYPE)) == "application/apply-patch+yaml" => "APPLY",
            "patch" => "PATCH",
            "delete" | "deletecollection" => "DELETE",
            _ => return None,
        };
        let dry_run = match request.query.get("dryRun") {
            None => "",
            Some(_) if request.query.all("dryRun").all(|value| value == "All") => "All",
            Some(_) => "invalid",
        };
        let [group, resource, subresource, version] = [group, resource, subresource, version].map(CompactString::from);
        Some(Self { code: 0, component: "apiserver", dry_run, group, resource, scope, subresource, verb, version })
    }

    /// Upstream counts only these of the paths that name no resource.
    fn of_path(request: &Request<'_>) -> Option<Self> {
        let info = &request.info;
        let (component, path) = match info.path {
            path @ ("/healthz" | "/livez" | "/readyz") => ("", path),
            path @ ("/api" | "/apis") if aggregated_in(request.header(ACCEPT)).is_some() => ("apiserver", &path[1..]),
            "/openapi/v3" => ("", "openapi/v3"),
            path if path.starts_with("/openapi/v3/") => ("", "openapi/v3/"),
            _ => return None,
        };
        (info.verb == "get").then(|| Self { component, subresource: path.into(), verb: "GET", ..Self::default() })
    }
}

#[cfg(test)]
mod tests {
    use compact_str::ToCompactString;

    use super::*;

    #[test]
    fn past_the_limit_only_known_series_are_counted() {
        let metrics = Metrics::default();
        let labels = |index: usize| Labels { resource: index.to_compact_string(), ..Labels::default() };
        (0..=MAX_SERIES).chain([0]).for_each(|index| metrics.add(labels(index)));
        let series = metrics.0.lock();
        assert_eq!((series.len(), series[&labels(0)]), (MAX_SERIES, 2));
    }
}
