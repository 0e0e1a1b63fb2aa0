//! What a namespace's `pod-security.kubernetes.io` labels ask for.

use std::fmt::{self, Display};

use kubeloom_api::status::{FieldError, Problem};

const ENFORCE: Mode = Mode::new("pod-security.kubernetes.io/enforce", "pod-security.kubernetes.io/enforce-version");
const AUDIT: Mode = Mode::new("pod-security.kubernetes.io/audit", "pod-security.kubernetes.io/audit-version");
const WARN: Mode = Mode::new("pod-security.kubernetes.io/warn", "pod-security.kubernetes.io/warn-version");

/// The keys of a mode's two labels.
struct Mode {
    level: &'static str,
    version: &'static str,
}

impl Mode {
    const fn new(level: &'static str, version: &'static str) -> Self {
        Self { level, version }
    }
}

/// From the laxest to the strictest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Privileged,
    Baseline,
    Restricted,
}

impl Level {
    fn parse(text: &str) -> Option<Self> {
        [Self::Privileged, Self::Baseline, Self::Restricted].into_iter().find(|level| level.name() == text)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Privileged => "privileged",
            Self::Baseline => "baseline",
            Self::Restricted => "restricted",
        }
    }
}

/// The release whose definition of a level counts. One that is yet to come has the checks of the latest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    /// With its minor number.
    V1(i64),
    Latest,
}

impl Version {
    fn parse(text: &str) -> Option<Self> {
        if text == "latest" {
            return Some(Self::Latest);
        }
        let digits = text.strip_prefix("v1.")?;
        digits.parse().ok().filter(|minor: &i64| *minor >= 0 && minor.to_string() == digits).map(Self::V1)
    }
}

/// A level as one release defined it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Standard {
    pub level: Level,
    pub version: Version,
}

impl Standard {
    /// Whether it may refuse a pod that `other` allows. Versions both add and lift rules, so any other one may.
    pub fn may_be_stricter_than(self, other: Self) -> bool {
        self.level != Level::Privileged && (self.level > other.level || self.version != other.version)
    }
}

impl Display for Standard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.version {
            Version::V1(minor) => write!(f, "{}:v1.{minor}", self.level.name()),
            Version::Latest => write!(f, "{}:latest", self.level.name()),
        }
    }
}

/// The standard of each mode that has an effect. `audit` has none, for want of an audit log.
pub struct Policy {
    pub enforce: Standard,
    pub warn: Standard,
}

impl Policy {
    /// A malformed label can be stored through a namespace's subresources. It enforces the most, and warns of nothing.
    pub fn from_labels<'a>(label: impl Fn(&str) -> Option<&'a str>) -> Self {
        let version = |mode: Mode| label(mode.version).map(|text| Version::parse(text).unwrap_or(Version::Latest));
        let enforced = label(ENFORCE.level).map_or(Some(Level::Privileged), Level::parse);
        let enforce = Standard {
            level: enforced.unwrap_or(Level::Restricted),
            version: version(ENFORCE).unwrap_or(Version::Latest),
        };
        // With no level of its own, `warn` follows `enforce`, so that a workload hears that its pods will be refused.
        let (level, implied) = match label(WARN.level) {
            Some(text) => (Level::parse(text), Version::Latest),
            None => (enforced, enforce.version),
        };
        let warn = Standard { level: level.unwrap_or(Level::Privileged), version: version(WARN).unwrap_or(implied) };
        Self { enforce, warn }
    }

    pub fn is_privileged(&self) -> bool {
        self.enforce.level == Level::Privileged && self.warn.level == Level::Privileged
    }
}

/// The labels that name no level or no version.
pub fn label_errors<'a>(label: impl Fn(&str) -> Option<&'a str>) -> Vec<FieldError> {
    let error = |key: &str, is_valid: fn(&str) -> bool, detail: &str| {
        let text = label(key).filter(|text| !is_valid(text))?;
        Some(FieldError::new(format!("metadata.labels[{key}]"), Problem::Invalid(format!("{text:?}")), detail))
    };
    let errors_of = |mode: Mode| {
        [
            error(mode.level, |text| Level::parse(text).is_some(), "must be one of privileged, baseline, restricted"),
            error(mode.version, |text| Version::parse(text).is_some(), r#"must be "latest" or "v1.x""#),
        ]
    };
    [ENFORCE, AUDIT, WARN].into_iter().flat_map(errors_of).flatten().collect()
}
