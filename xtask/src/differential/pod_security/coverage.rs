//! Which checks upstream's answers have named, alone and together: the measure of the generator.

use std::collections::{BTreeMap, BTreeSet};

use kubeloom_api::json::ValueExt;

use crate::api::Answer;

/// Words that only one check's violation has.
const CHECKS: &[&str] = &[
    "forbidden AppArmor profile",
    "non-default capabilities",
    "host namespaces",
    "hostPath volumes",
    "hostPort (",
    "probe or lifecycle host",
    "privileged (",
    "procMount (",
    "seLinuxOptions (",
    "seccompProfile (forbidden annotation",
    "must not set securityContext.seccompProfile",
    "forbidden sysctls",
    "hostProcess (",
    "allowPrivilegeEscalation != false",
    "unrestricted capabilities",
    "restricted volume types",
    "runAsNonRoot != true",
    "runAsUser=0",
    "must set securityContext.seccompProfile",
];

#[derive(Default)]
pub struct Coverage {
    /// How many requests of each sort were allowed, warned of, refused and invalid.
    verdicts: BTreeMap<&'static str, [usize; 4]>,
    fired: BTreeMap<&'static str, usize>,
    pairs: BTreeSet<(&'static str, &'static str)>,
}

impl Coverage {
    /// `answer` has only Pod Security's words.
    pub fn add(&mut self, sort: &'static str, answer: &Answer) {
        let verdict = match answer.code {
            ..300 => usize::from(!answer.body.is_blank()),
            403 => 2,
            _ => 3,
        };
        self.verdicts.entry(sort).or_default()[verdict] += 1;
        for message in answer.body.items().iter().map(ValueExt::text).filter(|it| it.contains(" PodSecurity \"")) {
            let named: Vec<_> = CHECKS.iter().copied().filter(|check| message.contains(check)).collect();
            for (index, check) in named.iter().copied().enumerate() {
                *self.fired.entry(check).or_default() += 1;
                self.pairs.extend(named[..index].iter().map(|earlier| (*earlier, check)));
            }
        }
    }

    pub fn print(&self) {
        println!("| Request | Allowed | Warned | Refused | Invalid |\n|---|--:|--:|--:|--:|");
        for (sort, [allowed, warned, refused, invalid]) in &self.verdicts {
            println!("| {sort} | {allowed} | {warned} | {refused} | {invalid} |");
        }
        let (checks, rarest) = (CHECKS.len(), self.fired.values().min().unwrap_or(&0));
        println!("{} of {checks} checks fired, the rarest {rarest} times", self.fired.len());
        println!("{} of {} pairs fired together; some never can", self.pairs.len(), checks * (checks - 1) / 2);
    }
}
