//! One spelling for the uids, generated names, addresses and times of any run, wherever they are written.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::time::after;
use kubeloom_api::value::{Map, Value};
use kubeloom_store::Object;
use regex::{Captures, Regex};

pub const TIME: &str = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?";
/// What stands for the part of a name that is drawn by chance.
pub const DRAWN: &str = "*****";
const TOKEN_VOLUME: &str = "kube-api-access-";

#[derive(Default)]
pub struct Aliases {
    /// By a uid, an address or one word of a name.
    known: HashMap<String, String>,
    /// The dates between which a time is the run's own.
    period: Option<Range<String>>,
}

impl Aliases {
    /// For a run between these times. Any other time is the program's data.
    pub fn between(times: [Timestamp; 2]) -> Self {
        // The margins allow for a time that is written in another zone, and for the whole of the last day.
        let date = |time: Timestamp, days: i64| after(time, days * 86_400).strftime("%F").to_string();
        Self { known: HashMap::new(), period: Some(date(times[0], -1)..date(times[1], 2)) }
    }

    /// With those for what the cluster has drawn for `object`.
    pub fn of(mut self, object: &Object) -> Self {
        let value = object.to_value();
        self.known.insert(object.uid.to_string(), "<uid>".into());
        let volumes = value.at("spec.volumes").items().iter().map(|volume| volume["name"].text());
        let prefix = value.at("metadata.generateName").text();
        // A long prefix is cut short, and some controllers name a prefix that they do not use.
        let drawn = object.name().get(..object.name().len().saturating_sub(DRAWN.len())).filter(|stem| {
            !prefix.is_empty()
                && (*stem == prefix || stem.len() >= 50 && prefix.starts_with(stem) || is_indexed(&value))
        });
        for name in volumes.filter(|name| name.starts_with(TOKEN_VOLUME)).chain(drawn.map(|_| object.name())) {
            let word = words(name).last().unwrap_or_default();
            let stem = word.get(..word.len().saturating_sub(DRAWN.len())).unwrap_or_default();
            self.known.insert(word.into(), format!("{stem}{DRAWN}"));
        }
        let ingress = value.at("status.loadBalancer.ingress").items().iter().map(|it| &it["ip"]);
        for address in ingress.chain(["status.podIP", "spec.clusterIP"].map(|path| value.at(path))).map(Value::text) {
            self.known.extend(address.contains('.').then(|| (address.into(), "<address>".into())));
        }
        self
    }

    pub fn of_all(self, objects: &[Arc<Object>]) -> Self {
        objects.iter().fold(self, |aliases, object| aliases.of(object))
    }

    /// Those that hide `words`, and nothing else.
    pub fn hiding<'a>(words: impl Iterator<Item = &'a str>) -> Self {
        Self { known: words.map(|word| (word.into(), DRAWN.into())).collect(), period: None }
    }

    pub fn replace(&self, text: &str) -> String {
        static PARTS: LazyLock<Option<Regex>> = LazyLock::new(|| {
            let uid = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
            Regex::new(&format!(r"(?-u)({TIME})|{uid}|\d+(?:\.\d+){{3}}|[0-9A-Za-z]+")).ok()
        });
        let alias = |part: &Captures<'_>| match (part.get(1), &self.period) {
            (Some(time), Some(period)) if period.contains(&time.as_str().to_owned()) => "<time>".into(),
            _ => self.known.get(part.get_match().as_str()).map_or(part.get_match().as_str(), String::as_str).to_owned(),
        };
        PARTS.as_ref().map_or_else(|| text.into(), |parts| parts.replace_all(text, alias).into_owned())
    }
}

/// The pod of an indexed Job has its index between its prefix and its drawn part.
fn is_indexed(pod: &Value) -> bool {
    !pod["metadata"]["annotations"]["batch.kubernetes.io/job-completion-index"].is_null()
}

/// The parts of a name that an alias can stand for. A UUID is one.
pub fn words(name: &str) -> impl Iterator<Item = &str> {
    static WORDS: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new("[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9A-Za-z]+").ok());
    WORDS.iter().flat_map(move |words| words.find_iter(name)).map(|word| word.as_str())
}

/// `value` with each text and key replaced, and each list in one order: a retry may well append in another.
pub fn respell(value: &Value, alias: &impl Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => alias(text).into(),
        Value::Array(items) => sorted(items.iter().map(|item| respell(item, alias))),
        Value::Object(entries) => {
            let (mut plain, mut shared) = (Map::new(), HashMap::<String, Vec<_>>::new());
            for (key, value) in entries {
                match (alias(key), respell(value, alias)) {
                    (alias, value) if alias == *key => plain.insert(alias, value),
                    (alias, value) => shared.entry(alias).or_default().push(value),
                }
            }
            plain.into_iter().chain(shared.into_iter().map(|(key, values)| (key.into(), sorted(values)))).collect()
        }
        other => other.clone(),
    }
}

pub fn sorted(items: impl IntoIterator<Item = Value>) -> Value {
    let mut items = Vec::from_iter(items);
    items.sort_by_cached_key(Value::to_string);
    items.into()
}
