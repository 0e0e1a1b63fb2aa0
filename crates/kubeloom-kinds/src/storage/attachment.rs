//! VolumeAttachments.

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::dns_subdomain;
use kubeloom_api::value::Value;

use super::{VERSIONED, flag_column, volume_spec};
use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits};

const ERRORS: [&str; 2] = ["attachError", "detachError"];

pub struct VolumeAttachment;

impl Strategy for VolumeAttachment {
    fn traits(&self) -> Traits {
        VERSIONED
    }

    fn set_defaults(&self, attachment: &mut Value) {
        attachment.at_mut("spec.source.inlineVolumeSpec").into_iter().for_each(volume_spec::set_defaults);
    }

    fn validate(&self, attachment: Field<'_>, _: &Write<'_>) {
        const ONE_SOURCE: &str = "must specify exactly one of inlineVolumeSpec and persistentVolumeName";
        let (spec, status) = (attachment.at("spec"), attachment.at("status"));
        spec.at("attacher").driver_name();
        let source = spec.at("source");
        match (source.given("persistentVolumeName"), source.given("inlineVolumeSpec")) {
            (None, None) => source.missing(ONE_SOURCE),
            (Some(_), Some(_)) => source.forbidden(ONE_SOURCE),
            (None, Some(inline)) => volume_spec::validate_inline(inline),
            (Some(name), None) => {
                if name.is_blank() {
                    name.missing("must specify non empty persistentVolumeName");
                }
                name.format(dns_subdomain);
            }
        }
        spec.at("nodeName").format(dns_subdomain);
        spec.immutable();
        ERRORS.into_iter().for_each(|error| status.at(error).at("message").max_bytes(1024));
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("Attacher", "spec.attacher"),
            Column::text("PV", "spec.source.persistentVolumeName"),
            Column::text("Node", "spec.nodeName"),
            flag_column("Attached", "status.attached"),
            Column::age(),
        ]
    }
}
