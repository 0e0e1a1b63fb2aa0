//! `create deployment`, `create job` and `create cronjob`

use clap::Args;
use kubeloom::{Object, generate};

use super::Generated;
use crate::error::{Error, Result};
use crate::flags::lists::List;
use crate::globals::given;
use crate::session::Session;

/// Create a Deployment
#[derive(Args)]
pub struct Deployment {
    #[command(flatten)]
    pub common: Generated,

    /// A container's image. May be repeated
    #[arg(long, required = true)]
    image: Vec<List>,

    /// How many pods to run
    #[arg(short, long, value_name = "COUNT", default_value_t = 1)]
    replicas: i32,

    /// The port that the first container listens on; a negative number is none
    #[arg(long, value_parser = clap::value_parser!(i32).range(..=i64::from(u16::MAX)))]
    port: Option<i32>,

    /// What the container runs
    #[arg(last = true)]
    command: Vec<String>,
}

/// Create a Job
#[derive(Args)]
pub struct Job {
    #[command(flatten)]
    pub common: Generated,

    /// The container's image
    #[arg(long)]
    image: Option<String>,

    /// Use the template of a CronJob instead
    #[arg(long, value_name = "cronjob/NAME")]
    from: Option<String>,

    /// What the container runs
    #[arg(last = true)]
    command: Vec<String>,
}

/// Create a CronJob
#[derive(Args)]
pub struct CronJob {
    #[command(flatten)]
    pub common: Generated,

    /// The container's image
    #[arg(long)]
    image: String,

    /// When it runs, in cron's format
    #[arg(long)]
    schedule: String,

    /// OnFailure or Never [default: OnFailure]
    #[arg(long, value_name = "POLICY")]
    restart: Option<String>,

    /// What the container runs
    #[arg(last = true)]
    command: Vec<String>,
}

impl Deployment {
    pub fn object(&self) -> Result<Object> {
        let images = List::join(&self.image);
        if images.len() > 1 && !self.command.is_empty() {
            return Err(Error::usage("a command needs exactly one --image"));
        }
        let port = self.port.and_then(|port| port.try_into().ok());
        Ok(generate::deployment(&self.common.name, &images, self.replicas, port, &self.command))
    }
}

impl Job {
    pub async fn object(&self, session: &Session) -> Result<Object> {
        match (given(&self.image), given(&self.from).map(|from| from.split_once('/'))) {
            (Some(image), None) => Ok(generate::job(&self.common.name, image, &self.command)),
            (None, Some(Some((kind, name)))) if self.command.is_empty() => {
                let cron_job = session.resource(kind).await?.named(name).require().await?;
                Ok(generate::job_from(&self.common.name, &cron_job)?)
            }
            _ => Err(Error::usage("give either --image=IMAGE and any command, or --from=cronjob/NAME")),
        }
    }
}

impl CronJob {
    pub fn object(&self) -> Object {
        let restart = given(&self.restart).unwrap_or("OnFailure");
        generate::cron_job(&self.common.name, &self.schedule, &self.image, &self.command, restart)
    }
}
