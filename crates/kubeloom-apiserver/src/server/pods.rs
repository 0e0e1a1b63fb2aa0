//! The subresources that only pods have.

use std::num::{IntErrorKind, ParseIntError};
use std::sync::Arc;

use http::StatusCode;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_kinds::CONTAINER_LISTS;

use super::handler::Handler;
use super::input::Shape;
use super::reply::{self, Reply};
use crate::admission::Operation;
use crate::exec::Executor;

const OLD_POLICY: &str = "policy/v1beta1";

impl Handler<'_> {
    /// Serves both `pods/NAME/binding` and the older `bindings`.
    pub async fn bind(&self) -> Result<Reply, Status> {
        let binding = self.object_in_body(&Shape::builtin("v1", "Binding")?)?;
        self.call.bind(self.name, binding, None).await?;
        self.renderer.reply_with_unstored(StatusCode::CREATED, &created())
    }

    pub async fn evict(&mut self) -> Result<Reply, Status> {
        // Fabric8 and client-go's `Evict` send the version that has left discovery.
        let is_old = self.request.parse_body("Eviction")?.0["apiVersion"] == OLD_POLICY;
        let mut eviction =
            self.object_in_body(&Shape::builtin(if is_old { OLD_POLICY } else { "policy/v1" }, "Eviction")?)?;
        self.call.place(&mut eviction)?;
        self.call.admit(Operation::Create, self.name, &mut eviction).await?;
        if eviction["metadata"]["name"] != self.name {
            return Err(Status::bad_request("name in URL does not match name in Eviction object"));
        }
        let options = self.adopt_delete_options(&eviction["deleteOptions"])?;
        self.call.evict(self.name, options).await?;
        self.renderer.reply_with_unstored(StatusCode::CREATED, &created())
    }

    /// Serves `exec`, `attach` and `portforward`. A `proxy` is refused, once admission has had its say.
    pub async fn connect(&self) -> Result<Reply, Status> {
        let mut options = self.connect_options()?;
        self.call.admit(Operation::Connect, self.name, &mut options).await?;
        match self.call.subresource {
            "exec" | "attach" => self.exec_or_attach(&options),
            "portforward" => self.port_forward(self.ports()?),
            _ => Err(self.unsupported(": its nodes and pods are simulated")),
        }
    }

    /// What reaches into pods, if the cluster runs any.
    pub(super) fn executor(&self) -> Result<Arc<dyn Executor>, Status> {
        const WAY_OUT: &str = " unless it is started with --run-commands (in Rust, Builder::run_commands)";
        self.server.executor.clone().ok_or_else(|| self.unsupported(WAY_OUT))
    }

    fn unsupported(&self, why: &str) -> Status {
        let (resource, subresource) = (&self.call.resource.info.plural, self.call.subresource);
        Status::bad_request(format!("the embedded cluster does not support {resource}/{subresource}{why}"))
    }

    fn ports(&self) -> Result<Vec<u16>, Status> {
        let parse = |text: &str| {
            text.parse().map_err(|error: ParseIntError| {
                let is_large = *error.kind() == IntErrorKind::PosOverflow;
                let why = if is_large { "value out of range" } else { "invalid syntax" };
                Status::bad_request(format!("cannot convert to []int32: strconv.ParseUint: parsing {text:?}: {why}"))
            })
        };
        self.request.query.all("ports").flat_map(|list| list.split(',')).map(parse).collect()
    }

    /// The URL's parameters as admission sees them: PodExecOptions, or the like.
    fn connect_options(&self) -> Result<Value, Status> {
        let query = self.request.query;
        let mut options = match self.call.subresource {
            "proxy" => json!({"path": self.request.info.path.split_once("/proxy").map(|(_, rest)| rest)}),
            "portforward" => json!({"ports": self.ports()?}),
            _ => json!({
                "stdin": query.flag("stdin"),
                "stdout": query.flag("stdout"),
                "stderr": query.flag("stderr"),
                "tty": query.flag("tty"),
                "container": query.get("container"),
                "command": Vec::from_iter(query.all("command")),
            }),
        };
        options.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, it| *it != false && !it.is_blank()));
        Ok(options)
    }

    /// The pod, if it has a node and this `container`.
    pub fn pod_to_connect_to(&self, container: &str) -> Result<Value, Status> {
        let pod = self.call.get(self.name)?.to_value();
        if self.call.subresource != "portforward" {
            self.check_container(&pod, container)?;
        }
        if pod["spec"]["nodeName"].is_blank() {
            return Err(Status::bad_request(format!("pod {} does not have a host assigned", self.name)));
        }
        Ok(pod)
    }

    /// The request has to name one of the pod's containers, unless there is only one to mean.
    pub(super) fn check_container(&self, pod: &Value, container: &str) -> Result<(), Status> {
        let names: Vec<_> =
            CONTAINER_LISTS.iter().flat_map(|list| pod["spec"][list].items()).map(|it| it["name"].text()).collect();
        let why = match container {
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

fn created() -> Value {
    let mut status = reply::success();
    status.set("code", 201);
    status
}
