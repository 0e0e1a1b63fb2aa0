//! Fills in the rules of each ClusterRole that has an `aggregationRule`.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::status::Status;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::CLUSTER_ROLES;
use kubeloom_store::{Change, Key, Object};
use serde_json::Value;

use crate::controller::{Controller, Next, Wake};

pub struct RoleAggregator {
    aggregates: BTreeMap<Key, Vec<LabelSelector>>,
    /// The roles up to this revision came with their rules already aggregated.
    aggregated_until: u64,
}

impl RoleAggregator {
    pub fn new(aggregated_until: u64) -> Self {
        Self { aggregates: BTreeMap::new(), aggregated_until }
    }
}

#[async_trait(?Send)]
impl Controller for RoleAggregator {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let role = change.latest();
        if &*role.resource != CLUSTER_ROLES {
            return Ok(());
        }
        match change.current().and_then(|role| selectors(role)) {
            Some(selectors) => self.aggregates.insert(role.key.clone(), selectors),
            None => self.aggregates.remove(&role.key),
        };
        if change.revision <= self.aggregated_until {
            return Ok(());
        }
        let selects = |selector| change.old().into_iter().chain(change.current()).any(|role| role.matches(selector));
        for (key, selectors) in &self.aggregates {
            if *key == role.key || selectors.iter().any(selects) {
                wake.key(CLUSTER_ROLES, key.clone());
            }
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, _: Timestamp) -> Result<Next, Status> {
        let roles = client.list(CLUSTER_ROLES, "");
        if let Some(role) = roles.iter().find(|role| role.key == *key && selectors(role).is_some()) {
            let rules = gather(role, &roles);
            if role.at("rules").items() != rules {
                let rules = if rules.is_empty() { Value::Null } else { rules.into() };
                client.edit(role, |role| role.set("rules", rules.clone())).await?;
            }
        }
        Ok(Next::OnChange)
    }
}

/// What `role` aggregates, if it does.
fn selectors(role: &Object) -> Option<Vec<LabelSelector>> {
    let selectors = role.at("aggregationRule.clusterRoleSelectors");
    Some(selectors.as_array()?.iter().flat_map(LabelSelector::from_object).collect())
}

/// The rules that `aggregate` selects, by selector and then by role name, each once.
///
/// A selected aggregate is followed to its sources instead of being read. That gives the same rules, and roles that
/// select one another cannot pass theirs round for ever.
fn gather(aggregate: &Arc<Object>, roles: &[Arc<Object>]) -> Vec<Value> {
    let (mut rules, mut known_rules, mut visited) = (Vec::new(), HashSet::new(), HashSet::new());
    let mut unvisited = vec![aggregate];
    while let Some(role) = unvisited.pop() {
        if !visited.insert(&role.key) {
            continue;
        }
        match selectors(role) {
            Some(selectors) => {
                let selected = selectors.iter().flat_map(|selector| roles.iter().filter(|role| role.matches(selector)));
                unvisited.extend(selected.rev());
            }
            None => {
                rules.extend(role.at("rules").items().iter().filter(|&rule| known_rules.insert(rule.clone())).cloned())
            }
        }
    }
    rules
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// A role labelled `to: label`, which grants `verbs` and aggregates the roles with the labels in `selects`.
    fn role(name: &str, label: &str, verbs: &[&str], selects: &[&str]) -> Arc<Object> {
        let rules: Value = verbs.iter().map(|verb| json!({"verbs": [verb]})).collect();
        let mut role = json!({"metadata": {"name": name, "labels": {"to": label}}, "rules": rules});
        for label in selects {
            role.field("aggregationRule").field("clusterRoleSelectors").push(json!({"matchLabels": {"to": label}}));
        }
        Arc::new(kubeloom_store::Record::new(CLUSTER_ROLES.into(), &role).unwrap().into())
    }

    fn verbs_of_first(roles: &[Arc<Object>]) -> Vec<String> {
        gather(&roles[0], roles).iter().map(|rule| rule["verbs"][0].text().to_owned()).collect()
    }

    #[test]
    fn rules_come_by_selector_then_by_name_and_only_once() {
        let roles = [
            role("a", "", &["stale"], &["y", "x"]),
            role("b", "x", &["get", "list"], &[]),
            role("c", "y", &["watch"], &[]),
            role("d", "y", &["get"], &[]),
            role("e", "z", &["delete"], &[]),
        ];
        assert_eq!(verbs_of_first(&roles), ["watch", "get", "list"]);
    }

    #[test]
    fn a_cycle_holds_only_what_its_sources_grant() {
        let roles =
            [role("a", "x", &["stale"], &["y"]), role("b", "y", &["old"], &["x"]), role("c", "x", &["get"], &[])];
        assert_eq!(verbs_of_first(&roles), ["get"]);
    }
}
