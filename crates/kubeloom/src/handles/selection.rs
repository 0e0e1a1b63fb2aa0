//! The handle on the objects that selectors match.

use std::marker::PhantomData;

use kubeloom_api::selector::FieldTerm;

use super::{Address, handle};
use crate::{FieldSelector, Kind, LabelSelector, List, Watch};

/// The objects of one resource that meet some conditions. Each further condition narrows it.
#[must_use]
pub struct Selection<K> {
    pub(crate) address: Address,
    kind: PhantomData<fn() -> K>,
}

handle!(Selection);

impl<K: Kind> Selection<K> {
    /// Those with this label.
    pub fn labelled(&self, key: &str, value: &str) -> Self {
        self.matching(&LabelSelector::default().equals(key, value))
    }

    /// Those that a label selector matches.
    ///
    /// ```no_run
    /// # use kubeloom::LabelSelector;
    /// # async fn example(client: kubeloom::Client) -> Result<(), Box<dyn std::error::Error>> {
    /// let built = LabelSelector::default().is_in("tier", ["web", "api"]).absent("canary");
    /// let parsed = "tier in (web, api), !canary".parse()?;
    /// client.pods().matching(&built).matching(&parsed).list().await?;
    /// # Ok(()) }
    /// ```
    pub fn matching(&self, selector: &LabelSelector) -> Self {
        self.narrowed(|it| it.labels.extend((!selector.is_empty()).then(|| selector.to_string())))
    }

    /// Those in which a field, such as `spec.nodeName`, has this value.
    pub fn with_field(&self, field: &str, value: &str) -> Self {
        let term = FieldTerm { field: field.into(), value: value.into(), equal: true };
        // The server skips the term `=`.
        self.narrowed(|it| it.fields.extend(Some(term.to_string()).filter(|term| term != "=")))
    }

    /// Those that a field selector matches.
    pub fn matching_fields(&self, selector: &FieldSelector) -> Self {
        self.narrowed(|it| it.fields.extend(selector.terms().iter().map(ToString::to_string)))
    }

    /// Lists them.
    pub fn list(&self) -> List<K> {
        List::new(self.address.clone())
    }

    /// Lists them, then follows their changes.
    pub fn watch(&self) -> Watch<K> {
        self.list().watch()
    }

    fn narrowed(&self, add_terms: impl FnOnce(&mut Address)) -> Self {
        Self::at(Address { has_selector: true, ..self.address.with(add_terms) })
    }
}
