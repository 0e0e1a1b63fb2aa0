//! `kubeloom autoscale`

use clap::Args;
use kubeloom::generate::{Autoscaler, Target};
use kubeloom::{Object, ResourceInfo};

use super::create::Derived;
use crate::error::{Error, Result};
use crate::flags::lists::amount;
use crate::print;
use crate::session::Session;

/// kubectl refuses a bare number from here up, which was surely not meant in millicores or MiB.
const MAX_BARE_NUMBER: f64 = 1e6;

/// Create a HorizontalPodAutoscaler for anything that can be scaled
#[derive(Args)]
pub struct Autoscale {
    #[command(flatten)]
    derived: Derived,

    /// The autoscaler's name [default: the workload's]
    #[arg(long)]
    name: Option<String>,

    /// The fewest replicas [default: 1]
    #[arg(long, value_name = "COUNT")]
    min: Option<i32>,

    /// The most replicas
    #[arg(long, value_name = "COUNT")]
    max: i32,

    /// The CPU that a pod should use on average: 70% of its request, or an amount. A bare number is millicores
    #[arg(long, value_name = "TARGET")]
    cpu: Option<String>,

    /// The memory that a pod should use on average: 70% of its request, or an amount. A bare number is MiB
    #[arg(long, value_name = "TARGET")]
    memory: Option<String>,

    /// The older spelling of --cpu=N%
    #[arg(long, value_name = "N", hide = true)]
    cpu_percent: Option<i32>,
}

impl Autoscale {
    pub async fn run(self, session: &Session) -> Result<()> {
        let mut autoscaler = Autoscaler::up_to(self.max);
        autoscaler.name = self.name.filter(|name| !name.is_empty());
        autoscaler.min = self.min.filter(|min| *min > 0);
        autoscaler.memory = target("--memory", self.memory.as_deref(), "Mi")?;
        autoscaler.cpu = match (target("--cpu", self.cpu.as_deref(), "m")?, self.cpu_percent.filter(|it| *it > 0)) {
            (Some(_), Some(_)) => return Err(Error::usage("give either --cpu or --cpu-percent")),
            (cpu, percent) => cpu.or(percent.map(Target::Percent)),
        };
        if self.cpu_percent.is_some() {
            print::warning("--cpu-percent is deprecated; write --cpu=N%");
        }
        let done = if self.derived.writing.is_client_only() { "created" } else { "autoscaled" };
        let derive = |resource: &ResourceInfo, workload: Object| Ok(autoscaler.of(resource, workload.name())?);
        self.derived.create_each(session, "kubectl-autoscale", done, derive).await
    }
}

/// `unit` is that of a bare number.
fn target(flag: &str, text: Option<&str>, unit: &str) -> Result<Option<Target>> {
    let Some(text) = text.filter(|text| !text.is_empty()).map(str::trim) else { return Ok(None) };
    let target = match (text.strip_suffix('%'), text.parse::<f64>()) {
        (Some(percent), _) => match percent.parse() {
            Ok(percent @ 0..) => Ok(Target::Percent(percent)),
            _ => Err(format!("{text:?} is not a whole percentage")),
        },
        (None, Ok(number)) if number.abs() >= MAX_BARE_NUMBER => {
            Err(format!("{text} would mean {text}{unit}; add a unit"))
        }
        (None, Ok(number)) => amount(&format!("{number}{unit}")).map(Target::Amount),
        (None, Err(_)) => amount(text).map(Target::Amount),
    };
    target.map(Some).map_err(|fault| Error::usage(format!("invalid {flag}: {fault}")))
}
