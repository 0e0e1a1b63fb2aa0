//! A Service's IP families, in a cluster that has IPv4 alone.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::Type;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;

use super::is_headless;
use crate::formats::{ip_address, parse_ip};
use crate::strategy::Write;
use crate::{Field, check};

/// Fills in `ipFamilyPolicy` and `ipFamilies`, or refuses what the cluster cannot give.
pub fn settle(service: &mut Value, write: &Write<'_>) -> Result<(), Status> {
    let spec = service.field("spec");
    // Such a Service is only a name for addresses that others supply, which may be of either family.
    let is_unbound = is_headless(spec) && spec["selector"].is_blank();
    spec.set_if_null("ipFamilyPolicy", if is_unbound { "RequireDualStack" } else { "SingleStack" });
    let is_single = spec["ipFamilyPolicy"] == "SingleStack";
    let repeats_families = write.old.is_some_and(|old| old["spec"]["ipFamilies"] == spec["ipFamilies"]);
    if is_single
        && repeats_families
        && let Some(Value::Array(families)) = spec.get_mut("ipFamilies")
    {
        families.truncate(1);
    }

    let steps: &[fn(Field<'_>)] =
        if is_unbound { &[well_formed, coherent] } else { &[well_formed, coherent, available] };
    for step in steps {
        let faults = check::faults(service, &Type::Any, None, |service| step(service.at("spec")));
        if !faults.is_empty() {
            return Err(Status::invalid(write.qualified_kind(), service["metadata"]["name"].text(), &faults));
        }
    }

    let families = service.field("spec").field("ipFamilies");
    if families.is_blank() {
        families.push("IPv4");
    }
    if is_unbound && !is_single && families.items().len() == 1 {
        families.push(if families[0] == "IPv4" { "IPv6" } else { "IPv4" });
    }
    Ok(())
}

fn family_of(address: &Value) -> Option<&'static str> {
    parse_ip(address.text()).map(|address| if address.to_canonical().is_ipv4() { "IPv4" } else { "IPv6" })
}

fn well_formed(spec: Field<'_>) {
    let (addresses, families) = (spec.at("clusterIPs"), spec.at("ipFamilies"));
    if spec["clusterIP"].is_blank() && !addresses.is_blank() {
        addresses.invalid("must be empty when `clusterIP` is not specified");
    } else if spec["clusterIP"] != addresses[0] {
        addresses.invalid("first value must match `clusterIP`");
    }
    let mut seen = HashSet::new();
    for family in families.each() {
        family.one_of(&["IPv4", "IPv6"]);
        family.unique(family.text(), &mut seen);
    }
    spec.at("ipFamilyPolicy").one_of(&["PreferDualStack", "RequireDualStack", "SingleStack"]);
    match addresses.items() {
        [first] if first == "None" => return,
        [first, ..] if first == "None" => return addresses.invalid("'None' must be the first and only value"),
        [_, _, _, ..] => addresses.invalid("may only hold up to 2 values"),
        [first, second] if family_of(first).is_some() && family_of(first) == family_of(second) => {
            addresses.invalid("may specify no more than one IP for each IP family");
        }
        _ => {}
    }
    for (index, address) in addresses.each().enumerate() {
        address.format(ip_address);
        if let (Some(found), expected @ ("IPv4" | "IPv6")) = (family_of(&address), families[index].text())
            && found != expected
        {
            address.invalid(format_args!("expected an {expected} value as indicated by `ipFamilies[{index}]`"));
        }
    }
}

fn coherent(spec: Field<'_>) {
    let (addresses, policy) = (spec.at("clusterIPs"), spec.at("ipFamilyPolicy"));
    for (list, what) in [("clusterIPs", "cluster IPs"), ("ipFamilies", "IP families")] {
        if policy.text() == "SingleStack" && spec[list].items().len() > 1 {
            let why = format!("must be 'RequireDualStack' or 'PreferDualStack' when multiple {what} are specified");
            policy.invalid(why);
        }
    }
    for address in addresses.each().skip(spec["ipFamilies"].items().len()) {
        if family_of(&address) == Some("IPv6") {
            address.invalid_as(addresses.value.clone(), "IPv6 is not configured on this cluster");
        }
    }
}

fn available(spec: Field<'_>) {
    if spec["ipFamilyPolicy"] == "RequireDualStack" {
        spec.at("ipFamilyPolicy").invalid("this cluster is not configured for dual-stack services");
    }
    for family in spec.at("ipFamilies").each().filter(|family| family.text() != "IPv4") {
        family.invalid("not configured on this cluster");
    }
}
