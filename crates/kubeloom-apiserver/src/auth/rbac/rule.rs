//! What a policy rule allows.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

/// What a request wants to do. Without a `resource` it is a request for `path`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the fields are those of a SubjectAccessReview")]
pub struct Access<'a> {
    pub verb: &'a str,
    pub group: &'a str,
    pub version: &'a str,
    pub resource: &'a str,
    pub subresource: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
    pub path: &'a str,
}

/// An entry of a role's `rules`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Rule {
    #[serde(deserialize_with = "super::or_empty")]
    pub verbs: Vec<CompactString>,
    #[serde(rename = "apiGroups", skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<CompactString>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<CompactString>,
    #[serde(rename = "resourceNames", skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<CompactString>,
    #[serde(rename = "nonResourceURLs", skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<CompactString>,
}

impl Rule {
    pub fn allows(&self, access: &Access<'_>) -> bool {
        if access.resource.is_empty() && !access.path.is_empty() {
            return self.allows_path(access.verb, access.path);
        }
        self.allows_verb(access.verb)
            && self.allows_group(access.group)
            && self.allows_resource(access.resource, access.subresource)
            && (self.names.is_empty() || self.names.iter().any(|name| name == access.name))
    }

    /// Shows `visit` each single permission that the rule gives in `namespace`.
    pub fn for_each_access(&self, namespace: &str, visit: impl Fn(&Access<'_>)) {
        let names = || self.names.iter().map(CompactString::as_str).chain(self.names.is_empty().then_some(""));
        for verb in &self.verbs {
            self.paths.iter().for_each(|path| visit(&Access { verb, path, ..Access::default() }));
            for (group, whole) in self.groups.iter().flat_map(|it| self.resources.iter().map(move |whole| (it, whole)))
            {
                let (resource, subresource) = whole.split_once('/').unwrap_or((whole, ""));
                let access = Access { verb, group, resource, subresource, namespace, ..Access::default() };
                names().for_each(|name| visit(&Access { name, ..access }));
            }
        }
    }

    pub fn allows_verb(&self, verb: &str) -> bool {
        lists(&self.verbs, verb)
    }

    pub fn allows_group(&self, group: &str) -> bool {
        lists(&self.groups, group)
    }

    pub fn allows_resource(&self, resource: &str, subresource: &str) -> bool {
        self.resources.iter().any(|own| match (own.split_once('/'), subresource) {
            _ if own == "*" => true,
            (_, "") => own == resource,
            (Some((parent, child)), _) => child == subresource && (parent == "*" || parent == resource),
            (None, _) => false,
        })
    }

    pub fn allows_path(&self, verb: &str, path: &str) -> bool {
        let covers =
            |own: &CompactString| own == path || (own.ends_with('*') && path.starts_with(own.trim_end_matches('*')));
        self.allows_verb(verb) && self.paths.iter().any(covers)
    }
}

fn lists(list: &[CompactString], wanted: &str) -> bool {
    list.iter().any(|item| item == "*" || item == wanted)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn resources_match_by_name_and_wildcard() {
        let cases = [
            ("pods", "pods", "", true),
            ("pods", "pods", "log", false),
            ("pods/log", "pods", "log", true),
            ("pods/log", "pods", "", false),
            ("pods/*", "pods", "log", false),
            ("*/scale", "deployments", "scale", true),
            ("*/scale", "deployments", "", false),
            ("*", "pods", "exec", true),
        ];
        for (own, resource, subresource, allowed) in cases {
            let rule = Rule::deserialize(json!({"verbs": ["get"], "apiGroups": [""], "resources": [own]})).unwrap();
            let access = Access { verb: "get", resource, subresource, ..Access::default() };
            assert_eq!(rule.allows(&access), allowed, "{own} for {resource}/{subresource}");
            assert!(!rule.allows(&Access { verb: "list", ..access }));
            assert!(!rule.allows(&Access { group: "apps", ..access }));
        }
    }

    #[test]
    fn paths_match_exactly_or_by_a_final_star() {
        let rule = Rule::deserialize(json!({"verbs": ["*"], "nonResourceURLs": ["/healthz", "/apis/*"]})).unwrap();
        for (path, allowed) in [("/healthz", true), ("/healthz/etcd", false), ("/apis/apps", true), ("/apis", false)] {
            assert_eq!(rule.allows(&Access { verb: "get", path, ..Access::default() }), allowed, "{path}");
        }
    }
}
