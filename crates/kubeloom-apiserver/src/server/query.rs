//! The parameters of a URL.

use std::borrow::Cow;
use std::str::FromStr;

use kubeloom_api::status::{FieldError, Problem, Qualified, Status};
use kubeloom_api::value::Value;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The decoded parameters of a URL, in order.
pub struct Query<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

impl<'a> Query<'a> {
    pub(super) fn parse(query: &'a str) -> Self {
        Self(form_urlencoded::parse(query.as_bytes()).collect())
    }

    /// Every value of one.
    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(key, _)| key == name).map(|(_, value)| &**value)
    }

    /// Its first value.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }

    /// The parameter, or `""`.
    pub fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    /// As upstream, every value but `0` and `false` is true, the empty one too.
    pub(super) fn switch(&self, name: &str) -> Option<bool> {
        self.get(name).map(|value| value != "0" && !value.eq_ignore_ascii_case("false"))
    }

    pub(super) fn flag(&self, name: &str) -> bool {
        self.switch(name).unwrap_or(false)
    }

    /// The parameters as a struct of texts, apart from the `timeout` that clients add to every request.
    pub fn decode<T: DeserializeOwned>(&self) -> Result<T, Status> {
        let fields = self.0.iter().filter(|(key, _)| key != "timeout").map(|(key, value)| (&**key, &**value));
        serde_json::from_value(fields.collect()).map_err(|why| Status::bad_request(format!("in the query: {why}")))
    }

    pub(super) fn number<N: FromStr>(&self, name: &str) -> Result<Option<N>, Status> {
        let parse = |text: &str| {
            text.parse().map_err(|_| Status::bad_request(format!("strconv.ParseInt: parsing {text:?}: invalid syntax")))
        };
        self.get(name).map(parse).transpose()
    }
}

/// The faults in a request's options, which upstream validates as an object of its own.
#[derive(Default)]
pub struct OptionFaults(Vec<FieldError>);

impl OptionFaults {
    pub fn add(&mut self, option: &str, problem: Problem, detail: &str) {
        self.0.push(FieldError::new(option, problem, detail));
    }

    pub fn forbid_if(&mut self, is_fault: bool, option: &str, detail: &str) {
        if is_fault {
            self.add(option, Problem::Forbidden, detail);
        }
    }

    pub fn unsupported(&mut self, option: &str, value: impl Serialize, supported: &[&str]) {
        let supported: Vec<_> = supported.iter().map(|value| format!("{value:?}")).collect();
        let detail = format!("supported values: {}", supported.join(", "));
        self.add(option, Problem::Unsupported(Value::serialized(&value).to_string()), &detail);
    }

    /// Whether these values of `dryRun` ask for one.
    pub fn dry_run<'a>(&mut self, values: impl Iterator<Item = &'a str>) -> bool {
        let values: Vec<_> = values.collect();
        if values.iter().any(|value| *value != "All") {
            self.unsupported("dryRun", &values, &["All"]);
        }
        !values.is_empty()
    }

    /// Fails if there are any. `kind` is such as `ListOptions`.
    pub fn conclude(self, kind: &str) -> Result<(), Status> {
        match self.0.as_slice() {
            [] => Ok(()),
            faults => Err(Status::invalid(Qualified { name: kind, group: "meta.k8s.io" }, "", faults)),
        }
    }
}
