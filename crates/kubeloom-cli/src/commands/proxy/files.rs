//! `--www`

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use futures_util::stream;
use http::request::Parts;
use http::{StatusCode, header};
use jiff::Timestamp;
use jiff::fmt::rfc2822::{DateTimeParser, DateTimePrinter};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::task::spawn_blocking;

use super::answer::{self, Answer, Body, HTML, TEXT};

const INDEX: &str = "index.html";
const LISTING: &str = "<!doctype html>\n<meta name=\"viewport\" content=\"width=device-width\">\n<pre>\n";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const PIECE: u64 = 64 << 10;

/// A folder, from which neither a path nor a link leads out.
#[derive(Clone)]
pub struct Files(pub PathBuf);

impl Files {
    /// `path` is clean, and begins with a slash.
    pub async fn answer(self, request: Parts, path: String) -> Answer {
        let found = spawn_blocking(move || self.look_up(&request, &path)).await.unwrap_or_else(|it| Err(it.into()));
        found.unwrap_or_else(|cause| match cause.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidInput => answer::not_found(),
            ErrorKind::PermissionDenied => answer::refusal(StatusCode::FORBIDDEN, "403 Forbidden"),
            _ => answer::refusal(StatusCode::INTERNAL_SERVER_ERROR, "500 Internal Server Error"),
        })
    }

    /// The redirects make a page's relative links hold.
    fn look_up(&self, request: &Parts, path: &str) -> io::Result<Answer> {
        let name = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        if name == INDEX && !path.ends_with('/') {
            return Ok(answer::redirect(request, "./"));
        }
        let (found, link) = (self.resolve(path)?, utf8_percent_encode(name, ESCAPED));
        match (found.is_dir(), path.ends_with('/')) {
            (true, false) => Ok(answer::redirect(request, &format!("{link}/"))),
            (false, true) => Ok(answer::redirect(request, &format!("../{link}"))),
            (false, false) => send(request, &found, name),
            (true, true) => match self.resolve(&format!("{path}{INDEX}")) {
                Ok(index) if index.is_file() => send(request, &index, INDEX),
                _ => list(&found),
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

fn send(request: &Parts, path: &Path, name: &str) -> io::Result<Answer> {
    let (file, given) = (File::open(path)?, |name| request.headers.get(name)?.to_str().ok());
    let metadata = file.metadata()?;
    let (length, modified) = (metadata.len(), Timestamp::try_from(metadata.modified()?).map_err(io::Error::other)?);
    let known = given(header::IF_MODIFIED_SINCE).and_then(|time| DateTimeParser::new().parse_timestamp(time).ok());
    if known.is_some_and(|known| known.as_second() >= modified.as_second()) {
        return Ok(answer::with(StatusCode::NOT_MODIFIED, [], Body::default()));
    }
    let modified = DateTimePrinter::new().timestamp_to_rfc9110_string(&modified).map_err(io::Error::other)?;
    let is_same = given(header::IF_RANGE).is_none_or(|known| known == modified);
    let (status, part, range) = match given(header::RANGE).filter(|_| is_same).and_then(|it| part_of(length, it)) {
        None => (StatusCode::OK, 0..length, None),
        Some(part) if part.is_empty() => (StatusCode::RANGE_NOT_SATISFIABLE, 0..0, Some(format!("bytes */{length}"))),
        Some(part) => {
            let range = format!("bytes {}-{}/{length}", part.start, part.end - 1);
            (StatusCode::PARTIAL_CONTENT, part, Some(range))
        }
    };
    let (media_type, count) = (media_type(name, &file)?, (part.end - part.start).to_string());
    let headers = [
        (header::CONTENT_TYPE, media_type.as_str()),
        (header::CONTENT_LENGTH, &count),
        (header::LAST_MODIFIED, &modified),
        (header::ACCEPT_RANGES, "bytes"),
    ];
    let headers = headers.into_iter().chain(range.as_deref().map(|range| (header::CONTENT_RANGE, range)));
    Ok(answer::with(status, headers, contents(file, part)))
}

/// What a `Range` asks for, if that is one range. A server may answer any other with the whole.
fn part_of(length: u64, range: &str) -> Option<Range<u64>> {
    match range.strip_prefix("bytes=")?.split_once('-')? {
        ("", count) => Some(length.saturating_sub(count.parse().ok()?)..length),
        (first, "") => Some(first.parse().ok()?..length),
        (first, last) => Some(first.parse().ok()?..length.min(last.parse::<u64>().ok()?.saturating_add(1))),
    }
}

fn media_type(name: &str, file: &File) -> io::Result<String> {
    let mut start = [0; 512];
    Ok(match mime_guess::from_path(name).first_raw() {
        Some(known) if known.starts_with("text/") => format!("{known}; charset=utf-8"),
        Some(known) => known.into(),
        None => {
            let count = file.read_at(&mut start, 0)?;
            if start.iter().take(count).any(|byte| *byte == 0) { "application/octet-stream" } else { TEXT }.into()
        }
    })
}

fn contents(file: File, part: Range<u64>) -> Body {
    let read = |file: File, part: Range<u64>| {
        let end = part.end.min(part.start.saturating_add(PIECE));
        let mut piece = vec![0; (end - part.start) as usize];
        file.read_exact_at(&mut piece, part.start).map(|()| Some((Bytes::from(piece), (file, end..part.end))))
    };
    answer::streamed(stream::try_unfold((file, part), move |(file, part)| async move {
        if part.is_empty() { Ok(None) } else { spawn_blocking(move || read(file, part)).await? }
    }))
}
