//! `serviceaccounts/NAME/token`.

use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::ownership::Managers;
use kubeloom_api::status::{FieldError, Problem, Qualified, Status};
use kubeloom_api::time::{after, stamp};
use kubeloom_api::user::User;
use kubeloom_api::value::{Value, json};
use kubeloom_kinds::resources::{NODES, PODS, SECRETS};
use kubeloom_store::{Key, Object, Store};

use super::{Call, Reader};
use crate::admission::Operation;
use crate::auth::Keys;
use crate::auth::token::{Bound, Claims, Reference};

const KIND: Qualified<'_> = Qualified { name: "TokenRequest", group: "authentication.k8s.io" };
const DEFAULT_SECONDS: i64 = 3600;
const FEWEST_SECONDS: i64 = 600;
const MOST_SECONDS: i64 = 1 << 32;
/// What a pod's projected volume asks for. Upstream signs that token for a year, for clients that never read it again.
const PROJECTED_SECONDS: i64 = 3607;
const EXTENDED_SECONDS: i64 = 365 * 24 * 3600;

/// Answers a decoded TokenRequest for `account`.
pub async fn request_token(call: &Call<'_>, keys: &Keys, account: &str, mut request: Value) -> Result<Value, Status> {
    call.place(&mut request)?;
    request.field("spec").set_default("expirationSeconds", DEFAULT_SECONDS);
    let attempt = call.attempt(Operation::Create, account, None);
    attempt.mutate(&mut request, Managers::default()).await?;
    let metadata = request.field("metadata");
    if !metadata["name"].is_blank() && metadata["name"] != account {
        let why = "must match the service account name if specified";
        let error = FieldError::new("metadata.name", Problem::Invalid(metadata["name"].to_string()), why);
        return Err(Status::invalid(KIND, account, &[error]));
    }
    let account = call.get(account)?;
    let now = call.registry.clock.now();
    metadata.set("name", account.name());
    metadata.set("uid", account.uid.as_str());
    metadata.set("creationTimestamp", stamp(now));

    let spec = request.field("spec");
    if spec["audiences"].is_blank() {
        spec.set("audiences", keys.issuer.audiences.clone());
    }
    let asked = lifetime(spec["expirationSeconds"].int())?;
    let limit = keys.issuer.max_expiration.and_then(|limit| limit.as_secs().try_into().ok()).unwrap_or(MOST_SECONDS);
    let seconds = asked.min(limit);
    if seconds < asked {
        call.warn(format!("requested expiration of {asked} seconds shortened to {seconds} seconds"));
    }
    let audiences: Vec<String> = spec["audiences"].items().iter().map(|audience| audience.text().into()).collect();
    attempt.check(&request).await?;
    request.field("spec").set("expirationSeconds", seconds);
    let (mut bound, expiry) =
        (bind(call, &account, request.field("spec").field("boundObjectRef"))?, after(now, seconds));
    let is_for_the_server = audiences.iter().all(|audience| keys.issuer.audiences.contains(audience));
    let is_extended = seconds == PROJECTED_SECONDS && bound.pod.is_some() && is_for_the_server;
    bound.warnafter = is_extended.then(|| expiry.as_second());
    let token = issue(keys, audiences, bound, now, if is_extended { after(now, EXTENDED_SECONDS) } else { expiry })?;
    request.set("status", json!({"token": token, "expirationTimestamp": stamp(expiry)}));
    Ok(request)
}

/// A token for `account` that lasts as long as `pod` does, since nothing would renew it.
pub fn pod_token(reader: &Reader, keys: &Keys, account: &Object, pod: &Value) -> Result<String, Status> {
    let [name, uid] = ["name", "uid"].map(|field| pod["metadata"][field].text().to_owned());
    let bound = Bound {
        namespace: account.namespace().into(),
        node: node_of(&reader.0.store, &pod["spec"]),
        pod: Some(Reference { name, uid }),
        serviceaccount: account.into(),
        ..Bound::default()
    };
    let now = reader.now();
    issue(keys, keys.issuer.audiences.clone(), bound, now, after(now, MOST_SECONDS))
}

fn issue(keys: &Keys, aud: Vec<String>, bound: Bound, now: Timestamp, expiry: Timestamp) -> Result<String, Status> {
    let claims = Claims {
        aud,
        exp: Some(expiry.as_second()),
        iat: now.as_second(),
        iss: keys.issuer.name.clone(),
        jti: uuid::Uuid::new_v4().to_string(),
        nbf: now.as_second(),
        sub: User::service_account(&bound.namespace, &bound.serviceaccount.name).name,
        bound,
    };
    keys.issuer.sign(&claims).map_err(Status::internal)
}

fn node_of(store: &Store, pod_spec: &Value) -> Option<Reference> {
    let name = pod_spec["nodeName"].as_str()?;
    let uid = store.get(NODES, &Key::new("", name)).map(|node| node.uid.to_string());
    Some(Reference { name: name.into(), uid: uid.unwrap_or_default() })
}

fn lifetime(seconds: i64) -> Result<i64, Status> {
    let why = match seconds {
        FEWEST_SECONDS..=MOST_SECONDS => return Ok(seconds),
        ..FEWEST_SECONDS => "may not specify a duration less than 10 minutes",
        _ => "may not specify a duration larger than 2^32 seconds",
    };
    let error = FieldError::new("spec.expirationSeconds", Problem::Invalid(seconds.to_string()), why);
    Err(Status::invalid(KIND, "", &[error]))
}

/// Ties a token to its account and to the pod, secret or node that `target` names, if any.
fn bind(call: &Call<'_>, account: &Object, target: &Value) -> Result<Bound, Status> {
    let mut bound = Bound { namespace: call.namespace.into(), serviceaccount: account.into(), ..Bound::default() };
    if target.is_null() {
        return Ok(bound);
    }
    let [kind, name, uid] = ["kind", "name", "uid"].map(|field| target[field].text());
    let (group, version) = target["apiVersion"].text().split_once('/').unwrap_or(("", target["apiVersion"].text()));
    let (resource, namespace, slot) = match (group, kind) {
        ("", "Pod") => (PODS, call.namespace, &mut bound.pod),
        ("", "Secret") => (SECRETS, call.namespace, &mut bound.secret),
        ("", "Node") => (NODES, "", &mut bound.node),
        _ => {
            let why = format!("cannot bind token to object of type {group}/{version}, Kind={kind}");
            return Err(Status::bad_request(why));
        }
    };
    let store = &call.registry.store;
    let absent = || Status::not_found(Qualified { name: resource, group }, name);
    let object = store.get(resource, &Key::new(namespace, name)).ok_or_else(absent)?;
    *slot = Some(object.as_ref().into());
    if resource == PODS {
        let spec = object.at("spec");
        if spec["serviceAccountName"] != account.name() {
            return Err(Status::bad_request(format!(
                "cannot bind token for serviceaccount {:?} to pod running with different serviceaccount name.",
                account.name()
            )));
        }
        bound.node = node_of(store, &spec);
    }
    if !uid.is_empty() && uid != object.uid {
        let why = format!(
            "the UID in the bound object reference ({uid}) does not match the UID in record. The object might have \
             been deleted and then recreated"
        );
        return Err(Status::conflict(Qualified { name: kind, group }, name, why));
    }
    Ok(bound)
}
