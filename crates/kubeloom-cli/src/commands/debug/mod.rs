//! `kubeloom debug`

mod container;
mod copy;
mod subject;

use std::fmt::Display;
use std::process::ExitCode;
use std::time::Duration;

use clap::Args;
use kubeloom::streams::{Debugger, PodCopy};
use kubeloom::{FieldValidation, Object, Write};
use kubeloom_api::json::ValueExt;

use container::ContainerFlags;
use copy::CopyFlags;
use subject::Subject;

use crate::console::Console;
use crate::error::{Error, Result};
use crate::flags::Files;
use crate::output::name_of;
use crate::session::Session;
use crate::switch::Switch;
use crate::{pods, print};

/// kubectl names no field manager here, and so is known by its program's name.
const MANAGER: &str = "kubectl";

/// Add a container to look around from: to a pod, to a copy of one, or to a node
#[derive(Args)]
pub struct Debug {
    /// POD or node/NAME
    #[arg(value_name = "TARGET")]
    words: Vec<String>,

    #[command(flatten)]
    files: Files,

    /// The debugger's name; in a copy, it may be a container to change
    #[arg(short, long, value_name = "NAME", default_value = "", hide_default_value = true)]
    container: String,

    /// The container whose processes an ephemeral debugger sees
    #[arg(long, value_name = "CONTAINER", default_value = "", hide_default_value = true)]
    target: String,

    #[command(flatten)]
    debugger: ContainerFlags,

    #[command(flatten)]
    console: Console,

    /// Wait for the debugger to start, and join it [default: as -i]
    #[arg(long, optional_bool())]
    attach: Option<bool>,

    #[command(flatten)]
    copy: CopyFlags,
}

/// The pod that was written, and the debugger in it, if it has one.
type Made = (Object, Option<String>);

impl Debug {
    pub async fn run(mut self, session: &Session) -> Result<ExitCode> {
        let debugger = self.debugger.debugger(&self.console)?;
        let copy = self.copy.plan(&debugger)?;
        self.check(&debugger, copy.as_ref())?;
        let subjects = Subject::all(session, &self.words, &self.files).await?;
        let mut signals = self.console.signals()?;
        let each = async {
            for subject in subjects {
                let (is_live, subject) = (matches!(subject, Subject::Live(_)), subject.object().await?);
                let made = match (subject.api_version(), subject.kind(), &copy) {
                    ("v1", "Node", _) => self.on_node(session, &subject, &debugger).await?,
                    ("v1", "Pod", None) => self.in_pod(session, &subject, &debugger).await?,
                    ("v1", "Pod", Some(copy)) => {
                        let made = self.in_copy(session, &subject, &debugger, copy).await?;
                        if self.copy.replace {
                            delete(session, &subject, is_live).await?;
                        }
                        made
                    }
                    _ => return Err(Error::usage(format!("{} is no pod or node; name one", name_of(&subject)))),
                };
                let (pod, Some(container)) = made else { continue };
                warn_if_not_root(&pod, &container);
                if self.attach.unwrap_or(self.console.stdin) {
                    self.console.join(session, &pod, &container, Duration::MAX).await?;
                }
            }
            Ok(())
        };
        signals.interrupting(session, each).await.transpose()?;
        Ok(session.exit_code())
    }

    fn check(&self, debugger: &Debugger, copy: Option<&PodCopy>) -> Result<()> {
        let has_command = !debugger.command.is_empty() || !debugger.args.is_empty();
        let lacks_container = debugger.image.is_none() && self.container.is_empty();
        let is_unchanged = copy.is_some_and(|copy| copy.images.is_empty()) && debugger.image.is_none() && !has_command;
        Error::first_fault([
            (copy.is_none() && debugger.image.is_none(), "give the debugger's --image, or use --copy-to"),
            (is_unchanged, "the copy would be no different: give --image, --set-image or a command"),
            (has_command && lacks_container, "the command needs a --container to change, or an --image for a new one"),
            (self.attach == Some(true) && lacks_container, "--attach needs a --container, or an --image for a new one"),
            (copy.is_some() && !self.target.is_empty(), "a copy has no --target; use --share-processes"),
            (self.words.is_empty() && self.files.is_empty(), "name what to debug: POD, node/NAME or -f PATH"),
        ])?;
        for field in debugger.check()? {
            print::warning(format_args!("--custom: a container has no field {field}, so it is dropped"));
        }
        if !self.target.is_empty() {
            self.say(format_args!(
                "Targeting container {:?}. If you don't see processes from this container it may be because the \
                 container runtime doesn't support this feature.",
                self.target
            ))?;
        }
        self.console.refuse_tty_without_stdin()
    }

    async fn on_node(&self, session: &Session, node: &Object, debugger: &Debugger) -> Result<Made> {
        let (node, name) = (node.name(), if self.container.is_empty() { "debugger" } else { &self.container });
        let pod = debugger.node_pod(node, name)?;
        self.say(format_args!("Creating debugging pod {} with container {name} on node {node}.", pod.name()))?;
        Ok((send(session.client().await?.pods().untyped().create(&pod)).await?, Some(name.into())))
    }

    async fn in_pod(&self, session: &Session, pod: &Object, debugger: &Debugger) -> Result<Made> {
        let name = self.name_in(pod)?;
        let patch = debugger.ephemeral_patch(pod, &name, Some(&*self.target).filter(|it| !it.is_empty()))?;
        let patched = send(pods::handle(session, pod).await?.subresource("ephemeralcontainers").patch(patch)).await?;
        if pod.container(&name).is_some() {
            print::warning(format_args!("the pod has a container {name} already, which stays as it is"));
        }
        Ok((patched, Some(name)))
    }

    async fn in_copy(&self, session: &Session, pod: &Object, debugger: &Debugger, plan: &PodCopy) -> Result<Made> {
        let plain = plan.of(pod)?;
        let has_debugger = debugger.image.is_some() || plain.container(&self.container).is_some();
        let (copy, name) = if has_debugger || plan.images.is_empty() {
            let name = self.name_in(&plain)?;
            (plan.with_debugger(pod, debugger, &name)?, Some(name))
        } else {
            if !plain.at("metadata.labels").is_blank() {
                print::warning(
                    "with no debugger the copy keeps its labels, so Services and controllers will select it",
                );
            }
            (plain, None)
        };
        let all = session.client().await?.pods().untyped().within(pod.namespace().unwrap_or_default());
        Ok((send(all.create(&copy)).await?, name))
    }

    fn name_in(&self, pod: &Object) -> Result<String> {
        if !self.container.is_empty() {
            return Ok(self.container.clone());
        }
        let name = Debugger::free_name(pod);
        self.say(format_args!("Defaulting debug container name to {name}."))?;
        Ok(name)
    }

    fn say(&self, line: impl Display) -> Result<()> {
        if self.console.quiet { Ok(()) } else { print::line(line) }
    }
}

/// kubectl does not refuse a manifest's unknown fields here.
fn send(write: Write<'_, Object>) -> Write<'_, Object> {
    write.field_manager(MANAGER).field_validation(FieldValidation::Warn)
}

/// Spares a pod that has taken the name of one that was read. A manifest stands for whichever has its name.
async fn delete(session: &Session, pod: &Object, is_live: bool) -> Result<()> {
    let delete = pods::handle(session, pod).await?.delete().grace_period(Duration::ZERO);
    Ok(if is_live { delete.if_uid(pod.at("metadata.uid").text()) } else { delete }.await?)
}

/// Only root gets the capabilities that a container is granted.
fn warn_if_not_root(pod: &Object, container: &str) {
    let Some(own) = pod.container(container).map(|container| &container["securityContext"]) else { return };
    let user = own["runAsUser"].as_i64().unwrap_or(pod.at("spec.securityContext.runAsUser").int());
    if user != 0 && (own["privileged"].flag() || !own.at("capabilities.add").is_blank()) {
        print::warning(format_args!("the debugger runs as user {user}, and so may lack its capabilities"));
        print::hint("a file for --custom can set securityContext.runAsUser to 0");
    }
}
