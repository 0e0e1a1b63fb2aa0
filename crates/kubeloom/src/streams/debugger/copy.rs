//! A copy of a pod, in which to change what a running pod cannot.

use std::collections::BTreeMap;

use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::{Debugger, Place, Profile, blank_container, pod_with};
use crate::generate::check_image;
use crate::{Error, ErrorKind, Object, Result};

/// How a pod is copied. The copy has no owner and no ephemeral container.
///
/// ```
/// # use kubeloom::streams::{Debugger, PodCopy};
/// # let pod = kubeloom::build::pod("web").label("app", "web").container("app", "web:1", |c| c).build();
/// # let pod = serde_json::json!(pod).into();
/// let mut shell = Debugger::default();
/// shell.command = vec!["sh".into()];
/// let copy = PodCopy::named("web-debug").with_debugger(&pod, &shell, "app")?;
/// assert_eq!(copy["spec"]["containers"][0]["command"][0], "sh");
/// assert!(copy["metadata"]["labels"].is_null());
/// # Ok::<(), kubeloom::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PodCopy {
    /// The copy's name.
    pub name: String,
    /// New images, by the name of the container or `*` for the rest. Init containers keep theirs.
    pub images: BTreeMap<String, String>,
    /// Whether it stays on the original's node.
    pub same_node: bool,
    /// Whether its containers see each other's processes. If neither this nor the original says, they do with a
    /// debugger of any profile but [`Legacy`](Profile::Legacy).
    pub share_processes: Option<bool>,
    /// What a copy with a debugger keeps.
    pub keep: Keep,
}

/// The parts of a pod that may get in a debugger's way. By default only the init containers are kept.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Keep {
    /// With them, the copy gets its Services' traffic, and a ReplicaSet takes it for one of its own.
    pub labels: bool,
    /// The annotations.
    pub annotations: bool,
    /// The liveness probes.
    pub liveness: bool,
    /// The readiness probes.
    pub readiness: bool,
    /// The startup probes.
    pub startup: bool,
    /// The init containers.
    pub init_containers: bool,
}

impl Default for Keep {
    fn default() -> Self {
        Self {
            labels: false,
            annotations: false,
            liveness: false,
            readiness: false,
            startup: false,
            init_containers: true,
        }
    }
}

impl PodCopy {
    /// A copy with this name.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// The copy of `pod`, with no debugger and so with all that [`Keep`] lists, its labels too.
    pub fn of(&self, pod: &Object) -> Result<Object> {
        self.images.values().try_for_each(|image| check_image(image))?;
        let (mut metadata, mut spec) = (json!({"name": self.name}), pod["spec"].clone());
        ["namespace", "labels", "annotations"].iter().for_each(|field| metadata.copy_field(field, &pod["metadata"]));
        spec.unset("ephemeralContainers");
        if !self.same_node {
            spec.unset("nodeName");
        }
        self.share_processes.into_iter().for_each(|shares| spec.set("shareProcessNamespace", shares));
        for container in spec.field("containers").items_mut() {
            if let Some(image) = self.images.get(container["name"].text()).or(self.images.get("*")) {
                container.set("image", image.as_str());
            }
        }
        Ok(pod_with(metadata, spec))
    }

    /// The copy of `pod` in which the container `name` is `debugger`. It is added if the pod has none of that name.
    pub fn with_debugger(&self, pod: &Object, debugger: &Debugger, name: &str) -> Result<Object> {
        let mut copy = self.of(pod)?;
        if copy.container(name).is_none() {
            if debugger.image.is_none() {
                let error = Error::new(ErrorKind::Invalid, format!("pod {:?} has no container {name:?}", pod.name()));
                return Err(error.with_hint("name one that it has, or give the image for a new one"));
            }
            copy.field("spec").field("containers").push(blank_container(name));
        }
        if debugger.profile == Profile::Legacy {
            copy.field("metadata").unset("labels");
        } else {
            self.keep.strip(&mut copy);
            copy.field("spec").set_if_null("shareProcessNamespace", true);
        }
        let lists = copy.field("spec").as_object_mut().into_iter().flatten();
        let lists = lists.filter(|(field, _)| matches!(field.as_str(), "containers" | "initContainers"));
        if let Some(container) = lists.flat_map(|(_, list)| list.items_mut()).find(|it| it["name"] == name) {
            debugger.configure(container);
            *container = debugger.finished(container.take(), Place::Pod)?;
        }
        Ok(copy)
    }
}

impl Keep {
    fn strip(self, pod: &mut Value) {
        let keep_if = |value: &mut Value, fields: &[(&str, bool)]| {
            fields.iter().filter(|(_, is_kept)| !is_kept).for_each(|(field, _)| drop(value.unset(field)));
        };
        keep_if(pod.field("metadata"), &[("labels", self.labels), ("annotations", self.annotations)]);
        keep_if(pod.field("spec"), &[("initContainers", self.init_containers)]);
        let probes =
            [("livenessProbe", self.liveness), ("readinessProbe", self.readiness), ("startupProbe", self.startup)];
        pod.field("spec").field("containers").items_mut().iter_mut().for_each(|container| keep_if(container, &probes));
    }
}
