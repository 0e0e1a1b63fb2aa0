//! Webhooks as closures over typed objects. Each is a registration and a handler, so it is called as any other is.

use std::collections::HashMap;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use kube_core::Resource;
use kubeloom_api::json::ValueExt;
use kubeloom_api::patch::carry_over;
use kubeloom_api::schema::Type;
use kubeloom_api::user::User;
use kubeloom_apiserver::webhook::BoxError;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::routes::CLOSURES;
use super::{Route, Settings};

/// A create or an update that awaits a closure's verdict.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Review<K> {
    /// What is to be stored.
    pub object: K,
    /// What it replaces; none for a create.
    #[serde(rename = "oldObject")]
    pub old: Option<K>,
    /// Who writes.
    #[serde(rename = "userInfo")]
    pub user: User,
    /// Nothing will be stored.
    pub dry_run: bool,
}

/// By the name of a CRD.
pub type Converters = HashMap<String, Vec<Converter>>;

/// One direction between two versions.
#[derive(Clone)]
pub struct Converter {
    from: String,
    to: String,
    convert: Arc<dyn Fn(Value) -> serde_json::Result<Value> + Send + Sync>,
}

impl Settings {
    pub fn validate<K>(&mut self, check: impl Fn(&Review<K>) -> Result<(), String> + Send + Sync + 'static)
    where
        K: Resource<DynamicType = ()> + DeserializeOwned,
    {
        let hook = self.admit::<K>("validate", move |request| Ok(verdict(check(&Review::deserialize(request)?))));
        self.presets.validating.push(hook.into());
    }

    pub fn mutate<K>(&mut self, change: impl Fn(&mut Review<K>) -> Result<(), String> + Send + Sync + 'static)
    where
        K: Resource<DynamicType = ()> + DeserializeOwned + Serialize,
    {
        let hook = self.admit::<K>("mutate", move |request| {
            let mut review = Review::<K>::deserialize(request)?;
            let before = serde_json::to_value(&review.object)?;
            let mut response = verdict(change(&mut review));
            let (sent, ty) = (&request["object"], Type::of_kind(&K::api_version(&()), &K::kind(&())));
            let wanted = carry_over(sent, &before, &serde_json::to_value(&review.object)?, &ty.unwrap_or(Type::Any));
            response.set("patch", STANDARD.encode(serde_json::to_vec(&json_patch::diff(sent, &wanted))?));
            response.set("patchType", "JSONPatch");
            Ok(response)
        });
        self.presets.mutating.push(hook.into());
    }

    pub fn convert<A, B>(&mut self, convert: impl Fn(A) -> B + Send + Sync + 'static)
    where
        A: Resource<DynamicType = ()> + DeserializeOwned,
        B: Resource<DynamicType = ()> + Serialize,
    {
        let crd = qualified::<A>();
        let converters = self.converters.entry(crd.clone()).or_default();
        converters.push(Converter {
            from: A::api_version(&()).into(),
            to: B::api_version(&()).into(),
            convert: Arc::new(move |object| serde_json::to_value(convert(serde_json::from_value(object)?))),
        });
        let converters = converters.clone();
        let client_config = self.handle(format!("convert.{crd}"), move |request| {
            let to = request["desiredAPIVersion"].text();
            let objects = request["objects"].items().iter().map(|object| converted(&converters, object.clone(), to));
            Ok(json!({"result": {"status": "Success"}, "convertedObjects": objects.collect::<Result<Value, _>>()?}))
        });
        let webhook = json!({"clientConfig": client_config, "conversionReviewVersions": ["v1"]});
        self.presets.conversions.insert(crd, json!({"strategy": "Webhook", "webhook": webhook}).into());
    }

    /// The registration of a webhook for the creates and updates of `K`, through whatever version.
    fn admit<K: Resource<DynamicType = ()>>(&mut self, verb: &str, answer: impl Answer) -> Value {
        let name = format!("{verb}.{}", qualified::<K>());
        json!({
            "clientConfig": self.handle(format!("{}.{name}", self.routes.len()), answer),
            "name": name,
            "rules": [{
                "operations": ["CREATE", "UPDATE"],
                "apiGroups": [K::group(&())],
                "apiVersions": [K::version(&())],
                "resources": [K::plural(&())],
            }],
            "failurePolicy": "Fail",
            "timeoutSeconds": 10,
            "admissionReviewVersions": ["v1"],
        })
    }

    /// Routes a Service of this `name` to `answer`, and gives the `clientConfig` that leads there.
    fn handle(&mut self, name: String, answer: impl Answer) -> Value {
        let answer = Arc::new(answer);
        let handler = tower::service_fn(move |request: Request<Full<Bytes>>| {
            let answer = Arc::clone(&answer);
            async move {
                let mut review: Value = serde_json::from_slice(&request.collect().await?.to_bytes())?;
                let request = review.unset("request").unwrap_or_default();
                review.set("response", answer(&request)?);
                review.field("response").copy_field("uid", &request);
                Ok::<_, BoxError>(Response::new(Full::<Bytes>::from(review.to_string())))
            }
        });
        self.routes.push(Route::to_handler(CLOSURES, &name, handler));
        json!({"service": {"namespace": CLOSURES, "name": name, "port": 443}})
    }
}

/// Turns a review's `request` into its `response`.
trait Answer: Fn(&Value) -> Result<Value, BoxError> + Send + Sync + 'static {}

impl<F: Fn(&Value) -> Result<Value, BoxError> + Send + Sync + 'static> Answer for F {}

fn qualified<K: Resource<DynamicType = ()>>() -> String {
    format!("{}.{}", K::plural(&()), K::group(&())).trim_end_matches('.').to_owned()
}

fn verdict(outcome: Result<(), String>) -> Value {
    match outcome {
        Ok(()) => json!({"allowed": true}),
        Err(why) => json!({"allowed": false, "status": {"code": 403, "reason": "Forbidden", "message": why}}),
    }
}

/// Straight there, or else by way of a hub version.
fn converted(converters: &[Converter], object: Value, to: &str) -> Result<Value, BoxError> {
    let from = object["apiVersion"].text().to_owned();
    let between = |from: &str, to: &str| converters.iter().rfind(|it| it.from == from && it.to == to);
    if let Some(direct) = between(&from, to) {
        return Ok((direct.convert)(object)?);
    }
    let mut detours = converters.iter().filter(|it| it.from == from).filter_map(|it| Some((it, between(&it.to, to)?)));
    let (there, on) =
        detours.next().ok_or_else(|| format!("no closure converts {from} to {to}; add one with `convert`"))?;
    Ok((on.convert)((there.convert)(object)?)?)
}
