//! What a write to a pod's status may say.

use std::collections::HashMap;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_subdomain, qualified_name};
use kubeloom_api::pod::is_sidecar;
use kubeloom_api::value::Value;

use crate::Field;
use crate::formats::{ip_address, parse_ip};

pub fn validate(status: Field<'_>, spec: &Value) {
    for condition in status.at("conditions").each() {
        condition.at("type").format(qualified_name);
        condition.at("observedGeneration").non_negative();
    }
    status.at("nominatedNodeName").format_if_set(dns_subdomain);
    status.at("observedGeneration").non_negative();
    status.at("qosClass").immutable();

    let policy = spec["restartPolicy"].text();
    let restarts = |_: &str, exit_code| policy == "Always" || (policy == "OnFailure" && exit_code != 0);
    stay_terminated(status.at("containerStatuses"), restarts);
    stay_terminated(status.at("initContainerStatuses"), |name, exit_code| {
        restarts(name, exit_code)
            || spec["initContainers"].items().iter().any(|init| init["name"] == name && is_sidecar(init))
    });
    stay_terminated(status.at("ephemeralContainerStatuses"), |_, _| false);

    addresses(status.at("podIPs"));
    let host_addresses = status.at("hostIPs");
    addresses(host_addresses);
    if !host_addresses.is_blank() && host_addresses[0]["ip"] != status["hostIP"] {
        host_addresses.item(0).at("ip").invalid("must be equal to `hostIP`");
    }
}

/// A container that has ended stays so, unless `restarts` says otherwise of its name and exit code.
fn stay_terminated(statuses: Field<'_>, restarts: impl Fn(&str, i64) -> bool) {
    let old = statuses.old().map_or(&[][..], Value::items);
    let exit_codes: HashMap<_, _> = old
        .iter()
        .filter_map(|status| Some((status["name"].text(), status["state"].get("terminated")?["exitCode"].int())))
        .collect();
    for status in statuses.each().filter(|status| status["state"]["terminated"].is_null()) {
        let name = status["name"].text();
        if exit_codes.get(name).is_some_and(|&exit_code| !restarts(name, exit_code)) {
            status.at("state").forbidden("may not be transitioned to non-terminated state");
        }
    }
}

fn addresses(addresses: Field<'_>) {
    addresses.each().for_each(|address| address.format_of(address["ip"].text(), ip_address));
    let is_v4 = |index: usize| parse_ip(addresses[index]["ip"].text()).map(|address| address.is_ipv4());
    if addresses.items().len() > 2 || (addresses.items().len() == 2 && is_v4(0) == is_v4(1)) {
        addresses.invalid("may specify no more than one IP for each IP family");
    }
}
