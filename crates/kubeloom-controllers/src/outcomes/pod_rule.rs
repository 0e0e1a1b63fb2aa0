//! An outcome, and the pods that it is for.

use kubeloom_api::selector::LabelSelector;

use super::Outcome;

/// Gives an [`Outcome`] to the main containers of every pod, or of those that it is narrowed to.
///
/// ```
/// # use kubeloom_controllers::outcomes::{Outcome, PodRule};
/// let rule = PodRule::new(Outcome::new().exit(1)).labelled("job-name", "backup").first(2);
/// assert_eq!("selector=job-name=backup first=2 exit=1".parse(), Ok(rule));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct PodRule {
    pub(super) selector: LabelSelector,
    pub(super) image: Option<String>,
    pub(super) container: Option<String>,
    pub(super) first: Option<usize>,
    pub(super) outcome: Outcome,
}

impl PodRule {
    /// A rule for every pod.
    pub fn new(outcome: Outcome) -> Self {
        Self { selector: LabelSelector::default(), image: None, container: None, first: None, outcome }
    }

    /// Only for pods with this label.
    pub fn labelled(self, key: impl Into<String>, value: impl Into<String>) -> Self {
        Self { selector: self.selector.equals(key, value), ..self }
    }

    /// Only for the pods that `selector` selects. It replaces the labels given so far.
    pub fn selector(self, selector: LabelSelector) -> Self {
        Self { selector, ..self }
    }

    /// Only for containers with this image, init containers too. Without a tag or digest it stands for any.
    pub fn image(self, image: impl Into<String>) -> Self {
        Self { image: Some(image.into()), ..self }
    }

    /// Only for containers of this name, init containers too.
    pub fn container(self, name: impl Into<String>) -> Self {
        Self { container: Some(name.into()), ..self }
    }

    /// Only for the first `count` pods that it is applied to.
    pub fn first(self, count: usize) -> Self {
        Self { first: Some(count), ..self }
    }
}
