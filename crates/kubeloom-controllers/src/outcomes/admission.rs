//! Refuses an outcome annotation that the kubelet could not follow, in a pod or in a template for pods.

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{FieldError, Problem, Status};
use kubeloom_api::value::Value;
use kubeloom_apiserver::admission::{Attributes, Plugin, template_path};
use kubeloom_kinds::CONTAINER_LISTS;
use kubeloom_kinds::resources::PODS;

use super::{ANNOTATION, Outcome};

/// The admission plugin for `kubeloom.dev/outcome`.
pub struct OutcomeAnnotations;

#[async_trait]
impl Plugin for OutcomeAnnotations {
    fn handles(&self, attributes: &Attributes<'_>) -> bool {
        attributes.is_write()
            && matches!(attributes.subresource, "" | "status")
            && pod_path(&attributes.resource.stored_as).is_some()
    }

    async fn check(&self, object: &Value, attributes: &Attributes<'_>) -> Result<(), Status> {
        let (pod, path) = match pod_path(&attributes.resource.stored_as) {
            None | Some("") => (object, "metadata"),
            // Upstream leaves `metadata` out of the path of a template's annotations.
            Some(path) => (object.at(path), path),
        };
        let fault = |(key, text): (&str, &Value)| {
            let why = objection(key.strip_prefix(ANNOTATION)?, text.text(), &pod["spec"])?;
            Some(FieldError::new(format!("{path}.annotations[{key}]"), Problem::Invalid(text.to_string()), why))
        };
        match pod["metadata"]["annotations"].entries().filter_map(fault).collect::<Vec<_>>().as_slice() {
            [] => Ok(()),
            faults => {
                Err(Status::invalid(attributes.resource.qualified_kind(), object["metadata"]["name"].text(), faults))
            }
        }
    }
}

/// Where the objects of `resource` describe a pod, if they do.
fn pod_path(resource: &str) -> Option<&'static str> {
    if resource == PODS { Some("") } else { template_path(resource) }
}

fn objection(key_suffix: &str, text: &str, spec: &Value) -> Option<String> {
    let mut containers = CONTAINER_LISTS.iter().flat_map(|it| spec[it].items());
    if !key_suffix.is_empty() && !containers.any(|container| container["name"].as_str() == key_suffix.strip_prefix('.'))
    {
        return Some(format!("the key must be {ANNOTATION}, or {ANNOTATION}.NAME for a container of the pod"));
    }
    text.parse::<Outcome>().err().map(|error| error.to_string())
}
