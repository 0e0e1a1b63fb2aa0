//! Which objects of a resource a reader is after.

use compact_str::CompactString;
use kubeloom_api::selector::LabelSelector;

use crate::record::Record;
use crate::term::{NAME, NAMESPACE, Term};

/// The objects that meet all of its parts. The default takes every one.
#[derive(Clone, Debug, Default)]
pub struct Selector {
    /// Empty for all namespaces.
    pub namespace: CompactString,
    /// What their labels must be.
    pub labels: LabelSelector,
    /// What their fields must be.
    pub fields: Vec<FieldRequirement>,
}

/// A field has, or lacks, one of some values.
#[derive(Clone, Debug)]
pub struct FieldRequirement {
    /// The field's dotted path.
    pub path: CompactString,
    /// The texts that count as equal. An absent field has the empty one.
    pub values: Vec<CompactString>,
    /// Whether it has to be equal, or must not be.
    pub equal: bool,
}

impl Selector {
    /// Every object in `namespace`; every object if that is empty.
    pub fn within(namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..Self::default() }
    }

    /// Only those whose labels fit `labels`.
    pub fn labelled(self, labels: LabelSelector) -> Self {
        Self { labels, ..self }
    }

    /// Only those whose field at `path` has the text `value`.
    pub fn field(mut self, path: &str, value: &str) -> Self {
        self.fields.push(FieldRequirement { path: path.into(), values: vec![value.into()], equal: true });
        self
    }

    /// Whether it takes every object of its namespace.
    pub fn is_everything(&self) -> bool {
        self.labels.is_empty() && self.fields.is_empty()
    }

    /// How many comparisons [`Self::matches`] may take.
    pub fn size(&self) -> usize {
        self.labels.size() + self.fields.len()
    }

    /// Whether it takes `record`.
    pub fn matches(&self, record: &Record) -> bool {
        let meets = |wanted: &FieldRequirement| {
            let found = record.field(&wanted.path);
            wanted.values.iter().any(|value| *value == found) == wanted.equal
        };
        (self.namespace.is_empty() || self.namespace == record.namespace())
            && record.matches(&self.labels)
            && self.fields.iter().all(meets)
    }

    /// The one namespace that it can take objects from, or the empty one.
    pub(crate) fn scope(&self) -> &str {
        if self.namespace.is_empty() { self.exact(NAMESPACE).unwrap_or_default() } else { &self.namespace }
    }

    pub(crate) fn exact(&self, path: &str) -> Option<&str> {
        self.fields.iter().find_map(|field| match field.values.as_slice() {
            [only] if field.equal && field.path == path => Some(only.as_str()),
            _ => None,
        })
    }

    /// For each requirement that an index can serve, the terms of which every selected object has one. Those that are
    /// likely to be met by fewest come first: a name, other fields, then labels.
    pub(crate) fn choices(&self) -> Vec<Vec<Term<'_>>> {
        let mut fields: Vec<_> = self.fields.iter().filter(|field| field.equal && field.path != NAMESPACE).collect();
        fields.sort_by_key(|field| field.path != NAME);
        let fields = fields.into_iter().map(|it| it.values.iter().map(|value| Term::Field(&it.path, value)).collect());
        let labels = self.labels.required().map(|(key, values)| match values {
            Some(values) => values.iter().map(|value| Term::Label(key, value)).collect(),
            None => vec![Term::HasLabel(key)],
        });
        fields.chain(labels).collect()
    }
}
