//! The ways from the API server into a pod.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use async_trait::async_trait;
use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;
use kubeloom_apiserver::exec::{Duplex, Executor, Streams};
use kubeloom_controllers::runtime::Launch;
use kubeloom_kinds::resources::PODS;
use kubeloom_store::Key;
use tokio::net::TcpStream;

use super::Processes;

#[async_trait]
impl Executor for Processes {
    fn exec(
        self: Arc<Self>,
        pod: &Value,
        container: &Value,
        arguments: &[String],
        tty: bool,
    ) -> Result<Streams, String> {
        let [host_ip, pod_ip] = ["status.hostIP", "status.podIP"].map(|path| pod.at(path).text());
        self.start_guest(&Launch { pod, container, host_ip, pod_ip }, arguments, tty).map_err(|error| error.to_string())
    }

    fn attach(&self, pod: &Value, container: &Value, stdin: bool) -> Result<Streams, String> {
        let (mut pods, name) = (self.pods.lock(), container["name"].text());
        let main = pods.get_mut(pod.at("metadata.uid").text()).and_then(|runs| runs.get_mut(name)?.main.as_mut());
        let main = main.ok_or_else(|| format!("container {name} is simulated, and has no process"))?;
        main.console.attach(stdin).ok_or_else(|| format!("container {name} has ended"))
    }

    /// Pods share the machine's network, so a pod's port is that port of loopback, whoever listens on it.
    async fn dial(&self, pod: &Value, port: u16) -> Result<Box<dyn Duplex>, String> {
        // A client may ask for further connections long after its request.
        let [namespace, name, uid] = ["namespace", "name", "uid"].map(|field| pod["metadata"][field].text());
        let current = self.reader.get(PODS, &Key::new(namespace, name)).filter(|current| current.uid == uid);
        if current.is_none_or(|pod| matches!(pod.at("status.phase").text(), "Succeeded" | "Failed")) {
            return Err("the pod is not running".into());
        }
        let connection = match TcpStream::connect(SocketAddr::from((Ipv4Addr::LOCALHOST, port))).await {
            Err(first) => TcpStream::connect(SocketAddr::from((Ipv6Addr::LOCALHOST, port))).await.or(Err(first)),
            connected => connected,
        };
        match connection.and_then(|connection| connection.set_nodelay(true).map(|()| connection)) {
            Ok(connection) => Ok(Box::new(connection)),
            Err(cause) => Err(format!("dial tcp 127.0.0.1:{port}: connect: {}", cause.kind())),
        }
    }
}
