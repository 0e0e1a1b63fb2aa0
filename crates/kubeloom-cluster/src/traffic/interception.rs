//! A request as a test sees and disturbs it: its entry in the log, and the faults that hit it.

use std::future::pending;
use std::sync::{Arc, Weak};

use futures_util::FutureExt;
use http::{Response, StatusCode, Uri};
use jiff::Timestamp;
use kubeloom_api::status::{Qualified, Reason, Status};
use kubeloom_api::user::User;
use kubeloom_apiserver::ApiServer;
use kubeloom_apiserver::auth::{Access, RightsRecorder};
use kubeloom_apiserver::server::reply::{self, Reply};
use kubeloom_apiserver::server::{Cutter, Encoding, Request};

use super::{Effect, Fate, Fault, LoggedRequest, Traffic, clipped};
use crate::body::Body;
use crate::error::Error;

/// Logs its request when it is dropped, so one whose client gave up is logged too.
pub struct Interception<'a> {
    traffic: &'a Traffic,
    entry: LoggedRequest,
}

impl Traffic {
    pub fn intercept(&self, now: Timestamp, access: &Access<'_>, uri: &Uri) -> Interception<'_> {
        Interception { traffic: self, entry: LoggedRequest::new(self.log.count_beginning(), now, access, uri) }
    }
}

impl Interception<'_> {
    pub fn identify(&mut self, user: &User, access: &Access<'_>) {
        self.entry.user = clipped(&user.name);
        self.traffic.rights.note_request(user, access);
    }

    /// The reply to `request`, unless it is lost. With no tap and no fault, that costs the reading of two flags.
    pub async fn serve(&mut self, api: &Arc<ApiServer>, request: &mut Request<'_>) -> Option<Reply> {
        request.serial = Some(self.entry.serial);
        let tap = self.traffic.tap.get().and_then(Weak::upgrade).filter(|_| request.query.text("dryRun").is_empty());
        let Some(tap) = tap else { return self.serve_with_faults(api, request).await };
        if self.lacks_name() && request.parse_body("").is_ok() {
            self.learn_name(request);
        }
        let fate = match tap.before(&self.entry) {
            Some(fate) => fate,
            None => {
                let reply = self.serve_with_faults(api, request).await;
                let Some(fate) = tap.after(&self.entry) else { return reply };
                fate
            }
        };
        match fate {
            Fate::Status(code) => {
                self.entry.fault = Some(Effect::Status(code));
                Some(reply::failure(&self.refusal(code, None), request.head))
            }
            Fate::LostReply => {
                self.entry.fault = Some(Effect::LostReply);
                None
            }
            Fate::Silence => pending().await,
        }
    }

    async fn serve_with_faults(&mut self, api: &Arc<ApiServer>, request: &mut Request<'_>) -> Option<Reply> {
        let mut is_lost = false;
        if self.traffic.faults.is_armed() {
            request.stale_groups = self.traffic.faults.groups_down(&request.user.name);
            if let Some(Fault { effect, retry_after_seconds, .. }) = self.fire(request) {
                self.entry.fault = Some(effect);
                match effect {
                    Effect::Status(code) => {
                        return Some(reply::failure(&self.refusal(code, retry_after_seconds), request.head));
                    }
                    Effect::ExpiredRevision => return Some(reply::failure(&expiry(), request.head)),
                    Effect::GroupDown => {
                        return Some(reply::text(StatusCode::SERVICE_UNAVAILABLE, "service unavailable\n"));
                    }
                    Effect::Delay(by) => tokio::time::sleep(by).await,
                    Effect::LostReply => is_lost = true,
                    Effect::Outage | Effect::DroppedWatch | Effect::HeldWatch => return None,
                }
            }
        }
        let reply = api.serve(request).await;
        self.learn_name(request);
        (!is_lost).then_some(reply)
    }

    pub fn end(mut self, api: &ApiServer, reply: Reply) -> Response<Body> {
        let reply = api.relay(self.expose_stream(reply.map(Body::from)));
        self.entry.code = Some(reply.status().as_u16());
        self.entry.message =
            reply.extensions().get().map(|Status { message, .. }| clipped(message)).unwrap_or_default();
        reply
    }

    /// Lets faults hold or end `reply`, if it is a watch, a log or a switch of protocols.
    fn expose_stream(&self, mut reply: Response<Body>) -> Response<Body> {
        if let Some(Cutter(cutter)) = reply.extensions_mut().remove() {
            let (_, fault) = self.traffic.faults.follow(&self.entry);
            tokio::spawn(async move {
                tokio::select! {
                    _ = fault => cutter.send_replace(()),
                    () = cutter.closed() => {}
                }
            });
        }
        if self.entry.verb() != "watch" && self.entry.subresource() != "log" || !reply.status().is_success() {
            return reply;
        }
        let (encoding, (gate, fault)) = (Encoding::of_watch(reply.headers()), self.traffic.faults.follow(&self.entry));
        let ending = fault.map(move |effect| match effect {
            Effect::ExpiredRevision => Ok(encoding.error_event(&expiry())),
            _ => Err(Error::Disconnected),
        });
        reply.map(|body| body.disturbed_by(gate, ending.boxed()))
    }

    fn fire(&mut self, request: &Request<'_>) -> Option<Fault> {
        if self.lacks_name() && self.traffic.faults.may_hit(&self.entry) && request.parse_body("").is_ok() {
            self.learn_name(request);
        }
        let query = request.query;
        let reads_the_past = !query.text("continue").is_empty() || query.text("resourceVersionMatch") == "Exact";
        self.traffic.faults.fire(&self.entry, |effect| match effect {
            // A watch meets these three once it is open.
            Effect::DroppedWatch | Effect::HeldWatch => false,
            Effect::ExpiredRevision => self.entry.verb() == "list" && reads_the_past,
            _ => true,
        })
    }

    fn lacks_name(&self) -> bool {
        self.entry.verb() == "create" && self.entry.name.is_empty()
    }

    fn learn_name(&mut self, request: &Request<'_>) {
        if let Some(name) = request.name_in_body().filter(|_| self.lacks_name()) {
            self.entry.name = clipped(name);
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

impl Drop for Interception<'_> {
    fn drop(&mut self) {
        self.traffic.log.push(std::mem::take(&mut self.entry));
    }
}

fn expiry() -> Status {
    Status::new(Reason::Expired, "too old resource version: an injected fault has expired it")
}
