//! Which checks make up a standard, in the order in which their violations are told.

use super::pod::{Pod, Violation};
use super::policy::Level::{self, Baseline, Restricted};
use super::policy::Standard;
use super::policy::Version::{self, V1};
use super::{baseline, restricted};

type Rule = fn(Pod<'_>, Version) -> Option<Violation>;

struct Check {
    rule: Rule,
    level: Level,
    since: Version,
    /// From when `restricted` has a stricter check of the same fields in its place.
    superseded: Option<Version>,
    /// From when Windows pods, which may not set its fields, are exempt.
    linux_only: Option<Version>,
}

const CHECKS: &[Check] = &[
    Check::new(Baseline, baseline::app_armor),
    Check::new(Baseline, baseline::capabilities).superseded_from(22),
    Check::new(Baseline, baseline::host_namespaces),
    Check::new(Baseline, baseline::host_paths).superseded_from(0),
    Check::new(Baseline, baseline::host_ports),
    Check::new(Baseline, baseline::handler_hosts).since(34),
    Check::new(Baseline, baseline::privileged),
    Check::new(Baseline, baseline::proc_mount),
    Check::new(Baseline, baseline::se_linux),
    Check::new(Baseline, baseline::seccomp).superseded_from(19),
    Check::new(Baseline, baseline::sysctls),
    Check::new(Baseline, baseline::host_process),
    Check::new(Restricted, restricted::privilege_escalation).since(8).linux_only_from(25),
    Check::new(Restricted, restricted::capabilities).since(22).linux_only_from(25),
    Check::new(Restricted, restricted::volume_types),
    Check::new(Restricted, restricted::run_as_non_root),
    Check::new(Restricted, restricted::run_as_user).since(23),
    Check::new(Restricted, restricted::seccomp).since(19).linux_only_from(25),
];

impl Check {
    const fn new(level: Level, rule: Rule) -> Self {
        Self { rule, level, since: V1(0), superseded: None, linux_only: None }
    }

    const fn since(self, minor: i64) -> Self {
        Self { since: V1(minor), ..self }
    }

    const fn superseded_from(self, minor: i64) -> Self {
        Self { superseded: Some(V1(minor)), ..self }
    }

    const fn linux_only_from(self, minor: i64) -> Self {
        Self { linux_only: Some(V1(minor)), ..self }
    }

    fn applies(&self, pod: Pod<'_>, Standard { level, version }: Standard) -> bool {
        let has_begun = |start: Option<Version>| start.is_some_and(|start| version >= start);
        let is_superseded = level == Restricted && has_begun(self.superseded);
        let is_exempt = has_begun(self.linux_only) && pod.spec["os"]["name"] == "windows";
        level >= self.level && version >= self.since && !is_superseded && !is_exempt
    }
}

pub fn violations(pod: Pod<'_>, standard: Standard) -> impl Iterator<Item = Violation> {
    let checks = CHECKS.iter().filter(move |check| check.applies(pod, standard));
    checks.filter_map(move |check| (check.rule)(pod, standard.version))
}
