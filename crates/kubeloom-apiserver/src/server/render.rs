//! Writing stored objects in the form that a request accepts.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use http::StatusCode;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::protobuf::{EncodeError, ListEncoder};
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::value::{Value, json};
use kubeloom_kinds::Column;
use kubeloom_store::Record;
use serde::Serialize;

use super::Body;
use super::accept::{Form, Format};
use super::encoding::{Encoding, TypeMeta, append};
use super::query::Query;
use super::reply::{self, Reply};
use crate::catalog::{Resource, type_fields};

/// A long list is sent in pieces of about this size, so that its JSON is never in memory twice and is encrypted while
/// still in the processor's cache.
pub const CHUNK: usize = 64 << 10;
const NOT_A_LIST: &str = "PartialObjectMetadataList, but the requested object is not a list";

#[derive(Clone)]
pub struct Renderer {
    pub resource: Arc<Resource>,
    pub format: Format,
    /// The time at which a table tells ages.
    pub now: Timestamp,
    columns: Option<Arc<[Column]>>,
    /// How much of its object a table's row carries.
    row_object: Option<Form>,
}

/// A list's `metadata`.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ListMeta {
    pub resource_version: String,
    #[serde(rename = "continue", skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remaining_item_count: Option<usize>,
}

impl ListMeta {
    pub fn at(revision: u64) -> Self {
        Self { resource_version: revision.to_string(), ..Self::default() }
    }
}

impl Renderer {
    pub fn new(resource: &Arc<Resource>, format: Format, query: &Query<'_>, now: Timestamp) -> Result<Self, Status> {
        let columns = (format.form == Form::Table).then(|| resource.strategy.columns().into());
        let row_object = match query.text("includeObject") {
            "None" => None,
            "Object" => Some(Form::Whole),
            other if other.is_empty() || other == "Metadata" || columns.is_none() => Some(Form::Metadata),
            other => {
                let why =
                    format!("includeObject: Invalid value: {other:?}: must be 'Metadata', 'Object', 'None', or empty");
                return Err(Status::bad_request(format!("Unable to convert to Table as requested: {why}")));
            }
        };
        Ok(Self { resource: Arc::clone(resource), format, now, columns, row_object })
    }

    /// An answer of one object.
    pub fn reply(&self, code: StatusCode, object: &Record) -> Result<Reply, Status> {
        self.refuse_form(Form::MetadataList, NOT_A_LIST)?;
        let mut out = Vec::with_capacity(object.size() + 128);
        self.format.encoding.write(&mut out, self.type_meta(), |out| self.write(out, object, object.revision))?;
        Ok(reply::new(code, self.format.content_type, Body::whole(out)))
    }

    /// An answer of one object that names its own kind, such as a review. A Status is never converted.
    pub fn reply_with_unstored(&self, code: StatusCode, object: &Value) -> Result<Reply, Status> {
        let Format { form, encoding, .. } = self.format;
        if matches!(form, Form::Whole | Form::Table) || object["kind"] == "Status" {
            return reply::object(code, encoding, object);
        }
        self.refuse_form(Form::MetadataList, NOT_A_LIST)?;
        reply::object(code, encoding, &self.only(&object["metadata"]))
    }

    /// An answer of many.
    pub async fn reply_with_list(&self, objects: Vec<Arc<Record>>, meta: &ListMeta) -> Result<Reply, Status> {
        self.refuse_form(Form::Metadata, "PartialObjectMetadata, but the requested object is a list")?;
        let body = match self.format.encoding {
            Encoding::Json => self.list_in_json(objects, meta),
            Encoding::Protobuf => Box::pin(self.list_in_protobuf(objects, meta)).await.map_err(Status::internal)?,
        };
        Ok(reply::new(StatusCode::OK, self.format.content_type, body))
    }

    /// Appends a watch's `event` about `object`, as of `revision`.
    pub fn write_event(&self, out: &mut Vec<u8>, event: &str, object: &Record, revision: u64) -> Result<(), Status> {
        self.format.encoding.write_event(out, event, self.type_meta(), |out| self.write(out, object, revision))
    }

    /// Appends a bookmark, whose object has only `metadata`.
    pub fn write_bookmark(&self, out: &mut Vec<u8>, metadata: &Value) -> Result<(), Status> {
        self.format.encoding.write_event(out, "BOOKMARK", self.type_meta(), |out| append(out, &self.only(metadata)))
    }

    /// Whether showing an object may take more than a copy of its bytes.
    pub fn may_parse(&self) -> bool {
        self.format.encoding == Encoding::Protobuf
            || self.columns.is_some()
            || self.resource.custom.is_some()
            || self.resource.strategy.traits().conversion.is_some()
    }

    fn list_in_json(&self, objects: Vec<Arc<Record>>, meta: &ListMeta) -> Body {
        let mut opening = Vec::new();
        self.open_list(&mut opening, meta);
        let is_parsed = self.may_parse();
        let (renderer, mut objects, mut next) = (self.clone(), objects.into_iter(), Some(opening));
        let chunks = std::iter::from_fn(move || {
            let mut out = next.take()?;
            out.reserve(objects.as_slice().iter().take(16).map(|object| object.size() + 64).sum());
            while let Some(object) = objects.next() {
                renderer.write_item(&mut out, &object, object.revision);
                if objects.len() > 0 {
                    out.push(b',');
                }
                if out.len() >= CHUNK {
                    next = Some(Vec::with_capacity(CHUNK + 2 * object.size()));
                    return Some(out);
                }
            }
            out.extend_from_slice(b"]}\n");
            Some(out)
        });
        Body::stream(stream::iter(chunks).then(move |chunk| take_turns(is_parsed, chunk)))
    }

    /// Such a list begins with its length, so all its chunks are made before the first is sent.
    async fn list_in_protobuf(&self, objects: Vec<Arc<Record>>, meta: &ListMeta) -> Result<Body, EncodeError> {
        let (api_version, kind) = self.type_meta();
        let mut list = ListEncoder::of(api_version, kind)?;
        let (mut chunks, mut out, mut json) = (Vec::new(), Vec::new(), Vec::new());
        for object in objects {
            json.clear();
            self.write_item(&mut json, &object, object.revision);
            list.item(&mut out, &json)?;
            if out.len() >= CHUNK {
                // A copy has no room to spare, of which a long list would hold as much again.
                chunks.push(take_turns(true, out.clone()).await);
                out.clear();
            }
        }
        let [before, after] = list.finish(&serde_json::to_vec(meta)?)?;
        if chunks.is_empty() {
            return Ok(Body::whole([before, out, after].concat()));
        }
        out.extend(after);
        Ok(Body::stream(stream::iter([before].into_iter().chain(chunks).chain([out]))))
    }

    /// What an object is shown as when it stands alone.
    fn type_meta(&self) -> TypeMeta<'_> {
        match self.format.form {
            Form::Whole => (&self.resource.api_version, &self.resource.info.kind),
            Form::Table => (self.format.meta_version, "Table"),
            Form::Metadata | Form::MetadataList => (self.format.meta_version, "PartialObjectMetadata"),
        }
    }

    /// An object with nothing but `metadata`.
    fn only(&self, metadata: &Value) -> Value {
        let (api_version, kind) = self.type_meta();
        json!({"kind": kind, "apiVersion": api_version, "metadata": metadata})
    }

    /// Appends the JSON of `object` standing alone, as of `revision`.
    fn write(&self, out: &mut Vec<u8>, object: &Record, revision: u64) {
        if self.format.form == Form::Table {
            self.open_list(out, &ListMeta::at(revision));
            self.write_item(out, object, revision);
            out.extend_from_slice(b"]}");
        } else {
            self.write_as(self.format.form, &self.resource.type_fields, out, object, revision);
        }
    }

    fn refuse_form(&self, form: Form, why: &str) -> Result<(), Status> {
        if self.format.form == form {
            Err(Status::new(Reason::NotAcceptable, format!("you requested {why}")))
        } else {
            Ok(())
        }
    }

    /// Appends a list up to its first item.
    fn open_list(&self, out: &mut Vec<u8>, meta: &ListMeta) {
        let type_fields = match self.format.form {
            Form::Whole => type_fields(&self.resource.api_version, &self.resource.list_kind()),
            Form::Table => type_fields(self.format.meta_version, "Table"),
            Form::Metadata | Form::MetadataList => type_fields(self.format.meta_version, "PartialObjectMetadataList"),
        };
        out.extend_from_slice(format!(r#"{{{type_fields}"metadata":"#).as_bytes());
        append(out, meta);
        let Some(columns) = &self.columns else { return out.extend_from_slice(br#","items":["#) };
        let define = |Column { name, ty, format, priority, .. }: &Column| json!({"name": name, "type": ty, "format": format, "description": "", "priority": priority});
        out.extend_from_slice(br#","columnDefinitions":"#);
        append(out, &columns.iter().map(define).collect::<Value>());
        out.extend_from_slice(br#","rows":["#);
    }

    fn write_item(&self, out: &mut Vec<u8>, object: &Record, revision: u64) {
        let Some(columns) = &self.columns else {
            let own_type = if self.resource.custom.is_some() { self.resource.type_fields.as_str() } else { "" };
            return self.write_as(self.format.form, own_type, out, object, revision);
        };
        let value = self.resource.load(object);
        out.extend_from_slice(br#"{"cells":"#);
        append(out, &columns.iter().map(|column| (column.cell)(&value, self.now)).collect::<Value>());
        out.extend_from_slice(br#","object":"#);
        match self.row_object {
            Some(form) => self.write_as(form, &self.resource.type_fields, out, object, revision),
            None => out.extend_from_slice(b"null"),
        }
        out.push(b'}');
    }

    /// `own_type` is what a whole object says of its kind, which in a list of a built-in kind is nothing.
    fn write_as(&self, form: Form, own_type: &str, out: &mut Vec<u8>, object: &Record, revision: u64) {
        if form != Form::Whole {
            object.write_metadata_json(out, &type_fields(self.format.meta_version, "PartialObjectMetadata"), revision);
        } else if self.resource.is_stored_form(object) {
            object.write_json(out, own_type, revision);
        } else {
            let mut value = self.resource.load(object);
            object.managers.show_in(&mut value);
            if revision != object.revision {
                value.field("metadata").set("resourceVersion", revision.to_string());
            }
            if own_type.is_empty() {
                value.unset("apiVersion");
                value.unset("kind");
            }
            append(out, &value);
        }
    }
}

/// Gives `chunk`; if it `was_slow` to make, only after the other connections of this thread have had a turn.
pub async fn take_turns(was_slow: bool, chunk: Vec<u8>) -> Vec<u8> {
    if was_slow {
        tokio::task::yield_now().await;
    }
    chunk
}
