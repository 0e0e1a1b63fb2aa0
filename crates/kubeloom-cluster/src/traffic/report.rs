//! Needed rights, written as roles.

use std::fmt;
use std::sync::LazyLock;

use kubeloom_api::json::ValueExt;
use kubeloom_api::yaml;
use regex::Regex;
use serde_json::{Value, json};

use super::LoggedRequest;
use super::rights::Right;

/// How RBAC words a refusal. Only that tells the right, which is not the request's own if the request impersonates, or
/// is an apply that creates.
static REFUSAL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let subject = r#"^(?:\S+ (?:".*?" )?is )?forbidden: User ".*?" cannot (?<verb>\S+)"#;
    let resource = r#"resource "(?<resource>[^"/]*)/?(?<subresource>[^"]*)" in API group "(?<group>[^"]*)""#;
    let scope = r#"at the cluster scope|in the namespace "(?<namespace>[^"]*)""#;
    Regex::new(&format!(r#"{subject} (?:path "(?<path>[^"]*)"|{resource} (?:{scope}))"#)).ok()
});

/// The roles that a user needed, from [`Cluster::rbac_report`](crate::Cluster::rbac_report). It is displayed as YAML.
///
/// What every authenticated user may do is left out. What was asked for and refused is in.
#[derive(Clone, Debug)]
pub struct RbacReport {
    name: String,
    /// Sorted, so that those of one role, and of one rule, are neighbours.
    rights: Vec<Right>,
    is_complete: bool,
}

impl RbacReport {
    pub(super) fn new(rights: Vec<Right>, is_complete: bool) -> Self {
        Self { name: "least-privilege".into(), rights, is_complete }
    }

    /// The role for lack of which RBAC refused `request`. A 403 of admission or of a fault has none.
    pub(crate) fn missing_for(request: &LoggedRequest) -> Option<Self> {
        let refusal = REFUSAL.as_ref().filter(|_| request.code == Some(403))?.captures(&request.message)?;
        let [verb, path, resource, subresource, group, namespace] =
            ["verb", "path", "resource", "subresource", "group", "namespace"]
                .map(|part| refusal.name(part).map_or("", |found| found.as_str()).into());
        let right = Right { namespace, group, resource, subresource, path, verb, ..Right::default() };
        Some(Self::new(vec![right], true).named("missing"))
    }

    /// Gives its roles this name instead of `least-privilege`.
    #[must_use]
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// A ClusterRole, if anything outside a namespace was needed, and a Role for each namespace in which more was.
    pub fn roles(&self) -> Vec<Value> {
        self.rights.chunk_by(|a, b| a.namespace == b.namespace).filter_map(|rights| self.role(rights)).collect()
    }

    /// False if the cluster's users needed more than 200,000 distinct rights, so that some were not kept.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    fn role(&self, rights: &[Right]) -> Option<Value> {
        let same_target = |a: &Right, b: &Right| *a == Right { verb: a.verb.clone(), ..b.clone() };
        let (kind, metadata) = match rights.first()?.namespace.as_str() {
            "" => ("ClusterRole", json!({"name": self.name})),
            namespace => ("Role", json!({"name": self.name, "namespace": namespace})),
        };
        let rules: Value = rights.chunk_by(same_target).filter_map(rule).collect();
        Some(json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": kind, "metadata": metadata, "rules": rules}))
    }
}

/// The rule for rights that differ only in their verb.
fn rule(rights: &[Right]) -> Option<Value> {
    let Right { group, resource, subresource, name, path, .. } = rights.first()?;
    let verbs: Vec<_> = rights.iter().map(|right| &right.verb).collect();
    let mut rule = match (resource.as_str(), subresource.as_str()) {
        ("", _) => json!({"nonResourceURLs": [path], "verbs": verbs}),
        (_, "") => json!({"apiGroups": [group], "resources": [resource], "verbs": verbs}),
        _ => json!({"apiGroups": [group], "resources": [format!("{resource}/{subresource}")], "verbs": verbs}),
    };
    if !name.is_empty() {
        rule.set("resourceNames", json!([name]));
    }
    Some(rule)
}

impl fmt::Display for RbacReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_complete {
            writeln!(f, "# Incomplete: more distinct rights were needed than the cluster keeps.")?;
        } else if self.rights.is_empty() {
            writeln!(f, "# No user of this name made a request, beyond those that every authenticated user may.")?;
        }
        f.write_str(&self.roles().iter().map(yaml::write).collect::<Vec<_>>().join("---\n"))
    }
}
