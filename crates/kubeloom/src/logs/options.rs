//! What a read of a log asks for.

use std::time::Duration;

use jiff::Timestamp;
use kubeloom_api::time::whole_seconds;

use crate::handles::{Address, Verb};
use crate::{Object, Request, Result};

#[derive(Clone, Debug, Default)]
pub(super) struct Options {
    pub container: Option<String>,
    pub is_default_only: bool,
    pub follow: bool,
    pub skips_backend_check: bool,
    pub limit_bytes: Option<u64>,
    pub previous: bool,
    pub since: Option<Duration>,
    pub since_time: Option<Timestamp>,
    pub tail: Option<u32>,
    pub timestamps: bool,
}

impl Options {
    /// The one container of `pod` that is read, or `None` for all.
    pub fn container_in<'a>(&'a self, pod: &'a Object) -> Option<&'a str> {
        let default = || pod.default_container().or(pod["spec"]["containers"][0]["name"].as_str());
        self.container.as_deref().or_else(|| self.is_default_only.then(default)?)
    }

    pub fn request(&self, pod: &Address) -> Result<Request> {
        let flag = |is_set: bool| is_set.then(|| "true".to_owned());
        let query = [
            ("container", self.container.clone()),
            ("follow", flag(self.follow)),
            ("insecureSkipTLSVerifyBackend", flag(self.skips_backend_check)),
            ("limitBytes", self.limit_bytes.map(|bytes| bytes.to_string())),
            ("previous", flag(self.previous)),
            ("sinceSeconds", self.since.map(|age| whole_seconds(age).to_string())),
            ("sinceTime", self.since_time.map(|time| time.to_string())),
            ("tailLines", self.tail.map(|lines| lines.to_string())),
            ("timestamps", flag(self.timestamps)),
        ];
        let request = pod.with(|it| it.subresource = Some("log".into())).request(Verb::Get)?;
        let given = query.into_iter().filter_map(|(option, value)| Some((option, value?)));
        Ok(given
            .fold(request.accept("application/json, */*"), |request, (option, value)| request.query(option, &value)))
    }
}
