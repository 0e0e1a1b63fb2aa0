//! A request, before and after it has been authorized.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use compact_str::CompactString;
use http::header::{HOST, HeaderName, USER_AGENT};
use http::request::Parts;
use http::uri::Authority;
use kubeloom_api::selector::FieldSelector;
use kubeloom_api::user::User;
use percent_encoding::percent_decode_str;

use super::pretty;
use super::query::Query;
use super::reply::Reply;
use super::request_info::RequestInfo;
use crate::auth::Access;

/// All of a request but its body, with the URL decoded.
pub struct Head<'a> {
    parts: &'a Parts,
    /// As upstream, an escaped slash separates parts too.
    path: Cow<'a, str>,
    query: Query<'a>,
    /// The one name that its field selector takes, if there is one.
    selected_name: Option<String>,
}

impl<'a> Head<'a> {
    /// Decodes the URL of `parts`.
    pub fn new(parts: &'a Parts) -> Self {
        let query = Query::parse(parts.uri.query().unwrap_or_default());
        let fields = query.get("fieldSelector").and_then(|text| text.parse::<FieldSelector>().ok());
        let selected_name = fields.and_then(|fields| fields.exact("metadata.name").map(str::to_owned));
        Self { parts, path: percent_decode_str(parts.uri.path()).decode_utf8_lossy(), query, selected_name }
    }

    /// What it asks for.
    pub fn info(&self) -> RequestInfo<'_> {
        RequestInfo::parse(&self.parts.method, &self.path, &self.query)
    }

    /// The right that it needs. A rule for one name allows a list or a watch that selects that name.
    pub fn access<'b>(&'b self, info: &RequestInfo<'b>) -> Access<'b> {
        let is_collection = matches!(info.verb, "list" | "watch") && info.name.is_empty();
        Access { name: self.selected_name.as_deref().filter(|_| is_collection).unwrap_or(info.name), ..info.access() }
    }

    /// Indents `reply`, if the request is from a person at a terminal or in a browser.
    pub fn present(&self, info: &RequestInfo<'_>, reply: Reply) -> Reply {
        if pretty::is_wanted(info, &self.query, header(self.parts, USER_AGENT)) { pretty::print(reply) } else { reply }
    }
}

/// A request that has been authorized and read.
pub struct Request<'a> {
    /// Its method, URL and headers.
    pub head: &'a Parts,
    /// What it asks for.
    pub info: RequestInfo<'a>,
    /// The parameters of its URL.
    pub query: &'a Query<'a>,
    /// Whom it acts as.
    pub user: &'a Arc<User>,
    /// Its body, whole.
    pub body: Bytes,
    /// The API groups that discovery is to show as stale.
    pub stale_groups: Vec<String>,
    /// Its number among the cluster's requests, which the store's auditors hear with each of its writes.
    pub serial: Option<u64>,
    pub(super) name_in_body: OnceLock<CompactString>,
}

impl<'a> Request<'a> {
    pub(super) fn new(head: &'a Head<'a>, info: RequestInfo<'a>, user: &'a Arc<User>, body: Bytes) -> Self {
        let (stale_groups, serial, name_in_body) = Default::default();
        Self { head: head.parts, info, query: &head.query, user, body, stale_groups, serial, name_in_body }
    }

    /// The header's text, or `""`.
    pub fn header(&self, name: HeaderName) -> &str {
        header(self.head, name)
    }

    /// The address at which its client has reached the cluster. In process there is none.
    pub fn authority(&self) -> Option<Authority> {
        self.head.uri.authority().cloned().or_else(|| self.header(HOST).parse().ok())
    }

    /// The `metadata.name` in the body, once that has been [parsed](Self::parse_body).
    pub fn name_in_body(&self) -> Option<&str> {
        self.name_in_body.get().map(CompactString::as_str)
    }
}

pub(super) fn header(head: &Parts, name: HeaderName) -> &str {
    head.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}
