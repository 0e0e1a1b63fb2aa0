//! `kubeloom run`

use clap::{Args, ValueEnum};
use kubeloom::{Object, Patch, generate};

use super::create::{Generated, pair};
use crate::dry_run::DryRun;
use crate::error::{Error, Result};
use crate::output::Format;
use crate::print;
use crate::session::Session;

const MANAGER: &str = "kubectl-run";

/// Create a pod that runs an image
#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    common: Generated,

    /// The image's arguments
    args: Vec<String>,

    /// The image
    #[arg(long)]
    image: String,

    /// When it is pulled
    #[arg(long, value_name = "POLICY", value_parser = ["Always", "IfNotPresent", "Never"])]
    image_pull_policy: Option<String>,

    /// Take the arguments as the whole command, in place of the image's entry point
    #[arg(long)]
    command: bool,

    /// A variable to set. May be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    env: Vec<(String, String)>,

    /// The pod's labels [default: run=NAME]
    #[arg(short, long, value_name = "KEY=VALUE", value_parser = pair, value_delimiter = ',', action = clap::ArgAction::Set)]
    labels: Vec<(String, String)>,

    /// An annotation of the pod. May be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    annotations: Vec<(String, String)>,

    /// The port that it listens on
    #[arg(long)]
    port: Option<u16>,

    /// Create a Service for that port too
    #[arg(long)]
    expose: bool,

    /// Give it the host's privileges
    #[arg(long)]
    privileged: bool,

    /// When it is started again [default: Always]
    #[arg(long, value_name = "POLICY", value_parser = ["Always", "OnFailure", "Never"])]
    restart: Option<String>,

    /// A patch to apply to the pod before it is sent
    #[arg(long, value_name = "JSON")]
    overrides: Option<String>,

    /// That patch's type
    #[arg(long, value_name = "TYPE", default_value = "merge")]
    override_type: OverrideType,
}

#[derive(Clone, Copy, ValueEnum)]
enum OverrideType {
    Json,
    Merge,
    Strategic,
}

impl Run {
    pub async fn run(mut self, session: &Session) -> Result<()> {
        if self.expose && self.port.is_none() {
            return Err(Error::usage("--expose needs --port"));
        }
        let (printer, mut pod) = (self.common.printer()?, self.pod()?);
        let mut service = self.port.filter(|_| self.expose).map(|port| generate::service_for(&pod, port));
        // Unlike create, kubectl's run saves a copy that names no namespace, and shows none in its own dry run.
        if std::mem::take(&mut self.common.save_config) && !self.common.writing.is_client_only() {
            service.iter_mut().chain([&mut pod]).try_for_each(generate::save_config)?;
        }
        let pod = self.common.create(session, pod, MANAGER).await?;
        if let Some(service) = service {
            self.common.report(&printer, self.common.create(session, service, MANAGER).await?)?;
            // kubectl prints a second separator here.
            if matches!(printer.format(), Format::Yaml) && self.common.writing.dry_run() != DryRun::None {
                print::line("---")?;
            }
        }
        self.common.report(&printer, pod)
    }

    fn pod(&self) -> Result<Object> {
        let mut settings = generate::Pod::default();
        settings.image = self.image.clone();
        settings.image_pull_policy = self.image_pull_policy.clone();
        *(if self.command { &mut settings.command } else { &mut settings.args }) = self.args.clone();
        settings.env = self.env.clone();
        settings.port = self.port;
        settings.privileged = self.privileged;
        settings.restart_policy = self.restart.clone();
        settings.labels = self.labels.iter().cloned().collect();
        settings.annotations = self.annotations.iter().cloned().collect();
        let pod = settings.named(&self.common.name)?;

        let Some(overrides) = self.overrides.as_deref().filter(|text| !text.is_empty()) else { return Ok(pod) };
        let body =
            serde_json::from_str(overrides).map_err(|error| Error::usage(format!("invalid --overrides: {error}")))?;
        let patch = match self.override_type {
            OverrideType::Json => Patch::json(body),
            OverrideType::Merge => Patch::merge(body),
            OverrideType::Strategic => Patch::strategic(body),
        };
        let mut pod = patch.applied_to(pod.into())?.into();
        for field in generate::normalize(&mut pod)? {
            print::warning(format_args!("--overrides: a pod has no field {field}, so it is dropped"));
        }
        Ok(pod)
    }
}
