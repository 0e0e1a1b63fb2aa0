//! `--www`

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use http::request::Parts;
use http::{Method, Request, StatusCode, header};
use http_body_util::BodyExt;
use mime_guess::mime::{self, Mime};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::task::spawn_blocking;
use tower_http::services::ServeFile;

use super::answer::{self, Answer, HTML};

const INDEX: &str = "index.html";
const LISTING: &str = "<!doctype html>\n<meta name=\"viewport\" content=\"width=device-width\">\n<pre>\n";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A folder, from which neither a path nor a link leads out.
#[derive(Clone)]
pub struct Files(pub PathBuf);

enum Found {
    File(PathBuf, Mime),
    Other(Answer),
}

impl Files {
    /// `path` is clean, and begins with a slash.
    pub async fn answer(self, request: Parts, path: String) -> Answer {
        let answer = async {
            match spawn_blocking(move || self.look_up(&request, &path).map(|found| (found, request))).await?? {
                (Found::File(path, media_type), request) => send(request, &path, &media_type).await,
                (Found::Other(answer), _) => Ok(answer),
            }
        };
        answer.await.unwrap_or_else(|cause| match cause.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidInput => answer::not_found(),
            ErrorKind::PermissionDenied => answer::refusal(StatusCode::FORBIDDEN, "403 Forbidden"),
            _ => answer::refusal(StatusCode::INTERNAL_SERVER_ERROR, "500 Internal Server Error"),
        })
    }

    /// The redirects make a page's relative links hold.
    fn look_up(&self, request: &Parts, path: &str) -> io::Result<Found> {
        let name = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let redirect = |to: &str| Ok(Found::Other(answer::redirect(request, to)));
        if name == INDEX && !path.ends_with('/') {
            return redirect("./");
        }
        let (found, link) = (self.resolve(path)?, utf8_percent_encode(name, ESCAPED));
        match (found.is_dir(), path.ends_with('/')) {
            (true, false) => redirect(&format!("{link}/")),
            (false, true) => redirect(&format!("../{link}")),
            (false, false) => file(found, name),
            (true, true) => match self.resolve(&format!("{path}{INDEX}")) {
                Ok(index) if index.is_file() => file(index, INDEX),
                _ => list(&found).map(Found::Other),
            },
        }
    }

    fn resolve(&self, path: &str) -> io::Result<PathBuf> {
        let root = self.0.canonicalize()?;
        let found = root.join(path.trim_matches('/')).canonicalize()?;
        // A pipe would never open.
        let is_served = found.starts_with(&root) && (found.is_file() || found.is_dir());
        if is_served { Ok(found) } else { Err(ErrorKind::PermissionDenied.into()) }
    }
}

fn list(folder: &Path) -> io::Result<Answer> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut page = LISTING.to_owned();
    for entry in entries {
        let (name, slash) = (entry.file_name(), if entry.file_type()?.is_dir() { "/" } else { "" });
        let name = name.to_string_lossy();
        page += &answer::link(&format!("{}{slash}", utf8_percent_encode(&name, ESCAPED)), &format!("{name}{slash}"));
        page.push('\n');
    }
    Ok(answer::with(StatusCode::OK, [(header::CONTENT_TYPE, HTML)], answer::whole(page + "</pre>\n")))
}

/// Its type goes by the `name` that was asked for. One with no extension, such as `README`, is text.
fn file(path: PathBuf, name: &str) -> io::Result<Found> {
    // `ServeFile` would call one that may not be read absent.
    File::open(&path)?;
    let media_type = match mime_guess::from_path(name).first() {
        Some(known) if known.type_() == mime::TEXT => format!("{known}; charset=utf-8").parse().unwrap_or(known),
        Some(known) => known,
        None if Path::new(name).extension().is_none() => mime::TEXT_PLAIN_UTF_8,
        None => mime::APPLICATION_OCTET_STREAM,
    };
    Ok(Found::File(path, media_type))
}

async fn send(mut request: Parts, path: &Path, media_type: &Mime) -> io::Result<Answer> {
    // kubectl serves a file whatever the method.
    if request.method != Method::HEAD {
        request.method = Method::GET;
    }
    // `ServeFile` does not heed `If-Range`, and refuses several ranges. The whole file is a right answer to both.
    let has_several = request.headers.get(header::RANGE).is_some_and(|ranges| ranges.as_bytes().contains(&b','));
    if has_several || request.headers.contains_key(header::IF_RANGE) {
        request.headers.remove(header::RANGE);
    }
    let answer = ServeFile::new_with_mime(path, media_type).try_call(Request::from_parts(request, ())).await?;
    Ok(answer.map(|body| body.map_err(Into::into).boxed_unsync()))
}
