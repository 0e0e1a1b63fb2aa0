//! PriorityClass.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;

use super::{Column, Field, Strategy, Traits};
use crate::strategy::Write;

const HIGHEST_FOR_USERS: i64 = 1_000_000_000;
const SYSTEM_CLASSES: [(&str, i64); 2] =
    [("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000)];

pub struct PriorityClass;

impl Strategy for PriorityClass {
    /// Its generation stays at 1, since it has no `spec`.
    fn traits(&self) -> Traits {
        Traits { generation: true, ..Traits::BUILT_IN }
    }

    fn set_defaults(&self, class: &mut Value) {
        class.set_if_null("preemptionPolicy", "PreemptLowerPriority");
    }

    fn validate(&self, class: Field<'_>, _: &Write<'_>) {
        let [name, value, policy] = ["metadata.name", "value", "preemptionPolicy"].map(|field| class.at(field));
        if value.changed() {
            value.forbidden("may not be changed in an update.");
        } else if !name.text().starts_with("system-") {
            if value.int() > HIGHEST_FOR_USERS {
                value
                    .forbidden(format_args!("maximum allowed value of a user defined priority is {HIGHEST_FOR_USERS}"));
            }
        } else if let Some(why) = unlike_system_class(name.text(), &class) {
            name.forbidden(format_args!(
                "priority class names with 'system-' prefix are reserved for system use only. error: {why}"
            ));
        }
        policy.required_one_of(&["PreemptLowerPriority", "Never"]);
        policy.immutable();
    }

    fn objection_to_deletion(&self, class: &Value) -> Option<&'static str> {
        let is_system = SYSTEM_CLASSES.iter().any(|(name, _)| class["metadata"]["name"] == *name);
        is_system.then_some("this is a system priority class and cannot be deleted")
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::integer("Value", "value"),
            Column::typed("Global-Default", "boolean", |class| class["globalDefault"].flag()),
            Column::age(),
            Column::text("PreemptionPolicy", "preemptionPolicy"),
        ]
    }
}

fn unlike_system_class(name: &str, class: &Value) -> Option<String> {
    match SYSTEM_CLASSES.into_iter().find(|(known, _)| *known == name) {
        None => Some(format!("{name} is not a known system priority class")),
        Some((_, value)) if class["value"] != value => Some(format!("value of {name} PriorityClass must be {value}")),
        Some(_) => {
            class["globalDefault"].flag().then(|| format!("globalDefault of {name} PriorityClass must be false"))
        }
    }
}
