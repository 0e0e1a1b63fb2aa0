//! The containers of a pod or a workload, and the pods of a workload.

use kubeloom_api::json::ValueExt;
use serde_json::Value;

use crate::{Error, ErrorKind, LabelSelector, Object, Result};

const DEFAULT_CONTAINER: &str = "kubectl.kubernetes.io/default-container";

impl Object {
    /// The names of its [containers](Self::containers).
    pub fn container_names(&self) -> impl Iterator<Item = &str> {
        self.containers().map(|container| container["name"].text())
    }

    /// Its container of this name, of whichever sort.
    pub fn container(&self, name: &str) -> Option<&Value> {
        self.containers().find(|container| container["name"] == name)
    }

    /// What a pod's status says of that container, once its node has reported on it.
    pub fn container_status(&self, name: &str) -> Option<&Value> {
        let lists = ["initContainerStatuses", "containerStatuses", "ephemeralContainerStatuses"];
        lists.into_iter().flat_map(|list| self["status"][list].items()).find(|status| status["name"] == name)
    }

    /// The containers of a pod or of a built-in workload's template: those that initialise it, its own, then the
    /// ephemeral ones.
    pub fn containers(&self) -> impl Iterator<Item = &Value> {
        let spec = pod_spec_pointer(self).and_then(|pointer| self.pointer(pointer)).unwrap_or(&self["spec"]);
        ["initContainers", "containers", "ephemeralContainers"].into_iter().flat_map(|list| spec[list].items())
    }

    /// The container that a pod's annotation `kubectl.kubernetes.io/default-container` names, if the pod has it.
    pub fn default_container(&self) -> Option<&str> {
        let wanted = &self.at("metadata.annotations")[DEFAULT_CONTAINER];
        self.container_names().find(|name| wanted == name)
    }

    /// Changes the image of one container of a pod or a built-in workload, or with `*` of all.
    ///
    /// ```
    /// let mut job = kubeloom::generate::job("nightly", "etl:1", &[]);
    /// job.set_image("nightly", "etl:2")?;
    /// assert!(job.set_image("weekly", "etl:2").is_err());
    /// # Ok::<(), kubeloom::Error>(())
    /// ```
    pub fn set_image(&mut self, container: &str, image: &str) -> Result<()> {
        let subject = format!("{} {:?}", self.kind(), self.name());
        let spec = pod_spec_pointer(self).and_then(|pointer| self.pointer_mut(pointer)?.as_object_mut());
        let spec = spec.ok_or_else(|| Error::new(ErrorKind::Unsupported, format!("{subject} has no containers")))?;
        let lists = spec.iter_mut().filter(|(field, _)| matches!(field.as_str(), "containers" | "initContainers"));
        let (chosen, others): (Vec<_>, Vec<_>) =
            lists.flat_map(|(_, list)| list.items_mut()).partition(|it| container == "*" || it["name"] == container);
        if chosen.is_empty() {
            let names: Vec<_> = others.iter().map(|other| other["name"].text()).collect();
            return Err(Error::new(ErrorKind::Invalid, format!("{subject} has no container {container:?}"))
                .with_hint(format!("it has {}", names.join(", "))));
        }
        chosen.into_iter().for_each(|container| container.set("image", image));
        Ok(())
    }

    /// What selects the pods of a built-in workload or a Service.
    pub fn pod_selector(&self) -> Result<LabelSelector> {
        let selector = self.at("spec.selector");
        match (self.api_version(), self.kind()) {
            ("v1", "Service" | "ReplicationController") if !selector.is_blank() => {
                Ok(LabelSelector::from_labels(selector))
            }
            ("apps/v1" | "batch/v1", _) if !selector.is_blank() => {
                LabelSelector::from_object(selector).map_err(|error| Error::new(ErrorKind::Invalid, error))
            }
            (_, kind) => Err(Error::new(ErrorKind::Unsupported, format!("{kind} {:?} selects no pods", self.name()))),
        }
    }
}

pub(crate) fn pod_spec_pointer(object: &Object) -> Option<&'static str> {
    match (object.api_version(), object.kind()) {
        ("v1", "Pod") => Some("/spec"),
        ("batch/v1", "CronJob") => Some("/spec/jobTemplate/spec/template/spec"),
        ("v1" | "apps/v1" | "batch/v1", _) => Some("/spec/template/spec"),
        _ => None,
    }
}
