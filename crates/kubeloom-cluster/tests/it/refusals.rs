//! Every route, with every credential that should not open it.

use http::Request;
use http_body_util::BodyExt;
use hyper::client::conn::http1::{self, SendRequest};
use kubeloom_api::json::ValueExt;
use kubeloom_cluster::Endpoint;
use serde_json::{Value, json};

use crate::harness::Harness;
use crate::tls::{connect, credentials};

const ACCOUNTS: &str = "/api/v1/namespaces/default/serviceaccounts";
const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";
const STEERING: [&str; 17] = [
    "GET clock",
    "POST advance?by=1h",
    "POST settle",
    "GET pod-rules",
    "POST pod-rules",
    "DELETE pod-rules",
    "GET faults",
    "POST faults",
    "DELETE faults",
    "GET faults/1",
    "DELETE faults/1",
    "GET requests",
    "DELETE requests",
    "GET rbac-report",
    "GET kubeconfig?user=root&group=system:masters",
    "POST nodes",
    "DELETE nodes/node-1",
];

/// Who may use a route with no rights of their own.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum OpenTo {
    All,
    Accounts,
    Nobody,
}

#[derive(Debug)]
struct Route {
    method: &'static str,
    path: String,
    open: OpenTo,
}

fn steering_routes() -> impl Iterator<Item = Route> {
    let readiness = ["POST nodes/node-1/ready", "POST nodes/node-1/not-ready"];
    let controls = STEERING.into_iter().chain(readiness).map(|control| control.split_once(' ').unwrap());
    controls.map(|(method, control)| Route { method, path: format!("/kubeloom/v1/{control}"), open: OpenTo::Nobody })
}

/// One for each verb of a resource or subresource, as discovery describes it.
fn resource_routes(version: &str, resource: &Value) -> Vec<Route> {
    let name = resource["name"].text();
    let scope = if resource["namespaced"] == true { "/namespaces/default" } else { "" };
    let (collection, item) = match name.split_once('/') {
        Some((plural, part)) => (format!("{plural}/default/{part}"), format!("{plural}/default/{part}")),
        None => (name.to_owned(), format!("{name}/default")),
    };
    let (collection, item) = (format!("{version}{scope}/{collection}"), format!("{version}{scope}/{item}"));
    let targets = resource["verbs"].items().iter().flat_map(|verb| match verb.text() {
        "get" => vec![("GET", item.clone())],
        "list" => vec![("GET", collection.clone()), ("GET", format!("{version}/{name}"))],
        "watch" => vec![("GET", format!("{collection}?watch=true")), ("GET", format!("{version}/watch/{name}"))],
        "create" => vec![("POST", collection.clone())],
        "update" => vec![("PUT", item.clone())],
        "patch" => vec![("PATCH", item.clone())],
        "delete" => vec![("DELETE", item.clone())],
        "deletecollection" => vec![("DELETE", collection.clone())],
        other => panic!("{name} has the unknown verb {other}"),
    });
    let open = if name.starts_with("selfsubject") { OpenTo::Accounts } else { OpenTo::Nobody };
    targets.map(|(method, path)| Route { method, path, open }).collect()
}

async fn all_routes(cluster: &Harness) -> Vec<Route> {
    let mut routes: Vec<_> = steering_routes().collect();
    let mut paths = vec![("/", OpenTo::Nobody), ("/readyz/ping", OpenTo::Nobody), ("/metrics", OpenTo::Nobody)];
    let index = cluster.get("/").await.ok();
    for path in index["paths"].items().iter().map(Value::text).filter(|path| *path != "/metrics") {
        let is_public = ["/healthz", "/livez", "/readyz", "/version"].contains(&path);
        paths.push((path, if is_public { OpenTo::All } else { OpenTo::Accounts }));
        let document = cluster.get(path).await.ok();
        routes.extend(document["resources"].items().iter().flat_map(|resource| resource_routes(path, resource)));
    }
    paths.extend([("/apis/apps", OpenTo::Accounts), ("/openapi/v3/apis/a.test/v1", OpenTo::Accounts)]);
    for (path, open) in paths {
        routes.push(Route { method: "GET", path: path.into(), open });
        routes.push(Route { method: "POST", path: path.into(), open: OpenTo::Nobody });
    }
    routes
}

struct Visitor {
    connection: SendRequest<String>,
    token: Option<String>,
}

impl Visitor {
    async fn new(endpoint: &Endpoint, credentials: &Value) -> Self {
        let (connection, driver) = http1::handshake(connect(endpoint, "http/1.1", credentials).await).await.unwrap();
        tokio::spawn(driver);
        Self { connection, token: credentials["token"].as_str().map(|token| format!("Bearer {token}")) }
    }

    async fn ask(&mut self, method: &str, path: &str) -> (u16, Value) {
        let request = Request::builder().method(method).uri(path);
        let request = self.token.iter().fold(request, |request, token| request.header("authorization", token));
        self.connection.ready().await.unwrap();
        let response = self.connection.send_request(request.body(String::new()).unwrap()).await.unwrap();
        let code = response.status().as_u16();
        assert!(code >= 400 || !path.contains("watch"), "{path} is open");
        (code, serde_json::from_slice(&response.collect().await.unwrap().to_bytes()).unwrap_or_default())
    }
}

/// Makes an account, and gives its credentials.
async fn account(cluster: &Harness, name: &str, seconds: u64) -> Value {
    cluster.post(ACCOUNTS, json!({"metadata": {"name": name}})).await.ok();
    let request = json!({"spec": {"expirationSeconds": seconds}});
    json!({"token": cluster.post(&format!("{ACCOUNTS}/{name}/token"), request).await.ok()["status"]["token"]})
}

async fn bind(cluster: &Harness, account: &str, role: &str) {
    let (role, subject) = (
        json!({"kind": "ClusterRole", "name": role}),
        json!({"kind": "ServiceAccount", "namespace": "default", "name": account}),
    );
    let binding = json!({"metadata": {"generateName": "test-"}, "roleRef": role, "subjects": [subject]});
    cluster.post(&format!("{RBAC}/clusterrolebindings"), binding).await.ok();
}

async fn start() -> (Harness, Endpoint, Vec<Route>) {
    let cluster = crate::custom::cluster_with(crate::custom::sized()).await;
    let (endpoint, routes) = (cluster.cluster.listen(0).await.unwrap(), all_routes(&cluster).await);
    for part in ["/probes/default/scale", "/pods/default/exec", "/serviceaccounts/default/token", "/secrets"] {
        assert!(routes.iter().any(|route| route.path.ends_with(part)), "{part}");
    }
    (cluster, endpoint, routes)
}

#[tokio::test]
async fn a_bad_credential_opens_nothing() {
    let ((cluster, endpoint, routes), other) = (start().await, Harness::start().await);
    let (expired, deleted) = (account(&cluster, "expired", 600).await, account(&cluster, "deleted", 7200).await);
    for (name, credentials) in [("expired", &expired), ("deleted", &deleted)] {
        bind(&cluster, name, "cluster-admin").await;
        assert_eq!(Visitor::new(&endpoint, credentials).await.ask("GET", ACCOUNTS).await.0, 200);
    }
    cluster.advance(3600).await;
    cluster.delete(&format!("{ACCOUNTS}/deleted")).await.ok();
    let foreign = credentials(&other.cluster.listen(0).await.unwrap().kubeconfig());
    let refusal = json!({
        "kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure",
        "message": "Unauthorized", "reason": "Unauthorized", "code": 401,
    });
    for (name, credentials) in
        [("bad", json!({"token": "bad"})), ("expired", expired), ("deleted", deleted), ("foreign", foreign)]
    {
        let mut visitor = Visitor::new(&endpoint, &credentials).await;
        for route in &routes {
            assert_eq!(visitor.ask(route.method, &route.path).await, (401, refusal.clone()), "{name}: {route:?}");
        }
    }
}

#[tokio::test]
async fn without_rights_only_what_upstream_leaves_open_is_open() {
    let (cluster, endpoint, routes) = start().await;
    let visitors = [
        ("system:anonymous", json!({}), OpenTo::All),
        ("system:serviceaccount:default:idle", account(&cluster, "idle", 600).await, OpenTo::Accounts),
    ];
    for (user, credentials, reach) in visitors {
        let (mut visitor, refusal) = (Visitor::new(&endpoint, &credentials).await, format!("User {user:?} cannot "));
        for route in &routes {
            let (code, answer) = visitor.ask(route.method, &route.path).await;
            if route.open <= reach {
                // The reviews of oneself are sent with no body.
                assert_eq!(code, if route.method == "GET" { 200 } else { 400 }, "{user}: {route:?}: {answer}");
            } else {
                assert_eq!((code, answer["reason"].text()), (403, "Forbidden"), "{user}: {route:?}");
                assert!(answer["message"].text().contains(&refusal), "{route:?}: {answer}");
            }
        }
    }
}

#[tokio::test]
async fn only_an_administrator_steers() {
    let cluster = Harness::with_nodes(1).await;
    let rules = json!([
        {"nonResourceURLs": ["*"], "verbs": ["*"]},
        {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]},
    ]);
    cluster.post(&format!("{RBAC}/clusterroles"), json!({"metadata": {"name": "monitor"}, "rules": rules})).await.ok();
    let endpoint = cluster.cluster.listen(0).await.unwrap();
    let mut visitor = Visitor::new(&endpoint, &account(&cluster, "ann", 86_400).await).await;
    for (role, may_steer) in [("monitor", false), ("admin", false), ("cluster-admin", true)] {
        bind(&cluster, "ann", role).await;
        for route in steering_routes() {
            let (code, answer) = visitor.ask(route.method, &route.path).await;
            assert_eq!(code != 403, may_steer, "{role}: {route:?}: {answer}");
            assert!(code != 401 && !answer["message"].text().contains("no control"), "{route:?}: {answer}");
        }
    }
}

#[tokio::test]
async fn a_taken_name_says_whether_its_holder_is_being_deleted() {
    const MAPS: &str = "/api/v1/namespaces/default/configmaps";
    let (cluster, held) = (Harness::start().await, json!({"metadata": {"name": "a", "finalizers": ["a.test/hold"]}}));
    cluster.post(MAPS, held.clone()).await.ok();
    assert_eq!(cluster.post(MAPS, held.clone()).await.refused(409), r#"configmaps "a" already exists"#);

    cluster.delete(&format!("{MAPS}/a")).await.ok();
    let message = r#"object is being deleted: configmaps "a" already exists"#;
    assert_eq!(cluster.post(MAPS, held.clone()).await.refused(409), message);
    assert_eq!(cluster.post(&format!("{MAPS}?dryRun=All"), held).await.refused(409), message);
    let prefixed = cluster.post(MAPS, json!({"metadata": {"name": "a", "generateName": "a-"}})).await;
    assert_eq!(
        (prefixed.body["reason"].text(), prefixed.body["details"]["retryAfterSeconds"].int()),
        ("AlreadyExists", 1)
    );
    assert_eq!(
        prefixed.refused(409),
        format!("{message}, the server was not able to generate a unique name for the object")
    );
}
