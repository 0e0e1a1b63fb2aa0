//! Changes to a pod, or to the pod template of a built-in workload.

use k8s_openapi::api::core::v1::ResourceRequirements;
use kubeloom_api::json::ValueExt;
use serde_json::Value;

use super::{Env, unsupported};
use crate::containers::pod_spec_pointer;
use crate::{Error, ErrorKind, Object, Result};

const LISTS: [&str; 2] = ["containers", "initContainers"];

impl Object {
    /// The containers, and then the init containers, of a pod or a built-in workload whose names match `pattern`.
    ///
    /// The pattern is kubectl's. With no `*` it is a whole name. Otherwise its parts must be found in the name, and the
    /// last at the end, but the first need not be at the start: `web*` matches `my-web` too.
    pub fn containers_matching(&self, pattern: &str) -> Result<Vec<&Value>> {
        let spec = pod_spec_pointer(self).and_then(|pointer| self.pointer(pointer)).ok_or_else(|| no_pods(self))?;
        let containers = LISTS.iter().flat_map(|list| spec[list].items());
        Ok(containers.filter(|container| matches(pattern, container["name"].text())).collect())
    }

    /// Changes the variables of the [matching](Self::containers_matching) containers, of which there must be one.
    pub fn set_env(&mut self, containers: &str, env: &Env) -> Result<()> {
        self.containers_matching(containers)?.into_iter().try_for_each(|container| env.check(container))?;
        self.change_containers(containers, |container| env.apply_to(container))
    }

    /// Sets these limits and requests in the [matching](Self::containers_matching) containers, of which there must be
    /// one. Those of other resources stay.
    pub fn set_resources(&mut self, containers: &str, resources: &ResourceRequirements) -> Result<()> {
        self.change_containers(containers, |container| {
            for (bound, amounts) in [("limits", &resources.limits), ("requests", &resources.requests)] {
                for (name, amount) in amounts.iter().flatten() {
                    container.field("resources").field(bound).set(name, amount.0.as_str());
                }
            }
        })
    }

    /// Names the service account of a pod or a built-in workload.
    pub fn set_service_account(&mut self, name: &str) -> Result<()> {
        self.pod_spec_mut()?.set("serviceAccountName", name);
        Ok(())
    }

    fn change_containers(&mut self, pattern: &str, mut change: impl FnMut(&mut Value)) -> Result<()> {
        if self.containers_matching(pattern)?.is_empty() {
            let names: Vec<_> = self.containers_matching("*")?.iter().map(|it| it["name"].text()).collect();
            let message = format!("{} {:?} has no container that matches {pattern:?}", self.kind(), self.name());
            return Err(Error::new(ErrorKind::Invalid, message).with_hint(format!("it has {}", names.join(", "))));
        }
        let spec = self.pod_spec_mut()?;
        for list in LISTS {
            let containers = spec.get_mut(list).into_iter().flat_map(ValueExt::items_mut);
            containers.filter(|container| matches(pattern, container["name"].text())).for_each(&mut change);
        }
        Ok(())
    }

    fn pod_spec_mut(&mut self) -> Result<&mut Value> {
        let refusal = no_pods(self);
        pod_spec_pointer(self).and_then(|pointer| self.pointer_mut(pointer)).ok_or(refusal)
    }
}

fn no_pods(object: &Object) -> Error {
    unsupported(object, "is no pod, and has no pod template")
}

/// Scripts depend on which containers kubectl picks, so its oddities hold: only the first place of each part counts,
/// and that is measured from the place of the part before.
fn matches(pattern: &str, name: &str) -> bool {
    let Some((_, last)) = pattern.rsplit_once('*') else { return pattern == name };
    let mut parts = pattern.split('*').filter(|part| !part.is_empty());
    let place = parts.try_fold(0, |from, part| name.get(from..)?.find(part).filter(|&place| place >= from));
    place.is_some_and(|place| last.is_empty() || place + last.len() == name.len())
}
