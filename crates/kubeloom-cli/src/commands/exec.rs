//! `kubeloom exec`

use std::process::ExitCode;
use std::time::Duration;

use clap::Args;
use kubeloom::Object;

use crate::console::Console;
use crate::error::{Error, Result};
use crate::flags::Files;
use crate::session::Session;
use crate::{pods, print};

/// Run a command in a container, and exit with its code
#[derive(Args)]
pub struct Exec {
    /// A pod, or TYPE/NAME of a workload or a Service
    #[arg(value_name = "POD")]
    words: Vec<String>,

    #[command(flatten)]
    files: Files,

    /// The container [default: the annotated one, or the first]
    #[arg(short, long, value_name = "NAME")]
    container: Option<String>,

    #[command(flatten)]
    console: Console,

    /// How long to wait for a workload's first pod
    #[arg(long, value_name = "DURATION", value_parser = pods::patience, default_value = "1m")]
    pod_running_timeout: Duration,

    /// The program, with its arguments. No shell is added
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

impl Exec {
    pub async fn run(mut self, session: &Session) -> Result<ExitCode> {
        let pod = pods::to_enter(session, self.target(session).await?, self.pod_running_timeout).await?;
        let container = self.console.container(&pod, self.container.as_deref())?;
        let mut signals = self.console.signals()?;
        let exec = self.console.exec(session, &pod, container, &self.command);
        if let Some(code) = signals.interrupting(session, exec).await.transpose()?.filter(|code| *code != 0) {
            self.console.tell(format_args!("command terminated with exit code {code}"));
            return Ok(u8::try_from(code).map_or(ExitCode::FAILURE, ExitCode::from));
        }
        Ok(session.exit_code())
    }

    async fn target(&self, session: &Session) -> Result<Object> {
        match (self.words.split_first(), self.files.is_empty()) {
            (Some((target, others)), true) => {
                if !others.is_empty() {
                    print::warning(format_args!("only what follows -- is run, so {} is ignored", others.join(" ")));
                }
                pods::target(session, target).await
            }
            (None, false) => match &Vec::from_iter(self.files.read()?)[..] {
                [only] => Ok(session.home_of(only).await?.named(only.name()).require().await?),
                _ => Err(Error::usage("-f must hold one object: a command runs in one pod")),
            },
            _ => Err(Error::usage("name the pod, either as POD or TYPE/NAME, or with -f")),
        }
    }
}
