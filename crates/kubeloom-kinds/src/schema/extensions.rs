//! What Kubernetes' extensions ask of a value: the items of sets and maps differ, and embedded resources are whole.
//! Neither ratchets value by value, as the rest of a schema does.

use std::collections::HashMap;

use kubeloom_api::go;
use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::{Identity, Type};
use kubeloom_api::status::{FieldError, Problem};
use kubeloom_api::value::Value;

use super::Schema;
use super::place::Place;
use crate::formats::kind_name;
use crate::{check, metadata};

impl Schema {
    /// The items that repeat others. None count if `old` has one, in any of its lists.
    pub(super) fn list_faults(&self, value: &Value, old: Option<&Value>) -> Vec<FieldError> {
        let mut faults = Vec::new();
        walk(&Place::root(self, value, None), &mut |place| faults.extend(repeated_items(place)));
        if !faults.is_empty() && old.is_some_and(|old| !self.list_faults(old, None).is_empty()) {
            faults.clear();
        }
        faults
    }

    /// What is wrong with the common fields of the resources below `value`.
    pub(super) fn embedded_faults(&self, value: &Value) -> Vec<FieldError> {
        let mut faults = Vec::new();
        walk(&Place::root(self, value, None), &mut |place| {
            if place.schema.is_resource && place.value.is_object() && !place.is_root() {
                let within = |fault: FieldError| FieldError { path: format!("{place:#}.{}", fault.path), ..fault };
                faults.extend(embedded_resource(place.value).into_iter().map(within));
            }
        });
        faults
    }
}

/// Shows `visit` the places, from this one down, that are on the way to an extension.
fn walk(place: &Place<'_>, visit: &mut impl FnMut(&Place<'_>)) {
    if place.schema.has_extensions {
        visit(place);
        place.children().for_each(|child| walk(&child, visit));
    }
}

fn repeated_items(list: &Place<'_>) -> Vec<FieldError> {
    let items = list.value.items().iter().enumerate().filter(|_| list.schema.identity != Identity::Atomic);
    let fault = |index, problem, detail| FieldError::new(format!("{list:#}[{index}]"), problem, detail);
    if let Some((index, item)) = items.clone().find(|(_, item)| list.is_keyed() && !item.is_object() && !item.is_null())
    {
        return vec![fault(
            index,
            Problem::Invalid(item.to_string()),
            "must be an object for an array of list-type map",
        )];
    }
    let mut seen = HashMap::<_, usize>::new();
    let second =
        items.filter(|(_, item)| *seen.entry(list.identity_of(item)).and_modify(|n| *n += 1).or_insert(1) == 2);
    second.map(|(index, item)| fault(index, Problem::Duplicate(list.identity_of(&go::reread(item))), "")).collect()
}

pub(super) fn embedded_resource(resource: &Value) -> Vec<FieldError> {
    check::faults(resource, &Type::Any, None, |resource| {
        let group_version: check::Format = |text| {
            Vec::from_iter((text.matches('/').count() > 1).then(|| format!("unexpected GroupVersion string: {text}")))
        };
        for (field, format) in [(resource.at("apiVersion"), group_version), (resource.at("kind"), kind_name)] {
            match field.as_str() {
                Some("") => field.invalid("must not be empty"),
                _ => field.required_format(format),
            }
        }
        metadata::validate_embedded(resource.at("metadata"));
    })
}
