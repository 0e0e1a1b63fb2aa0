//! Routing a request for a resource to its verb.

use std::sync::Arc;

use http::StatusCode;
use http::header::{ACCEPT, USER_AGENT};
use kubeloom_api::names::path_segment;
use kubeloom_api::status::Status;
use kubeloom_store::Record;

use super::accept::Format;
use super::query::OptionFaults;
use super::render::Renderer;
use super::reply::{self, Reply};
use super::request_info::RequestInfo;
use super::{ApiServer, Request};
use crate::admission::Operation;
use crate::catalog::Resource;
use crate::registry::{self, Call, FieldValidation, MAX_MANAGER_LENGTH, WriteOptions, manager_fault};

/// A request for a resource that is served, on its way to an answer.
pub struct Handler<'a> {
    pub server: &'a Arc<ApiServer>,
    pub request: &'a Request<'a>,
    pub call: Call<'a>,
    pub renderer: Renderer,
    /// Empty for a collection.
    pub name: &'a str,
}

pub async fn answer(server: &Arc<ApiServer>, request: &Request<'_>) -> Result<Reply, Status> {
    let (info, catalog) = (&request.info, server.registry.catalog());
    let Some(resource) = catalog.route(info.group, info.version, info.resource) else {
        return reply::not_served_in(info.group);
    };
    check_route(resource, info)?;
    check_name(info.name)?;
    let namespace = if resource.info.namespaced { info.namespace } else { "" };
    let call = Call {
        subresource: info.subresource,
        request: request.serial,
        rights: Some(&*server.rights),
        ..Call::new(&server.registry, resource, namespace, request.user)
    };
    let mut handler = Handler {
        server,
        request,
        call: with_write_options(call, request)?,
        renderer: Renderer::new(
            resource,
            Format::negotiate(request.header(ACCEPT), resource.custom.is_some())?,
            request.query,
            server.registry.clock.now(),
        )?,
        name: info.name,
    };
    let mut reply = handler.run().await.unwrap_or_else(|status| reply::failure(&status, request.head));
    reply::add_warnings(&mut reply, &handler.call.warnings.take());
    Ok(reply)
}

/// Refuses a path that the resource does not have, or a verb that the path does not take.
fn check_route(resource: &Resource, info: &RequestInfo<'_>) -> Result<(), Status> {
    let (named, scoped) = (!info.name.is_empty(), !info.namespace.is_empty());
    let in_scope = if resource.info.namespaced { scoped || !named } else { !scoped || info.resource == "namespaces" };
    let verbs = match info.subresource {
        "" => Some(&resource.info.verbs),
        name => resource.subresource(name).map(|subresource| &subresource.verbs),
    };
    if in_scope && verbs.is_none() && resource.custom.is_some() {
        // For a custom kind upstream blames the object, whether or not it exists.
        return Err(Status::not_found(resource.qualified(), info.name));
    }
    let verbs = verbs.filter(|_| in_scope && (!info.overlong || info.subresource == "proxy"));
    let fits_path = match info.verb {
        "list" | "watch" => true,
        _ if resource.info.namespaced && !scoped => false,
        "create" => !named || !info.subresource.is_empty(),
        verb => named || verb == "deletecollection",
    };
    let has_verb = verbs.ok_or_else(reply::no_such_resource)?.iter().any(|verb| verb == info.verb);
    if has_verb && fits_path { Ok(()) } else { Err(reply::no_such_method()) }
}

fn check_name(name: &str) -> Result<(), Status> {
    let Some(fault) = path_segment(name).pop() else { return Ok(()) };
    Err(Status::bad_request(format!("Name parameter invalid: {name:?}: {fault}")))
}

fn with_write_options<'a>(call: Call<'a>, request: &'a Request<'a>) -> Result<Call<'a>, Status> {
    let kind = match request.info.verb {
        "create" => "CreateOptions",
        "update" => "UpdateOptions",
        "patch" => "PatchOptions",
        _ => return Ok(call),
    };
    let (query, mut faults) = (request.query, OptionFaults::default());
    let named = query.text("fieldManager");
    if let Some((problem, detail)) = manager_fault(named) {
        faults.add("fieldManager", problem, &detail);
    }
    let agent = request.header(USER_AGENT).split(['/', '\t']).next().unwrap_or_default();
    let manager = if named.is_empty() { &agent[..agent.floor_char_boundary(MAX_MANAGER_LENGTH)] } else { named };
    let dry_run = faults.dry_run(query.all("dryRun"));
    let field_validation = match query.text("fieldValidation") {
        "Ignore" => FieldValidation::Ignore,
        "Strict" => FieldValidation::Strict,
        other => {
            if !matches!(other, "" | "Warn") {
                faults.unsupported("fieldValidation", other, &["", "Ignore", "Strict", "Warn"]);
            }
            FieldValidation::Warn
        }
    };
    faults.conclude(kind)?;
    let sent_options = WriteOptions { field_manager: named, field_validation: query.text("fieldValidation") };
    Ok(Call { manager, dry_run, field_validation, sent_options, ..call })
}

impl Handler<'_> {
    async fn run(&mut self) -> Result<Reply, Status> {
        let RequestInfo { verb, group, resource, subresource, .. } = self.request.info;
        if let Some(warning) = deprecation(group, resource) {
            self.call.warn(warning);
        }
        self.call.resource.custom.iter().flat_map(|custom| &custom.warnings).for_each(|text| self.call.warn(text));
        // The others are boxed, so that a get does not carry the space for their stages.
        match (verb, subresource) {
            (_, "scale") => Box::pin(self.scale(verb)).await,
            (_, "binding") => Box::pin(self.bind()).await,
            (_, "eviction") => Box::pin(self.evict()).await,
            (_, "log") => self.log(),
            (_, "token") => Box::pin(self.request_token()).await,
            (_, "exec" | "attach" | "portforward" | "proxy") => Box::pin(self.connect()).await,
            ("create", _) if (group, resource) == ("", "bindings") => Box::pin(self.bind()).await,
            ("create", _) if matches!(group, "authentication.k8s.io" | "authorization.k8s.io") => {
                Box::pin(self.review()).await
            }
            ("create", _) => Box::pin(self.create()).await,
            ("get", _) => self.get().await,
            ("list", _) => Box::pin(self.list()).await,
            ("watch", _) => Box::pin(self.watch()).await,
            ("update", _) => Box::pin(self.update()).await,
            ("patch", _) => Box::pin(self.patch()).await,
            ("delete", _) => Box::pin(self.delete()).await,
            ("deletecollection", _) => Box::pin(self.delete_collection()).await,
            _ => Err(reply::no_such_method()),
        }
    }

    async fn get(&self) -> Result<Reply, Status> {
        // The latest version is as new as any that a get may ask for.
        self.asked_revision()?;
        self.reply(StatusCode::OK, &*self.call.get(self.name)?).await
    }

    /// An answer of one object, in whatever version that is `stored`.
    pub async fn reply(&self, code: StatusCode, stored: &Record) -> Result<Reply, Status> {
        self.renderer.reply(code, self.call.converted(stored).await?.as_ref().unwrap_or(stored))
    }

    async fn review(&self) -> Result<Reply, Status> {
        let mut review = self.object_in_body(&self.own_shape())?;
        self.call.admit(Operation::Create, "", &mut review).await?;
        let review = registry::review(&self.call, &self.server.keys, review)?;
        self.server.track_review(&review["spec"]).await;
        self.renderer.reply_with_unstored(StatusCode::CREATED, &review)
    }

    async fn request_token(&self) -> Result<Reply, Status> {
        let request =
            self.object_in_body(&super::input::Shape::builtin("authentication.k8s.io/v1", "TokenRequest")?)?;
        let granted = registry::request_token(&self.call, &self.server.keys, self.name, request).await?;
        self.renderer.reply_with_unstored(StatusCode::CREATED, &granted)
    }
}

fn deprecation(group: &str, resource: &str) -> Option<&'static str> {
    match (group, resource) {
        ("", "componentstatuses") => Some("v1 ComponentStatus is deprecated in v1.19+"),
        ("", "endpoints") => Some("v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice"),
        _ => None,
    }
}
