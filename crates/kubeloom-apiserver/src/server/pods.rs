//! The subresources that only pods have.

use http::StatusCode;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Qualified, Reason, Status};
use kubeloom_kinds::resources::PODS;
use serde_json::Value;

use super::handler::Handler;
use super::input::Shape;
use super::reply::{self, Reply};
use crate::registry::{Call, assign};

const OLD_POLICY: &str = "policy/v1beta1";

impl Handler<'_> {
    /// Serves both `pods/NAME/binding` and the older `bindings`.
    pub async fn bind(&self) -> Result<Reply, Status> {
        let binding = self.object_in_body(&Shape::builtin("v1", "Binding")?)?;
        let (name, node) = (binding["metadata"]["name"].text(), binding["target"]["name"].text());
        if !self.name.is_empty() && self.name != name {
            return Err(Status::bad_request("name in URL does not match name in Binding object"));
        }
        if node.is_empty() {
            return Err(Status::new(Reason::Unknown, "target.name: Required value"));
        }
        let (registry, catalog) = (self.call.registry, self.call.registry.catalog());
        let pods = catalog.stored_as(PODS).ok_or_else(reply::no_such_resource)?;
        let call = Call::new(registry, pods, self.call.namespace, self.call.user);
        let call = Call { subresource: "binding", dry_run: self.call.dry_run, manager: self.call.manager, ..call };
        let bound = |old: &Value| {
            let refuse = |why| Err(Status::conflict(Qualified { name: "pods/binding", group: "" }, name, why));
            match old["spec"]["nodeName"].text() {
                _ if !old["metadata"]["deletionTimestamp"].is_null() => {
                    refuse(format!("pod {name} is being deleted, cannot be assigned to a host"))
                }
                "" if !old["spec"]["schedulingGates"].is_blank() => {
                    refuse(format!("pod {name} has non-empty .spec.schedulingGates"))
                }
                "" => {
                    let mut pod = old.clone();
                    assign(&mut pod, node, registry.clock.now());
                    for (key, value) in binding["metadata"]["annotations"].entries() {
                        pod.field("metadata").field("annotations").set(key, value.clone());
                    }
                    Ok(pod)
                }
                assigned => refuse(format!("pod {name} is already assigned to node {assigned:?}")),
            }
        };
        call.update(name, bound).await?;
        Ok(created())
    }

    pub async fn evict(&mut self) -> Result<Reply, Status> {
        // Fabric8 and client-go's `Evict` send the version that has left discovery.
        let is_old = self.request.parse_body("Eviction")?.0["apiVersion"] == OLD_POLICY;
        let eviction =
            self.object_in_body(&Shape::builtin(if is_old { OLD_POLICY } else { "policy/v1" }, "Eviction")?)?;
        if eviction["metadata"]["name"] != self.name {
            return Err(Status::bad_request("name in URL does not match name in Eviction object"));
        }
        let options = self.adopt_delete_options(&eviction["deleteOptions"])?;
        self.call.evict(self.name, options).await?;
        Ok(created())
    }

    /// Why `attach`, `portforward` or `proxy` fails: as upstream would before it dials, or else because there
    /// is nothing to dial.
    pub fn connect(&self) -> Result<Reply, Status> {
        let (resource, subresource) = (&self.call.resource.info.plural, self.call.subresource);
        if subresource != "proxy" {
            self.pod_to_connect_to()?;
        }
        Err(Status::bad_request(format!(
            "the embedded cluster does not support {resource}/{subresource}: its nodes and pods are simulated"
        )))
    }

    /// The pod, if it has a node and the container that the request names.
    pub fn pod_to_connect_to(&self) -> Result<Value, Status> {
        let pod = self.call.get(self.name)?.to_value();
        if self.call.subresource != "portforward" {
            self.check_container(&pod)?;
        }
        if pod["spec"]["nodeName"].is_blank() {
            return Err(Status::bad_request(format!("pod {} does not have a host assigned", self.name)));
        }
        Ok(pod)
    }

    /// The request has to name one of the pod's containers, unless there is only one to mean.
    pub(super) fn check_container(&self, pod: &Value) -> Result<(), Status> {
        let lists = ["initContainers", "containers", "ephemeralContainers"];
        let names: Vec<_> =
            lists.iter().flat_map(|list| pod["spec"][list].items()).map(|it| it["name"].text()).collect();
        let why = match self.request.query.text("container") {
            "" if pod["spec"]["containers"].items().len() == 1 => return Ok(()),
            "" => format!(
                "a container name must be specified for pod {}, choose one of: [{}]",
                self.name,
                names.join(" ")
            ),
            name if names.contains(&name) => return Ok(()),
            name => format!("container {name} is not valid for pod {}", self.name),
        };
        Err(Status::bad_request(why))
    }
}

fn created() -> Reply {
    let mut status = reply::success();
    status.set("code", 201);
    reply::json(StatusCode::CREATED, &status)
}
