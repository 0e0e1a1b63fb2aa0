//! Server-side apply: the patch that states what its sender wants an object to have.

use http::StatusCode;
use kubeloom_api::decode::parse_json;
use kubeloom_api::go::spell_kind;
use kubeloom_api::json::ValueExt;
use kubeloom_api::ownership::{Managers, Writer, check_intent};
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::value::Value;
use kubeloom_api::yaml;

use super::handler::Handler;
use super::input::{Shape, parse_yaml};
use super::reply::Reply;
use crate::auth::{self, Access};
use crate::registry::Draft;

impl Handler<'_> {
    /// The intent in the request's body.
    pub fn intent_in_body(&self) -> Result<Value, Status> {
        let (body, refuse) = (&self.request.body, |why| Status::bad_request(format!("error decoding YAML: {why}")));
        // Nearly every client sends JSON, which is YAML too but much quicker to read as what it is.
        let (intent, may_repeat) = match parse_json(body) {
            Ok((intent, duplicates)) => (intent, !duplicates.is_empty()),
            Err(_) => (parse_yaml(body).map_err(refuse)?, true),
        };
        if !intent.is_object() && !intent.is_null() {
            return Err(refuse("the body is not an object".into()));
        }
        if may_repeat {
            let repeated = yaml::repeated_keys(&String::from_utf8_lossy(body));
            let faults = repeated.iter().map(|(line, key)| format!("line {line}: key {key:?} already set in map"));
            self.call.report(faults.collect()).map_err(|faults| {
                let why = format!("error converting YAML to JSON: yaml: unmarshal errors:\n  {}", faults.join("\n  "));
                Status::bad_request(format!("error strict decoding YAML: {why}"))
            })?;
        }
        Ok(intent)
    }

    /// The caller, as a writer of objects of `shape`.
    pub fn writer<'a>(&'a self, shape: &'a Shape<'_>) -> Writer<'a> {
        Writer { api_version: shape.api_version, ty: &shape.ty, ..self.call.writer() }
    }

    /// `live` and its owners after `intent`, decoded as `shape`.
    pub async fn applied(
        &self,
        live: &Value,
        managers: &Managers,
        intent: &Value,
        shape: &Shape<'_>,
    ) -> Result<Draft, Status> {
        let (metadata, kind) = (&intent["metadata"], spell_kind(intent));
        if intent["apiVersion"] != shape.api_version || intent["kind"] != shape.kind {
            return Err(Status::bad_request(format!("invalid object type: {kind}")));
        }
        if metadata["managedFields"].is_array() {
            return Err(Status::bad_request("metadata.managedFields must be nil"));
        }
        let subject = format!("({}/{}; {kind})", metadata["namespace"].text(), metadata["name"].text());
        check_intent(intent, &shape.ty).map_err(|faults| {
            Status::new(Reason::Unknown, format!("failed to create typed patch object {subject}: {faults}"))
        })?;
        self.call.check_versions(managers, live, intent)?;

        let force = self.request.query.flag("force");
        let (object, managers) = self.call.apply(self.writer(shape), live, managers, intent, force).await?;
        self.call.decode_applied(object, &shape.ty, managers).map_err(|why| {
            let why = format!("unable to convert unstructured object to {kind}: {why}");
            Status::new(Reason::Unknown, format!("failed to convert new object {subject} to proper version: {why}"))
        })
    }

    /// Applies `intent` where there is no object yet.
    pub async fn create_by_applying(&self, intent: &Value) -> Result<Reply, Status> {
        let draft = self.applied(&self.call.writer().blank(), &Managers::default(), intent, &self.own_shape()).await?;
        let metadata = &draft.object["metadata"];
        if let Some(uid) = metadata["uid"].as_str() {
            let why =
                format!("uid mismatch: the provided object specified uid {uid}, and no existing object was found");
            return Err(Status::conflict(self.call.resource.qualified(), self.name, why));
        }
        self.call.check_name(self.name, metadata)?;
        self.create_in_passing(draft).await
    }

    /// Creates an object for a request of another verb, which needs that right too.
    pub async fn create_in_passing(&self, mut draft: Draft) -> Result<Reply, Status> {
        let access = Access { verb: "create", ..self.request.info.access() };
        self.server.rights.note_request(self.call.user, &access);
        auth::authorize(&self.call.registry.store, self.call.user, &access)?;
        draft.object.field("metadata").unset("resourceVersion");
        self.reply(StatusCode::CREATED, &*self.call.create(draft).await?).await
    }
}
