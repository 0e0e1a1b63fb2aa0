//! The AdmissionReview exchange with one webhook.

use std::collections::HashMap;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubeloom_api::decode::decode;
use kubeloom_api::go::spell_kind;
use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::Type;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::value::{Map, Value, json};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::configuration::Hook;
use crate::admission::Attributes;
use crate::admission::evaluation::FailurePolicy;
use crate::webhook::{Answer, Webhooks};

/// Warnings travel in headers, which clients read only so many of.
const MOST_WARNINGS: usize = 50;

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Mutating,
    Validating,
}

/// A webhook's consent, with the JSON Patch that it asks for, which may be empty.
#[derive(Default)]
pub struct Allowed {
    pub patch: Value,
    /// The object as it was sent, which the patch is for.
    pub object: Value,
}

/// As in Go, null stands for an absent field.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Response {
    uid: Option<String>,
    allowed: Option<bool>,
    #[serde(deserialize_with = "status")]
    status: Value,
    #[serde(deserialize_with = "bytes")]
    patch: Vec<u8>,
    patch_type: Option<String>,
    warnings: Option<Vec<Option<String>>>,
    /// Read only for its type, which can fail the call.
    #[serde(rename = "auditAnnotations")]
    _audit_annotations: Option<HashMap<String, Option<String>>>,
}

fn status<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
    decoded(deserializer, &Type::of_kind("v1", "Status").unwrap_or(Type::Any))
}

/// Go also takes a list of numbers, which is what `kube` sends.
fn bytes<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    STANDARD.decode(decoded(deserializer, &Type::Bytes)?.text()).map_err(D::Error::custom)
}

fn decoded<'de, D: Deserializer<'de>>(deserializer: D, ty: &Type) -> Result<Value, D::Error> {
    let mut value = Value::deserialize(deserializer)?;
    decode(&mut value, ty).map_err(D::Error::custom)?;
    Ok(value)
}

/// Asks `hook`. A call that fails is a refusal or a consent, as its failure policy says.
pub async fn call(
    client: &Webhooks,
    hook: &Hook,
    stage: Stage,
    request: Value,
    attributes: &Attributes<'_>,
) -> Result<Allowed, Status> {
    match exchange(client, hook, stage, request, attributes).await {
        Ok(verdict) => verdict,
        Err(_) if hook.failure_policy == FailurePolicy::Ignore => Ok(Allowed::default()),
        Err(why) => Err(Status::internal(format_args!("failed calling webhook {:?}: {why}", hook.name))),
    }
}

/// The webhook's verdict, or why there is none.
async fn exchange(
    client: &Webhooks,
    hook: &Hook,
    stage: Stage,
    mut request: Value,
    attributes: &Attributes<'_>,
) -> Result<Result<Allowed, Status>, String> {
    let known = hook.admission_review_versions.iter().find(|version| matches!(version.as_str(), "v1" | "v1beta1"));
    let version = known.ok_or("webhook does not accept known AdmissionReview versions (v1, v1beta1)")?;
    request.set("uid", uuid::Uuid::new_v4().to_string());
    let mut review = json!({"kind": "AdmissionReview", "apiVersion": format!("admission.k8s.io/{version}")});
    review.set("request", request);

    let answer = client.post(&hook.client_config, &review, Duration::from_secs(hook.timeout_seconds)).await;
    let answer = match answer.map_err(|why| format!("failed to call webhook: {why}"))? {
        Answer::Review(answer) => answer,
        Answer::Simulated { service, pod, denial: message } => {
            attributes.warnings.add(format!(
                "kubeloom did not call the webhook {:?}: the pod {pod} behind Service {service} is simulated; to call \
                 it, run it yourself and give its port with --route {service}=PORT",
                hook.name
            ));
            return Ok(message.map_or(Ok(Allowed::default()), |it| Err(denial(hook, json!({"message": it})))));
        }
    };
    let response = Option::<Response>::deserialize(&answer["response"])
        .map_err(|error| format!("failed to call webhook: json: cannot unmarshal the response: {error}"))?;
    let response = verified(response, &answer, &review, stage)
        .map_err(|why| format!("received invalid webhook response: {why}"))?;
    let warnings = response.warnings.into_iter().flatten().flatten().filter(|text| !text.is_empty());
    warnings.take(MOST_WARNINGS).for_each(|text| attributes.warnings.add(text));
    if response.allowed != Some(true) {
        return Ok(Err(denial(hook, response.status)));
    }
    if stage == Stage::Validating || response.patch.is_empty() {
        return Ok(Ok(Allowed::default()));
    }
    let operations = serde_json::from_slice::<Option<Vec<Map>>>(&response.patch);
    let patch = operations.map_err(|why| format!("received undecodable patch in webhook response: {why}"))?.into();
    Ok(Ok(Allowed { patch, object: review.field("request").field("object").take() }))
}

fn verified(response: Option<Response>, answer: &Value, review: &Value, stage: Stage) -> Result<Response, String> {
    let response = response.ok_or("webhook response was absent")?;
    // The older version asks no more of an answer.
    if review["apiVersion"] != "admission.k8s.io/v1" {
        return Ok(response);
    }
    let (sent, got) = (review["request"]["uid"].text(), response.uid.as_deref().unwrap_or_default());
    if sent != got {
        return Err(format!("expected response.uid={sent:?}, got {got:?}"));
    }
    if answer["apiVersion"] != review["apiVersion"] || answer["kind"] != review["kind"] {
        return Err(format!("expected webhook response of {}, got {}", spell_kind(review), spell_kind(answer)));
    }
    Err(match (stage, !response.patch.is_empty(), response.patch_type.as_deref()) {
        (_, false, None) | (Stage::Mutating, true, Some("JSONPatch")) => return Ok(response),
        (Stage::Mutating, true, None) => "webhook returned response.patch but not response.patchType".into(),
        (Stage::Mutating, false, Some(_)) => "webhook returned response.patchType but not response.patch".into(),
        (Stage::Mutating, true, Some(other)) => format!("unsupported patch type {other:?}"),
        (Stage::Validating, true, _) => "validating webhook may not return response.patch".into(),
        (Stage::Validating, false, Some(_)) => "validating webhook may not return response.patchType".into(),
    })
}

/// The webhook's own Status, with the webhook named in its message.
fn denial(hook: &Hook, mut status: Value) -> Status {
    // HTTP has no code of four digits, and one below 400 would tell of a success.
    let code = Some(status["code"].int()).filter(|code| (400..1000).contains(code)).unwrap_or(400);
    status.set("code", code);
    let salvaged = || Status::new(Reason::BadRequest, status["message"].text());
    let mut status = Status::deserialize(&status).unwrap_or_else(|_| salvaged());
    let denied = format!("admission webhook {:?} denied the request", hook.name);
    status.message = match [status.message.as_str(), &status.reason_text()] {
        ["", ""] => format!("{denied} without explanation"),
        ["", why] | [why, _] => format!("{denied}: {why}"),
    };
    status
}
