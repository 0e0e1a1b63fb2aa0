//! What upstream accepts in a Service, but warns of.

use kubeloom_api::json::ValueExt;

use super::validation::{OLD_TOPOLOGY_ANNOTATION, TOPOLOGY_ANNOTATION};
use super::{has_cluster_ip, is_headless};
use crate::Field;
use crate::addresses::{warn_of_address, warn_of_range};
use crate::strategy::Write;

pub fn warn(service: Field<'_>, write: &Write<'_>) {
    let spec = service.at("spec");
    if !service["metadata"]["annotations"][OLD_TOPOLOGY_ANNOTATION].is_null() {
        write.warn(format!(
            "annotation {OLD_TOPOLOGY_ANNOTATION} is deprecated, please use {TOPOLOGY_ANNOTATION} instead"
        ));
    }
    spec.at("clusterIPs").each().for_each(|field| warn_of_address(field, write));
    let (is_set, is_headless, is_alias) =
        (|field: &str| !spec[field].is_blank(), is_headless(&spec), !has_cluster_ip(&spec));
    for (applies, field, when) in [
        (is_headless && is_set("loadBalancerIP"), "loadBalancerIP", "for headless services"),
        (is_headless && is_set("externalIPs"), "externalIPs", "for headless services"),
        (is_headless && spec["sessionAffinity"] != "None", "SessionAffinity", "for headless services"),
        (is_alias && is_set("externalIPs"), "externalIPs", r#"when spec.type is "ExternalName""#),
        (!is_alias && is_set("externalName"), "externalName", r#"when spec.type is not "ExternalName""#),
    ] {
        if applies {
            write.warn(format!("spec.{field} is ignored {when}"));
        }
    }
    spec.at("externalIPs").each().for_each(|field| warn_of_address(field, write));
    warn_of_address(spec.at("loadBalancerIP"), write);
    spec.at("loadBalancerSourceRanges").each().for_each(|field| warn_of_range(field, write));
}
