//! NetworkPolicy.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;

use crate::addresses::{network, warn_of_range};
use crate::formats::{cidr, parse_cidr};
use crate::strategy::Write;
use crate::workload::selector_cell;
use crate::{Column, Field, Strategy, Traits};

/// Each list of rules, and the field in which a rule names its peers.
const DIRECTIONS: [(&str, &str); 2] = [("ingress", "from"), ("egress", "to")];

pub struct NetworkPolicy;

impl Strategy for NetworkPolicy {
    fn traits(&self) -> Traits {
        Traits { generation: true, ..Traits::BUILT_IN }
    }

    fn set_defaults(&self, object: &mut Value) {
        let spec = object.field("spec");
        if spec["policyTypes"].is_blank() {
            spec.set(
                "policyTypes",
                if spec["egress"].is_blank() { vec!["Ingress"] } else { vec!["Ingress", "Egress"] },
            );
        }
        for (direction, _) in DIRECTIONS {
            let rules = spec.get_mut(direction).map(Value::items_mut).unwrap_or_default();
            let ports = rules.iter_mut().filter_map(|rule| rule.get_mut("ports")).flat_map(Value::items_mut);
            // `""` is a value here, and an invalid one.
            ports.for_each(|port| port.set_if_null("protocol", "TCP"));
        }
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        let spec = object.at("spec");
        spec.at("podSelector").label_selector();
        for (direction, peers) in DIRECTIONS {
            for rule in spec.at(direction).each() {
                rule.at("ports").each().for_each(validate_port);
                rule.at(peers).each().for_each(|peer| validate_peer(peer, write));
            }
        }
        let types = spec.at("policyTypes");
        if types.items().len() > DIRECTIONS.len() {
            return types.invalid("may not specify more than two policyTypes");
        }
        types.each().for_each(|direction| direction.one_of(&["Ingress", "Egress"]));
    }

    fn columns(&self) -> Vec<Column> {
        let selector = Column::string("Pod-Selector", |policy| selector_cell(&policy["spec"]["podSelector"]));
        vec![Column::name(), selector, Column::age()]
    }
}

fn validate_port(range: Field<'_>) {
    range.at("protocol").one_of(&["TCP", "UDP", "SCTP"]);
    range.given("port").into_iter().for_each(Field::port_number_or_name);
    let Some(end) = range.given("endPort") else { return };
    match &range["port"] {
        Value::Null => end.invalid("may not be specified when `port` is not specified"),
        Value::String(_) => end.invalid("may not be specified when `port` is non-numeric"),
        start => {
            if end.int() < start.int() {
                end.invalid_as(start.int(), "must be greater than or equal to `port`");
            }
            end.port_number();
        }
    }
}

fn validate_peer(peer: Field<'_>, write: &Write<'_>) {
    let selectors = [peer.at("podSelector"), peer.at("namespaceSelector")];
    selectors.into_iter().for_each(Field::label_selector);
    peer.given("ipBlock").into_iter().for_each(|block| validate_block(block, write));
    match (selectors.iter().all(|selector| selector.is_null()), peer["ipBlock"].is_null()) {
        (true, true) => peer.missing("must specify a peer"),
        (false, false) => peer.forbidden("may not specify both ipBlock and another peer"),
        _ => {}
    }
}

fn validate_block(block: Field<'_>, write: &Write<'_>) {
    let whole = block.at("cidr");
    whole.required_format(cidr);
    warn_of_range(whole, write);
    let Some((address, length)) = parse_cidr(whole.text()) else { return };
    for part in block.at("except").each() {
        part.format(cidr);
        warn_of_range(part, write);
        let is_outside = |(start, bits)| bits <= length || network(start, length) != network(address, length);
        if parse_cidr(part.text()).is_some_and(is_outside) {
            part.invalid("must be a strict subset of `cidr`");
        }
    }
}
