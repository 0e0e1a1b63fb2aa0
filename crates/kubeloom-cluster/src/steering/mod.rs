//! The paths by which a test in any language steers the cluster. Upstream has nothing like them.

mod faults;
mod forks;
mod nodes;
mod pod_rules;
mod requests;
mod routes;
mod time;
mod users;

use http::StatusCode;
use kubeloom_api::status::{Reason, Status};
use kubeloom_apiserver::auth::{self, Access};
use kubeloom_apiserver::server::Request;
use kubeloom_apiserver::server::reply::{self, Reply};

use crate::control_plane::ControlPlane;
use crate::dump::Dump;

pub const PREFIX: &str = "/kubeloom/v1/";

/// Answers a request for the path that goes on with `control`.
pub async fn answer(plane: &ControlPlane, request: &Request<'_>, control: &str) -> Result<Reply, Status> {
    require_administrator(plane, request)?;
    match (request.info.verb, control) {
        ("get", "clock") => Ok(time::tell(plane)),
        ("post", "advance") => time::advance(plane, request).await,
        ("post", "settle") => Ok(time::settle(plane).await),
        ("get", "pod-rules") => Ok(pod_rules::list(plane)),
        ("post", "pod-rules") => pod_rules::add(plane, request).await,
        ("delete", "pod-rules") => Ok(pod_rules::clear(plane).await),
        ("get", "routes") => Ok(routes::list(plane)),
        ("post", "routes") => routes::add(plane, request),
        ("delete", "routes") => Ok(routes::clear(plane)),
        ("post", "faults") => faults::inject(plane, request),
        ("get", "faults") => Ok(faults::list(plane)),
        ("delete", "faults") => Ok(faults::clear_all(plane)),
        ("get", _) if let Some(id) = control.strip_prefix("faults/") => faults::tell(plane, id),
        ("delete", _) if let Some(id) = control.strip_prefix("faults/") => faults::clear(plane, id),
        ("post", "forks") => forks::add(plane, request).await,
        ("get", "forks") => Ok(forks::list(plane)),
        ("delete", _) if let Some(id) = control.strip_prefix("forks/") => forks::remove(plane, id).await,
        ("get", "requests") => requests::list(plane, request),
        ("delete", "requests") => Ok(requests::clear(plane)),
        ("get", "rbac-report") => requests::rbac_report(plane, request),
        ("get", "dump") => Ok(reply::text(StatusCode::OK, Dump::of(plane).to_string())),
        ("get", "kubeconfig") => users::kubeconfig(plane, request),
        _ if let Some(rest) = control.strip_prefix("nodes") => nodes::answer(plane, request, rest).await,
        (verb, _) => Err(no_such_control(verb, control)),
    }
}

fn no_such_control(verb: &str, control: &str) -> Status {
    let verb = verb.to_uppercase();
    Status::new(
        Reason::NotFound,
        format!(
            "there is no control at {verb} {PREFIX}{control}; \"Testing your program\" gives each one's method and path"
        ),
    )
}

/// A rule for the path is not enough, since monitoring roles often name every path.
fn require_administrator(plane: &ControlPlane, request: &Request<'_>) -> Result<(), Status> {
    let everything = Access { verb: "*", group: "*", resource: "*", ..Access::default() };
    auth::authorize(&plane.store, request.user, &everything).map_err(|_| {
        let why = format!("User {:?} cannot steer the cluster: only a cluster-admin can", request.user.name);
        Status::new(Reason::Forbidden, why)
    })
}
