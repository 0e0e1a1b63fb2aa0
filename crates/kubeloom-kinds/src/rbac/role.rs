//! Role and ClusterRole.

use kubeloom_api::json::ValueExt;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::value::Value;

use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits};

pub struct Role;

impl Strategy for Role {
    fn traits(&self) -> Traits {
        super::TRAITS
    }

    fn validate(&self, role: Field<'_>, write: &Write<'_>) {
        role.at("rules").each().for_each(|rule| policy_rule(rule, write.info.namespaced));
        let Some(aggregation) = role.given("aggregationRule") else { return };
        let selectors = aggregation.at("clusterRoleSelectors");
        if selectors.is_blank() {
            selectors.missing("at least one clusterRoleSelector required if aggregationRule is non-nil");
        }
        for selector in selectors.each() {
            selector.label_selector();
            if LabelSelector::from_object(selector.value).is_err() {
                selector.invalid_as(Value::Null, "invalid label selector.");
            }
        }
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::created_at()]
    }
}

fn policy_rule(rule: Field<'_>, is_namespaced: bool) {
    let require = |field: &str, why: &str| {
        if rule[field].is_blank() {
            rule.at(field).missing(why);
        }
    };
    require("verbs", "verbs must contain at least one value");
    let urls = rule.at("nonResourceURLs");
    if urls.is_blank() {
        require("apiGroups", "resource rules must supply at least one api group");
        return require("resources", "resource rules must supply at least one resource");
    }
    if is_namespaced {
        urls.invalid("namespaced rules cannot apply to non-resource URLs");
    }
    if ["apiGroups", "resources", "resourceNames"].iter().any(|field| !rule[field].is_blank()) {
        urls.invalid("rules cannot apply to both regular resources and non-resource URLs");
    }
}
