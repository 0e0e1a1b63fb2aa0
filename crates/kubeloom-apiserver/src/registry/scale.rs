//! A Scale: a small view of a workload, through which only its replica count changes.

use kubeloom_api::json::ValueExt;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::status::{FieldError, Problem, Qualified, Status};
use kubeloom_api::value::{Value, json};

use super::Call;

// What a CustomResourceDefinition calls the path of each part of a Scale, and where built-in kinds have it.
const WANTED: (&str, &str) = ("specReplicasPath", "spec.replicas");
const ACTUAL: (&str, &str) = ("statusReplicasPath", "status.replicas");
const SELECTOR: (&str, &str) = ("labelSelectorPath", "spec.selector");

impl Call<'_> {
    /// `workload` with the count that `scale` asks for, under the preconditions in its metadata.
    pub fn scaled(&self, workload: &Value, scale: &Value) -> Result<Value, Status> {
        let name = workload["metadata"]["name"].text();
        self.check_name(name, &scale["metadata"])?;
        let replicas = scale["spec"]["replicas"].int();
        if replicas < 0 {
            let problem = Problem::Invalid(replicas.to_string());
            let fault = FieldError::new("spec.replicas", problem, "must be greater than or equal to 0");
            return Err(Status::invalid(Qualified { name: "Scale", group: "autoscaling" }, name, &[fault]));
        }
        let mut workload = workload.clone();
        *self.scale_path(WANTED).split('.').fold(&mut workload, |parent, key| parent.field(key)) = replicas.into();
        for precondition in ["uid", "resourceVersion"] {
            if !scale["metadata"][precondition].is_blank() {
                workload.field("metadata").copy_field(precondition, &scale["metadata"]);
            }
        }
        Ok(workload)
    }

    /// The dotted path of the count that a Scale changes.
    pub fn replicas_path(&self) -> &str {
        self.scale_path(WANTED)
    }

    fn scale_path(&self, (name, builtin): (&str, &'static str)) -> &str {
        self.resource.custom.as_ref().map_or(builtin, |custom| custom.scale_path(name))
    }

    /// The Scale of `workload`.
    pub fn scale_of(&self, workload: &Value) -> Value {
        let [wanted, actual, selector] = [WANTED, ACTUAL, SELECTOR].map(|part| workload.at(self.scale_path(part)));
        let mut scale = json!({
            "kind": "Scale",
            "apiVersion": "autoscaling/v1",
            "spec": {},
            "status": {"replicas": actual.int()},
        });
        for field in ["name", "namespace", "uid", "resourceVersion", "creationTimestamp"] {
            scale.field("metadata").copy_field(field, &workload["metadata"]);
        }
        if wanted.int() != 0 {
            scale.field("spec").set("replicas", wanted.int());
        }
        let selector = match workload["kind"].text() {
            _ if self.resource.custom.is_some() => selector.text().to_owned(),
            "ReplicationController" => LabelSelector::from_labels(selector).to_string(),
            _ => LabelSelector::from_object(selector).unwrap_or_default().to_string(),
        };
        if !selector.is_empty() {
            scale.field("status").set("selector", selector);
        }
        scale
    }
}
