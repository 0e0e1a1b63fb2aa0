//! A request as a test sees and disturbs it: its entry in the log, and the faults that hit it.

use futures_util::FutureExt;
use http::{StatusCode, Uri};
use kubeloom_api::status::{Qualified, Reason, Status};

use super::reply::{self, Reply};
use super::websocket::Relay;
use super::{Incoming, Server, steering, watch};
use crate::Error;
use crate::auth::{Access, User};
use crate::traffic::{Effect, Fault, LoggedRequest, clipped};

/// Logs its request when it is dropped, so one whose client gave up is logged too.
pub struct Visit<'a> {
    server: &'a Server,
    entry: LoggedRequest,
    is_steering: bool,
}

impl<'a> Visit<'a> {
    pub fn begin(server: &'a Server, access: &Access<'_>, uri: &Uri) -> Self {
        let entry = LoggedRequest::new(server.registry.clock.now(), access, uri);
        Self { server, entry, is_steering: access.path.starts_with(steering::PREFIX) }
    }

    pub fn identify(&mut self, user: &User, access: &Access<'_>) {
        self.entry.user = clipped(&user.name);
        if !self.is_steering {
            self.server.traffic.rights.note_request(user, access);
        }
    }

    /// The reply to `request`, unless it is lost.
    pub async fn answer(&mut self, request: &Incoming<'_>) -> Option<Reply> {
        let fault = if self.server.traffic.faults.is_armed() { self.fire(request) } else { None };
        let Some(Fault { effect, retry_after_seconds, .. }) = fault else { return Some(self.carry_out(request)) };
        match effect {
            Effect::Status(code) => Some(reply::failure(&self.refusal(code, retry_after_seconds))),
            Effect::ExpiredRevision => Some(reply::failure(&expiry())),
            Effect::GroupDown => Some(reply::text(StatusCode::SERVICE_UNAVAILABLE, "service unavailable\n")),
            Effect::Delay(by) => {
                let mut alive = self.server.alive.clone();
                let has_stopped = tokio::time::timeout(by, alive.changed()).await.is_ok();
                (!has_stopped).then(|| self.carry_out(request))
            }
            Effect::LostReply | Effect::DroppedWatch => {
                self.carry_out(request);
                None
            }
        }
    }

    pub fn end(mut self, reply: Option<Reply>) -> Result<Reply, Error> {
        let reply = Relay::begin(self.server, self.expose_watch(reply.ok_or(Error::Disconnected)?));
        self.entry.code = Some(reply.status().as_u16());
        Ok(reply)
    }

    /// Lets faults end `reply`, if it is an open watch.
    fn expose_watch(&self, reply: Reply) -> Reply {
        if self.entry.verb() != "watch" || !reply.status().is_success() {
            return reply;
        }
        let ending = self.server.traffic.faults.follow(&self.entry).map(|effect| match effect {
            Effect::ExpiredRevision => Ok(watch::error_event(&expiry())),
            _ => Err(Error::Disconnected),
        });
        reply.map(|body| body.cut_short_by(ending))
    }

    fn carry_out(&mut self, request: &Incoming<'_>) -> Reply {
        let reply = self.server.route(request);
        self.learn_name(request);
        reply
    }

    fn fire(&mut self, request: &Incoming<'_>) -> Option<Fault> {
        if self.lacks_name() && request.parse_body("").is_ok() {
            self.learn_name(request);
        }
        let query = request.query;
        let reads_the_past = !query.text("continue").is_empty() || query.text("resourceVersionMatch") == "Exact";
        self.server.traffic.faults.fire(&self.entry, |effect| match effect {
            // A watch meets these two once it is open.
            Effect::DroppedWatch => false,
            Effect::ExpiredRevision => self.entry.verb() == "list" && reads_the_past,
            _ => true,
        })
    }

    fn lacks_name(&self) -> bool {
        self.entry.verb() == "create" && self.entry.name.is_empty()
    }

    fn learn_name(&mut self, request: &Incoming<'_>) {
        if let Some(name) = request.name_in_body.get().filter(|_| self.lacks_name()) {
            self.entry.name = name.clone();
        }
    }

    /// A failure that a client takes for the real one with this code.
    fn refusal(&self, code: u16, retry_after_seconds: Option<u32>) -> Status {
        use Reason::*;
        let is_create = self.entry.verb() == "create";
        let reasons = [
            BadRequest,
            Unauthorized,
            Forbidden,
            NotFound,
            MethodNotAllowed,
            NotAcceptable,
            if is_create { AlreadyExists } else { Conflict },
            Expired,
            RequestEntityTooLarge,
            UnsupportedMediaType,
            Invalid,
            TooManyRequests,
            InternalError,
            ServiceUnavailable,
            Timeout,
        ];
        let reason = reasons.into_iter().find(|reason| reason.code() == code).unwrap_or(Unknown);
        let resource = Qualified { name: self.entry.resource(), group: self.entry.group() };
        let mut status =
            Status::new(reason, format!("an injected fault answers with {code}")).about(resource, self.entry.name());
        status.code = code;
        status.details.get_or_insert_default().retry_after_seconds = retry_after_seconds;
        status
    }
}

impl Drop for Visit<'_> {
    fn drop(&mut self) {
        if !self.is_steering {
            self.server.traffic.log.push(std::mem::take(&mut self.entry));
        }
    }
}

fn expiry() -> Status {
    Status::new(Reason::Expired, "too old resource version: an injected fault has expired it")
}
