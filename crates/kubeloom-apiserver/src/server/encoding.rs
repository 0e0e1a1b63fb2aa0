//! The encodings of an answer. Every object is first written as JSON, and protobuf is made from that.

use http::HeaderMap;
use http::header::CONTENT_TYPE;
use kubeloom_api::protobuf;
use kubeloom_api::status::Status;
use serde::Serialize;

/// The media type of JSON.
pub const JSON: &str = "application/json";
pub const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const PROTOBUF_WATCH: &str = "application/vnd.kubernetes.protobuf;stream=watch";

/// An object's `apiVersion` and `kind`.
pub type TypeMeta<'a> = (&'a str, &'a str);
pub const STATUS: TypeMeta<'_> = ("v1", "Status");

/// Room for most objects, so that their JSON is not moved as it grows.
const USUAL_SIZE: usize = 8 << 10;

/// How the objects of an answer are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Also what a client gets that asks for YAML.
    Json,
    /// Only for built-in kinds.
    Protobuf,
}

impl Encoding {
    /// That of the watch whose answer has these `headers`.
    pub fn of_watch(headers: &HeaderMap) -> Self {
        if headers.get(CONTENT_TYPE).is_some_and(|it| it == PROTOBUF_WATCH) { Self::Protobuf } else { Self::Json }
    }

    /// The event with which a watch fails.
    pub fn error_event(self, status: &Status) -> Vec<u8> {
        let mut out = Vec::new();
        // A Status always fits its type.
        let _ = self.write_event(&mut out, "ERROR", STATUS, |out| append(out, &status.to_object()));
        out
    }

    pub(super) fn content_type(self) -> &'static str {
        match self {
            Self::Json => JSON,
            Self::Protobuf => PROTOBUF,
        }
    }

    pub(super) fn watch_content_type(self) -> &'static str {
        match self {
            Self::Json => JSON,
            Self::Protobuf => PROTOBUF_WATCH,
        }
    }

    /// Appends the body for one object.
    pub(super) fn write(
        self,
        out: &mut Vec<u8>,
        (api_version, kind): TypeMeta<'_>,
        write_json: impl FnOnce(&mut Vec<u8>),
    ) -> Result<(), Status> {
        if self == Self::Protobuf {
            return protobuf::encode(out, api_version, kind, &written(write_json)).map_err(Status::internal);
        }
        write_json(out);
        out.push(b'\n');
        Ok(())
    }

    /// Appends one `event` of a watch, such as `ADDED`.
    pub(super) fn write_event(
        self,
        out: &mut Vec<u8>,
        event: &str,
        (api_version, kind): TypeMeta<'_>,
        write_json: impl FnOnce(&mut Vec<u8>),
    ) -> Result<(), Status> {
        if self == Self::Protobuf {
            let json = written(write_json);
            return protobuf::encode_event(out, event, api_version, kind, &json).map_err(Status::internal);
        }
        for part in [r#"{"type":""#, event, r#"","object":"#] {
            out.extend_from_slice(part.as_bytes());
        }
        write_json(out);
        out.extend_from_slice(b"}\n");
        Ok(())
    }
}

/// Appends `value` as JSON.
pub fn append(out: &mut Vec<u8>, value: &impl Serialize) {
    // It fails only for a map whose keys are not text, which no answer has.
    let _ = serde_json::to_writer(out, value);
}

fn written(write_json: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut json = Vec::with_capacity(USUAL_SIZE);
    write_json(&mut json);
    json
}
