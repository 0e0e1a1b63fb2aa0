//! What to look for in other text: the values of Secrets, in each form that they may take there.

use std::collections::{BTreeSet, HashSet};
use std::ops::Bound::{Included, Unbounded};
use std::sync::{Arc, LazyLock};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use itertools::Itertools;
use kubeloom_api::go;
use kubeloom_api::json::ValueExt;
use kubeloom_kinds::resources::{NAMESPACES, SECRETS};
use kubeloom_store::Record;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use serde_json::Value;

/// A shorter value would be found in innocent words, and be given away by what is left of them.
const SHORTEST: usize = 6;
/// A long value is sought in pieces, so that most of it is masked where it was cut short.
const PIECE: usize = 32;
/// How many bytes are sought. The shortest values come first.
const ROOM: usize = 2 << 20;
const ESCAPED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The credential in a value that is a URL or a whole file, such as `.dockerconfigjson` or `.env`.
static INNER_CREDENTIAL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let setting =
        r#"(?i-u:passw(?:or)?d|secret|token|auth|(?:api|access|secret|private)[_-]?key)["']?[ \t]*[:=][ \t]*"#;
    Regex::new(&format!(r#"{setting}(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"',;&]+))|://[^\s:/@]*:([^\s/@]+)@"#)).ok()
});

pub struct Sought {
    pub pieces: BTreeSet<String>,
    pub has_overflowed: bool,
}

impl Sought {
    pub fn among<'a>(versions: impl Iterator<Item = &'a Arc<Record>>) -> Self {
        let (mut values, mut namespaces) = (HashSet::new(), HashSet::new());
        for version in versions.unique_by(|version| Arc::as_ptr(version)) {
            match &*version.resource {
                NAMESPACES => namespaces.extend([version.name().as_bytes()]),
                SECRETS => values.extend(private_values(&version.to_value().into())),
                _ if has_template(version) => gather_templates(&version.to_value().into(), &mut values),
                _ => {}
            }
        }
        values.extend(values.iter().flat_map(|value| inner_credentials(value)).collect_vec());
        // Masks in the place of a namespace would spoil every name and missing rule, and give the value away.
        values.retain(|value| !namespaces.contains(value.trim_ascii()));

        let (mut pieces, mut bytes) = (BTreeSet::new(), 0);
        for value in values.iter().sorted_by_key(|value| value.len()) {
            bytes += value.len();
            if bytes <= ROOM {
                pieces.extend(forms(value).iter().flat_map(|form| form.lines()).flat_map(pieces_of));
            }
        }
        Self { pieces, has_overflowed: bytes > ROOM }
    }

    /// Where a piece begins that the end of `text` cuts short.
    pub fn cut_short(&self, text: &str) -> Option<usize> {
        let begins_piece = |end: &str| {
            self.pieces.range::<str, _>((Included(end), Unbounded)).next().is_some_and(|piece| piece.starts_with(end))
        };
        let mut starts = text.len().saturating_sub(2 * PIECE)..=text.len().checked_sub(SHORTEST)?;
        starts.find(|start| text.get(*start..).is_some_and(begins_piece))
    }
}

/// It spares parsing the many objects that have none.
fn has_template(version: &Record) -> bool {
    let mut json = Vec::new();
    version.write_json(&mut json, "", version.revision);
    str::from_utf8(&json).is_ok_and(|json| json.contains(r#""kind":"Secret""#))
}

fn gather_templates(value: &Value, values: &mut HashSet<Vec<u8>>) {
    for inner in value.items().iter().chain(value.entries().map(|(_, field)| field)) {
        if inner["kind"] == "Secret" {
            values.extend(private_values(inner));
        }
        gather_templates(inner, values);
    }
}

/// The Secret of a service account also holds the cluster's certificate, which is all over a run.
fn private_values(secret: &Value) -> Vec<Vec<u8>> {
    let is_token = secret["type"] == "kubernetes.io/service-account-token";
    let private = secret["data"].entries().filter(|(key, _)| !(is_token && *key == "ca.crt"));
    let plain = secret["stringData"].entries().map(|(_, value)| value.text().into());
    private.filter_map(|(_, value)| BASE64_STANDARD.decode(value.text()).ok()).chain(plain).collect()
}

fn inner_credentials(value: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let text = str::from_utf8(value).unwrap_or_default();
    let found = INNER_CREDENTIAL.iter().flat_map(move |pattern| pattern.captures_iter(text));
    found.filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str().into()))
}

/// `value` in base64, and if it is text, as it is and as JSON, Go's JSON, URLs and forms escape it.
fn forms(value: &[u8]) -> Vec<String> {
    let mut forms = vec![BASE64_STANDARD.encode(value)];
    if let Ok(text) = str::from_utf8(value).map(str::trim) {
        let quoted = Value::from(text).to_string();
        let in_json = quoted.get(1..quoted.len() - 1).unwrap_or_default();
        let in_url = utf8_percent_encode(text, ESCAPED_IN_URLS).to_string();
        forms.extend([text.into(), in_json.into(), go::escaped(in_json), in_url.replace("%20", "+"), in_url]);
    }
    forms
}

/// The last piece takes in what would be too short to seek alone.
fn pieces_of(line: &str) -> Vec<String> {
    let (mut rest, mut pieces) = (line.trim(), Vec::new());
    while rest.len() >= SHORTEST {
        let length = if rest.len() < 2 * PIECE { rest.len() } else { rest.floor_char_boundary(PIECE) };
        let (piece, after) = rest.split_at(length);
        pieces.push(piece.to_owned());
        rest = after;
    }
    pieces
}
