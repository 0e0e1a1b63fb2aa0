//! Keeping Secrets out of the page.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};
use itertools::Itertools;
use kubeloom_kinds::resources::SECRETS;
use kubeloom_store::Record;
use regex::Regex;
use serde_json::Value;

use super::sought::Sought;
use crate::traffic::{Effect, LoggedRequest};

pub const MASK: &str = "<masked>";
/// The parameters whose values are shown. Any other may be a token, or part of a command.
const PLAIN_PARAMETERS: &str = "allowWatchBookmarks container dryRun fieldManager fieldSelector fieldValidation follow \
    force gracePeriodSeconds labelSelector limit propagationPolicy resourceVersion resourceVersionMatch \
    sendInitialEvents timeout timeoutSeconds watch";

/// A JSON web token or a private key, whether or not a Secret holds it.
static CREDENTIAL: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?-u)eyJ[\w-]{8,}\.eyJ[\w.-]+|-----BEGIN [A-Z ]*PRIVATE KEY-----[\w\s+/=\\]*").ok());
/// In a manifest, whether it is YAML, JSON, or JSON within a string.
static KIND: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r#"kind\\*"?: *\\*["']?Secret(?-u:\b)"#).ok());
/// A manifest's data, to the end of its line and of the indented lines that follow.
static DATA: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?:(?-u:\b)|\\n)(?:data|stringData)\\*"?:(.*(?:[\r\n]+[ \t].*)*)"#).ok());
/// What validation says of a Secret's field before it quotes the value.
static FIELD_ERROR: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?-u)\b(data|immutable|metadata|type)[\w.\[\]/-]*: (Forbidden|Too long|(Invalid|Required) value)").ok()
});

/// The values of a run's Secrets, to be masked wherever else they turn up.
pub struct Secrets {
    sought: Sought,
    finder: Option<AhoCorasick>,
}

impl Secrets {
    pub fn among<'a>(versions: impl Iterator<Item = &'a Arc<Record>>) -> Self {
        let sought = Sought::among(versions);
        Self {
            finder: AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&sought.pieces).ok(),
            sought,
        }
    }

    pub fn has_overflowed(&self) -> bool {
        self.sought.has_overflowed || self.finder.is_none()
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let values = self.finder.iter().flat_map(|finder| finder.find_iter(text)).map(|found| found.range());
        let stumps = text.match_indices('…').filter_map(|(end, _)| Some(self.sought.cut_short(text.get(..end)?)?..end));
        let credentials = CREDENTIAL.iter().flat_map(|pattern| pattern.find_iter(text)).map(|found| found.range());
        let private = values.chain(stumps).chain(credentials).chain(manifest_data(text));
        let (mut masked, mut end) = (String::new(), 0);
        for found in private.sorted_by_key(|found| found.start) {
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
            // A manifest in a ConfigMap, or the last-applied annotation of an object with such a template.
            Value::String(text) if manifest_data(text).next().is_some() => *text = MASK.into(),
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

/// Where `text` has data, if it has the manifest of a Secret.
fn manifest_data(text: &str) -> impl Iterator<Item = Range<usize>> {
    let data = DATA.iter().filter(|_| KIND.as_ref().is_some_and(|kind| kind.is_match(text)));
    data.flat_map(|data| data.captures_iter(text)).filter_map(|groups| Some(groups.get(1)?.range()))
}
