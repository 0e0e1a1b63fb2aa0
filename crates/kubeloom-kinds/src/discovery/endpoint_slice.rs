//! EndpointSlice.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_label, dns_subdomain, label_value, qualified_name};
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;

use crate::check::Format;
use crate::formats::{PROTOCOLS, ip_address, parse_ip};
use crate::strategy::Write;
use crate::table::{first_few, or};
use crate::{Column, Field, Strategy, Traits, addresses};

const MAX_ENDPOINTS: usize = 1000;
const MAX_ADDRESSES: usize = 100;
const MAX_PORTS: usize = 20_000;
const MAX_HINTS: usize = 8;

pub struct EndpointSlice;

impl Strategy for EndpointSlice {
    fn traits(&self) -> Traits {
        Traits { generation: true, ..Traits::BUILT_IN }
    }

    fn set_defaults(&self, object: &mut Value) {
        for port in object.get_mut("ports").map(Value::items_mut).unwrap_or_default() {
            port.set_default("name", "");
            // `""` is a value here, and an invalid one.
            port.set_if_null("protocol", "TCP");
        }
    }

    fn prepare(&self, object: &mut Value, write: &Write<'_>) -> Result<(), Status> {
        write.count_generation(object);
        for endpoint in object.get_mut("endpoints").map(Value::items_mut).unwrap_or_default() {
            endpoint.unset("deprecatedTopology");
        }
        Ok(())
    }

    /// Labels count, because one of them names the Service.
    fn is_new_generation(&self, old: &Value, new: &Value) -> bool {
        ["endpoints", "ports", "metadata.labels"].iter().any(|path| old.at(path) != new.at(path))
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        let (family, endpoints) = (object.at("addressType"), object.at("endpoints"));
        family.required_one_of(&["FQDN", "IPv4", "IPv6"]);
        family.immutable();
        if family.text() == "FQDN" {
            write.warn("spec.addressType: FQDN endpoints are deprecated");
        }
        validate_ports(object.at("ports"));
        endpoints.max_items(MAX_ENDPOINTS);
        endpoints.each().for_each(|endpoint| validate_endpoint(endpoint, family.text(), write));
    }

    fn columns(&self) -> Vec<Column> {
        let port = |port: &Value| {
            port["port"].as_i64().map_or_else(|| port["name"].text().to_owned(), |number| number.to_string())
        };
        vec![
            Column::name(),
            Column::text("AddressType", "addressType"),
            Column::string("Ports", move |slice| or(&first_few(slice["ports"].items().iter(), port), "<unset>")),
            Column::string("Endpoints", |slice| {
                let addresses = slice["endpoints"].items().iter().flat_map(|endpoint| endpoint["addresses"].items());
                or(&first_few(addresses, |address| address.text().to_owned()), "<unset>")
            }),
            Column::age(),
        ]
    }
}

fn validate_ports(ports: Field<'_>) {
    ports.max_items(MAX_PORTS);
    let mut seen = HashSet::new();
    for port in ports.each() {
        port.at("name").format_if_set(dns_label);
        port.at("name").unique(port.value["name"].text(), &mut seen);
        port.at("protocol").one_of(PROTOCOLS);
        port.at("appProtocol").format_if_given(qualified_name);
    }
}

fn validate_endpoint(endpoint: Field<'_>, family: &str, write: &Write<'_>) {
    let list = endpoint.at("addresses");
    if list.is_blank() {
        list.missing("must contain at least 1 address");
    }
    list.max_items(MAX_ADDRESSES);
    for address in list.each() {
        let format = match family {
            "IPv4" => ip_address,
            "IPv6" => addresses::canonical_ip,
            "FQDN" => {
                validate_domain(address);
                continue;
            }
            _ => continue,
        };
        let Some(ip) = parse_ip(address.text()).filter(|_| format(address.text()).is_empty()) else {
            address.format(format);
            continue;
        };
        if ip.to_canonical().is_ipv4() != (family == "IPv4") {
            list.invalid_as(address.text(), format_args!("must be an {family} address"));
        }
        addresses::routable(address);
        addresses::warn_of_address(address, write);
    }
    endpoint.at("nodeName").format_if_given(dns_subdomain);
    endpoint.at("hostname").format_if_given(dns_label);
    validate_hints(endpoint.at("hints.forZones"), label_value);
    validate_hints(endpoint.at("hints.forNodes"), dns_subdomain);
}

fn validate_domain(address: Field<'_>) {
    let name = address.text().strip_suffix('.').unwrap_or(address.text());
    let faults = dns_subdomain(name);
    if address.is_blank() {
        address.missing("");
    } else if !faults.is_empty() {
        address.invalid_as(name, faults.join(","));
    } else if !name.contains('.') {
        address.invalid_as(name, "should be a domain with at least two segments separated by dots");
    } else {
        name.split('.').for_each(|label| address.format_of(label, dns_label));
    }
}

fn validate_hints(hints: Field<'_>, format: Format) {
    hints.max_items(MAX_HINTS);
    let mut seen = HashSet::new();
    for hint in hints.each() {
        hint.at("name").unique(hint.value["name"].text(), &mut seen);
        hint.at("name").format(format);
    }
}
