//! What the cluster has to offer.

use itertools::Itertools;
use kubeloom_api::json::ValueExt;

use crate::error::Result;
use crate::output::plural_of;
use crate::pods;
use crate::session::Session;

/// The resources whose objects can be read, by group and then by name.
pub async fn types(session: &Session) -> Result<Vec<String>> {
    let discovery = session.client().await?.discover().await?;
    let readable = discovery.preferred().into_iter().filter(|it| it.verbs.iter().any(|verb| verb == "get"));
    let sorted = readable.sorted_by_key(|it| (&it.group, &it.plural));
    Ok(sorted.map(plural_of).collect())
}

/// The names of the objects of `TYPE[,TYPE...]`, by default in the session's namespace.
pub async fn names(session: &Session, types: &str, namespace: Option<&str>) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for name in types.split(',') {
        for resources in session.resources(name).await? {
            let list = namespace.map_or_else(|| resources.list(), |namespace| resources.within(namespace).list());
            names.extend(list.metadata().await?.into_iter().filter_map(|metadata| metadata.name));
        }
    }
    Ok(names)
}

/// The containers of `POD`, or of the workload `TYPE/NAME`.
pub async fn containers(session: &Session, target: Option<&String>) -> Result<Vec<String>> {
    let Some(target) = target else { return Ok(Vec::new()) };
    let object = pods::target(session, target).await?;
    Ok(object.container_names().map(String::from).collect())
}

/// `LOCAL:PORT` for each port of a pod, a workload or a Service that can be forwarded. By default the two are the same.
pub async fn ports(session: &Session, target: &str, local: Option<&str>) -> Result<Vec<String>> {
    let object = pods::target(session, target).await?;
    let ports = object.containers().chain([&object["spec"]]).flat_map(|owner| owner["ports"].items());
    let numbers =
        ports.filter(|it| it["protocol"] == "TCP").filter_map(|it| it.get("containerPort").or(it.get("port")));
    Ok(numbers.map(|port| format!("{}:{port}", local.unwrap_or(&port.to_string()))).collect())
}
