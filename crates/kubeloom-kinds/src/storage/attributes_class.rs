//! VolumeAttributesClasses.

use kubeloom_api::json::ValueExt;

use super::{TRAITS, forbid_updates, parameters, provisioner};
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits};

pub struct VolumeAttributesClass;

impl Strategy for VolumeAttributesClass {
    fn traits(&self) -> Traits {
        TRAITS
    }

    fn validate(&self, class: Field<'_>, _: &Write<'_>) {
        provisioner(class.at("driverName"));
        if class["parameters"].is_blank() {
            class.at("parameters").missing("must contain at least one key/value pair");
        }
        parameters(class.at("parameters"));
        forbid_updates(class, &["driverName", "parameters"]);
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::text("DriverName", "driverName"), Column::age()]
    }
}
