//! A kubeconfig for any user.

use http::StatusCode;
use kubeloom_api::status::Status;
use kubeloom_api::user::{User, service_account_in};
use kubeloom_apiserver::server::reply::{self, Reply};
use kubeloom_apiserver::server::{Body, Request};

use crate::control_plane::ControlPlane;

pub fn kubeconfig(plane: &ControlPlane, request: &Request<'_>) -> Result<Reply, Status> {
    let user = user_in(request).ok_or_else(|| {
        Status::bad_request("say whose kubeconfig: user=NAME with any group=NAME, or serviceAccount=NAMESPACE/NAME")
    })?;
    // The caller has reached the cluster at this address, so its kubeconfig will.
    let authority =
        request.authority().ok_or_else(|| Status::bad_request("a kubeconfig needs an address; ask over TLS"))?;
    let url = format!("https://{authority}");
    let text = plane.api.keys.kubeconfig_in(&url, &user, plane.forks.own_namespace()).map_err(Status::internal)?;
    Ok(reply::new(StatusCode::OK, reply::JSON, Body::whole(text)))
}

fn user_in(request: &Request<'_>) -> Option<User> {
    let query = request.query;
    let user = match (query.text("user"), query.text("serviceAccount")) {
        ("", account) => {
            let is_whole = |(namespace, name): &(&str, &str)| !namespace.is_empty() && !name.is_empty();
            let (namespace, name) = account.split_once('/').filter(is_whole)?;
            User::service_account(namespace, name)
        }
        (name, "") => match service_account_in(name) {
            Some((namespace, name)) => User::service_account(namespace, name),
            None => User::named(name),
        },
        _ => return None,
    };
    Some(User::new(&user.name, query.all("group").chain(user.groups.iter().map(String::as_str))))
}
