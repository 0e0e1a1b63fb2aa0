//! From a request's path to the API or to the files, by the rules of Go's `ServeMux`.

use std::borrow::Cow;
use std::net::IpAddr;

use http::{Request, StatusCode, Version, header};
use hyper::body::Incoming;
use itertools::Itertools;
use percent_encoding::percent_decode_str;

use super::answer::{self, Answer};
use super::files::Files;
use super::filter::Filter;
use super::upstream::Upstream;

pub struct Router {
    pub api: Mount,
    pub filter: Option<Filter>,
    pub upstream: Upstream,
    pub files: Option<(Mount, Files)>,
}

/// A prefix, without its last slash.
#[derive(PartialEq)]
pub struct Mount(String);

impl Router {
    pub async fn answer(&self, request: Request<Incoming>, peer: Option<IpAddr>) -> Answer {
        let (head, body) = request.into_parts();
        let Some(authority) = authority(&head) else {
            return answer::refusal(StatusCode::BAD_REQUEST, "400 Bad Request: missing or malformed Host header");
        };
        let path = head.uri.path().to_owned();
        if clean(&path) != path {
            return answer::redirect(&head, &clean(&path));
        }
        let of_api = self.api.rest_of(&path);
        let of_files = self.files.as_ref().and_then(|(mount, files)| Some((mount.rest_of(&path)?, files)));
        // The longer prefix wins.
        match (of_api, of_files.filter(|(rest, _)| of_api.is_none_or(|other| rest.len() < other.len()))) {
            (_, Some(("", _))) | (Some(""), None) => answer::redirect(&head, &format!("{path}/")),
            (_, Some((rest, files))) => files.clone().answer(head, clean(&decoded(rest))).await,
            (Some(rest), None) => {
                let path = if self.api.0.starts_with("/api") { &path } else { rest };
                match self.admits(head.method.as_str(), authority, path) {
                    true => self.upstream.answer(head, body, path, peer).await,
                    false => answer::refusal(StatusCode::FORBIDDEN, "Forbidden"),
                }
            }
            (None, None) => answer::not_found(),
        }
    }

    /// A gateway may resolve the dots and slashes that were escaped, so the path must pass in that form too.
    fn admits(&self, method: &str, authority: &str, path: &str) -> bool {
        let path = decoded(path);
        self.filter.iter().all(|filter| [&*path, &clean(&path)].iter().all(|it| filter.admits(method, authority, it)))
    }
}

impl Mount {
    pub fn at(prefix: &str) -> Self {
        Self(prefix.strip_suffix('/').unwrap_or(prefix).into())
    }

    pub fn is_reachable(&self) -> bool {
        self.0.is_empty() || self.0.starts_with('/')
    }

    /// What follows the prefix in `path`, which is nothing or begins with a slash.
    fn rest_of<'a>(&self, path: &'a str) -> Option<&'a str> {
        let slashes = path.match_indices('/').map(|(place, _)| place).chain([path.len()]);
        let (start, rest) = path.split_at_checked(slashes.into_iter().nth(self.0.matches('/').count())?)?;
        (decoded(start) == self.0).then_some(rest)
    }
}

/// The host and port that a request is for, unless it leaves them in doubt.
fn authority(request: &http::request::Parts) -> Option<&str> {
    let is_fit = |sign: char| sign.is_ascii_alphanumeric() || "!$%&'()*+,-.:;=[]_~".contains(sign);
    let named = match request.headers.get_all(header::HOST).iter().at_most_one().ok()? {
        Some(host) => host.to_str().ok().filter(|host| host.chars().all(is_fit))?,
        None if request.version < Version::HTTP_11 => "",
        None => return None,
    };
    request.uri.authority().map_or(named, |it| it.as_str()).rsplit('@').next()
}

fn decoded(path: &str) -> Cow<'_, str> {
    percent_decode_str(path).decode_utf8_lossy()
}

/// With no `.`, `..` or empty segment. A last slash stays.
fn clean(path: &str) -> String {
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            name => segments.push(name),
        }
    }
    segments.extend(path.ends_with('/').then_some(""));
    format!("/{}", segments.join("/"))
}
