//! The create, update and patch verbs.

use async_trait::async_trait;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use kubeloom_api::decode::parse_json;
use kubeloom_api::json::ValueExt;
use kubeloom_api::ownership::Managers;
use kubeloom_api::patch;
use kubeloom_api::status::{FieldError, Problem, Qualified, Reason, Status};
use kubeloom_api::value::Value;

use super::accept::media_type;
use super::handler::Handler;
use super::input::{Shape, unknown_format};
use super::query::OptionFaults;
use super::reply::Reply;
use crate::registry::{Draft, Revision};

const JSON_PATCH: &str = "application/json-patch+json";
pub const MERGE_PATCH: &str = "application/merge-patch+json";
pub const APPLY_PATCH: &str = "application/apply-patch+yaml";
pub const STRATEGIC_PATCH: &str = "application/strategic-merge-patch+json";

/// A request's patch, parsed.
pub struct Patch<'a> {
    handler: &'a Handler<'a>,
    /// That of what it patches.
    shape: &'a Shape<'a>,
    dialect: Dialect,
    content: Value,
    duplicates: Vec<String>,
}

enum Dialect {
    Json,
    Merge,
    Strategic,
    Apply,
}

impl Handler<'_> {
    pub async fn create(&self) -> Result<Reply, Status> {
        let created = self.call.create(self.object_in_body(&self.own_shape())?).await?;
        self.reply(StatusCode::CREATED, &created).await
    }

    pub async fn update(&self) -> Result<Reply, Status> {
        let object = self.object_in_body(&self.own_shape())?;
        self.call.check_name(self.name, &object["metadata"])?;
        let may_create = self.call.resource.strategy.traits().create_on_update && self.call.subresource.is_empty();
        match self.call.update(self.name, |_| Ok(object.clone())).await {
            Err(status) if status.reason == Reason::NotFound && may_create => {
                self.call.check_uid(self.name, "", &object["metadata"])?;
                self.create_in_passing(object.into()).await
            }
            updated => self.reply(StatusCode::OK, &*updated?).await,
        }
    }

    pub async fn patch(&self) -> Result<Reply, Status> {
        let shape = self.own_shape();
        let patch = self.patch_in_body(&shape)?;
        let may_create = matches!(patch.dialect, Dialect::Apply) && self.call.subresource.is_empty();
        loop {
            match self.call.revise(self.name, &patch).await {
                Err(status) if may_create && status == Status::not_found(self.call.resource.qualified(), self.name) => {
                }
                patched => return self.reply(StatusCode::OK, &*patched?).await,
            }
            match self.create_by_applying(&patch.content).await {
                // Another writer came first, so there is an object to apply to after all.
                Err(status) if status.reason == Reason::AlreadyExists && self.call.get(self.name).is_ok() => {}
                created => return created,
            }
        }
    }

    /// In a PUT the uid is a precondition; in a patch it is a field like any other.
    fn check_uid(&self, old: &Value, new: &Value) -> Result<(), Status> {
        match &new["metadata"]["uid"] {
            uid if uid.is_null() || *uid == old["metadata"]["uid"] => Ok(()),
            uid => {
                let fault = FieldError::new("metadata.uid", Problem::Invalid(uid.to_string()), "field is immutable");
                Err(Status::invalid(self.call.resource.qualified_kind(), self.name, &[fault]))
            }
        }
    }

    pub fn patch_in_body<'s>(&'s self, shape: &'s Shape<'s>) -> Result<Patch<'s>, Status> {
        let dialect = match media_type(self.request.header(CONTENT_TYPE)) {
            JSON_PATCH => Dialect::Json,
            APPLY_PATCH => Dialect::Apply,
            MERGE_PATCH => Dialect::Merge,
            _ if self.call.resource.custom.is_some() => {
                return Err(unknown_format(&[JSON_PATCH, MERGE_PATCH, APPLY_PATCH]));
            }
            STRATEGIC_PATCH => Dialect::Strategic,
            _ => return Err(unknown_format(&[JSON_PATCH, MERGE_PATCH, STRATEGIC_PATCH, APPLY_PATCH])),
        };
        let mut faults = OptionFaults::default();
        let (query, is_apply) = (self.request.query, matches!(dialect, Dialect::Apply));
        if is_apply && query.text("fieldManager").is_empty() {
            faults.add("fieldManager", Problem::Required, "is required for apply patch");
        }
        faults.forbid_if(
            !is_apply && query.get("force").is_some(),
            "force",
            "may not be specified for non-apply patch",
        );
        faults.conclude("PatchOptions")?;
        if is_apply {
            return Ok(Patch {
                handler: self,
                shape,
                dialect,
                content: self.intent_in_body()?,
                duplicates: Vec::new(),
            });
        }
        let (content, duplicates) = parse_json(&self.request.body).map_err(|error| {
            let context = if matches!(dialect, Dialect::Strategic) { "" } else { "error decoding patch: " };
            let why = if error.is_eof() { "unexpected end of JSON input".into() } else { error.to_string() };
            Status::bad_request(format!("{context}{why}"))
        })?;
        if matches!(dialect, Dialect::Merge) && !content.is_object() {
            return Err(Status::bad_request("error decoding patch: a merge patch must be an object"));
        }
        Ok(Patch { handler: self, shape, dialect, content, duplicates })
    }

    /// `old` after a `patch` that is not an apply, decoded.
    fn patched(&self, old: &Value, managers: &Managers, patch: &Patch<'_>) -> Result<Draft, Status> {
        let (mut object, shape) = (old.clone(), patch.shape);
        if patch.concerns_managers() {
            managers.show_in(&mut object);
        }
        match patch.dialect {
            Dialect::Json => patch::json(&mut object, &patch.content).map_err(|error| error.to_status())?,
            Dialect::Merge | Dialect::Apply => patch::merge(&mut object, &patch.content),
            Dialect::Strategic => {
                patch::strategic(&mut object, &patch.content, &shape.ty).map_err(|error| error.to_status())?;
            }
        }
        // A Scale is made up for the request, and has never been decoded.
        let decoded = if self.call.subresource == "scale" { &Value::Null } else { old };
        self.decode(decoded, &mut object, shape, &patch.duplicates).map_err(|why| {
            let shown = Value::from(patch.content.to_string()).to_string();
            Status::invalid(
                Qualified { name: "", group: "" },
                "",
                &[FieldError::new("patch", Problem::Invalid(shown), why)],
            )
        })?;
        Ok(object.into())
    }
}

#[async_trait]
impl Revision for Patch<'_> {
    async fn draft(&self, old: &Value, managers: &Managers) -> Result<Draft, Status> {
        let draft = match self.dialect {
            Dialect::Apply => self.handler.applied(old, managers, &self.content, self.shape).await?,
            _ => self.handler.patched(old, managers, self)?,
        };
        if self.handler.call.subresource != "scale" {
            self.handler.check_uid(old, &draft.object)?;
        }
        Ok(draft)
    }
}

impl Patch<'_> {
    /// Whether it reads or changes `metadata.managedFields`, which are otherwise left out of what is patched.
    fn concerns_managers(&self) -> bool {
        const PATH: &str = "/metadata/managedFields";
        let is_near = |path: &Value| path.as_str().is_some_and(|path| path.starts_with(PATH) || PATH.starts_with(path));
        match self.dialect {
            Dialect::Json => self.content.items().iter().any(|step| is_near(&step["path"]) || is_near(&step["from"])),
            // These replace the list whole, so they need not see it.
            Dialect::Merge | Dialect::Strategic | Dialect::Apply => false,
        }
    }
}
