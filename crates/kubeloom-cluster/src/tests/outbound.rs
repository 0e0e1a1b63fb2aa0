//! What the cluster asks of its way out, whatever a webhook's registration says. Nothing here opens a socket.

use std::net::SocketAddr;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response};
use kubeloom_api::value::{Value, json};
use kubeloom_apiserver::webhook::{BoxError, Destination, Outbound};
use parking_lot::Mutex;

use super::waiting::{CORE, send};
use crate::{Cluster, Route};

const HOOKS: &str = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/// Notes each address, and answers with a redirect to the world outside.
#[derive(Default)]
struct Recorder(Mutex<Vec<SocketAddr>>);

#[async_trait]
impl Outbound for Recorder {
    async fn send(&self, to: Destination, _: Request<Bytes>) -> Result<Response<Bytes>, BoxError> {
        let Destination::Loopback { addresses, .. } = to else { panic!("no handler was given") };
        self.0.lock().extend(addresses);
        Ok(Response::builder().status(307).header("location", "https://example.test/").body(Bytes::new())?)
    }
}

struct Trial {
    cluster: Cluster,
    recorder: Arc<Recorder>,
}

impl Trial {
    async fn start() -> Self {
        let (mut builder, recorder) = (Cluster::builder().nodes(0), Arc::new(Recorder::default()));
        builder.webhooks.outbound = Some(Arc::clone(&recorder) as _);
        Self { cluster: builder.start().await.unwrap(), recorder }
    }

    async fn send(&self, method: &str, path: &str, body: Value) -> (u16, Value) {
        send(self.cluster.service(), method, path, body).await
    }

    /// Calls `client_config` for admission and for conversion. Gives both messages, and the addresses of one call.
    async fn call(&self, client_config: Value) -> ([String; 2], Vec<String>) {
        let rule =
            json!({"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["secrets"]});
        let hook = json!({
            "name": "a.example.test", "clientConfig": client_config, "rules": [rule],
            "sideEffects": "None", "admissionReviewVersions": ["v1"],
        });
        let schema = json!({"openAPIV3Schema": {"type": "object"}});
        let versions =
            ["v1", "v2"].map(|it| json!({"name": it, "served": true, "storage": it == "v1", "schema": schema}));
        let webhook = json!({"clientConfig": client_config, "conversionReviewVersions": ["v1"]});
        let spec = json!({
            "group": "a.test", "scope": "Cluster", "names": {"kind": "Rope", "plural": "ropes"}, "versions": versions,
            "conversion": {"strategy": "Webhook", "webhook": webhook},
        });
        for (path, mut object) in [(HOOKS, json!({"webhooks": [hook]})), (CRDS, json!({"spec": spec}))] {
            object["metadata"] = json!({"name": "ropes.a.test"});
            self.send("DELETE", path, Value::Null).await;
            self.cluster.settle().await;
            let (code, answer) = self.send("POST", path, object).await;
            assert_eq!(code, 201, "{answer}");
        }
        let rope = json!({"apiVersion": "a.test/v2", "kind": "Rope", "metadata": {"name": "a"}});
        let answers = [
            self.send("POST", &format!("{CORE}/secrets"), json!({"metadata": {"name": "a"}})).await,
            self.send("POST", "/apis/a.test/v2/ropes", rope).await,
        ];
        let asked: Vec<_> = self.recorder.0.lock().drain(..).map(|address| address.to_string()).collect();
        let (admission, conversion) = asked.split_at(asked.len() / 2);
        assert_eq!(admission, conversion);
        (answers.map(|(_, status)| status["message"].as_str().unwrap().into()), admission.into())
    }

    async fn assert_never_dialled(&self, client_config: Value) {
        let (messages, asked) = self.call(client_config.clone()).await;
        assert_eq!(asked, [""; 0], "{client_config}");
        assert!(messages.iter().all(|message| message.contains("reaches only loopback")), "{messages:?}");
    }
}

#[tokio::test]
async fn a_url_is_dialled_only_if_it_says_by_itself_that_it_is_loopback() {
    let trial = Trial::start().await;
    for host in [
        "example.test",
        "192.0.2.1",
        "10.96.0.1:443",
        "0.0.0.0",
        "[::]",
        "[2001:db8::1]:8443",
        "[::ffff:192.0.2.1]",
        "127.0.0.1.example.test",
        "localhost.example.test",
        "a.localhost",
        "2130706433",
        "0177.0.0.1",
        "127.1",
        "kubernetes.default.svc",
    ] {
        trial.assert_never_dialled(json!({"url": format!("https://{host}/127.0.0.1")})).await;
    }
    for (host, addresses) in [
        ("127.0.0.1", &["127.0.0.1:443"][..]),
        ("127.8.9.1:8", &["127.8.9.1:8"]),
        ("[::1]:8", &["[::1]:8"]),
        ("[::ffff:127.0.0.1]:8", &["127.0.0.1:8"]),
        ("LocalHost:8", &["127.0.0.1:8", "[::1]:8"]),
    ] {
        let (messages, asked) = trial.call(json!({"url": format!("https://{host}")})).await;
        assert_eq!(asked, addresses);
        assert!(messages.iter().all(|message| message.contains("no redirect is followed")), "{messages:?}");
    }
}

#[tokio::test]
async fn a_service_leads_nowhere_else_either() {
    let trial = Trial::start().await;
    let slice = json!({
        "metadata": {"name": "manual", "labels": {"kubernetes.io/service-name": "manual"}},
        "addressType": "IPv4", "ports": [{"port": 8443}], "endpoints": [{"addresses": ["192.0.2.1"]}],
    });
    assert_eq!(trial.send("POST", "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices", slice).await.0, 201);
    for (name, spec) in [
        ("external", json!({"type": "ExternalName", "externalName": "example.test"})),
        ("manual", json!({"ports": [{"port": 443}]})),
    ] {
        let service = json!({"metadata": {"name": name}, "spec": spec});
        assert_eq!(trial.send("POST", &format!("{CORE}/services"), service).await.0, 201);
        let client_config = json!({"service": {"namespace": "default", "name": name}});
        trial.assert_never_dialled(client_config.clone()).await;

        trial.cluster.add_route(Route::to_port("default", name, 9443));
        assert_eq!(trial.call(client_config).await.1, ["127.0.0.1:9443", "[::1]:9443"]);
    }
}
