//! Fills in the rules of each ClusterRole that has an `aggregationRule`.

use std::sync::Arc;

use async_trait::async_trait;
use foldhash::HashSet;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_api::view::Unfit;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::resources::CLUSTER_ROLES;
use kubeloom_store::{Change, Key, Object, Selector};
use serde::Deserialize;

use crate::controller::{Controller, Next, Wake};
use crate::selections::SelectorIndex;

#[derive(Clone)]
pub struct RoleAggregator {
    aggregates: SelectorIndex,
    /// The roles up to this revision came with their rules already aggregated.
    aggregated_until: u64,
}

impl RoleAggregator {
    pub fn new(aggregated_until: u64) -> Self {
        Self { aggregates: SelectorIndex::default(), aggregated_until }
    }
}

#[async_trait(?Send)]
impl Controller for RoleAggregator {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        let role = change.latest();
        if &*role.resource != CLUSTER_ROLES {
            return Ok(());
        }
        let selectors = change.current().map_or(Ok(None), |role| selectors(role))?;
        let is_aggregate = selectors.is_some();
        self.aggregates.insert(&role.key, "", selectors.unwrap_or_default());
        if change.revision <= self.aggregated_until {
            return Ok(());
        }
        if is_aggregate {
            wake.object(role);
        }
        let versions = change.old().into_iter().chain(change.current());
        versions.flat_map(|role| self.aggregates.selecting(role)).for_each(|key| wake.key(CLUSTER_ROLES, key));
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, _: Timestamp) -> Result<Next, Status> {
        if let Some(role) = client.get(CLUSTER_ROLES, key)
            && selectors(&role)?.is_some()
        {
            let rules = gather(&role, |labels| client.select(CLUSTER_ROLES, &Selector::default().labelled(labels)))?;
            if role.at("rules").items() != rules {
                let rules = if rules.is_empty() { Value::Null } else { rules.into() };
                client.edit(&role, |role| role.set("rules", rules.clone())).await?;
            }
        }
        Ok(Next::OnChange)
    }
}

/// It is never cached, since a role's one view is the authorizer's.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Role {
    aggregation_rule: Option<AggregationRule>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AggregationRule {
    cluster_role_selectors: Option<Vec<Value>>,
}

/// What `role` aggregates, if it does. A selector that cannot be evaluated takes no role.
fn selectors(role: &Object) -> Result<Option<Vec<LabelSelector>>, Unfit> {
    let selectors = role.parse::<Role>()?.aggregation_rule.and_then(|rule| rule.cluster_role_selectors);
    Ok(selectors.map(|selectors| selectors.iter().flat_map(LabelSelector::from_object).collect()))
}

/// The rules that `aggregate` selects, by selector and then by role name, each once.
///
/// A selected aggregate is followed to its sources instead of being read. That gives the same rules, and roles that
/// select one another cannot pass theirs round for ever.
fn gather(aggregate: &Arc<Object>, select: impl Fn(LabelSelector) -> Vec<Arc<Object>>) -> Result<Vec<Value>, Unfit> {
    let (mut rules, mut known_rules, mut visited) = (Vec::new(), HashSet::default(), HashSet::default());
    let mut unvisited = vec![Arc::clone(aggregate)];
    while let Some(role) = unvisited.pop() {
        if !visited.insert(role.key.clone()) {
            continue;
        }
        match selectors(&role)? {
            Some(selectors) => unvisited.extend(selectors.into_iter().flat_map(&select).rev()),
            None => {
                rules.extend(role.at("rules").items().iter().filter(|&rule| known_rules.insert(rule.clone())).cloned())
            }
        }
    }
    Ok(rules)
}

#[cfg(test)]
mod tests {
    use kubeloom_api::value::json;

    use super::*;

    /// A role labelled `to: label`, which grants `verbs` and aggregates the roles with the labels in `selects`.
    fn role(name: &str, label: &str, verbs: &[&str], selects: &[&str]) -> Arc<Object> {
        let rules: Value = verbs.iter().map(|verb| json!({"verbs": [verb]})).collect();
        let mut role = json!({"metadata": {"name": name, "labels": {"to": label}}, "rules": rules});
        for label in selects {
            role.field("aggregationRule").field("clusterRoleSelectors").push(json!({"matchLabels": {"to": label}}));
        }
        Arc::new(kubeloom_store::Record::new(CLUSTER_ROLES.into(), &role).into())
    }

    fn verbs_of_first(roles: &[Arc<Object>]) -> Vec<String> {
        let select = |labels| roles.iter().filter(|role| role.matches(&labels)).cloned().collect();
        gather(&roles[0], select).unwrap().iter().map(|rule| rule["verbs"][0].text().to_owned()).collect()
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
