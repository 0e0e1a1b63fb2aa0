//! Which objects a quota covers.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;
use kubeloom_kinds::{attributes_classes_of, qos_class};

/// All that a quota's scopes can ask about an object.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Profile {
    Pod { has_deadline: bool, is_best_effort: bool, crosses_namespaces: bool, priority_class: Option<String> },
    Claim { attributes_classes: Vec<String> },
    Other,
}

impl Profile {
    pub fn of_pod(spec: &Value) -> Self {
        Self::Pod {
            has_deadline: !spec["activeDeadlineSeconds"].is_null(),
            is_best_effort: qos_class(spec) == "BestEffort",
            crosses_namespaces: ["podAffinity", "podAntiAffinity"].iter().any(|kind| crosses(&spec["affinity"][kind])),
            priority_class: spec["priorityClassName"].as_str().map(str::to_owned),
        }
    }

    pub fn of_claim(claim: &Value) -> Self {
        Self::Claim { attributes_classes: attributes_classes_of(claim).map(str::to_owned).collect() }
    }

    /// Whether it is in every scope of the quota that has this `spec`.
    pub fn is_covered_by(&self, spec: &Value) -> bool {
        let meets =
            |term: &Value| self.meets(term["scopeName"].text(), term["operator"].text(), term["values"].items());
        spec["scopes"].items().iter().all(|scope| self.meets(scope.text(), "Exists", &[]))
            && spec["scopeSelector"]["matchExpressions"].items().iter().all(meets)
    }

    fn meets(&self, scope: &str, operator: &str, values: &[Value]) -> bool {
        let is_listed = |class: &String| values.iter().any(|value| value == class);
        let selects = |classes: &[String]| match operator {
            "In" => classes.iter().any(is_listed),
            "NotIn" => classes.is_empty() || !classes.iter().all(is_listed),
            "Exists" => !classes.is_empty(),
            _ => classes.is_empty(),
        };
        match (self, scope) {
            (Self::Pod { has_deadline, .. }, "Terminating") => *has_deadline,
            (Self::Pod { has_deadline, .. }, "NotTerminating") => !has_deadline,
            (Self::Pod { is_best_effort, .. }, "BestEffort") => *is_best_effort,
            (Self::Pod { is_best_effort, .. }, "NotBestEffort") => !is_best_effort,
            (Self::Pod { crosses_namespaces, .. }, "CrossNamespacePodAffinity") => *crosses_namespaces,
            (Self::Pod { priority_class, .. }, "PriorityClass") => selects(priority_class.as_slice()),
            (Self::Claim { attributes_classes }, "VolumeAttributesClass") => selects(attributes_classes),
            _ => false,
        }
    }
}

/// Whether any term of an affinity looks at pods in other namespaces.
fn crosses(affinity: &Value) -> bool {
    let preferred = affinity["preferredDuringSchedulingIgnoredDuringExecution"].items().iter();
    let required = affinity["requiredDuringSchedulingIgnoredDuringExecution"].items().iter();
    let mut terms = required.chain(preferred.map(|weighted| &weighted["podAffinityTerm"]));
    terms.any(|term| !term["namespaces"].is_blank() || !term["namespaceSelector"].is_null())
}
