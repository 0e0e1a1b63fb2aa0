//! Finding who in a pod sets a forbidden value, and the words for them.

use std::collections::BTreeSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;
use kubeloom_kinds::CONTAINER_LISTS;

/// A check that a pod fails.
pub struct Violation {
    /// A few words, by which a namespace's pods are grouped.
    pub reason: &'static str,
    pub detail: String,
}

impl Violation {
    pub fn new(reason: &'static str, detail: String) -> Self {
        Self { reason, detail }
    }

    /// Nothing, if there are no details.
    pub fn listing(reason: &'static str, details: impl IntoIterator<Item = String>, separator: &str) -> Option<Self> {
        let details = Vec::from_iter(details);
        (!details.is_empty()).then(|| Self::new(reason, details.join(separator)))
    }
}

/// A pod or a pod template.
#[derive(Clone, Copy)]
pub struct Pod<'a> {
    pub annotations: &'a Value,
    pub spec: &'a Value,
}

impl<'a> Pod<'a> {
    pub fn new(pod: &'a Value) -> Self {
        Self { annotations: &pod["metadata"]["annotations"], spec: &pod["spec"] }
    }

    pub fn containers(self) -> impl Iterator<Item = &'a Value> {
        CONTAINER_LISTS.into_iter().flat_map(|list| self.spec[list].items())
    }

    /// The containers in which `forbidden` finds anything.
    pub fn containers_with<I: IntoIterator<Item = &'a Value>>(
        self,
        forbidden: impl Fn(&'a Value) -> I,
    ) -> Option<Offenders<'a>> {
        let offenders = Offenders::among(self.containers(), forbidden);
        (!offenders.names.is_empty()).then_some(offenders)
    }

    /// The containers whose security context has a forbidden value at `path`. An absent one is null.
    pub fn containers_setting(self, path: &str, is_forbidden: impl Fn(&Value) -> bool) -> Option<Offenders<'a>> {
        self.containers_with(|container| Some(container["securityContext"].at(path)).filter(|it| is_forbidden(it)))
    }

    /// The same for a field that the pod's own security context has too.
    pub fn setting(self, path: &str, is_forbidden: impl Fn(&Value) -> bool) -> Option<Offenders<'a>> {
        let (containers, own) = (self.containers_setting(path, &is_forbidden), self.spec["securityContext"].at(path));
        if !is_forbidden(own) {
            return containers;
        }
        let mut offenders = Offenders { has_pod: true, ..containers.unwrap_or_default() };
        offenders.values.push(own);
        Some(offenders)
    }

    /// The containers that neither set `path` nor inherit it from the pod.
    pub fn containers_lacking(self, path: &str) -> Option<Offenders<'a>> {
        let is_inherited = !self.spec["securityContext"].at(path).is_null();
        self.containers_setting(path, |value| value.is_null() && !is_inherited)
    }

    /// The containers that add other capabilities than the `allowed`, and what they are told.
    pub fn capabilities_beyond(self, allowed: &[&str]) -> Option<String> {
        let adders = self.containers_with(|container| {
            container.at("securityContext.capabilities.add").items().iter().filter(|it| !allowed.contains(&it.text()))
        })?;
        Some(format!(
            "{} must not include {} in securityContext.capabilities.add",
            adders.who(),
            quoted(adders.texts())
        ))
    }
}

/// The containers, and perhaps the pod itself, that fail a check.
#[derive(Default)]
pub struct Offenders<'a> {
    has_pod: bool,
    pub names: Vec<&'a str>,
    /// What they must not have.
    pub values: Vec<&'a Value>,
}

impl<'a> Offenders<'a> {
    /// Such as `pod and containers "a", "b"`.
    pub fn who(&self) -> String {
        match (self.has_pod, counted("container", &self.names)) {
            (true, _) if self.names.is_empty() => "pod".into(),
            (true, containers) => format!("pod and {containers}"),
            (false, containers) => containers,
        }
    }

    /// The values in order, each once.
    pub fn texts(&self) -> BTreeSet<&'a str> {
        self.values.iter().map(|value| value.text()).collect()
    }

    fn among<I: IntoIterator<Item = &'a Value>>(
        containers: impl Iterator<Item = &'a Value>,
        forbidden: impl Fn(&'a Value) -> I,
    ) -> Self {
        let mut offenders = Self::default();
        for container in containers {
            let before = offenders.values.len();
            offenders.values.extend(forbidden(container));
            if offenders.values.len() > before {
                offenders.names.push(container["name"].text());
            }
        }
        offenders
    }
}

/// Such as `volume "a"` or `volumes "a", "b"`.
pub fn counted<'a>(noun: &str, names: impl IntoIterator<Item = &'a &'a str>) -> String {
    let names: Vec<_> = names.into_iter().copied().collect();
    format!("{} {}", plural(noun, names.len()), quoted(names))
}

pub fn plural(noun: &str, count: usize) -> String {
    format!("{noun}{}", if count == 1 { "" } else { "s" })
}

/// The verb for so many subjects.
pub fn uses(count: usize) -> &'static str {
    if count == 1 { "uses" } else { "use" }
}

/// Upstream escapes nothing within the quotes.
pub fn quoted<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    format!("\"{}\"", Vec::from_iter(texts).join("\", \""))
}
