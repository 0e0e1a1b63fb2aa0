//! Which objects a list, a watch or a delete of many is about.

use std::sync::Arc;

use kubeloom_api::schema::Type;
use kubeloom_api::selector::{FieldSelector, FieldTerm, LabelSelector};
use kubeloom_api::status::Status;
use serde_json::Value;

use super::exchange::Exchange;
use crate::kinds::Custom;
use crate::registry::Resource;
use crate::store::Object;

pub struct Selection {
    namespace: String,
    labels: LabelSelector,
    fields: Vec<FieldTest>,
    custom: Option<Arc<Custom>>,
}

struct FieldTest {
    source: Source,
    value: String,
    equal: bool,
}

enum Source {
    Name,
    Namespace,
    /// A dotted path, and how it reads when it is absent.
    Content(String, &'static str),
}

impl Exchange<'_> {
    pub fn selection(&self) -> Result<Selection, Status> {
        let query = self.request.query;
        let labels = query.text("labelSelector").parse().map_err(Status::bad_request)?;
        let fields: FieldSelector = query.text("fieldSelector").parse().map_err(Status::bad_request)?;
        let fields = fields.terms().iter().map(|term| FieldTest::new(term, self.call.resource));
        let by_name = FieldTest { source: Source::Name, value: self.name.to_owned(), equal: true };
        let fields = fields.chain((!self.name.is_empty()).then_some(Ok(by_name))).collect::<Result<_, _>>()?;
        Ok(Selection {
            namespace: self.call.namespace.to_owned(),
            labels,
            fields,
            custom: self.call.resource.custom.clone(),
        })
    }
}

impl Selection {
    /// Whether it takes every object of its namespace.
    pub fn is_everything(&self) -> bool {
        self.labels.is_empty() && self.fields.is_empty()
    }

    /// Whether it looks into the objects' bytes, which is too slow to do while the store is locked.
    pub fn reads_content(&self) -> bool {
        self.fields.iter().any(FieldTest::reads_content)
    }

    /// The part of [`Self::matches`] that reads no content.
    pub fn may_match(&self, object: &Object) -> bool {
        (self.namespace.is_empty() || self.namespace == object.namespace())
            && (object.matches(&self.labels) || self.is_opaque(object))
            && self.fields.iter().all(|test| test.reads_content() || test.passes(object))
    }

    pub fn matches(&self, object: &Object) -> bool {
        let passes = |test: &FieldTest| !test.reads_content() || test.passes(object) || self.is_opaque(object);
        self.may_match(object) && self.fields.iter().all(passes)
    }

    /// Upstream converts an object before it reads its labels and fields. So one that cannot be converted is selected
    /// whatever they are, and fails the request.
    fn is_opaque(&self, object: &Object) -> bool {
        self.custom.as_ref().is_some_and(|custom| custom.check_convertible(object).is_err())
    }
}

impl FieldTest {
    fn new(term: &FieldTerm, resource: &Resource) -> Result<Self, Status> {
        let source = match term.field.as_str() {
            "metadata.name" => Source::Name,
            "metadata.namespace" => Source::Namespace,
            label => {
                let path = resource.rules.selectable_field(label).ok_or_else(|| unknown_label(label, resource))?;
                let zero = match path.split('.').fold(&resource.ty, |ty, key| ty.child(key)) {
                    _ if resource.custom.is_some() => "",
                    Type::Bool => "false",
                    Type::Int32 | Type::Int64 => "0",
                    _ => "",
                };
                Source::Content(path.to_owned(), zero)
            }
        };
        Ok(Self { source, value: term.value.clone(), equal: term.equal })
    }

    fn reads_content(&self) -> bool {
        matches!(self.source, Source::Content(..))
    }

    fn passes(&self, object: &Object) -> bool {
        let is_equal = match &self.source {
            Source::Name => object.name() == self.value,
            Source::Namespace => object.namespace() == self.value,
            Source::Content(path, zero) => match object.at(path) {
                Value::Null => *zero == self.value,
                Value::String(text) => text == self.value,
                other => self.value.parse::<Value>().is_ok_and(|wanted| wanted == other),
            },
        };
        is_equal == self.equal
    }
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
