//! CSINodes.

use std::collections::{HashMap, HashSet};

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::qualified_name;

use super::VERSIONED;
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits};

pub struct CsiNode;

impl Strategy for CsiNode {
    fn traits(&self) -> Traits {
        VERSIONED
    }

    fn validate(&self, node: Field<'_>, _: &Write<'_>) {
        let drivers = node.at("spec.drivers");
        let known = drivers.old().into_iter().flat_map(ValueExt::items);
        let known: HashMap<_, _> = known.map(|driver| (driver["name"].text(), driver)).collect();
        let mut names = HashSet::new();
        for driver in drivers.each() {
            let (name, id) = (driver.value["name"].text(), driver.at("nodeID"));
            driver.at("name").driver_name();
            driver.at("name").unique(name, &mut names);
            id.required();
            if id.text().len() > 256 {
                id.invalid("must be 256 characters or less");
            }
            driver.at("allocatable.count").non_negative();
            let mut keys = HashSet::new();
            for key in driver.value["topologyKeys"].items().iter().map(|key| driver.holding(key)) {
                key.required();
                key.unique(key.text(), &mut keys);
                key.format(qualified_name);
            }
            if known.get(name).is_some_and(|old| *old != driver.value) {
                drivers.invalid_as(driver.value.clone(), "field is immutable");
            }
        }
    }

    fn columns(&self) -> Vec<Column> {
        let drivers = Column::typed("Drivers", "integer", |node| node["spec"]["drivers"].items().len());
        vec![Column::name(), drivers, Column::age()]
    }
}
