//! A cluster for one test, and plain requests to it.

use std::time::Duration;

use http::{HeaderMap, Request};
use http_body_util::BodyExt;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_cluster::{Body, Cluster, Service, User};
use serde_json::{Value, json};
use tower_service::Service as _;

pub const EPOCH: &str = "2030-01-01T00:00:00Z";
pub const MERGE: &str = "application/merge-patch+json";
pub const STRATEGIC: &str = "application/strategic-merge-patch+json";
pub const JSON_PATCH: &str = "application/json-patch+json";

/// A cluster, and through `Deref` its administrator's [`Api`].
pub struct Harness {
    pub cluster: Cluster,
    admin: Api,
}

impl Harness {
    /// A cluster with no nodes, like the reference: pods stay Pending.
    pub async fn start() -> Self {
        Self::with_nodes(0).await
    }

    /// Its clock is stopped, so that no result depends on when a second ends or a backoff runs out.
    pub async fn with_nodes(nodes: usize) -> Self {
        Self::of(Cluster::builder().nodes(nodes).manual_clock().start().await.unwrap())
    }

    /// Three nodes, and a clock that stands at [`EPOCH`].
    pub async fn with_manual_clock() -> Self {
        Self::of(Cluster::builder().manual_clock_at(EPOCH.parse::<Timestamp>().unwrap()).start().await.unwrap())
    }

    pub fn of(cluster: Cluster) -> Self {
        Self { admin: Api(cluster.service()), cluster }
    }

    pub fn as_user(&self, user: User) -> Api {
        Api(self.cluster.service_as(user))
    }

    pub async fn settle(&self) {
        self.cluster.settle().await;
    }

    /// Makes a Deployment whose pods are labelled `app=NAME`, and lets the cluster settle.
    pub async fn deploy(&self, name: &str, replicas: usize) {
        let pod =
            json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "main", "image": name}]}});
        let spec = json!({"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": pod});
        let deployment = json!({"metadata": {"name": name}, "spec": spec});
        self.post("/apis/apps/v1/namespaces/default/deployments", deployment).await.ok();
        self.settle().await;
    }

    pub async fn advance(&self, seconds: u64) {
        self.cluster.advance(Duration::from_secs(seconds)).await;
    }
}

impl std::ops::Deref for Harness {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.admin
    }
}

/// One user's way to the cluster.
#[derive(Clone)]
pub struct Api(Service);

impl Api {
    pub async fn get(&self, path: &str) -> Answer {
        self.send("GET", path, &[], "").await
    }

    /// The items of a list, which must succeed.
    pub async fn list(&self, path: &str) -> Vec<Value> {
        self.get(path).await.ok()["items"].items().to_vec()
    }

    pub async fn post(&self, path: &str, body: Value) -> Answer {
        self.send("POST", path, &[], body).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Answer {
        self.send("PUT", path, &[], body).await
    }

    /// A merge patch.
    pub async fn patch(&self, path: &str, body: Value) -> Answer {
        self.patch_as(MERGE, path, body).await
    }

    pub async fn patch_as(&self, content_type: &str, path: &str, body: Value) -> Answer {
        self.send("PATCH", path, &[("content-type", content_type)], body).await
    }

    pub async fn delete(&self, path: &str) -> Answer {
        self.send("DELETE", path, &[], "").await
    }

    pub async fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: impl ToString) -> Answer {
        let (head, body) = self.open(method, path, headers, body.to_string()).await.into_parts();
        let text = String::from_utf8(body.collect().await.unwrap().to_bytes().into()).unwrap();
        let body = serde_json::from_str(&text).unwrap_or(Value::String(text));
        Answer { code: head.status.as_u16(), headers: head.headers, body }
    }

    /// Opens a watch; `path` has its own `watch=true`.
    pub async fn watch(&self, path: &str) -> Watch {
        let response = self.open("GET", path, &[], String::new()).await;
        assert_eq!(response.status(), 200, "{path}");
        Watch { body: response.into_body(), lines: Vec::new().into_iter() }
    }

    pub async fn open(&self, method: &str, path: &str, headers: &[(&str, &str)], body: String) -> http::Response<Body> {
        let request = Request::builder().method(method).uri(path);
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        self.0.clone().call(request.body(body).unwrap()).await.unwrap()
    }
}

#[derive(Debug)]
pub struct Answer {
    pub code: u16,
    pub headers: HeaderMap,
    /// A string if it is not JSON.
    pub body: Value,
}

impl Answer {
    /// The body of an answer that must be a success.
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!((200..300).contains(&self.code), "{}: {}", self.code, self.body);
        self.body
    }

    /// The message of an answer that must have this code.
    #[track_caller]
    pub fn refused(self, code: u16) -> String {
        assert_eq!(self.code, code, "{}", self.body);
        self.body["message"].text().to_owned()
    }

    /// The texts of its `Warning` headers.
    pub fn warnings(&self) -> Vec<String> {
        let text = |header: &http::HeaderValue| serde_json::from_slice(&header.as_bytes()["299 - ".len()..]).unwrap();
        self.headers.get_all("warning").iter().map(text).collect()
    }
}

pub struct Watch {
    body: Body,
    lines: std::vec::IntoIter<Value>,
}

impl Watch {
    /// The next event; none once the watch has ended.
    pub async fn next(&mut self) -> Option<Value> {
        if self.lines.len() == 0 {
            let chunk = self.body.frame().await?.unwrap().into_data().unwrap();
            let events = serde_json::Deserializer::from_slice(&chunk).into_iter().map(Result::unwrap);
            self.lines = events.collect::<Vec<_>>().into_iter();
        }
        self.lines.next()
    }

    /// The next event as its type and its object's name, such as `ADDED web`.
    pub async fn summary(&mut self) -> String {
        let event = self.next().await.unwrap();
        format!("{} {}", event["type"].text(), event["object"]["metadata"]["name"].text())
    }
}

/// An object with nothing but a name.
pub fn named(name: &str) -> Value {
    json!({"metadata": {"name": name}})
}

/// The names of `objects`, in order.
pub fn names(objects: &[Value]) -> Vec<&str> {
    objects.iter().map(|object| object["metadata"]["name"].text()).collect()
}
