//! What the commands that generate an object share.

use clap::Args;
use kubeloom::{Object, ResourceInfo, generate};
use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::builtin_resources;

use crate::error::{Error, Result};
use crate::flags::Writing;
use crate::output::{Output, Printer};
use crate::session::Session;

#[derive(Args)]
pub struct Generated {
    /// The new object's name
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub name: String,

    /// Keep a copy in the object's annotation, for a later apply
    #[arg(long)]
    pub save_config: bool,

    #[command(flatten)]
    pub writing: Writing,

    #[command(flatten)]
    output: Output,
}

impl Generated {
    pub fn printer(&self) -> Result<Printer> {
        self.output.printer()
    }

    /// Creates a built-in object. It needs no discovery, and a client's dry run needs no cluster.
    pub async fn create(&self, session: &Session, mut object: Object, manager: &str) -> Result<Object> {
        let is_namespaced = resource_of(&object)?.namespaced;
        if let Some(namespace) = session.explicit_namespace().filter(|_| is_namespaced) {
            object.field("metadata").set_default("namespace", namespace);
        }
        if self.save_config {
            generate::save_config(&mut object)?;
        }
        if self.writing.is_client_only() {
            return Ok(object);
        }
        send(session, &self.writing, &object, manager).await
    }

    pub fn report(&self, printer: &Printer, object: Object) -> Result<()> {
        printer.report_typed(object.into(), "created", self.writing.dry_run())
    }
}

/// Creates a built-in object in the current namespace.
pub(super) async fn send(session: &Session, writing: &Writing, object: &Object, manager: &str) -> Result<Object> {
    let resources = session.client().await?.dynamic_for(resource_of(object)?.clone());
    Ok(writing.configure(resources.create(object), manager).await?)
}

fn resource_of(object: &Object) -> Result<&'static ResourceInfo> {
    builtin_resources()
        .iter()
        .find(|it| it.kind == object.kind() && it.api_version() == object.api_version())
        .ok_or_else(|| Error::usage(format!("{} has no kind {}", object.api_version(), object.kind())))
}
