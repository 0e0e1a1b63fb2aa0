//! The containers and pods that `kubectl debug` makes. Nothing here is sent to a cluster.

mod copy;
mod custom;
mod profile;

use std::collections::BTreeMap;

use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

pub use copy::{Keep, PodCopy};
use profile::Place;
pub use profile::Profile;

use crate::debug::debug_by;
use crate::generate::check_image;
use crate::{Object, Patch, Result};

/// A container to look around from: in a running pod, in a [copy](PodCopy) of one, or on a node.
///
/// ```no_run
/// # use kubeloom::streams::{Debugger, Profile};
/// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
/// let mut debugger = Debugger::default();
/// (debugger.image, debugger.stdin, debugger.profile) = (Some("busybox".into()), true, Profile::General);
///
/// let pod = client.pods().named("web-0");
/// let patch = debugger.ephemeral_patch(&pod.untyped().require().await?, "shell", Some("app"))?;
/// pod.subresource::<kubeloom::Object>("ephemeralcontainers").patch(patch).await?;
/// pod.wait_started("shell").await?;
/// let (input, output) = pod.attach().container("shell").interact().await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Debugger {
    /// Its image. A container that is already in a copy may keep its own.
    pub image: Option<String>,
    /// When the image is pulled.
    pub image_pull_policy: Option<String>,
    /// What replaces the image's entry point.
    pub command: Vec<String>,
    /// What replaces the image's arguments.
    pub args: Vec<String>,
    /// Its variables. If there are any, they replace all those of a container that is already in a copy.
    pub env: BTreeMap<String, String>,
    /// Whether it has input to attach to.
    pub stdin: bool,
    /// Whether it has a terminal.
    pub tty: bool,
    /// What it may do.
    pub profile: Profile,
    /// Further fields of a container, merged in last. Its name, image, command, lifecycle and devices are refused.
    pub custom: Value,
}

debug_by!(Debugger { image, profile });

impl Debugger {
    /// A name such as `debugger-x7k2p` that no container of `pod` has.
    pub fn free_name(pod: &Object) -> String {
        let mut names = std::iter::repeat_with(|| format!("debugger-{}", random_suffix()));
        names.find(|name| pod.container(name).is_none()).unwrap_or_default()
    }

    /// Fails if the image is not a reference to one, or `custom` is refused. It gives the paths of the fields in
    /// `custom` that a container does not have, which are dropped.
    pub fn check(&self) -> Result<Vec<String>> {
        self.image.as_deref().map_or(Ok(()), check_image)?;
        Ok(custom::read(&self.custom)?.1)
    }

    /// The patch for the subresource `ephemeralcontainers` that adds it to `pod` as `name`, where it sees the processes
    /// of the container `target`.
    ///
    /// An ephemeral container cannot be changed. If the pod has one of that name, its settings stand, and the server
    /// refuses a patch that would add to them.
    pub fn ephemeral_patch(&self, pod: &Object, name: &str, target: Option<&str>) -> Result<Patch> {
        let with = |list: &Value| pod_with(json!({}), json!({"ephemeralContainers": list}));
        let mut list = Value::from(pod.at("spec.ephemeralContainers").items());
        let old = with(&list);
        let mut container = blank_container(name);
        self.configure(&mut container);
        target.into_iter().for_each(|target| container.set("targetContainerName", target));
        match list.items_mut().iter_mut().find(|it| it["name"] == name) {
            Some(present) => {
                kubeloom_api::patch::merge(&mut container, present);
                *present = self.finished(container, Place::Pod)?;
            }
            None => list.push(self.finished(container, Place::Pod)?),
        }
        Patch::between(&old, &with(&list))
    }

    /// A pod on `node` with it as the container `name`. The pod tolerates every taint, and its name has a random end.
    pub fn node_pod(&self, node: &str, name: &str) -> Result<Object> {
        let (mut container, mut spec) = (blank_container(name), json!({}));
        self.configure(&mut container);
        self.profile.open_host(&mut spec, &mut container);
        spec.field("containers").push(self.finished(container, Place::Node)?);
        spec.set("nodeName", node);
        spec.set("restartPolicy", "Never");
        spec.set("tolerations", json!([{"operator": "Exists"}]));
        let labels = json!({"app.kubernetes.io/managed-by": "kubectl-debug"});
        Ok(pod_with(json!({"name": format!("node-debugger-{node}-{}", random_suffix()), "labels": labels}), spec))
    }

    /// Overrides what it has a setting for.
    fn configure(&self, container: &mut Value) {
        if !self.command.is_empty() {
            container.unset("args");
        }
        let env = self.env.iter().map(|(name, value)| json!({"name": name, "value": value}));
        let settings = json!({
            "image": self.image,
            "imagePullPolicy": self.image_pull_policy,
            "command": self.command,
            "args": self.args,
            "env": Value::from_iter(env),
        });
        for (field, value) in settings.entries().filter(|(_, value)| !value.is_blank()) {
            container.set(field, value.clone());
        }
        container.set("stdin", self.stdin);
        container.set("tty", self.tty);
    }

    fn finished(&self, mut container: Value, place: Place) -> Result<Value> {
        self.image.as_deref().map_or(Ok(()), check_image)?;
        self.profile.grant(&mut container, place);
        custom::merge(container, &self.custom)
    }
}

fn blank_container(name: &str) -> Value {
    json!({"name": name, "terminationMessagePolicy": "File"})
}

fn pod_with(metadata: Value, spec: Value) -> Object {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}).into()
}

/// Without vowels, it spells no word.
fn random_suffix() -> String {
    (0..5).filter_map(|_| fastrand::choice(*b"bcdfghjklmnpqrstvwxz2456789")).map(char::from).collect()
}
