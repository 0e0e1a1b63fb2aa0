//! Certificates and tokens, each of which is a commit after that of the object which asks for it.

use base64::prelude::{BASE64_STANDARD, Engine};
use kubeloom_api::value::{Value, json};
use rcgen::{CertificateParams, DnType, KeyPair};

use super::manifests::named;
use super::step::{advance, create, delete, patch};
use super::{Folder, play, play_on};

const REQUESTS: &str = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
const ACCOUNTS: &str = "/api/v1/namespaces/default/serviceaccounts";
const SECRETS: &str = "/api/v1/namespaces/default/secrets";

fn node_request(name: &str, signer: &str) -> Value {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, "system:node:a");
    params.distinguished_name.push(DnType::OrganizationName, "system:nodes");
    let request = params.serialize_request(&KeyPair::generate().unwrap()).unwrap().pem().unwrap();
    let usages = ["digital signature", "client auth"];
    named(name, json!({"signerName": signer, "usages": usages, "request": BASE64_STANDARD.encode(request)}))
}

#[tokio::test]
async fn requests_are_approved_signed_failed_and_cleaned_up() {
    let approval = json!({"status": {"conditions": [{"type": "Approved", "status": "True", "reason": "ByHand"}]}});
    let steps = [
        create(REQUESTS, node_request("client", "kubernetes.io/kube-apiserver-client-kubelet")),
        create(REQUESTS, node_request("serving", "kubernetes.io/kubelet-serving")),
        patch(REQUESTS, "serving/approval", approval),
        advance(3600),
    ];
    // Admission asks whether the controller may approve and sign, so the default roles have to stay.
    let [.., decided, cleaned] = play_on(Folder::of_new_cluster(0).await, &[], steps).await;
    let all = "certificatesigningrequests.";
    assert_eq!(decided.conditions(all), ["Approved AutoApproved", "Approved ByHand", "Failed SignerValidationFailure"]);
    assert_eq!(decided.each(all, "status.certificate"), json!(["<issued>", null]));
    assert!(cleaned.all(all).is_empty());
}

#[tokio::test]
async fn a_token_secret_is_filled_and_goes_with_its_account() {
    let secret = |name, account| {
        let metadata = json!({"name": name, "annotations": {"kubernetes.io/service-account.name": account}});
        create(SECRETS, json!({"metadata": metadata, "type": "kubernetes.io/service-account-token"}))
    };
    let set_up = [create(ACCOUNTS, json!({"metadata": {"name": "robot"}}))];
    let steps = [secret("own", "robot"), secret("stray", "nobody"), delete(ACCOUNTS, "robot")];
    let tokens = play(&set_up, steps).await.map(|state| state.each("secrets/", "data.token"));
    assert_eq!(tokens, [json!(["<issued>"]), json!(["<issued>"]), json!([])]);
}
