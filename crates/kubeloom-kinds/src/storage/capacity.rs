//! CSIStorageCapacities.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::dns_subdomain;

use crate::pod::warnings::retired_label;
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits};

pub struct CsiStorageCapacity;

impl Strategy for CsiStorageCapacity {
    fn traits(&self) -> Traits {
        Traits { unconditional_update: false, ..Traits::BUILT_IN }
    }

    fn validate(&self, capacity: Field<'_>, write: &Write<'_>) {
        let (topology, class) = (capacity.at("nodeTopology"), capacity.at("storageClassName"));
        topology.label_selector();
        class.format(dns_subdomain);
        capacity.at("capacity").non_negative_quantity();
        topology.immutable();
        class.immutable();
        for (index, requirement) in topology["matchExpressions"].items().iter().enumerate() {
            let key = requirement["key"].text();
            if let Some(why) = retired_label(key) {
                write.warn(format!("nodeTopology.matchExpressions[{index}].key: {key} is {why}"));
            }
        }
        for (key, why) in topology["matchLabels"].entries().filter_map(|(key, _)| Some((key, retired_label(key)?))) {
            write.warn(format!("nodeTopology.matchLabels.{key}: {why}"));
        }
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::created_at()]
    }
}
