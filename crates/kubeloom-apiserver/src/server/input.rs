//! From a request's body to a decoded object.

use std::time::Duration;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use kubeloom_api::decode::parse_json;
use kubeloom_api::json::ValueExt;
use kubeloom_api::schema::Type;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::value::Value;
use kubeloom_api::{protobuf, yaml};

use super::accept::media_type;
use super::encoding::PROTOBUF;
use super::handler::Handler;
use super::{Request, reply};

/// Upstream's limit.
const MAX_BODY: usize = 3 << 20;
const READ_TIMEOUT: Duration = Duration::from_secs(30);

pub async fn read<B>(body: B) -> Result<Bytes, Status>
where
    B: http_body::Body<Error: Into<Box<dyn std::error::Error + Send + Sync>>>,
{
    if body.is_end_stream() {
        return Ok(Bytes::new());
    }
    match tokio::time::timeout(READ_TIMEOUT, Limited::new(body, MAX_BODY).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => {
            Err(Status::new(Reason::RequestEntityTooLarge, format!("Request entity too large: limit is {MAX_BODY}")))
        }
        Ok(Err(error)) => Err(Status::bad_request(format!("the request's body could not be read: {error}"))),
        Err(_) => Err(Status::new(Reason::Timeout, format!("the request's body did not arrive in {READ_TIMEOUT:?}"))),
    }
}

pub fn unknown_format(accepted: &[&str]) -> Status {
    let accepted = accepted.join(", ");
    let why = format!("the body of the request was in an unknown format - accepted media types include: {accepted}");
    Status::new(Reason::UnsupportedMediaType, why)
}

impl Request<'_> {
    /// The body as a tree, and the paths of the keys that it repeats.
    pub fn parse_body(&self, kind: &str) -> Result<(Value, Vec<String>), Status> {
        let parsed = match media_type(self.header(CONTENT_TYPE)) {
            "" | reply::JSON => parse_json(&self.body).map_err(|error| error.to_string()),
            "application/yaml" => parse_yaml(&self.body).map(|value| (value, Vec::new())),
            PROTOBUF => {
                protobuf::decode(&self.body).map(|value| (value, Vec::new())).map_err(|error| error.to_string())
            }
            _ => return Err(unknown_format(&[reply::JSON, "application/yaml", PROTOBUF])),
        };
        let why = match parsed {
            Ok((value, duplicates)) if value.is_object() => {
                self.name_in_body.get_or_init(|| value["metadata"]["name"].text().into());
                return Ok((value, duplicates));
            }
            Ok(_) => "the body is not an object".to_owned(),
            Err(why) => why,
        };
        Err(Status::bad_request(format!("the object provided is unrecognized (must be of type {kind}): {why}")))
    }
}

pub fn parse_yaml(body: &[u8]) -> Result<Value, String> {
    let text = str::from_utf8(body).map_err(|error| error.to_string())?;
    yaml::parse(text).map(Value::from).map_err(|error| error.to_string())
}

/// The kind of object that a path takes.
pub struct Shape<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    pub ty: Type,
}

impl<'a> Shape<'a> {
    pub fn builtin(api_version: &'a str, kind: &'a str) -> Result<Self, Status> {
        Ok(Self { api_version, kind, ty: Type::of_kind(api_version, kind).ok_or_else(reply::no_such_resource)? })
    }
}

impl Handler<'_> {
    /// The shape of the resource's own objects.
    pub fn own_shape(&self) -> Shape<'_> {
        let resource = self.call.resource;
        Shape { api_version: &resource.api_version, kind: &resource.info.kind, ty: resource.ty.clone() }
    }

    /// The body, decoded as `shape`.
    pub fn object_in_body(&self, shape: &Shape<'_>) -> Result<Value, Status> {
        let is_custom = self.call.resource.custom.is_some() && self.call.subresource != "scale";
        if is_custom && !matches!(media_type(self.request.header(CONTENT_TYPE)), "" | reply::JSON | "application/yaml")
        {
            return Err(unknown_format(&[reply::JSON, "application/yaml"]));
        }
        let (mut object, duplicates) = self.request.parse_body(shape.kind)?;
        if is_custom {
            check_type_fields(&object, shape)?;
        }
        self.decode(&Value::Null, &mut object, shape, &duplicates).map_err(|why| {
            let (kind, version) = (object["kind"].text(), version_in(object["apiVersion"].text()));
            Status::bad_request(format!("{kind} in version {version:?} cannot be handled as a {}: {why}", shape.kind))
        })?;
        Ok(object)
    }

    /// Brings `object` into `shape`, whose kind it may leave out but not contradict. `old` is what it was patched from, or
    /// null. The error is the cause alone.
    pub fn decode(
        &self,
        old: &Value,
        object: &mut Value,
        shape: &Shape<'_>,
        duplicates: &[String],
    ) -> Result<(), String> {
        object.set_default("apiVersion", shape.api_version);
        object.set_default("kind", shape.kind);
        let (api_version, kind) = (object["apiVersion"].text(), object["kind"].text());
        // A custom object's kind is checked with its other fields.
        let is_custom = self.call.resource.custom.is_some() && shape.api_version == self.call.resource.api_version;
        if api_version == shape.api_version && (is_custom || kind == shape.kind) {
            self.call.decode_after(old, object, &shape.ty, duplicates)
        } else if Type::of_kind(api_version, kind).is_some() {
            let group = shape.api_version.split_once(['.', '/']).map_or("core", |(group, _)| group);
            Err(format!(
                "converting ({}.{kind}) to ({group}.{}): unknown conversion",
                version_in(api_version),
                shape.kind
            ))
        } else {
            Err(format!("no kind {kind:?} is registered for version {api_version:?}"))
        }
    }
}

/// A custom object has to say what it is.
fn check_type_fields(object: &Value, shape: &Shape<'_>) -> Result<(), Status> {
    let Shape { api_version, kind, .. } = *shape;
    Err(Status::bad_request(match (object["kind"].text(), object["apiVersion"].text()) {
        ("", _) => format!("the object provided is unrecognized (must be of type {kind}): Object 'Kind' is missing"),
        (_, own) if own == api_version => return Ok(()),
        (_, own) => {
            format!("the API version in the data ({own}) does not match the expected API version ({api_version})")
        }
    }))
}

fn version_in(api_version: &str) -> &str {
    api_version.rsplit('/').next().unwrap_or_default()
}
