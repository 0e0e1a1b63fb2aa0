//! The flags that describe the pod, and its Service.

use std::collections::BTreeMap;

use clap::Args;
use kubeloom::{Object, generate};
use kubeloom_api::json::ValueExt;
use serde_json::json;

use crate::commands::create::Overrides;
use crate::console::Console;
use crate::error::{Error, Result};
use crate::flags::lists::{pair, pairs};
use crate::pods;

#[derive(Args)]
pub struct PodFlags {
    /// The image's arguments
    args: Vec<String>,

    /// The image
    #[arg(long)]
    image: String,

    /// When it is pulled
    #[arg(long, value_name = "POLICY", value_parser = pods::one_of(pods::PULL_POLICIES))]
    image_pull_policy: Option<String>,

    /// Take the arguments as the whole command, in place of the image's entry point
    #[arg(long)]
    command: bool,

    /// A variable to set. May be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    env: Vec<(String, String)>,

    /// The pod's labels [default: run=NAME]
    #[arg(short, long, value_name = "KEY=VALUE,...", value_parser = pairs)]
    labels: Option<BTreeMap<String, String>>,

    /// An annotation of the pod. May be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    annotations: Vec<(String, String)>,

    /// The port that it listens on
    #[arg(long, default_value = "", hide_default_value = true)]
    port: String,

    /// Create a Service for that port too
    #[arg(long)]
    expose: bool,

    /// Give it the host's privileges
    #[arg(long)]
    privileged: bool,

    /// When it is started again [default: Always]
    #[arg(long, value_name = "POLICY", value_parser = pods::one_of(["Always", "OnFailure", "Never"]))]
    restart: Option<String>,

    /// Keep its input open for further sessions, and do not wait for its exit code
    #[arg(long)]
    leave_stdin_open: bool,

    #[command(flatten)]
    overrides: Overrides,
}

impl PodFlags {
    /// As in kubectl, it goes by the flags and not by the overrides.
    pub fn ends_with_its_session(&self) -> bool {
        !self.leave_stdin_open && matches!(self.restart.as_deref(), Some("Never" | "OnFailure"))
    }

    /// The pod, and the Service of `--expose`, which knows nothing of the overrides.
    pub fn objects(&self, name: &str, console: &Console) -> Result<(Object, Option<Object>)> {
        let port = (!self.port.is_empty()).then(|| self.port.parse()).transpose();
        let port = port.map_err(|_| Error::usage(format!("--port={} is no number from 0 to 65535", self.port)))?;
        Error::first_fault([(self.expose && port.is_none(), "--expose needs --port")])?;

        let mut settings = generate::Pod::default();
        settings.image = self.image.clone();
        settings.image_pull_policy = self.image_pull_policy.clone().filter(|policy| !policy.is_empty());
        *(if self.command { &mut settings.command } else { &mut settings.args }) = self.args.clone();
        settings.env = self.env.clone();
        settings.port = port;
        settings.privileged = self.privileged;
        settings.restart_policy = self.restart.clone().filter(|policy| !policy.is_empty());
        settings.labels = self.labels.clone().unwrap_or_default();
        settings.annotations = self.annotations.iter().cloned().collect();
        let mut pod = settings.named(name)?;
        let streams =
            [("stdin", console.stdin), ("stdinOnce", console.stdin && !self.leave_stdin_open), ("tty", console.tty)];
        for container in pod.field("spec").field("containers").items_mut() {
            streams.iter().filter(|(_, is_on)| *is_on).for_each(|(field, _)| container.set(field, true));
        }

        let mut service = port.filter(|_| self.expose).map(|port| generate::service_for(&pod, port));
        if let Some(service) = service.as_mut().filter(|_| !settings.labels.is_empty()) {
            service.field("metadata").set("labels", json!(settings.labels));
        }
        Ok((self.overrides.applied_to(pod)?, service))
    }
}
