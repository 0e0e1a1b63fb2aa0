//! `pods/NAME/exec` and `attach`: a process in a running container, whose streams share the client's connection.

mod channel;
mod relay;
mod spdy;
mod websocket;

use std::io;
use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;

use super::handler::Handler;
use super::reply::Reply;
use crate::exec::Executor;
use channel::{Channel, Incoming};

const V4: &str = "v4.channel.k8s.io";
/// It differs from the fourth only in that a WebSocket can end its input.
const V5: &str = "v5.channel.k8s.io";

/// The way to a client.
trait Output {
    fn send(&mut self, channel: Channel, bytes: &[u8]) -> impl Future<Output = io::Result<()>> + Send;
    fn ping(&mut self) -> impl Future<Output = io::Result<()>> + Send;
    /// Says that there is no more on any channel.
    fn finish(&mut self) -> impl Future<Output = io::Result<()>> + Send;
}

/// What a request asks for, and where.
struct Order {
    executor: Arc<dyn Executor>,
    pod: Value,
    container: Value,
    /// None to attach.
    command: Option<Vec<String>>,
    /// Those that the client wants, in order.
    channels: Vec<Channel>,
}

impl Handler<'_> {
    /// kubectl answers any refusal by asking again over SPDY and showing that answer, so the handshake is judged last.
    pub fn exec_or_attach(&self, options: &Value) -> Result<Reply, Status> {
        let (order, head) = (self.order(options)?, self.request.head);
        if let Some(handshake) = websocket::handshake(head)? {
            Ok(handshake.accept(self.server, |socket| websocket::serve(order, socket)))
        } else if let Some(handshake) = super::spdy::Handshake::read(head, V4) {
            Ok(handshake.accept(self.server, |connection| spdy::serve(order, connection)))
        } else {
            let why = format!("Upgrade request required: to WebSocket ({V5} or {V4}) or to SPDY ({V4})");
            Err(Status::bad_request(why))
        }
    }

    fn order(&self, options: &Value) -> Result<Order, Status> {
        let (pod, executor) = (self.pod_to_connect_to(options["container"].text())?, self.executor()?);
        let name = options["container"].as_str().unwrap_or(pod["spec"]["containers"][0]["name"].text());
        let container = running_container(&pod, name)
            .ok_or_else(|| Status::bad_request(format!("container {name} of pod {} is not running", self.name)))?
            .clone();
        let words = options["command"].items().iter().map(|word| word.text().to_owned());
        let command = (self.call.subresource == "exec").then(|| Vec::from_iter(words));

        // A terminal has one output.
        let tty = options["tty"].flag();
        let is_wanted = |channel: &Channel| options[channel.name()].flag() && !(tty && *channel == Channel::Stderr);
        let mut channels =
            Vec::from_iter([Channel::Stdin, Channel::Stdout, Channel::Stderr].into_iter().filter(is_wanted));
        let why = match &command {
            Some(words) if words.is_empty() => "you must specify a command",
            _ if channels.is_empty() => "you must specify at least 1 of stdin, stdout, stderr",
            None if container["tty"].flag() && channels.contains(&Channel::Stderr) => {
                "tty and stderr cannot both be true: the container has a terminal, so attach with one"
            }
            _ => {
                channels.extend([Channel::Outcome].into_iter().chain(tty.then_some(Channel::Resize)));
                return Ok(Order { executor, pod, container, command, channels });
            }
        };
        Err(Status::bad_request(why))
    }
}

fn running_container<'a>(pod: &'a Value, name: &str) -> Option<&'a Value> {
    let find = |lists: [&str; 3]| lists.iter().flat_map(|list| pod.at(list).items()).find(|it| it["name"] == name);
    let status =
        find(["status.containerStatuses", "status.initContainerStatuses", "status.ephemeralContainerStatuses"])?;
    find(["spec.containers", "spec.initContainers", "spec.ephemeralContainers"])
        .filter(|_| !status["state"]["running"].is_null())
}
