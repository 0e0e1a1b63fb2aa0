//! RuntimeClass.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::dns_label;

use super::{Column, Field, Strategy, Traits, pod};
use crate::strategy::Write;

pub struct RuntimeClass;

impl Strategy for RuntimeClass {
    fn traits(&self) -> Traits {
        Traits { create_on_update: true, ..Traits::RECENT }
    }

    fn validate(&self, class: Field<'_>, _: &Write<'_>) {
        class.at("handler").format(dns_label);
        class.at("handler").immutable();
        pod::validate_overhead(class.at("overhead").holding(&class.value["overhead"]["podFixed"]));
        class.at("scheduling.nodeSelector").labels();
        let (tolerations, mut seen) = (class.at("scheduling.tolerations"), HashSet::new());
        // Upstream has the field's name twice in these paths.
        tolerations.at("tolerations").holding(tolerations.value).each().for_each(pod::toleration);
        for toleration in tolerations.each() {
            let identity = ["key", "operator", "value", "effect"].map(|field| toleration.value[field].text());
            toleration.unique(identity, &mut seen);
        }
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::text("Handler", "handler"), Column::age()]
    }
}
