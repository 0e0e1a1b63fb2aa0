//! What an RBAC rule allows, and whether it covers another.

use compact_str::CompactString;
use serde::{Deserialize, Deserializer, Serialize};

/// A rule multiplies its lists out. Rules that give more [grants](Grant) than this are not compared.
pub const MOST_GRANTS: usize = 100_000;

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

/// One verb on one resource, object or path. Any part may be a wildcard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the fields are those of a rule, in the singular")]
pub enum Grant<'a> {
    /// Without a `name`, it is for every object.
    Resource {
        verb: &'a str,
        group: &'a str,
        resource: &'a str,
        name: Option<&'a str>,
    },
    Path {
        verb: &'a str,
        path: &'a str,
    },
}

/// An entry of a role's `rules`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[expect(missing_docs, reason = "the fields are those of a PolicyRule")]
pub struct Rule {
    #[serde(deserialize_with = "or_empty")]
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
    /// Whether it lets a request through.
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

    /// What it gives, in the order in which upstream splits a rule.
    pub fn grants(&self) -> impl Iterator<Item = Grant<'_>> {
        let names = || self.names.iter().map(|name| Some(name.as_str())).chain(self.names.is_empty().then_some(None));
        let on_resource = move |group, resource| {
            self.verbs
                .iter()
                .flat_map(move |verb| names().map(move |name| Grant::Resource { verb, group, resource, name }))
        };
        let resources = self.groups.iter().flat_map(move |group| {
            self.resources.iter().flat_map(move |resource| on_resource(group.as_str(), resource.as_str()))
        });
        resources.chain(self.paths.iter().flat_map(|path| self.verbs.iter().map(|verb| Grant::Path { verb, path })))
    }

    /// Whether it gives at least as much as `grant`.
    pub fn covers(&self, grant: Grant<'_>) -> bool {
        match grant {
            Grant::Path { verb, path } => self.allows_path(verb, path),
            Grant::Resource { verb, group, resource, name } => {
                let parts = resource.split_once('/').filter(|(_, child)| !child.is_empty());
                let (parent, child) = parts.unwrap_or((resource, ""));
                self.allows_verb(verb)
                    && self.allows_group(group)
                    && self.allows_resource(parent, child)
                    && (self.names.is_empty() || self.names.iter().any(|own| Some(own.as_str()) == name))
            }
        }
    }

    /// Whether `rules` give more than [`MOST_GRANTS`].
    pub fn are_vast(rules: &[Self]) -> bool {
        let grants = |rule: &Self| {
            let lists = [rule.groups.len(), rule.resources.len(), rule.names.len().max(1)];
            let objects = lists.into_iter().fold(1, usize::saturating_mul);
            objects.saturating_add(rule.paths.len()).saturating_mul(rule.verbs.len().max(1))
        };
        rules.iter().map(grants).fold(0, usize::saturating_add) > MOST_GRANTS
    }

    fn allows_verb(&self, verb: &str) -> bool {
        lists(&self.verbs, verb)
    }

    fn allows_group(&self, group: &str) -> bool {
        lists(&self.groups, group)
    }

    fn allows_resource(&self, resource: &str, subresource: &str) -> bool {
        self.resources.iter().any(|own| match (own.split_once('/'), subresource) {
            _ if own == "*" => true,
            (_, "") => own == resource,
            (Some((parent, child)), _) => child == subresource && (parent == "*" || parent == resource),
            (None, _) => false,
        })
    }

    fn allows_path(&self, verb: &str, path: &str) -> bool {
        let covers =
            |own: &CompactString| own == path || (own.ends_with('*') && path.starts_with(own.trim_end_matches('*')));
        self.allows_verb(verb) && self.paths.iter().any(covers)
    }
}

impl From<Grant<'_>> for Rule {
    fn from(grant: Grant<'_>) -> Self {
        let only = |word: &str| vec![word.into()];
        match grant {
            Grant::Path { verb, path } => Self { verbs: only(verb), paths: only(path), ..Self::default() },
            Grant::Resource { verb, group, resource, name } => Self {
                verbs: only(verb),
                groups: only(group),
                resources: only(resource),
                names: name.map(only).unwrap_or_default(),
                paths: Vec::new(),
            },
        }
    }
}

/// Reads a list that Go writes as null when it is empty, as it does a role's `rules` and a rule's `verbs`.
pub fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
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
