//! Issued certificates against the cluster's clock and its restarts, which no recording from upstream can show.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Request;
use hyper::client::conn::http2;
use hyper_util::rt::TokioExecutor;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_cluster::Cluster;
use rcgen::{CertificateParams, DnType, DnValue, KeyPair};
use serde_json::{Value, json};

use crate::harness::{Answer, Harness, names};
use crate::tls::{connect, whoami};

const REQUESTS: &str = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
const CLIENT: &str = "kubernetes.io/kube-apiserver-client";
const HOUR: u64 = 3600;
const YEAR: u64 = 365 * 24 * HOUR;

/// Asks for a certificate as `name`, and gives the answer and the private key.
async fn ask_in(api: &Harness, name: &str, group: DnValue, signer: &str, seconds: Option<u64>) -> (Answer, String) {
    let (mut params, key) = (CertificateParams::default(), KeyPair::generate().unwrap());
    params.distinguished_name.push(DnType::CommonName, name);
    params.distinguished_name.push(DnType::OrganizationName, group);
    let request = BASE64_STANDARD.encode(params.serialize_request(&key).unwrap().pem().unwrap());
    let spec =
        json!({"signerName": signer, "usages": ["client auth"], "request": request, "expirationSeconds": seconds});
    (api.post(REQUESTS, json!({"metadata": {"name": name}, "spec": spec})).await, key.serialize_pem())
}

async fn ask(api: &Harness, name: &str, signer: &str, seconds: Option<u64>) -> String {
    let (answer, key) = ask_in(api, name, "dev".into(), signer, seconds).await;
    assert!(answer.warnings().is_empty());
    answer.ok();
    key
}

async fn decide(api: &Harness, name: &str, verdict: &str) {
    let status = json!({"conditions": [{"type": verdict, "status": "True"}]});
    api.patch(&format!("{REQUESTS}/{name}/approval"), json!({"status": status})).await.ok();
    api.settle().await;
}

/// The `user` of a kubeconfig.
async fn obtain(api: &Harness, name: &str, seconds: Option<u64>) -> Value {
    let key = ask(api, name, CLIENT, seconds).await;
    decide(api, name, "Approved").await;
    let issued = api.get(&format!("{REQUESTS}/{name}")).await.ok();
    json!({"client-certificate-data": issued["status"]["certificate"], "client-key-data": BASE64_STANDARD.encode(key)})
}

#[tokio::test]
async fn a_certificate_lasts_its_time_on_the_clusters_clock_whatever_the_machines_shows() {
    for start in ["1970-01-01T00:00:00Z", "2001-01-01T00:00:00Z", "2049-12-31T23:55:00Z", "2300-01-01T00:00:00Z"] {
        let start: Timestamp = start.parse().unwrap();
        let api = Harness::of(Cluster::builder().manual_clock_at(start).start().await.unwrap());
        let endpoint = api.cluster.listen(0).await.unwrap();
        for (name, asked, lasts) in [("a", Some(600), 600), ("b", None, YEAR - 300), ("c", Some(2 * YEAR), YEAR - 300)]
        {
            let credentials = obtain(&api, name, asked).await;
            let stream = connect(&endpoint, "h2", &credentials).await;
            let (mut open, connection) = http2::handshake(TokioExecutor::new(), stream).await.unwrap();
            tokio::spawn(connection);
            for (seconds, code) in [(0, 200), (lasts, 200), (1, 401)] {
                api.advance(seconds).await;
                let request = Request::get(format!("{}/api", endpoint.url())).body(String::new()).unwrap();
                assert_eq!(open.send_request(request).await.unwrap().status(), code, "{start}, {name}, {seconds}");
            }
            assert_eq!(whoami(&endpoint, "http/1.1", &credentials).await.0, 401, "{start}, {name}");
        }
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_certificate_logs_in_after_a_restart_but_not_to_another_cluster() {
    let folder = tempfile::tempdir().unwrap();
    let start = async || Harness::of(Cluster::builder().data_dir(folder.path()).start().await.unwrap());
    let credentials = obtain(&start().await, "ann", None).await;

    let (again, other) = (start().await, Cluster::start().await.unwrap());
    let (_, review) = whoami(&again.cluster.listen(0).await.unwrap(), "h2", &credentials).await;
    assert_eq!(review["status"]["userInfo"]["username"], "ann", "{review}");
    assert_eq!(review["status"]["userInfo"]["groups"], json!(["dev", "system:authenticated"]));
    assert_eq!(whoami(&other.listen(0).await.unwrap(), "h2", &credentials).await.0, 401);
}

#[tokio::test]
async fn no_encoding_of_the_masters_group_gets_past_admission() {
    let (api, masters) = (Harness::start().await, "system:masters");
    let encodings = [
        DnValue::Utf8String(masters.into()),
        DnValue::BmpString(masters.try_into().unwrap()),
        DnValue::TeletexString(masters.try_into().unwrap()),
    ];
    for group in encodings {
        let refusal = ask_in(&api, "ann", group, CLIENT, None).await.0.refused(403);
        assert!(refusal.ends_with("system:masters group is not allowed"), "{refusal}");
    }
}

#[tokio::test]
async fn old_requests_are_deleted_unless_they_wait_for_their_signer() {
    let api = Harness::start().await;
    for (name, signer, seconds, verdict) in [
        ("brief", CLIENT, Some(600), "Approved"),
        ("denied", CLIENT, None, "Denied"),
        ("failed", "kubernetes.io/kubelet-serving", None, "Approved"),
        ("issued", CLIENT, None, "Approved"),
        ("waiting", "example.com/signer", None, "Approved"),
    ] {
        ask(&api, name, signer, seconds).await;
        decide(&api, name, verdict).await;
    }
    ask(&api, "pending", CLIENT, None).await;
    let mut age = 0;
    for (deadline, going) in [(600, "brief"), (HOUR, "denied failed issued"), (24 * HOUR, "pending")] {
        api.advance(deadline - 1 - age).await;
        let before = api.list(REQUESTS).await;
        api.advance(1).await;
        let after = api.list(REQUESTS).await;
        let gone: Vec<_> =
            before.iter().filter(|it| !after.contains(it)).map(|it| it["metadata"]["name"].text()).collect();
        assert_eq!(gone.join(" "), going);
        age = deadline;
    }
    api.advance(YEAR).await;
    assert_eq!(names(&api.list(REQUESTS).await), ["waiting"]);
}

#[tokio::test]
async fn an_approval_from_a_clock_that_is_behind_does_not_lose_the_certificate() {
    let api = Harness::start().await;
    ask(&api, "ann", CLIENT, None).await;
    api.advance(2 * HOUR).await;
    let approval = json!({"type": "Approved", "status": "True", "lastUpdateTime": "2001-01-01T00:00:00Z"});
    api.patch(&format!("{REQUESTS}/ann/approval"), json!({"status": {"conditions": [approval]}})).await.ok();
    api.advance(HOUR - 1).await;
    assert!(api.get(&format!("{REQUESTS}/ann")).await.ok()["status"]["certificate"].is_string());
    api.advance(1).await;
    assert!(api.list(REQUESTS).await.is_empty());
}
