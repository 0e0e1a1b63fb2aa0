//! What a request's method and path ask for, before anything is known of what is served.

use http::Method;

use super::query::Query;
use crate::auth::Access;

/// A path, taken apart. Absent parts are empty; with no `resource` only `verb` and `path` are set.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[expect(missing_docs, reason = "the fields are upstream's own")]
pub struct RequestInfo<'a> {
    pub verb: &'a str,
    pub path: &'a str,
    pub group: &'a str,
    pub version: &'a str,
    pub namespace: &'a str,
    pub resource: &'a str,
    pub name: &'a str,
    pub subresource: &'a str,
    /// The path goes on after the subresource.
    pub overlong: bool,
}

impl<'a> RequestInfo<'a> {
    pub(super) fn parse(method: &Method, path: &'a str, query: &Query<'_>) -> Self {
        let parts: Vec<_> = path.trim_matches('/').splitn(10, '/').collect();
        let (group, version, rest) = match parts.as_slice() {
            ["api", version, rest @ ..] if !rest.is_empty() => ("", *version, rest),
            ["apis", group, version, rest @ ..] if !rest.is_empty() => (*group, *version, rest),
            _ => return Self { verb: plain_verb(method), path, ..Self::default() },
        };
        let (watching, rest) = match rest {
            ["watch", rest @ ..] if !rest.is_empty() => (true, rest),
            _ => (false, rest),
        };
        let (namespace, rest) = match rest {
            ["namespaces", name] | ["namespaces", name, "status" | "finalize", ..] => (*name, rest),
            ["namespaces", name, rest @ ..] => (*name, rest),
            _ => ("", rest),
        };
        let part = |index| rest.get(index).copied().unwrap_or_default();
        let (resource, name, subresource) = (part(0), part(1), part(2));
        let verb = match (plain_verb(method), name) {
            ("get" | "head", _) if watching => "watch",
            (_, _) if watching => "",
            ("get" | "head", "") if query.flag("watch") => "watch",
            ("get" | "head", "") => "list",
            ("get" | "head", _) => "get",
            ("post", _) => "create",
            ("put", _) => "update",
            ("patch", _) => "patch",
            ("delete", "") => "deletecollection",
            ("delete", _) => "delete",
            _ => "",
        };
        Self { verb, path, group, version, namespace, resource, name, subresource, overlong: rest.len() > 3 }
    }

    pub(super) fn access(&self) -> Access<'a> {
        let Self { verb, path, group, version, namespace, resource, name, subresource, overlong: _ } = *self;
        Access { verb, group, version, resource, subresource, namespace, name, path }
    }
}

fn plain_verb(method: &Method) -> &'static str {
    match *method {
        Method::GET => "get",
        Method::HEAD => "head",
        Method::POST => "post",
        Method::PUT => "put",
        Method::PATCH => "patch",
        Method::DELETE => "delete",
        Method::OPTIONS => "options",
        _ => "",
    }
}
