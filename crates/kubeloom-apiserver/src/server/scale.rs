//! The `scale` subresource: a small view of a workload, through which only its replica count changes.

use std::sync::Arc;

use http::StatusCode;
use kubeloom_api::json::ValueExt;
use kubeloom_api::ownership::Managers;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::status::{FieldError, Problem, Qualified, Status};
use kubeloom_kinds::Scale;
use kubeloom_store::Object;
use serde_json::{Value, json};

use super::handler::Handler;
use super::input::Shape;
use super::render::Renderer;
use super::reply::Reply;
use crate::catalog::Resource;
use crate::registry::Draft;

// What a CustomResourceDefinition calls the path of each part of a Scale, and where built-in kinds have it.
const WANTED: (&str, &str) = ("specReplicasPath", "spec.replicas");
const ACTUAL: (&str, &str) = ("statusReplicasPath", "status.replicas");
const SELECTOR: (&str, &str) = ("labelSelectorPath", "spec.selector");

impl Handler<'_> {
    pub async fn scale(&self, verb: &str) -> Result<Reply, Status> {
        let shape = Shape::builtin("autoscaling/v1", "Scale")?;
        let workload = match verb {
            "update" => {
                let scale = self.object_in_body(&shape)?;
                self.rescale(&shape, |_, _| Ok(scale.clone().into())).await?
            }
            "patch" => {
                let patch = self.patch_in_body()?;
                self.rescale(&shape, |old, managers| self.patched(old, managers, &patch, &shape)).await?
            }
            _ => self.call.get(self.name)?,
        };
        self.reply_with_scale(&self.scale_of(&self.call.resource.load(&workload)), &shape)
    }

    /// Changes the workload as `change` changes its Scale. Conflicts and owners are worked out on the Scale.
    async fn rescale(
        &self,
        shape: &Shape<'_>,
        change: impl Fn(&Value, &Managers) -> Result<Draft, Status> + Sync,
    ) -> Result<Arc<Object>, Status> {
        let replicas = self.scale_path(WANTED);
        let rescaled = |workload: &Value, managers: &Managers| {
            let mut managers = managers.clone();
            if let Some(custom) = &self.call.resource.custom {
                // A version that has been removed no longer says where its count is.
                managers.retain_versions(|version| custom.versions.find(version).is_some());
            }
            let (old, owners) = (self.scale_of(workload), managers.of_scale(replicas));
            let scale = change(&old, &owners)?;
            let owners = scale
                .managers
                .unwrap_or_else(|| owners.updated(&self.writer(shape), &old, &scale.object, &Value::Null));
            managers.adopt_scale(&owners, replicas, &self.call.resource.api_version);
            Ok(Draft { managers: Some(managers), ..self.scaled(workload, &scale.object)?.into() })
        };
        self.call.revise(self.name, &rescaled).await
    }

    /// Renders `scale` as an object of a resource of its own, so that it too can be a table or only metadata.
    fn reply_with_scale(&self, scale: &Value, shape: &Shape) -> Result<Reply, Status> {
        let mut info = self.call.resource.info.clone();
        (info.group, info.version, info.kind) = ("autoscaling".into(), "v1".into(), "Scale".into());
        let resource = Arc::new(Resource::new(info, shape.ty.clone(), Arc::new(Scale)));
        let renderer = Renderer::new(&resource, self.renderer.format, self.request.query, self.renderer.now)?;
        renderer.reply(StatusCode::OK, &resource.freeze(scale)?)
    }

    /// `workload` with the count that `scale` asks for, under the preconditions in its metadata.
    fn scaled(&self, workload: &Value, scale: &Value) -> Result<Value, Status> {
        self.call.check_name(self.name, &scale["metadata"])?;
        let replicas = scale["spec"]["replicas"].int();
        if replicas < 0 {
            let problem = Problem::Invalid(replicas.to_string());
            let fault = FieldError::new("spec.replicas", problem, "must be greater than or equal to 0");
            return Err(Status::invalid(Qualified { name: "Scale", group: "autoscaling" }, self.name, &[fault]));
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

    fn scale_path(&self, (name, builtin): (&str, &'static str)) -> &str {
        self.call.resource.custom.as_ref().map_or(builtin, |custom| custom.scale_path(name))
    }

    fn scale_of(&self, workload: &Value) -> Value {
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
            _ if self.call.resource.custom.is_some() => selector.text().to_owned(),
            "ReplicationController" => LabelSelector::from_labels(selector).to_string(),
            _ => LabelSelector::from_object(selector).unwrap_or_default().to_string(),
        };
        if !selector.is_empty() {
            scale.field("status").set("selector", selector);
        }
        scale
    }
}
