//! StorageClasses.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::qualified_name;
use kubeloom_api::value::Value;

use super::{TRAITS, forbid_updates, parameters, provisioner};
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits, pod};

/// The strategy of StorageClasses.
pub struct StorageClass;

impl StorageClass {
    /// Whether `class` is for PVCs that name none.
    pub fn is_default(class: &Value) -> bool {
        ["storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"]
            .iter()
            .any(|key| class["metadata"]["annotations"][key] == "true")
    }
}

impl Strategy for StorageClass {
    fn traits(&self) -> Traits {
        TRAITS
    }

    fn set_defaults(&self, class: &mut Value) {
        class.set_if_null("reclaimPolicy", "Delete");
        class.set_if_null("volumeBindingMode", "Immediate");
    }

    fn validate(&self, class: Field<'_>, write: &Write<'_>) {
        provisioner(class.at("provisioner"));
        parameters(class.at("parameters"));
        if !class["reclaimPolicy"].is_blank() {
            class.at("reclaimPolicy").one_of(&["Delete", "Retain"]);
        }
        class.at("volumeBindingMode").one_of(&["Immediate", "WaitForFirstConsumer"]);
        topologies(class.at("allowedTopologies"), write);
        forbid_updates(class, &["parameters", "provisioner", "reclaimPolicy"]);
        class.at("volumeBindingMode").immutable();
    }

    fn columns(&self) -> Vec<Column> {
        let name = |class: &Value| {
            format!("{}{}", class["metadata"]["name"].text(), if Self::is_default(class) { " (default)" } else { "" })
        };
        vec![
            Column { format: "name".into(), ..Column::string("Name", name) },
            Column::text("Provisioner", "provisioner"),
            Column::text("ReclaimPolicy", "reclaimPolicy"),
            Column::text("VolumeBindingMode", "volumeBindingMode"),
            Column::count("AllowVolumeExpansion", |class| class["allowVolumeExpansion"].flag()),
            Column::age(),
        ]
    }
}

fn topologies(terms: Field<'_>, write: &Write<'_>) {
    let mut seen = HashSet::new();
    for term in terms.each() {
        let (requirements, mut meaning) = (term.at("matchLabelExpressions"), BTreeMap::new());
        for requirement in requirements.each() {
            let (key, values, mut distinct) = (requirement.at("key"), requirement.at("values"), BTreeSet::new());
            values.required();
            values.each().filter(|value| !distinct.insert(value.text().to_owned())).for_each(Field::duplicate);
            key.format(qualified_name);
            if meaning.insert(key.text().to_owned(), distinct).is_some() {
                key.duplicate();
            }
            if let Some(why) = pod::warnings::retired_label(key.text()) {
                write.warn(format!("{}: {why}", key.path()));
            }
        }
        // Upstream takes an empty term for a repeat of those that it has yet to read.
        if meaning.is_empty() || !seen.insert(meaning) {
            requirements.holding(&Value::Null).duplicate();
        }
    }
}
