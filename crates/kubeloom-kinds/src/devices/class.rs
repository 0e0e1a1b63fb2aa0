//! DeviceClass.

use super::{TRAITS, configurations, selectors};
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits};

pub struct DeviceClass;

impl Strategy for DeviceClass {
    fn traits(&self) -> Traits {
        Traits { generation: true, ..TRAITS }
    }

    fn validate(&self, class: Field<'_>, _: &Write<'_>) {
        selectors(class.at("spec.selectors"));
        configurations(class.at("spec.config"));
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::age()]
    }
}
