//! `kubeloom attach`

use std::process::ExitCode;
use std::time::Duration;

use clap::Args;

use crate::console::Console;
use crate::error::Result;
use crate::pods;
use crate::session::Session;

/// Join the process that a container runs
#[derive(Args)]
pub struct Attach {
    /// A pod, or TYPE/NAME or TYPE NAME of a workload or a Service
    #[arg(value_name = "POD")]
    target: String,

    #[arg(hide = true)]
    name: Option<String>,

    /// The container [default: the annotated one, or the first]
    #[arg(short, long, value_name = "NAME")]
    container: Option<String>,

    #[command(flatten)]
    console: Console,

    /// How long to wait for a workload's first pod
    #[arg(long, value_name = "DURATION", value_parser = pods::patience, default_value = "1m")]
    pod_running_timeout: Duration,
}

impl Attach {
    pub async fn run(mut self, session: &Session) -> Result<ExitCode> {
        let target = match self.name {
            Some(name) if name.contains('/') => name,
            Some(name) => format!("{}/{name}", self.target),
            None => self.target,
        };
        let pod = pods::to_enter(session, pods::target(session, &target).await?, self.pod_running_timeout).await?;
        let container = self.console.container(&pod, self.container.as_deref())?;
        let mut signals = self.console.signals()?;
        signals.interrupting(session, self.console.attach(session, &pod, container)).await.transpose()?;
        Ok(session.exit_code())
    }
}
