//! `create quota`, `create priorityclass` and `create poddisruptionbudget`

use clap::Args;
use kubeloom::Object;
use kubeloom::generate::{self, Budget};

use super::Generated;
use crate::error::{Error, Result};
use crate::flags::SelectorText;
use crate::flags::lists::{Amounts, amounts, items};
use crate::globals::given;

/// Create a ResourceQuota
#[derive(Args)]
pub struct Quota {
    #[command(flatten)]
    pub common: Generated,

    /// What the namespace may use in all, such as cpu=2,pods=10
    #[arg(long, value_name = "RESOURCE=AMOUNT,...", value_parser = amounts)]
    hard: Option<Amounts>,

    /// Count only what is in all of these scopes, such as BestEffort
    #[arg(long, value_name = "SCOPE,...")]
    scopes: Option<String>,
}

/// Create a PriorityClass
#[derive(Args)]
pub struct PriorityClass {
    #[command(flatten)]
    pub common: Generated,

    /// The priority of its pods
    #[arg(long, value_name = "NUMBER", default_value_t = 0)]
    value: i32,

    /// Use it for the pods that name no class
    #[arg(long)]
    global_default: bool,

    /// When it should be used
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,

    /// Never, if its pods are not to displace others [default: PreemptLowerPriority]
    #[arg(long, value_name = "POLICY")]
    preemption_policy: Option<String>,
}

/// Create a PodDisruptionBudget
#[derive(Args)]
pub struct PodDisruptionBudget {
    #[command(flatten)]
    pub common: Generated,

    /// The labels of the pods that it protects
    #[arg(long, value_name = "LABELS")]
    selector: SelectorText,

    /// How many of them must stay, or a share such as 50%
    #[arg(long, value_name = "COUNT")]
    min_available: Option<String>,

    /// Instead, how many may be away
    #[arg(long, value_name = "COUNT")]
    max_unavailable: Option<String>,
}

impl Quota {
    pub fn object(&self) -> Result<Object> {
        let scopes: Vec<_> = self.scopes.iter().flat_map(|list| items(list)).map(str::to_owned).collect();
        if scopes.iter().any(String::is_empty) {
            return Err(Error::usage("--scopes has a comma too many"));
        }
        Ok(generate::resource_quota(&self.common.name, &self.hard.clone().unwrap_or_default(), &scopes))
    }
}

impl PriorityClass {
    pub fn object(&self) -> Object {
        let mut settings = generate::PriorityClass::default();
        settings.value = self.value;
        settings.global_default = self.global_default;
        settings.description = self.description.clone().unwrap_or_default();
        settings.preemption_policy = self.preemption_policy.clone();
        settings.named(&self.common.name)
    }
}

impl PodDisruptionBudget {
    pub fn object(&self) -> Result<Object> {
        let budget = match [&self.min_available, &self.max_unavailable].map(given) {
            [Some(amount), None] => Budget::MinAvailable(amount),
            [None, Some(amount)] => Budget::MaxUnavailable(amount),
            _ => return Err(Error::usage("give either --min-available or --max-unavailable")),
        };
        Ok(generate::pod_disruption_budget(&self.common.name, &self.selector.labels()?.unwrap_or_default(), budget)?)
    }
}
