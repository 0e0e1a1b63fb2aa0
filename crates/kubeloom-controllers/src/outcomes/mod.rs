//! What simulated containers do, where a test wants something other than a quiet success.

mod admission;
mod notation;
mod outcome;
mod pod_rule;
mod rules;

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;

pub use admission::OutcomeAnnotations;
pub use notation::NotationError;
pub(crate) use outcome::Ending;
pub use outcome::Outcome;
pub use pod_rule::PodRule;
pub use rules::{PodRules, pods_under};

/// Holds the outcome of a pod's main containers. With `.NAME` appended, it holds that of one container.
const ANNOTATION: &str = "kubeloom.dev/outcome";

impl Outcome {
    fn covers(&self, subject: &Subject<'_>) -> bool {
        self.times.is_none_or(|times| subject.attempt < times.into())
    }

    fn annotated(subject: &Subject<'_>) -> Option<Self> {
        let annotations = subject.pod["metadata"]["annotations"].as_object()?;
        let own = annotations.get(&format!("{ANNOTATION}.{}", subject.name));
        let shared = annotations.get(ANNOTATION).filter(|_| subject.is_main);
        let mut outcomes = own.into_iter().chain(shared).filter_map(|text| text.text().parse::<Self>().ok());
        outcomes.find(|outcome| outcome.covers(subject))
    }
}

/// One attempt of one container.
pub(crate) struct Subject<'a> {
    pub pod: &'a Value,
    pub name: &'a str,
    pub image: &'a str,
    pub is_main: bool,
    /// How many came before.
    pub attempt: i64,
}
