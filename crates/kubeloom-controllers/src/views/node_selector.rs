//! Which nodes a pod or a volume asks for.

use std::collections::{BTreeMap, BTreeSet};

use compact_str::CompactString;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_store::Object;
use serde::Deserialize;

/// A pod's `nodeSelector` and its required node affinity. The default selects every node.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeAffinity {
    pub labels: Vec<Requirement>,
    pub required: NodeSelector,
}

/// Terms of which one has to hold. The default selects every node.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(from = "Option<Terms>")]
pub struct NodeSelector(Option<Vec<Term>>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Terms {
    node_selector_terms: Option<Vec<Term>>,
}

impl From<Option<Terms>> for NodeSelector {
    fn from(selector: Option<Terms>) -> Self {
        Self(selector.map(|selector| selector.node_selector_terms.unwrap_or_default()))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Term {
    pub match_expressions: Vec<Requirement>,
    /// The one field that these can name is `metadata.name`.
    pub match_fields: Vec<Requirement>,
}

/// An entry of `matchExpressions`, in a selector of nodes or of labels.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(default)]
pub struct Requirement {
    pub key: CompactString,
    operator: CompactString,
    values: Vec<CompactString>,
}

impl NodeAffinity {
    pub(super) fn new(labels: &BTreeMap<CompactString, CompactString>, required: NodeSelector) -> Self {
        Self { labels: Requirement::each_of(labels).collect(), required }
    }

    /// All that it says of labels.
    pub fn requirements(&self) -> impl Iterator<Item = &Requirement> {
        self.labels.iter().chain(self.required.requirements())
    }

    pub fn selects(&self, node: &Object) -> bool {
        let is_named = |term: &Term| term.match_fields.iter().all(|field| field.admits(Some(node.name())));
        self.labels.iter().all(|label| label.holds_for(node))
            && self.required.has_term(|term| is_named(term) && term.selects_labels(node))
    }
}

impl NodeSelector {
    /// Null selects every node.
    pub fn of(selector: &Value) -> Result<Self, Status> {
        Self::deserialize(selector).map_err(Status::internal)
    }

    /// None if it selects every node.
    pub fn terms(&self) -> Option<&[Term]> {
        self.0.as_deref()
    }

    /// All that its terms say of labels.
    pub fn requirements(&self) -> impl Iterator<Item = &Requirement> {
        self.0.iter().flatten().flat_map(|term| &term.match_expressions)
    }

    /// As upstream judges a volume's affinity, in which `matchFields` count for nothing.
    pub fn selects_labels(&self, node: &Object) -> bool {
        self.has_term(|term| term.selects_labels(node))
    }

    /// The only nodes that it can select, if every term names its own, as that of a DaemonSet's pod does.
    pub fn names(&self) -> Option<BTreeSet<&str>> {
        let mut names = BTreeSet::new();
        for term in self.0.as_ref().filter(|terms| !terms.is_empty())? {
            let lists: Vec<_> = term.match_fields.iter().filter_map(Requirement::choices).collect();
            let in_all = lists.first()?.iter().filter(|name| lists.iter().all(|list| list.contains(name)));
            names.extend(in_all.map(CompactString::as_str));
        }
        Some(names)
    }

    fn has_term(&self, holds: impl Fn(&Term) -> bool) -> bool {
        self.0.as_ref().is_none_or(|terms| terms.iter().any(holds))
    }
}

impl Term {
    /// An empty term selects nothing.
    fn selects_labels(&self, node: &Object) -> bool {
        *self != Self::default() && self.match_expressions.iter().all(|requirement| requirement.holds_for(node))
    }
}

impl Requirement {
    /// One for each label of a map.
    pub(super) fn each_of(labels: &BTreeMap<CompactString, CompactString>) -> impl Iterator<Item = Self> {
        labels.iter().map(|(key, value)| Self { key: key.clone(), operator: "In".into(), values: vec![value.clone()] })
    }

    /// The values of which the label has to have one, if that is what it requires.
    pub fn choices(&self) -> Option<&[CompactString]> {
        (self.operator == "In").then_some(&self.values)
    }

    pub fn holds_for(&self, object: &Object) -> bool {
        self.admits(object.label(&self.key))
    }

    pub fn admits(&self, found: Option<&str>) -> bool {
        let listed = || found.is_some_and(|found| self.values.iter().any(|value| value == found));
        let numbers = || found?.parse::<i64>().ok().zip(self.values.first()?.parse::<i64>().ok());
        match self.operator.as_str() {
            "In" => listed(),
            "NotIn" => !listed(),
            "Exists" => found.is_some(),
            "DoesNotExist" => found.is_none(),
            "Gt" => numbers().is_some_and(|(found, bound)| found > bound),
            "Lt" => numbers().is_some_and(|(found, bound)| found < bound),
            _ => false,
        }
    }
}
