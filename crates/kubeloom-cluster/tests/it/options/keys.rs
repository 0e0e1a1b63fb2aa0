//! The certificates and keys that a cluster is given, and how others verify its tokens.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use kubeloom_api::json::ValueExt;
use kubeloom_cluster::User;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, date_time_ymd};
use ring::signature::{ECDSA_P256_SHA256_FIXED, UnparsedPublicKey};
use serde_json::{Value, json};

use super::{refusal, start};
use crate::harness::Harness;
use crate::tls::{credentials, whoami};

const TOKEN: &str = "/api/v1/namespaces/default/serviceaccounts/default/token";

fn params(name: &str) -> CertificateParams {
    let mut params = CertificateParams::new(["127.0.0.1".into()]).unwrap();
    params.distinguished_name.push(DnType::CommonName, name);
    params.distinguished_name.push(DnType::OrganizationName, "system:masters");
    params
}

fn trusted_params(name: &str) -> CertificateParams {
    let mut params = params(name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params
}

fn authority(name: &str) -> CertifiedIssuer<'static, KeyPair> {
    CertifiedIssuer::self_signed(trusted_params(name), KeyPair::generate().unwrap()).unwrap()
}

fn login(certificate: &str, key: &KeyPair) -> Value {
    let [certificate, key] = [certificate, &key.serialize_pem()].map(|pem| BASE64_STANDARD.encode(pem));
    json!({"client-certificate-data": certificate, "client-key-data": key})
}

fn part(token: &str, index: usize) -> Value {
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(index).unwrap()).unwrap()).unwrap()
}

async fn token(api: &Harness, spec: Value) -> String {
    api.post(TOKEN, json!({"spec": spec})).await.ok()["status"]["token"].text().into()
}

async fn review(api: &Harness, token: &str) -> Value {
    api.post("/apis/authentication.k8s.io/v1/tokenreviews", json!({"spec": {"token": token}})).await.ok()["status"]
        .take()
}

#[tokio::test]
async fn it_serves_the_given_certificate_and_trusts_the_given_authorities() {
    let (trusted, own_user, stranger) = (authority("trusted"), authority("self-signed"), authority("stranger"));
    let mut lapsed = trusted_params("lapsed");
    lapsed.not_after = date_time_ymd(2001, 1, 1);
    let mut server_only = params("server");
    server_only.extended_key_usages = vec![rcgen::ExtendedKeyUsagePurpose::ServerAuth];
    let [lapsed, no_authority, server_only] = [lapsed, params("leaf"), server_only]
        .map(|it| CertifiedIssuer::self_signed(it, KeyPair::generate().unwrap()).unwrap());
    let bundle = [&trusted, &own_user, &lapsed, &no_authority, &server_only].map(|it| it.pem()).concat();
    let key = KeyPair::generate().unwrap();
    let serving = params("server").self_signed(&key).unwrap().pem();
    let api = start(|options| {
        options.tls_certificate = Some((serving.replace('\n', "\r\n"), key.serialize_pem()));
        options.client_ca = Some(trusted.key().serialize_pem() + &bundle + "priv: 00:01");
        options.static_tokens = vec![("secret".into(), User::new("sam", ["ops"]))];
        options.anonymous_auth = false;
    });
    let api = api.await.unwrap();
    // The client below trusts only the first certificate of the kubeconfig, which has to be the one that was given.
    let endpoint = api.cluster.listen(0).await.unwrap();
    let root = api.get("/api/v1/namespaces/default/configmaps/kube-root-ca.crt").await.ok();
    assert!(root["data"]["ca.crt"].text().starts_with(&serving));

    let signed = |params: CertificateParams, by| login(&params.signed_by(&key, by).unwrap().pem(), &key);
    let lasting = |from, until| {
        let mut params = params("ann");
        (params.not_before, params.not_after) = (date_time_ymd(from, 1, 1), date_time_ymd(until, 1, 1));
        params
    };
    for (credentials, user) in [
        (signed(params("ann"), &trusted), Some("ann")),
        (login(&own_user.pem(), own_user.key()), Some("self-signed")),
        (credentials(&endpoint.kubeconfig_for(&User::named("bob")).unwrap()), Some("bob")),
        (json!({"token": "secret"}), Some("sam")),
        (signed(params("ann"), &stranger), None),
        (signed(params("ann"), &lapsed), None),
        (signed(params("ann"), &no_authority), None),
        (signed(lasting(2000, 2001), &trusted), None),
        (signed(lasting(3000, 3001), &trusted), None),
        (login(&server_only.pem(), server_only.key()), None),
        (json!({}), None),
    ] {
        let (code, answer) = whoami(&endpoint, "h2", &credentials).await;
        assert_eq!((code, answer["status"]["userInfo"]["username"].as_str()), (user.map_or(401, |_| 201), user));
    }
    let published = api.get("/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication").await.ok();
    assert_eq!(published["data"]["client-ca-file"], bundle);
}

#[tokio::test]
async fn a_token_verifies_against_the_published_key() {
    let api = Harness::start().await;
    let token = token(&api, json!({})).await;
    let account = api.as_user(User::service_account("default", "default"));
    let discovery = account.send("GET", "/.well-known/openid-configuration", &[("host", "127.0.0.1:1")], "").await.ok();
    let expected = json!({
        "issuer": part(&token, 1)["iss"],
        "jwks_uri": "https://127.0.0.1:1/openid/v1/jwks",
        "response_types_supported": ["id_token"],
        "subject_types_supported": ["public"],
        "id_token_signing_alg_values_supported": ["ES256"],
    });
    assert_eq!(discovery, expected);

    let answer = account.get("/openid/v1/jwks").await;
    assert_eq!(answer.headers["content-type"], "application/jwk-set+json");
    let key = answer.ok()["keys"][0].take();
    assert_eq!(part(&token, 0), json!({"alg": "ES256", "kid": key["kid"]}));
    let decode = |text: &str| BASE64_URL_SAFE_NO_PAD.decode(text).unwrap();
    let (point, (signed, signature)) =
        ([vec![4], decode(key["x"].text()), decode(key["y"].text())].concat(), token.rsplit_once('.').unwrap());
    UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, point).verify(signed.as_bytes(), &decode(signature)).unwrap();
    account.send("GET", "/openid/v1/jwks", &[("accept", "application/json")], "").await.refused(406);
    api.as_user(User::anonymous()).get("/openid/v1/jwks").await.refused(403);
}

#[tokio::test]
async fn tokens_follow_the_given_key_issuer_and_limit() {
    let (key, other) = (KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384).unwrap(), KeyPair::generate().unwrap());
    let verifying_with = async |verifier: &KeyPair| {
        let api = start(|options| {
            options.service_account_signing_key = Some(key.serialize_pem());
            options.service_account_keys = vec![verifier.public_key_pem()];
            options.service_account_issuers = vec!["plain".into()];
            options.service_account_max_token_expiration = Some(Duration::from_secs(7200));
        });
        api.await.unwrap()
    };
    let api = verifying_with(&key).await;
    let issued = token(&api, json!({"expirationSeconds": 36000})).await;
    let claims = part(&issued, 1);
    assert_eq!([&part(&issued, 0)["alg"], &claims["iss"], &claims["aud"][0]], ["ES384", "plain", "plain"]);
    assert_eq!(claims["exp"].int() - claims["iat"].int(), 7200);
    assert_eq!(review(&api, &issued).await["audiences"], json!(["plain"]));
    assert_eq!(api.get("/openid/v1/jwks").await.code, 404);

    let api = verifying_with(&other).await;
    let refused = review(&api, &token(&api, json!({})).await).await;
    assert_eq!(refused["error"], "[invalid bearer token, invalid signature, no keys found]");
}

#[tokio::test]
async fn the_token_of_a_projected_volume_is_signed_for_a_year() {
    let api = Harness::start().await;
    let pod = json!({"metadata": {"name": "p"}, "spec": {"containers": [{"name": "c", "image": "x"}]}});
    api.post("/api/v1/namespaces/default/pods", pod).await.ok();
    let spec = json!({"expirationSeconds": 3607, "boundObjectRef": {"apiVersion": "v1", "kind": "Pod", "name": "p"}});
    let claims = part(&token(&api, spec).await, 1);
    let after_issue =
        [&claims["exp"], &claims["kubernetes.io"]["warnafter"]].map(|time| time.int() - claims["iat"].int());
    assert_eq!(after_issue, [31_536_000, 3607]);
}

#[tokio::test]
async fn a_key_that_cannot_be_used_is_named() {
    let (certificate, key) = (authority("a").pem(), KeyPair::generate().unwrap().serialize_pem());
    let said = refusal(|options| options.tls_certificate = Some((certificate.clone(), key.clone()))).await;
    assert_eq!(said, "cannot use the serving certificate and its key: the key is not that of the first certificate");
    let said = refusal(|options| options.client_ca = Some(key)).await;
    assert_eq!(said, "cannot use the client CA: there is no certificate in PEM");
    let said = refusal(|options| options.service_account_signing_key = Some(certificate)).await;
    assert_eq!(said, "cannot use the service account signing key: there is no unencrypted private key in PEM");
}
