//! What is stored but not acted on. A test that relies on any of it would pass here for the wrong reason, so each
//! write of it is answered with a warning.

use kubeloom_api::value::Value;

use crate::strategy::Write;

struct Inert {
    group: &'static str,
    kinds: &'static [&'static str],
    /// Whether an object asks for what is missing.
    concerns: fn(&Value) -> bool,
    /// The rest of a sentence that begins with "kubeloom".
    omission: &'static str,
}

impl Inert {
    const fn all(group: &'static str, kinds: &'static [&'static str], omission: &'static str) -> Self {
        Self { group, kinds, concerns: |_| true, omission }
    }

    const fn when(self, concerns: fn(&Value) -> bool) -> Self {
        Self { concerns, ..self }
    }
}

const INERT: &[Inert] = &[
    Inert::all("apiregistration.k8s.io", &["APIService"], "does not forward requests to aggregated APIs")
        .when(|object| !object["spec"]["service"].is_null()),
    Inert::all("autoscaling", &["HorizontalPodAutoscaler"], "has no metrics and does not autoscale"),
    Inert::all(
        "flowcontrol.apiserver.k8s.io",
        &["FlowSchema", "PriorityLevelConfiguration"],
        "does not queue or limit requests",
    ),
    Inert::all("networking.k8s.io", &["Ingress"], "does not route traffic or give an Ingress an address"),
    Inert::all("networking.k8s.io", &["NetworkPolicy"], "has no pod network and does not enforce network policies"),
    Inert::all("networking.k8s.io", &["IPAddress"], "does not reserve the address"),
    Inert::all("networking.k8s.io", &["ServiceCIDR"], "takes Service addresses from its first range only"),
    Inert::all(
        "resource.k8s.io",
        &["DeviceClass", "ResourceClaim", "ResourceClaimTemplate", "ResourceSlice"],
        "does not allocate devices",
    ),
    Inert::all(
        "storage.k8s.io",
        &["CSIDriver", "CSINode", "CSIStorageCapacity", "VolumeAttachment", "VolumeAttributesClass"],
        "runs no CSI drivers and attaches no volumes",
    ),
];

/// Warns the writer of an accepted object of what will not come of it. Whoever writes a status does that work itself.
pub fn warn_if_inert(object: &Value, write: &Write<'_>) {
    let kind = write.qualified_kind();
    let is_about = |inert: &&Inert| inert.group == kind.group && inert.kinds.contains(&kind.name);
    if write.subresource.is_empty()
        && let Some(inert) = INERT.iter().filter(is_about).find(|inert| (inert.concerns)(object))
    {
        write.warn(format!("kubeloom stores this {}, but {}", kind.name, inert.omission));
    }
}

#[cfg(test)]
mod tests {
    use super::INERT;

    #[test]
    fn the_docs_list_each_omission_with_its_kinds() {
        let docs = include_str!("../../../docs/differences.md");
        for inert in INERT {
            let row = docs.lines().find(|line| line.contains(inert.omission)).expect(inert.omission);
            assert!(inert.kinds.iter().all(|kind| row.contains(kind)), "{row}");
        }
    }
}
