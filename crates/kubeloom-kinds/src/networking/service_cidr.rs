//! ServiceCIDR.

use kubeloom_api::json::ValueExt;

use crate::addresses::canonical_cidr;
use crate::formats::parse_cidr;
use crate::strategy::Write;
use crate::table::joined;
use crate::{Column, Field, Strategy, Traits};

pub struct ServiceCidr;

impl Strategy for ServiceCidr {
    fn traits(&self) -> Traits {
        Traits { status_on_create: true, ..Traits::BUILT_IN }
    }

    fn validate(&self, object: Field<'_>, _write: &Write<'_>) {
        let ranges = object.at("spec.cidrs");
        match (ranges.old().map(|old| old.items().len()), ranges.items().len()) {
            (None, 0) => ranges.missing("at least one CIDR required"),
            (None, 3..) => ranges.invalid_as(object["spec"].clone(), "may only hold up to 2 values"),
            (None, _) => validate_ranges(ranges),
            // It may gain a range of the other family.
            (Some(1), 2) => {
                ranges.item(0).immutable();
                validate_ranges(ranges);
            }
            (Some(old), new) if old == new => ranges.each().for_each(Field::immutable),
            (Some(_), _) => ranges.immutable(),
        }
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::string("CIDRs", |object| joined(&object["spec"]["cidrs"], "")), Column::age()]
    }
}

fn validate_ranges(ranges: Field<'_>) {
    ranges.each().for_each(|range| range.format(canonical_cidr));
    let is_ipv4 = |index: usize| parse_cidr(ranges[index].text()).map(|(address, _)| address.is_ipv4());
    if is_ipv4(0).is_some() && is_ipv4(0) == is_ipv4(1) {
        ranges.invalid("may specify no more than one IP for each IP family, i.e 192.168.0.0/24 and 2001:db8::/64");
    }
}
