//! CSIDrivers.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;

use super::{VERSIONED, flag_column};
use crate::strategy::Write;
use crate::table::joined;
use crate::{Column, Field, Strategy, Traits};

pub struct CsiDriver;

impl Strategy for CsiDriver {
    fn traits(&self) -> Traits {
        VERSIONED
    }

    fn set_defaults(&self, driver: &mut Value) {
        let spec = driver.field("spec");
        spec.set_default("attachRequired", true);
        for flag in ["podInfoOnMount", "storageCapacity", "requiresRepublish", "seLinuxMount"] {
            spec.set_default(flag, false);
        }
        spec.set_default("volumeLifecycleModes", ["Persistent"]);
        spec.set_if_null("fsGroupPolicy", "ReadWriteOnceWithFSType");
    }

    /// Its generation starts at none, unlike that of other kinds.
    fn prepare(&self, driver: &mut Value, write: &Write<'_>) -> Result<(), Status> {
        write.count_generation(driver);
        Ok(())
    }

    fn validate(&self, driver: Field<'_>, _: &Write<'_>) {
        let spec = driver.at("spec");
        spec.at("fsGroupPolicy").one_of(&["File", "None", "ReadWriteOnceWithFSType"]);
        let mut audiences = HashSet::new();
        for request in spec.at("tokenRequests").each() {
            let expiry = request.at("expirationSeconds");
            if !audiences.insert(request.value["audience"].to_string()) {
                request.at("audience").duplicate();
            } else if expiry.as_i64().is_some_and(|seconds| seconds < 600) {
                expiry.invalid("may not specify a duration less than 10 minutes");
            } else if expiry.int() > 1 << 32 {
                expiry.invalid("may not specify a duration larger than 2^32 seconds");
            }
        }
        let modes = spec.at("volumeLifecycleModes");
        modes.items().iter().for_each(|mode| modes.holding(mode).one_of(&["Persistent", "Ephemeral"]));
        modes.immutable();
        if spec.at("attachRequired").changed() {
            spec.at("attachedRequired").holding(&spec["attachRequired"]).invalid("field is immutable");
        }
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            flag_column("AttachRequired", "spec.attachRequired"),
            flag_column("PodInfoOnMount", "spec.podInfoOnMount"),
            flag_column("StorageCapacity", "spec.storageCapacity"),
            Column::string("TokenRequests", |driver| {
                driver["spec"].get("tokenRequests").map_or_else(|| "<unset>".into(), |all| joined(all, "audience"))
            }),
            flag_column("RequiresRepublish", "spec.requiresRepublish"),
            Column::string("Modes", |driver| joined(&driver["spec"]["volumeLifecycleModes"], "")),
            Column::age(),
        ]
    }
}
