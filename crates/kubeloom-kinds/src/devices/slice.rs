//! ResourceSlice.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::dns_subdomain;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;

use super::{TRAITS, attribute_name, named};
use crate::strategy::{Write, at_own_paths};
use crate::{Column, Field, Strategy, Traits, pod};

const ONE_REACH: &str = "exactly one of `nodeName`, `nodeSelector`, `allNodes`, `perDeviceNodeSelection` is required";

pub struct Slice;

impl Strategy for Slice {
    fn traits(&self) -> Traits {
        Traits { generation: true, ..TRAITS }
    }

    /// Drops the fields of features that are off by default upstream.
    fn prepare(&self, slice: &mut Value, write: &Write<'_>) -> Result<(), Status> {
        write.count_generation(slice);
        let spec = slice.field("spec");
        spec.unset("perDeviceNodeSelection");
        spec.unset("sharedCounters");
        let devices = spec.get_mut("devices").into_iter().flat_map(Value::items_mut);
        for device in devices.filter_map(Value::as_object_mut) {
            device.retain(|field, _| matches!(field.as_str(), "name" | "attributes" | "capacity"));
            for (_, capacity) in device.get_mut("capacity").into_iter().flat_map(Value::entries_mut) {
                capacity.unset("requestPolicy");
            }
        }
        Ok(())
    }

    fn validate(&self, slice: Field<'_>, _: &Write<'_>) {
        let spec = slice.at("spec");
        spec.at("driver").driver_name();
        pool(spec.at("pool"));
        reach(spec);
        named(spec.at("devices"), 128);
        spec.at("devices").each().for_each(device);
        for field in ["pool.name", "driver", "nodeName"] {
            spec.at(field).immutable();
        }
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("Node", "spec.nodeName"),
            Column::text("Driver", "spec.driver"),
            Column::text("Pool", "spec.pool.name"),
            Column::age(),
        ]
    }

    fn selectable_fields(&self) -> Vec<(&str, &str)> {
        at_own_paths(&["spec.nodeName", "spec.driver"])
    }
}

fn pool(pool: Field<'_>) {
    let [name, generation, count] = ["name", "generation", "resourceSliceCount"].map(|field| pool.at(field));
    if name.required() {
        name.max_bytes(253);
        name.text().split('/').for_each(|part| name.format_of(part, dns_subdomain));
    }
    if count.int() <= 0 {
        count.invalid("must be greater than zero");
    }
    if generation.int() < 0 {
        generation.invalid("must be greater than or equal to zero");
    }
}

/// Which nodes can use the devices.
fn reach(spec: Field<'_>) {
    let [node, selector, all] = ["nodeName", "nodeSelector", "allNodes"].map(|field| spec.at(field));
    if node.as_str() == Some("") {
        node.invalid("must be either unset or set to a non-empty string");
    }
    node.format_if_set(dns_subdomain);
    if !selector.is_null() {
        pod::node_selector(selector);
        let terms = selector.at("nodeSelectorTerms");
        if terms.items().len() != 1 {
            terms.invalid_as(terms.value.clone(), "must have exactly one node selector term");
        }
    }
    if all.as_bool() == Some(false) {
        all.invalid("must be either unset or set to true");
    }
    let ways = [(!node.is_blank(), "`nodeName`"), (!selector.is_null(), "`nodeSelector`"), (all.flag(), "`allNodes`")];
    let given: Vec<_> = ways.into_iter().filter_map(|(is_given, way)| is_given.then_some(way)).collect();
    match given.len() {
        0 => spec.missing(ONE_REACH),
        1 => {}
        _ => spec
            .invalid_as(format!("{{{}}}", given.join(", ")), format_args!("{ONE_REACH}, but multiple fields are set")),
    }
}

fn device(device: Field<'_>) {
    for (name, attribute) in device.at("attributes").each_entry() {
        attribute_name(attribute, name);
        match attribute.entries().count() {
            0 => attribute.missing("exactly one value must be specified"),
            1 => {}
            _ => attribute.invalid("exactly one value must be specified"),
        }
        attribute.at("string").max_bytes(64);
        if let Some(version) =
            attribute.given("version").filter(|version| semver::Version::parse(version.text()).is_err())
        {
            version.invalid("must be a string compatible with semver.org spec 2.0.0");
        }
    }
    device.at("capacity").each_entry().for_each(|(name, capacity)| attribute_name(capacity, name));
}
