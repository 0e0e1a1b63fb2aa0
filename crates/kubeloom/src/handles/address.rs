//! Where a handle points, and the requests that go there.

use std::sync::Arc;

use http::Method;

use crate::discovery::qualified_name;
use crate::request::{JSON, Subject, segment, version_path};
use crate::{Client, Request, ResourceInfo, Result};

#[derive(Clone, Debug)]
pub(crate) struct Address {
    pub client: Client,
    pub resource: Arc<ResourceInfo>,
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub subresource: Option<String>,
    /// The terms of the label selector, which must all hold.
    pub labels: Vec<String>,
    /// The terms of the field selector.
    pub fields: Vec<String>,
    /// Whether a selector was given, even one with no terms.
    pub has_selector: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Verb {
    Get,
    List,
    Watch,
    Create,
    Update,
    Patch,
    Delete,
}

impl Address {
    pub fn new(client: Client, resource: ResourceInfo) -> Self {
        let namespace = resource.namespaced.then(|| client.namespace().into());
        let resource = Arc::new(resource);
        Self {
            client,
            resource,
            namespace,
            name: None,
            subresource: None,
            labels: vec![],
            fields: vec![],
            has_selector: false,
        }
    }

    /// A copy with one change.
    pub fn with(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut address = self.clone();
        change(&mut address);
        address
    }

    /// Whether selectors were given and all are empty, as one parsed from a blank setting is.
    pub fn has_blank_selector(&self) -> bool {
        self.has_selector && self.labels.is_empty() && self.fields.is_empty()
    }

    pub fn request(&self, verb: Verb) -> Result<Request> {
        let (method, verb) = match verb {
            Verb::Get => (Method::GET, "get"),
            Verb::List => (Method::GET, "list"),
            Verb::Watch => (Method::GET, "watch"),
            Verb::Create => (Method::POST, "create"),
            Verb::Update => (Method::PUT, "update"),
            Verb::Patch => (Method::PATCH, "patch"),
            Verb::Delete => (Method::DELETE, "delete"),
        };
        let mut resource = qualified_name(&self.resource);
        if let Some(subresource) = &self.subresource {
            resource = format!("{resource}/{subresource}");
        }
        let subject = Subject { verb, resource, name: self.name.clone() };
        let mut request = self.client.request(method, self.path()?).accept(JSON).about(subject);
        for (parameter, terms) in [("labelSelector", &self.labels), ("fieldSelector", &self.fields)] {
            if !terms.is_empty() {
                request = request.query(parameter, &terms.join(","));
            }
        }
        Ok(request)
    }

    fn path(&self) -> Result<String> {
        let mut path = version_path(&self.resource.group, &self.resource.version)?;
        if let Some(namespace) = &self.namespace {
            path += "/namespaces";
            path += &segment("namespace", namespace)?;
        }
        path += &segment("resource", &self.resource.plural)?;
        for (role, text) in [("name", &self.name), ("subresource", &self.subresource)] {
            if let Some(text) = text {
                path += &segment(role, text)?;
            }
        }
        Ok(path)
    }
}
