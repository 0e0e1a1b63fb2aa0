//! Follows redirects that leave a request what it was, and where it was addressed.

use http::{StatusCode, Uri, header};
use tower::ServiceExt;

use super::Url;
use crate::transport::{Relayed, Request, Response, Transport};
use crate::{Error, ErrorKind, Result};

pub(crate) const MAX_REDIRECTS: usize = 10;

pub(super) async fn follow(mut request: Request, next: Transport) -> Result<Response> {
    if request.extensions().get::<Relayed>().is_some() {
        return next.oneshot(request).await;
    }
    for _ in 0..=MAX_REDIRECTS {
        let response = next.clone().oneshot(request.clone()).await?;
        let Some(location) = location(&response) else { return Ok(response) };
        let (status, target) = (response.status(), resolve(request.uri(), location)?);
        // The other codes turn a write into a read, whose success would pass for the write's.
        let keeps_method = matches!(status, StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
        if !keeps_method && !request.method().is_safe() {
            return Err(refused(format!("the server redirects to {:?} with a {status}", target.path())));
        }
        *request.uri_mut() = target;
    }
    Err(refused(format!("the server redirects more than {MAX_REDIRECTS} times")))
}

/// Where the answer redirects to, if it does.
pub(crate) fn location(response: &Response) -> Option<&str> {
    let location = response.headers().get(header::LOCATION)?;
    str::from_utf8(location.as_bytes()).ok().filter(|_| matches!(response.status().as_u16(), 301..=303 | 307 | 308))
}

/// The URL that a location stands for in an answer from `current`.
pub(crate) fn absolute(current: &Uri, location: &str) -> Result<String> {
    let origin = origin_of(current)?;
    Ok(match location.split(['/', '?', '#']).next().unwrap_or_default() {
        scheme if scheme.contains(':') => location.to_owned(),
        _ if location.starts_with("//") => format!("{}:{location}", origin.scheme),
        _ if location.starts_with('/') => format!("{origin}{location}"),
        "" => format!("{origin}{}{location}", current.path()),
        _ => {
            let (mut folder, mut rest) = (parent(current.path()), location);
            while let Some((dots @ ("." | ".."), after)) = rest.split_once('/') {
                (folder, rest) = (if dots == ".." { parent(folder) } else { folder }, after);
            }
            format!("{origin}{folder}/{rest}")
        }
    })
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').unwrap_or_default().0
}

fn origin_of(uri: &Uri) -> Result<Url> {
    Ok(Url { path: String::new(), ..Url::parse(&uri.to_string()).ok_or_else(malformed)? })
}

/// Another origin is refused outright: the credentials are secret, and so may the body be.
fn resolve(current: &Uri, location: &str) -> Result<Uri> {
    let (origin, absolute) = (origin_of(current)?, absolute(current, location)?);
    let target = Url::parse(&absolute).ok_or_else(malformed)?;
    if !target.has_origin_of(&origin) {
        let elsewhere = format!("{}://{}", target.scheme, target.authority);
        return Err(refused(format!("the server redirects to {elsewhere:?}, where no credentials are sent")));
    }
    origin.join(Uri::try_from(absolute).map_err(|_| malformed())?.path_and_query().map_or("/", |path| path.as_str()))
}

fn malformed() -> Error {
    refused("the server redirects to a malformed location".into())
}

fn refused(message: String) -> Error {
    Error::new(ErrorKind::UnexpectedResponse, message)
        .with_hint("check the server's address, and any proxy in front of it")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_location_stays_on_its_origin() {
        for (location, expected) in [
            ("/c?d=e", Some("https://api.test/c?d=e")),
            ("c", Some("https://api.test/a/c")),
            ("./../../c", Some("https://api.test/c")),
            ("?c=http://d", Some("https://api.test/a/b?c=http://d")),
            ("https://API.test:443/c/", Some("https://api.test/c/")),
            ("//api.test/c", Some("https://api.test/c")),
            ("//other.test/c", None),
            ("http://api.test/c", None),
            ("https://api.test:444/c", None),
            ("https://api.test@other.test/c", None),
            ("https://api.test.other.test/c", None),
        ] {
            let found = super::resolve(&"https://api.test/a/b?q".parse().unwrap(), location);
            assert_eq!(found.ok().map(|uri| uri.to_string()).as_deref(), expected, "{location}");
        }
    }
}
