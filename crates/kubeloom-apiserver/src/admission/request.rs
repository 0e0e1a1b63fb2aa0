//! A call as webhooks and policies see it: the AdmissionRequest.

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_kinds::resources::NAMESPACES;

use super::matching::Version;
use super::{Attributes, Operation};
use crate::catalog::Resource;

impl Attributes<'_> {
    /// The request for the call that brings `object`, with its objects in `version`. It has no `uid` yet.
    pub(super) async fn request(&self, object: &Value, version: &Version) -> Result<Value, Status> {
        let matched = version.resource(self);
        let mut request = json!({
            "kind": self.kind_in(matched),
            "resource": describe(matched),
            "requestKind": self.kind_in(self.resource),
            "requestResource": describe(self.resource),
            "operation": self.operation.name(),
            "userInfo": Value::serialized(self.user),
            "dryRun": self.dry_run,
        });
        let (name, namespace) = (self.name_of(object), self.namespace_of(object));
        let part = self.subresource;
        for (field, text) in
            [("name", name), ("namespace", namespace), ("subResource", part), ("requestSubResource", part)]
        {
            if !text.is_empty() {
                request.set(field, text);
            }
        }
        let [object, old] = self.pipeline.show(object, matched).await?;
        for (field, value) in [("object", object), ("oldObject", old), ("options", self.pipeline.options())] {
            request.set(field, value);
        }
        Ok(request)
    }

    /// The name of the call that brings `object`. A generated one is known only once that has been mutated.
    pub(super) fn name_of<'s>(&'s self, object: &'s Value) -> &'s str {
        match self.name {
            "" if self.operation == Operation::Create => object["metadata"]["name"].text(),
            name => name,
        }
    }

    /// Its namespace. To upstream, a namespace lies within itself.
    pub(super) fn namespace_of<'s>(&'s self, object: &'s Value) -> &'s str {
        if &*self.resource.stored_as == NAMESPACES { self.name_of(object) } else { self.namespace }
    }

    fn kind_in(&self, resource: &Resource) -> Value {
        let [group, version, kind] = resource.kind_of(self.subresource);
        json!({"group": group, "version": version, "kind": kind})
    }
}

fn describe(resource: &Resource) -> Value {
    json!({"group": resource.info.group, "version": resource.info.version, "resource": resource.info.plural})
}
