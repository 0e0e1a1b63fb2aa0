//! Keeping Secrets out of the page.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use itertools::Itertools;
use kubeloom_api::json::ValueExt;
use kubeloom_kinds::resources::SECRETS;
use kubeloom_store::Record;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use serde_json::Value;

use crate::traffic::{Effect, LoggedRequest};

pub const MASK: &str = "<masked>";
/// A shorter value would be found in innocent words, and be given away by what is left of them.
const SHORTEST: usize = 6;
/// A long value is sought in pieces, so that most of it is masked where it was cut short.
const PIECE: usize = 32;
/// How many bytes are sought in other text. The shortest values come first.
const ROOM: usize = 2 << 20;
const ESCAPED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// The parameters whose values are shown. Any other may be a token, or part of a command.
const PLAIN_PARAMETERS: &str = "allowWatchBookmarks container dryRun fieldManager fieldSelector fieldValidation follow \
    force gracePeriodSeconds labelSelector limit propagationPolicy resourceVersion resourceVersionMatch \
    sendInitialEvents timeout timeoutSeconds watch";

/// A JSON web token or a private key, whether or not a Secret holds it.
static CREDENTIAL: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?-u)eyJ[\w-]{8,}\.eyJ[\w.-]+|-----BEGIN [A-Z ]*PRIVATE KEY-----[\w\s+/=\\]*").ok());
/// What validation says of a Secret's field before it quotes the value.
static FIELD_ERROR: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?-u)\b(data|immutable|metadata|type)[\w.\[\]/-]*: (Forbidden|Too long|(Invalid|Required) value)").ok()
});

/// The values of a run's Secrets, to be masked wherever else they turn up.
pub struct Secrets {
    pieces: Option<AhoCorasick>,
    pub has_overflowed: bool,
}

impl Secrets {
    pub fn among<'a>(versions: impl Iterator<Item = &'a Arc<Record>>) -> Self {
        let secrets =
            versions.filter(|version| &*version.resource == SECRETS).unique_by(|version| Arc::as_ptr(version));
        let values: HashSet<_> = secrets.flat_map(|secret| private_values(&secret.to_value())).collect();
        let (mut sought, mut bytes) = (HashSet::new(), 0);
        let has_overflowed = !values.iter().sorted_by_key(|value| value.len()).all(|value| {
            bytes += value.len();
            let forms = (bytes <= ROOM).then(|| forms(value));
            sought.extend(forms.iter().flatten().flat_map(|form| form.lines()).flat_map(pieces));
            forms.is_some()
        });
        let pieces = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(sought).ok();
        Self { has_overflowed: has_overflowed || pieces.is_none(), pieces }
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let values = self.pieces.iter().flat_map(|pieces| pieces.find_iter(text)).map(|found| found.range());
        let credentials = CREDENTIAL.iter().flat_map(|pattern| pattern.find_iter(text)).map(|found| found.range());
        let (mut masked, mut end) = (String::new(), 0);
        for found in values.merge_by(credentials, |a, b| a.start <= b.start) {
            if masked.is_empty() || found.start > end {
                masked.extend([text.get(end..found.start).unwrap_or_default(), MASK]);
            }
            end = end.max(found.end);
        }
        if masked.is_empty() { text.into() } else { (masked + text.get(end..).unwrap_or_default()).into() }
    }

    /// Masks every text in `value`, and the data of any Secret that it carries as a template.
    pub fn mask_within(&self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_inner(item)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|field| self.mask_inner(field));
                if fields.keys().any(|key| self.mask(key) != *key) {
                    let masked = |(key, field): (String, _)| (self.mask(&key).into_owned(), field);
                    *fields = std::mem::take(fields).into_iter().map(masked).collect();
                }
            }
            // The last-applied annotation of an object with such a template.
            Value::String(text) if holds_secret(text) => *text = MASK.into(),
            Value::String(text) => {
                if let Cow::Owned(masked) = self.mask(text) {
                    *text = masked;
                }
            }
            Value::Number(number) => {
                if let Cow::Owned(masked) = self.mask(&number.to_string()) {
                    *value = masked.into();
                }
            }
            Value::Bool(_) | Value::Null => {}
        }
    }

    fn mask_inner(&self, value: &mut Value) {
        if value["kind"] == "Secret" {
            conceal(value, |_, _| MASK.into());
        }
        self.mask_within(value);
    }
}

/// Replaces each value of `secret` by what `mask` makes of its path and itself. Annotations go too, since tools keep
/// copies and hashes of the data in them.
pub fn conceal(secret: &mut Value, mut mask: impl FnMut(String, Value) -> String) {
    for part in ["/data", "/stringData", "/metadata/annotations"] {
        let fields = secret.pointer_mut(part).and_then(Value::as_object_mut).into_iter().flatten();
        for (key, value) in fields.filter(|(key, _)| !key.starts_with("kubernetes.io/service-account.")) {
            *value = mask(format!("{part}/{key}"), value.take()).into();
        }
    }
}

/// Why `request` was refused. A Secret that was never stored has values that nobody knows to look for, so all that
/// might quote one is left out.
pub fn refusal(request: &LoggedRequest) -> Cow<'_, str> {
    let message = request.message();
    let bears_secret = matches!(request.resource(), SECRETS | "tokenreviews")
        && matches!(request.verb(), "create" | "update" | "patch");
    if !bears_secret || message.is_empty() || matches!(request.fault, Some(Effect::Status(_))) {
        return message.into();
    }
    let fields =
        FIELD_ERROR.iter().flat_map(|pattern| pattern.find_iter(message)).map(|found| found.as_str()).join(", ");
    match message.split_once(": ") {
        None if matches!(request.code, Some(404 | 409)) => message.into(),
        None => MASK.into(),
        Some((verdict, _)) if fields.is_empty() => format!("{verdict}: {MASK}").into(),
        Some((verdict, _)) => format!("{verdict}: {fields}: {MASK}").into(),
    }
}

/// The URI of `request`, without what may be a credential.
pub fn uri(request: &LoggedRequest) -> String {
    let (path, query) = request.uri().split_once('?').unwrap_or((request.uri(), ""));
    let path = match path.split_once("/proxy/").filter(|_| request.subresource() == "proxy") {
        Some((target, _)) => format!("{target}/proxy/{MASK}"),
        None => path.into(),
    };
    let parameter = |pair: &str| match pair.split_once('=') {
        Some((name, _)) if PLAIN_PARAMETERS.split(' ').contains(&name) => pair.to_owned(),
        Some((name, _)) => format!("{name}={MASK}"),
        None => MASK.into(),
    };
    if query.is_empty() {
        path
    } else {
        format!("{path}?{}", query.split('&').filter(|it| !it.is_empty()).map(parameter).join("&"))
    }
}

fn holds_secret(json: &str) -> bool {
    json.contains(r#""kind":"Secret""#) && [r#""data":"#, r#""stringData":"#].iter().any(|field| json.contains(field))
}

/// The Secret of a service account also holds its namespace and the cluster's certificate, which are all over a run.
fn private_values(secret: &Value) -> Vec<Vec<u8>> {
    let is_token = secret["type"] == "kubernetes.io/service-account-token";
    let private = secret["data"].entries().filter(|(key, _)| !(is_token && matches!(*key, "namespace" | "ca.crt")));
    private.filter_map(|(_, value)| BASE64_STANDARD.decode(value.text()).ok()).collect()
}

/// `value` in base64, and if it is text, as it is and as JSON and URLs escape it.
fn forms(value: &[u8]) -> Vec<String> {
    let mut forms = vec![BASE64_STANDARD.encode(value)];
    if let Ok(text) = str::from_utf8(value).map(str::trim) {
        let quoted = Value::from(text).to_string();
        let escaped = quoted.get(1..quoted.len() - 1).unwrap_or_default();
        forms.extend([text.into(), escaped.into(), utf8_percent_encode(text, ESCAPED_IN_URLS).to_string()]);
    }
    forms
}

/// The last piece takes in what would be too short to seek alone.
fn pieces(line: &str) -> Vec<String> {
    let (mut rest, mut pieces) = (line.trim(), Vec::new());
    while rest.len() >= SHORTEST {
        let length = if rest.len() < 2 * PIECE { rest.len() } else { rest.floor_char_boundary(PIECE) };
        let (piece, after) = rest.split_at(length);
        pieces.push(piece.to_owned());
        rest = after;
    }
    pieces
}
