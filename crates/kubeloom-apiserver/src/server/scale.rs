//! The `scale` subresource.

use std::sync::Arc;

use async_trait::async_trait;
use http::StatusCode;
use kubeloom_api::ownership::Managers;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;
use kubeloom_kinds::Scale;

use super::handler::Handler;
use super::input::Shape;
use super::render::Renderer;
use super::reply::Reply;
use crate::catalog::Resource;
use crate::registry::{Draft, Revision};

/// Changes a workload as `change` changes its Scale. Conflicts and owners are worked out on the Scale.
struct Rescaling<'a> {
    handler: &'a Handler<'a>,
    shape: &'a Shape<'a>,
    change: &'a dyn Revision,
}

impl Handler<'_> {
    pub async fn scale(&self, verb: &str) -> Result<Reply, Status> {
        let shape = &Shape::builtin("autoscaling/v1", "Scale")?;
        let workload = match verb {
            "update" => {
                let scale = self.object_in_body(shape)?;
                let change = &|_: &Value| Ok(scale.clone());
                self.call.revise(self.name, &Rescaling { handler: self, shape, change }).await?
            }
            "patch" => {
                let change = &self.patch_in_body(shape)?;
                self.call.revise(self.name, &Rescaling { handler: self, shape, change }).await?
            }
            _ => self.call.get(self.name)?,
        };
        self.reply_with_scale(&self.call.scale_of(&self.call.load(&workload).await?), shape)
    }

    /// Renders `scale` as an object of a resource of its own, so that it too can be a table or only metadata.
    fn reply_with_scale(&self, scale: &Value, shape: &Shape) -> Result<Reply, Status> {
        let mut info = self.call.resource.info.clone();
        (info.group, info.version, info.kind) = ("autoscaling".into(), "v1".into(), "Scale".into());
        let resource = Arc::new(Resource::new(info, shape.ty.clone(), Arc::new(Scale)));
        let renderer = Renderer::new(&resource, self.renderer.format, self.request.query, self.renderer.now)?;
        renderer.reply(StatusCode::OK, &resource.freeze(scale))
    }
}

#[async_trait]
impl Revision for Rescaling<'_> {
    async fn draft(&self, workload: &Value, managers: &Managers) -> Result<Draft, Status> {
        let (call, mut managers) = (&self.handler.call, managers.clone());
        if let Some(custom) = &call.resource.custom {
            // A version that has been removed no longer says where its count is.
            managers.retain_versions(|version| custom.versions.find(version).is_some());
        }
        let (old, owners) = (call.scale_of(workload), managers.of_scale(call.replicas_path()));
        let scale = self.change.draft(&old, &owners).await?;
        let writer = self.handler.writer(self.shape);
        let owners = scale.managers.unwrap_or_else(|| owners.updated(&writer, &old, &scale.object, &Value::Null));
        managers.adopt_scale(&owners, call.replicas_path(), &call.resource.api_version);
        Ok(Draft { managers: Some(managers), ..call.scaled(workload, &scale.object)?.into() })
    }
}
