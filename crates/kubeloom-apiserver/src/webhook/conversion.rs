//! The ConversionReview exchange.

use std::time::Duration;

use kubeloom_api::go::spell_kind;
use kubeloom_api::json::ValueExt;
use kubeloom_api::names::{annotations_fit, label_value, qualified_name};
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::value::{Value, json};
use serde::Deserialize;

use super::{Answer, ClientConfig, Webhooks};

const TIMEOUT: Duration = Duration::from_secs(30);

impl Webhooks {
    /// `objects`, in the version `to`. `webhook` is their CRD's `spec.conversion.webhook`.
    pub(crate) async fn convert(&self, webhook: &Value, objects: Vec<Value>, to: &str) -> Result<Vec<Value>, Status> {
        let Some(first) = objects.first() else { return Ok(objects) };
        let subject = format!("{}, Kind={}", first["apiVersion"].text(), first["kind"].text());
        self.exchange(webhook, objects, to)
            .await
            .map_err(|why| Status::new(Reason::Unknown, format!("conversion webhook for {subject} {why}")))
    }

    async fn exchange(&self, webhook: &Value, objects: Vec<Value>, to: &str) -> Result<Vec<Value>, String> {
        let failed = |why: String| format!("failed: {why}");
        let config = ClientConfig::deserialize(&webhook["clientConfig"]).map_err(|error| failed(error.to_string()))?;
        let versions = webhook["conversionReviewVersions"].items().iter().map(Value::text);
        let version = versions.into_iter().find(|version| matches!(*version, "v1" | "v1beta1")).unwrap_or("v1");
        let mut review = json!({
            "kind": "ConversionReview",
            "apiVersion": format!("apiextensions.k8s.io/{version}"),
            "request": {"uid": uuid::Uuid::new_v4().to_string(), "desiredAPIVersion": to},
        });
        review.field("request").set("objects", objects);
        let answer = match self.post(&config, &review, TIMEOUT).await.map_err(failed)? {
            Answer::Review(answer) => answer,
            Answer::Simulated { service, pod, .. } => {
                return Err(failed(format!(
                    "the pod {pod} behind Service {service} is simulated, and cannot convert to {to}; run the webhook \
                     yourself, and give its port with --route {service}=PORT"
                )));
            }
        };
        let mut converted = converted_in(answer, &review).map_err(failed)?;
        let originals = review["request"]["objects"].items();
        if converted.len() != originals.len() {
            return Err(format!("returned {} objects, expected {}", converted.len(), originals.len()));
        }
        for (index, (object, original)) in converted.iter_mut().zip(originals).enumerate() {
            check_type(object, original, to)
                .map_err(|why| format!("returned invalid object at index {index}: {why}"))?;
            check_identity(object, original).map_err(|why| format!("returned invalid object: {why}"))?;
            restore_metadata(object, original).map_err(|why| format!("returned invalid metadata: {why}"))?;
        }
        Ok(converted)
    }
}

fn converted_in(mut answer: Value, review: &Value) -> Result<Vec<Value>, String> {
    // The older version asks less of an answer.
    let is_strict = review["apiVersion"] == "apiextensions.k8s.io/v1";
    if is_strict && (answer["apiVersion"] != review["apiVersion"] || answer["kind"] != review["kind"]) {
        return Err(format!("expected webhook response of {}, got {}", spell_kind(review), spell_kind(&answer)));
    }
    let mut response = answer.unset("response").filter(Value::is_object).ok_or("no response provided")?;
    let (sent, got) = (review["request"]["uid"].text(), response["uid"].text());
    if is_strict && sent != got {
        return Err(format!("expected response.uid={sent:?}, got {got:?}"));
    }
    match ["status", "message"].map(|field| response["result"][field].text()) {
        ["Success", _] => {}
        [status, ""] => return Err(format!("response.result.status was '{status}', not 'Success'")),
        [_, message] => return Err(message.into()),
    }
    Ok(match response.unset("convertedObjects") {
        Some(Value::Array(objects)) => Vec::from_iter(objects),
        _ => Vec::new(),
    })
}

fn check_type(object: &Value, original: &Value, to: &str) -> Result<(), String> {
    let [version, kind] = ["apiVersion", "kind"].map(|field| object[field].text());
    if version != to {
        return Err(format!("invalid groupVersion (expected {to}, received {version})"));
    }
    if original["kind"] != kind {
        return Err(format!("invalid kind (expected {}, received {kind})", original["kind"].text()));
    }
    Ok(())
}

fn check_identity(object: &Value, original: &Value) -> Result<(), String> {
    for (field, what) in [("name", "name"), ("namespace", "namespace"), ("uid", "UID")] {
        let [before, after] = [original, object].map(|it| it["metadata"][field].text());
        if before != after {
            return Err(format!("must have the same {what}: {before} != {after}"));
        }
    }
    Ok(())
}

/// Of an object's metadata, a conversion may change the labels and the annotations.
fn restore_metadata(object: &mut Value, original: &Value) -> Result<(), String> {
    let mut metadata = original["metadata"].clone();
    metadata.unset("managedFields");
    for field in ["labels", "annotations"] {
        match &object["metadata"][field] {
            same if *same == metadata[field] => {}
            Value::Null => drop(metadata.unset(field)),
            changed => metadata.set(field, check_entries(field, changed).map(|()| changed.clone())?),
        }
    }
    object.set("metadata", metadata);
    Ok(())
}

fn check_entries(field: &str, entries: &Value) -> Result<(), String> {
    let map = entries.as_object().ok_or_else(|| format!("invalid metadata.{field} in converted object"))?;
    for (key, value) in map {
        let value =
            value.as_str().ok_or_else(|| format!("metadata.{field}[{key}] must be a string, but is {value}"))?;
        let faults = match field {
            "labels" => [(key.as_str(), qualified_name(key)), (value, label_value(value))].to_vec(),
            _ => vec![(key.as_str(), qualified_name(&key.to_lowercase()))],
        };
        if let Some((text, why)) = faults.iter().find_map(|(text, faults)| Some((text, faults.first()?))) {
            return Err(format!("metadata.{field}: Invalid value: {text:?}: {why}"));
        }
    }
    if field == "annotations" && !annotations_fit(entries) {
        return Err("metadata.annotations: Too long: may not be more than 262144 bytes".into());
    }
    Ok(())
}
