//! Lease.

use kubeloom_api::json::ValueExt;

use super::{Column, Field, Strategy, Traits};
use crate::strategy::Write;

pub struct Lease;

impl Strategy for Lease {
    fn traits(&self) -> Traits {
        Traits { create_on_update: true, ..Traits::RECENT }
    }

    fn validate(&self, object: Field<'_>, _: &Write<'_>) {
        if let Some(seconds) = object.given("spec.leaseDurationSeconds").filter(|seconds| seconds.int() <= 0) {
            seconds.invalid("must be greater than 0");
        }
        object.at("spec.leaseTransitions").non_negative();
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::text("Holder", "spec.holderIdentity"), Column::age()]
    }
}
