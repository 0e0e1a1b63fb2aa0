//! Endpoints.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{dns_label, dns_subdomain, qualified_name};
use kubeloom_api::value::Value;

use crate::formats::{PROTOCOLS, parse_ip};
use crate::strategy::Write;
use crate::table::first_few;
use crate::{Column, Field, Strategy, Traits, addresses};

pub struct Endpoints;

impl Strategy for Endpoints {
    fn traits(&self) -> Traits {
        Traits { create_on_update: true, ..Traits::BUILT_IN }
    }

    fn set_defaults(&self, object: &mut Value) {
        let subsets = object.get_mut("subsets").map(Value::items_mut).unwrap_or_default();
        for ports in subsets.iter_mut().filter_map(|subset| subset.get_mut("ports")) {
            ports.items_mut().iter_mut().for_each(|port| port.set_default("protocol", "TCP"));
        }
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        for subset in object.at("subsets").each() {
            let lists = [subset.at("addresses"), subset.at("notReadyAddresses")];
            if lists.iter().all(|list| list.is_blank()) {
                subset.missing("must specify `addresses` or `notReadyAddresses`");
            }
            lists.iter().flat_map(Field::each).for_each(|address| validate_address(address, write));
            for port in subset.at("ports").each() {
                if subset["ports"].items().len() > 1 {
                    port.at("name").required();
                }
                port.at("name").format_if_set(dns_label);
                port.at("port").port_number();
                port.at("protocol").one_of(PROTOCOLS);
                port.at("appProtocol").format_if_given(qualified_name);
            }
        }
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::string("Endpoints", targets), Column::age()]
    }
}

fn validate_address(address: Field<'_>, write: &Write<'_>) {
    let ip = address.at("ip");
    addresses::routable(ip);
    if parse_ip(ip.text()).is_none() {
        ip.invalid("must be a valid IP address");
    }
    addresses::warn_of_address(ip, write);
    address.at("hostname").format_if_set(dns_label);
    address.at("nodeName").format_if_given(dns_subdomain);
}

fn targets(endpoints: &Value) -> String {
    if endpoints["subsets"].is_blank() {
        return "<none>".into();
    }
    let targets = endpoints["subsets"].items().iter().flat_map(|subset| {
        let ports = if subset["ports"].is_blank() { &[Value::Null] } else { subset["ports"].items() };
        ports
            .iter()
            .flat_map(|port| subset["addresses"].items().iter().map(|address| (address["ip"].text(), &port["port"])))
    });
    first_few(targets, |(ip, port)| match port {
        Value::Null => ip.to_owned(),
        _ if ip.contains(':') => format!("[{ip}]:{port}"),
        _ => format!("{ip}:{port}"),
    })
}
