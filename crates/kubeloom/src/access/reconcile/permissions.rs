//! A role's rules, indexed. Reconciling writes a rule for each grant, so there can be thousands.

use std::collections::HashSet;

use kubeloom_api::rbac::{Grant, Rule};

pub(super) struct Permissions<'a> {
    literal: HashSet<Grant<'a>>,
    /// The rules that `literal` does not exhaust.
    broad: Vec<&'a Rule>,
}

impl<'a> Permissions<'a> {
    pub fn of(rules: &'a [Rule]) -> Self {
        if Rule::are_vast(rules) {
            return Self { literal: HashSet::new(), broad: rules.iter().collect() };
        }
        let has_wildcard = |rule: &&Rule| {
            [&rule.verbs, &rule.groups, &rule.resources, &rule.paths].into_iter().flatten().any(|it| it.contains('*'))
        };
        Self {
            literal: rules.iter().flat_map(Rule::grants).collect(),
            broad: rules.iter().filter(has_wildcard).collect(),
        }
    }

    pub fn cover(&self, grant: Grant<'_>) -> bool {
        let for_every_object = match grant {
            Grant::Resource { verb, group, resource, .. } => Grant::Resource { verb, group, resource, name: None },
            Grant::Path { .. } => grant,
        };
        [grant, for_every_object].iter().any(|it| self.literal.contains(it))
            || self.broad.iter().any(|rule| rule.covers(grant))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_role_covers_what_one_of_its_rules_does() {
        let mut rules = Vec::new();
        for verb in ["get", "list", "*"] {
            for path in ["/a", "/a/b", "/a/*", "*"] {
                rules.push(Rule::from(Grant::Path { verb, path }));
            }
            for resource in ["pods", "pods/", "pods/log", "pods/*", "*/log", "*"] {
                for (group, name) in [("", None), ("", Some("a")), ("", Some("*")), ("apps", None), ("*", Some("a"))] {
                    rules.push(Rule::from(Grant::Resource { verb, group, resource, name }));
                }
            }
        }
        for held in rules.chunks(1).chain(rules.windows(3)) {
            let permissions = Permissions::of(held);
            for grant in rules.iter().flat_map(Rule::grants) {
                assert_eq!(permissions.cover(grant), held.iter().any(|it| it.covers(grant)), "{grant:?} by {held:?}");
            }
        }
    }
}
