//! The small plugins that run only if they are enabled.

use std::collections::{BTreeSet, HashSet};

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{FieldError, Problem, Status};
use kubeloom_api::value::{Value, json};
use kubeloom_kinds::resources::{PODS, SERVICES};
use kubeloom_kinds::{CONTAINER_LISTS, is_extended};

use super::{Attributes, Plugin, sized_containers};

/// A pod cannot use an image that another has pulled, unless it may pull that itself.
pub struct AlwaysPullImages;

#[async_trait]
impl Plugin for AlwaysPullImages {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.writes(PODS) && attributes.subresource.is_empty()
    }

    async fn mutate(&self, pod: &mut Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        if has_new_image(pod, attributes) {
            for list in CONTAINER_LISTS {
                let containers = pod.field("spec").get_mut(list).into_iter().flat_map(Value::items_mut);
                containers.for_each(|container| container.set("imagePullPolicy", "Always"));
            }
        }
        Ok(())
    }

    async fn check(&self, pod: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        let mut all =
            CONTAINER_LISTS.iter().flat_map(|list| (0..).zip(pod["spec"][list].items()).map(move |it| (list, it)));
        match all.find(|(_, (_, container))| container["imagePullPolicy"] != "Always") {
            Some((list, (index, container))) if has_new_image(pod, attributes) => {
                let problem = Problem::Unsupported(container["imagePullPolicy"].to_string());
                let path = format!("spec.{list}[{index}].imagePullPolicy");
                Err(attributes.forbidden(pod, FieldError::new(path, problem, r#"supported values: "Always""#)))
            }
            _ => Ok(()),
        }
    }
}

fn has_new_image(pod: &Value, attributes: &Attributes<'_>) -> bool {
    fn images(pod: &Value) -> HashSet<&str> {
        CONTAINER_LISTS.iter().flat_map(|list| pod["spec"][list].items()).map(|it| it["image"].text()).collect()
    }
    attributes.old.is_none_or(|old| !images(pod).is_subset(&images(old)))
}

/// A pod that asks for an extended resource tolerates the taint of that name.
pub struct ExtendedResourceToleration;

#[async_trait]
impl Plugin for ExtendedResourceToleration {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.writes(PODS) && attributes.subresource.is_empty()
    }

    async fn mutate(&self, pod: &mut Value, _: &Attributes<'_>) -> Result<(), Status> {
        let requests =
            sized_containers(&pod["spec"]).flat_map(|container| container["resources"]["requests"].entries());
        let names: BTreeSet<_> =
            requests.filter(|(name, _)| is_extended(name)).map(|(name, _)| name.to_owned()).collect();
        for name in names {
            let toleration = json!({"key": name, "operator": "Exists", "effect": "NoSchedule"});
            let tolerations = pod.field("spec").field("tolerations");
            if !tolerations.items().contains(&toleration) {
                tolerations.push(toleration);
            }
        }
        Ok(())
    }
}

/// A pod may keep others off its node, but not out of a whole zone.
pub struct LimitPodHardAntiAffinityTopology;

#[async_trait]
impl Plugin for LimitPodHardAntiAffinityTopology {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.writes(PODS) && attributes.subresource.is_empty()
    }

    async fn check(&self, pod: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        const HOSTNAME: &str = "kubernetes.io/hostname";
        let terms = pod.at("spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution").items();
        let Some(key) = terms.iter().map(|term| term["topologyKey"].text()).find(|key| *key != HOSTNAME) else {
            return Ok(());
        };
        let why = format!(
            "affinity.PodAntiAffinity.RequiredDuringScheduling has TopologyKey {key} but only key {HOSTNAME} is allowed"
        );
        Err(attributes.forbidden(pod, why))
    }
}

/// A Service keeps the `externalIPs` that it has, and gets no more.
pub struct DenyServiceExternalIPs;

#[async_trait]
impl Plugin for DenyServiceExternalIPs {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.writes(SERVICES) && attributes.subresource.is_empty()
    }

    async fn check(&self, service: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        let held: HashSet<_> = attributes.old.iter().flat_map(|old| old.at("spec.externalIPs").items()).collect();
        if service.at("spec.externalIPs").items().iter().all(|address| held.contains(address)) {
            return Ok(());
        }
        Err(attributes.forbidden(service, "Use of external IPs is denied by admission control"))
    }
}
