//! Giving outcomes to pods that a test does not write itself.

use compact_str::CompactString;
use foldhash::HashSet;
use kubeloom_api::json::ValueExt;
use kubeloom_apiserver::Reader;
use kubeloom_kinds::resources::PODS;
use kubeloom_store::{Key, Selector};
use parking_lot::Mutex;

use super::{Outcome, PodRule, Subject};

impl PodRule {
    fn matches(&self, subject: &Subject<'_>) -> bool {
        (subject.is_main || self.image.is_some() || self.container.is_some())
            && self.image.as_ref().is_none_or(|image| is_version_of(subject.image, image))
            && self.container.as_ref().is_none_or(|name| name == subject.name)
            && self.selector.matches_labels(&subject.pod["metadata"]["labels"])
            && self.outcome.covers(subject)
    }
}

/// The pods that `rules` may have a say in.
pub fn pods_under(rules: &[PodRule], reader: &Reader) -> Vec<Key> {
    let selectors = rules.iter().map(|rule| Selector::default().labelled(rule.selector.clone()));
    selectors.flat_map(|selector| reader.select(PODS, &selector)).map(|pod| pod.key.clone()).collect()
}

/// A colon before a slash sets off a registry's port, not a tag.
fn is_version_of(image: &str, name: &str) -> bool {
    image.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '@']) && !rest.contains('/'))
}

/// The rules of a cluster, oldest first.
#[derive(Default)]
pub struct PodRules(Mutex<Vec<Entry>>);

#[derive(Clone)]
struct Entry {
    rule: PodRule,
    /// The uids of the pods that count towards its limit, if it has one.
    taken: HashSet<CompactString>,
}

impl Entry {
    fn takes(&mut self, uid: &str) -> bool {
        self.rule
            .first
            .is_none_or(|limit| self.taken.contains(uid) || self.taken.len() < limit && self.taken.insert(uid.into()))
    }
}

impl PodRules {
    /// Adds a rule after the others.
    pub fn add(&self, rule: PodRule) {
        self.0.lock().push(Entry { rule, taken: HashSet::default() });
    }

    /// The same rules, each with the pods that it has counted, for another cluster.
    #[must_use]
    pub fn fork(&self) -> Self {
        Self(Mutex::new(self.0.lock().clone()))
    }

    /// Removes them all, and gives them.
    pub fn clear(&self) -> Vec<PodRule> {
        self.0.lock().drain(..).map(|entry| entry.rule).collect()
    }

    /// Those that are in force.
    pub fn list(&self) -> Vec<PodRule> {
        self.0.lock().iter().map(|entry| entry.rule.clone()).collect()
    }

    /// What its pod's annotations ask of a container, or else the first rule that fits.
    pub(crate) fn outcome_of(&self, subject: &Subject<'_>) -> Option<Outcome> {
        Outcome::annotated(subject).or_else(|| {
            let (uid, mut entries) = (subject.pod["metadata"]["uid"].text(), self.0.lock());
            let mut matching = entries.iter_mut().filter(|entry| entry.rule.matches(subject));
            matching.find_map(|entry| entry.takes(uid).then(|| entry.rule.outcome.clone()))
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_image_without_a_tag_stands_for_any() {
        let images = ["app", "app:2", "app@sha256:0", "apple", "app:5000/other", "my/app"];
        assert_eq!(images.map(|image| super::is_version_of(image, "app")), [true, true, true, false, false, false]);
    }
}
