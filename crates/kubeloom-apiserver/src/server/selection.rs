//! Which objects a list, a watch or a delete of many is about.

use std::sync::Arc;

use compact_str::CompactString;
use kubeloom_api::schema::Type;
use kubeloom_api::selector::{FieldSelector, FieldTerm};
use kubeloom_api::status::Status;
use kubeloom_kinds::custom::Stored;
use kubeloom_store::{FieldRequirement, NAME, NAMESPACE, Record, Selector};

use super::handler::Handler;
use crate::catalog::Resource;

/// The most comparisons for each object that are made while the store is locked.
const QUICK: usize = 32;

pub struct Selection {
    /// Matching may take long: the selector is long, or reads fields that a custom object may have to be parsed for.
    pub is_slow: bool,
    selector: Selector,
    /// What is left of it where the resource may hold objects that need conversion. That can change an object's labels
    /// and fields, so until then it matches whatever they are.
    blind: Option<(Selector, Arc<Resource>)>,
}

impl Handler<'_> {
    pub fn selection(&self) -> Result<Selection, Status> {
        let (query, resource) = (self.request.query, &self.renderer.resource);
        let labels = query.text("labelSelector").parse().map_err(Status::bad_request)?;
        let fields: FieldSelector = query.text("fieldSelector").parse().map_err(Status::bad_request)?;
        let fields = fields.terms().iter().map(|term| requirement(term, resource)).collect::<Result<_, _>>()?;
        let mut selector = Selector { namespace: self.call.namespace.into(), labels, fields };
        if !self.name.is_empty() {
            selector = selector.field(NAME, self.name);
        }
        let blind = self.may_hold_foreign().then(|| {
            let by_key = selector.fields.iter().filter(|field| is_in_key(field));
            let fields = by_key.cloned().collect();
            (Selector { fields, ..Selector::within(self.call.namespace) }, Arc::clone(resource))
        });
        let reads_content = selector.fields.iter().any(|field| !is_in_key(field));
        let is_slow = selector.size() > QUICK || (resource.custom.is_some() && reads_content);
        Ok(Selection { is_slow, selector, blind })
    }

    fn may_hold_foreign(&self) -> bool {
        let Some(custom) = &self.call.resource.custom else { return false };
        let is_foreign =
            |version: &Arc<str>| custom.needs_conversion(Stored { api_version: Some(version), revision: 0 });
        let stored = self.call.registry.store.stored_versions(&self.call.resource.stored_as);
        custom.versions.webhook.is_some() || stored.iter().any(is_foreign)
    }
}

impl Selection {
    /// Whether it takes every object of its namespace.
    pub fn is_everything(&self) -> bool {
        self.selector.is_everything()
    }

    pub fn may_need_conversion(&self) -> bool {
        self.blind.is_some()
    }

    /// Whether it looks at more than an object's key.
    pub fn reads_content(&self) -> bool {
        !self.selector.labels.is_empty() || !self.selector.fields.iter().all(is_in_key)
    }

    /// A selector that takes at least what this does, for the store's indexes.
    pub fn hint(&self) -> &Selector {
        self.blind.as_ref().map_or(&self.selector, |(selector, _)| selector)
    }

    pub fn matches(&self, record: &Record) -> bool {
        let is_opaque =
            |(blind, resource): &(Selector, Arc<Resource>)| blind.matches(record) && resource.needs_conversion(record);
        self.selector.matches(record) || self.blind.as_ref().is_some_and(is_opaque)
    }
}

fn is_in_key(field: &FieldRequirement) -> bool {
    matches!(&*field.path, NAME | NAMESPACE)
}

fn requirement(term: &FieldTerm, resource: &Resource) -> Result<FieldRequirement, Status> {
    let offered = resource.strategy.selectable_fields().into_iter().chain([(NAME, NAME), (NAMESPACE, NAMESPACE)]);
    let mut paths = offered.filter(|(label, _)| *label == term.field).map(|(_, path)| path);
    let path = paths.next().ok_or_else(|| unknown_label(&term.field, resource))?;
    // An absent field reads as Go's zero value.
    let zero = match path.split('.').fold(&resource.ty, |ty, key| ty.child(key)) {
        _ if resource.custom.is_some() => "",
        Type::Bool => "false",
        Type::Int32 | Type::Int64 => "0",
        _ => "",
    };
    let present = (!term.value.is_empty()).then(|| term.value.as_str().into());
    let absent = (term.value == zero).then(CompactString::default);
    Ok(FieldRequirement { path: path.into(), values: present.into_iter().chain(absent).collect(), equal: term.equal })
}

/// Upstream words this by whether the kind has selectable fields of its own.
fn unknown_label(label: &str, resource: &Resource) -> Status {
    Status::bad_request(match resource.info.kind.as_str() {
        _ if resource.custom.is_some() => format!("field label not supported: {label}"),
        "Pod" | "Node" | "Event" | "Namespace" | "Secret" | "Service" | "ReplicationController" => {
            format!("field label not supported: {label}")
        }
        kind @ "Job" => format!("field label {label:?} not supported for {kind}"),
        _ => format!(r#"{label:?} is not a known field selector: only "metadata.name", "metadata.namespace""#),
    })
}
