//! The options that all writes share.

use std::marker::PhantomData;

use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Address, Verb};
use crate::debug::debug_by;
use crate::request::JSON;
use crate::{Error, Kind, Patch, Request, Result};

/// A write that has yet to be sent. Awaiting it gives the object as the server stored it.
#[must_use = "a write is sent when it is awaited"]
pub struct Write<'a, K, Mode = ()> {
    options: Options,
    send: Box<dyn FnOnce(Options) -> BoxFuture<'a, Result<K>> + Send + 'a>,
    mode: PhantomData<Mode>,
}

debug_by!(Write<'a, K, Mode> {});

/// Marks a [`Write`] as a server-side apply, which can be [forced](Write::force_conflicts).
#[derive(Debug)]
pub enum ServerSide {}

/// What the server does about a field that it does not know, or that is given twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FieldValidation {
    /// It refuses the write.
    #[default]
    Strict,
    /// It drops the field, with a [warning](crate::ClientBuilder::on_warning).
    Warn,
    /// It drops the field silently.
    Ignore,
}

#[derive(Clone, Default)]
pub(super) struct Options {
    dry_run: bool,
    force: bool,
    manager: Option<String>,
    validation: FieldValidation,
}

impl<'a, K, Mode> Write<'a, K, Mode> {
    pub(super) fn new(send: impl FnOnce(Options) -> BoxFuture<'a, Result<K>> + Send + 'a) -> Self {
        Self { options: Options::default(), send: Box::new(send), mode: PhantomData }
    }

    /// Has the server check everything and answer as usual, but store nothing.
    pub fn dry_run(mut self) -> Self {
        self.options.dry_run = true;
        self
    }

    /// Names the owner of the fields that this write sets; `kubeloom` by default.
    pub fn field_manager(mut self, name: impl Into<String>) -> Self {
        self.options.manager = Some(name.into());
        self
    }

    /// Chooses what happens to unknown fields; by default they are refused.
    pub fn field_validation(mut self, validation: FieldValidation) -> Self {
        self.options.validation = validation;
        self
    }
}

impl<K> Write<'_, K, ServerSide> {
    /// Takes over the fields that other managers own, instead of failing with a conflict.
    pub fn force_conflicts(mut self) -> Self {
        self.options.force = true;
        self
    }
}

impl<'a, K: Kind, Mode> Write<'a, K, Mode> {
    pub(super) fn object(address: &Address, verb: Verb, object: &K) -> Self {
        Self::request(carrying(address, verb, JSON, object))
    }

    pub(super) fn patch(address: &Address, patch: &Patch) -> Self {
        Self::request(carrying(address, Verb::Patch, patch.content_type(), &patch.body))
    }

    pub(super) fn apply(address: &Address, intent: &impl Serialize) -> Self {
        let intent = serde_json::to_value(intent).map_err(Error::unencodable).map(|it| identified(it, address));
        Self::request(intent.and_then(|intent| carrying(address, Verb::Patch, "application/apply-patch+yaml", &intent)))
    }

    fn request(request: Result<Request>) -> Self {
        Self::new(|options| Box::pin(async move { options.add_to(request?).json().await }))
    }
}

impl<'a, K, Mode> IntoFuture for Write<'a, K, Mode> {
    type Output = Result<K>;
    type IntoFuture = BoxFuture<'a, Result<K>>;

    fn into_future(self) -> Self::IntoFuture {
        (self.send)(self.options)
    }
}

impl Options {
    /// The same, as a dry run.
    pub fn rehearsed(&self) -> Self {
        Self { dry_run: true, ..self.clone() }
    }

    /// Whether the caller wants to hear of a field that is not stored.
    pub fn is_strict(&self) -> bool {
        self.validation == FieldValidation::Strict
    }

    pub fn add_to(&self, request: Request) -> Request {
        let validation = match self.validation {
            FieldValidation::Strict => "Strict",
            FieldValidation::Warn => "Warn",
            FieldValidation::Ignore => "Ignore",
        };
        let manager = self.manager.as_deref().unwrap_or("kubeloom");
        let mut request = request.query("fieldManager", manager).query("fieldValidation", validation);
        if self.dry_run {
            request = request.query("dryRun", "All");
        }
        if self.force {
            request = request.query("force", "true");
        }
        request
    }
}

pub(crate) fn carrying(address: &Address, verb: Verb, content_type: &str, body: &impl Serialize) -> Result<Request> {
    // The server keeps some fields as sent and compares their bytes with its own, as for a ControllerRevision's `data`.
    let json = kubeloom_api::go::escaped(&serde_json::to_string(body).map_err(Error::unencodable)?);
    Ok(address.request(verb)?.body(content_type, json))
}

/// Adds the type and name that the server demands of an apply, where the intent leaves them out.
fn identified(mut intent: Value, address: &Address) -> Value {
    if let Value::Object(fields) = &mut intent {
        fields.entry("apiVersion").or_insert_with(|| address.resource.api_version().into());
        fields.entry("kind").or_insert_with(|| address.resource.kind.as_str().into());
        if let Value::Object(metadata) = fields.entry("metadata").or_insert_with(|| json!({})) {
            metadata.entry("name").or_insert_with(|| json!(address.name));
        }
    }
    intent
}
