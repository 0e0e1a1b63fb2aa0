//! What goes around an encoded object: its envelope, a list, or a watch's frame.

use super::MAGIC;
use super::transcode::transcode;
use super::wire::Put;
use crate::schema::Type;

const LIST_META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ListMeta";
/// The envelope's field for its object.
const OBJECT: u32 = 2;
/// Its last two fields, for a content encoding and a content type, which are always empty.
const ENVELOPE_END: &[u8] = b"\x1a\0\x22\0";

/// Why an object could not be written as protobuf.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EncodeError {
    /// Only built-in kinds have a protobuf form.
    #[error("kind {kind:?} in version {api_version:?} has no protobuf form")]
    UnknownKind {
        /// The `apiVersion` that was given.
        api_version: String,
        /// The `kind` that was given.
        kind: String,
    },
    /// The text is not the JSON of a decoded object of that kind.
    #[error("the object cannot be written as protobuf: {0}")]
    Mismatch(#[from] serde_json::Error),
}

/// Appends the bytes that upstream answers with for the object whose text is `json`.
///
/// The object must have been [decoded](crate::decode::decode). It need not name its kind, and fields that the kind
/// lacks are left out.
///
/// ```
/// use kubeloom_api::protobuf::{decode, encode};
///
/// let mut body = Vec::new();
/// encode(&mut body, "v1", "ConfigMap", br#"{"metadata": {"name": "web"}, "data": {"port": "80"}}"#)?;
/// assert_eq!(decode(&body)?["data"]["port"], "80");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// When the kind is not built in, or `json` does not fit it. Nothing is appended then.
pub fn encode(out: &mut Vec<u8>, api_version: &str, kind: &str, json: &[u8]) -> Result<(), EncodeError> {
    let ty = type_of(api_version, kind)?;
    all_or_nothing(out, |out| {
        begin_envelope(out, api_version, kind);
        transcode(out, OBJECT, &ty, json)?;
        out.extend_from_slice(ENVELOPE_END);
        Ok(())
    })
}

/// Appends a watch's frame for an `event`, such as `ADDED`, about an object that is given as to [`encode`].
///
/// # Errors
///
/// As [`encode`].
pub fn encode_event(
    out: &mut Vec<u8>,
    event: &str,
    api_version: &str,
    kind: &str,
    json: &[u8],
) -> Result<(), EncodeError> {
    all_or_nothing(out, |out| {
        let start = out.len();
        out.extend_from_slice(&0_u32.to_be_bytes());
        let content = out.len();
        out.put_bytes(1, event.as_bytes());
        out.put_message(2, |extension| extension.put_message(1, |raw| encode(raw, api_version, kind, json)))?;
        let length = (out.len() - content) as u32;
        out[start..content].copy_from_slice(&length.to_be_bytes());
        Ok(())
    })
}

/// The event in each of the whole frames with which `stream` begins, without the length before it.
pub fn events(mut stream: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = stream.split_first_chunk()?;
        let event;
        (event, stream) = rest.split_at_checked(u32::from_be_bytes(*length).try_into().ok()?)?;
        Some(event)
    })
}

/// Writes a list in pieces. The items come first, since what goes before them holds their length.
///
/// ```
/// use kubeloom_api::protobuf::ListEncoder;
///
/// let (mut list, mut items) = (ListEncoder::of("v1", "ConfigMap")?, Vec::new());
/// list.item(&mut items, br#"{"metadata": {"name": "web"}}"#)?;
/// let [before, after] = list.finish(br#"{"resourceVersion": "7"}"#)?;
/// let body = [before, items, after].concat();
/// # Ok::<(), kubeloom_api::protobuf::EncodeError>(())
/// ```
#[derive(Debug)]
pub struct ListEncoder<'a> {
    api_version: &'a str,
    kind: &'a str,
    ty: Type,
    /// Of the items so far.
    length: usize,
}

impl<'a> ListEncoder<'a> {
    /// For items of this kind.
    ///
    /// # Errors
    ///
    /// When the kind is not built in.
    pub fn of(api_version: &'a str, kind: &'a str) -> Result<Self, EncodeError> {
        Ok(Self { api_version, kind, ty: type_of(api_version, kind)?, length: 0 })
    }

    /// Appends the next item, which is given as to [`encode`].
    ///
    /// # Errors
    ///
    /// As [`encode`].
    pub fn item(&mut self, out: &mut Vec<u8>, json: &[u8]) -> Result<(), EncodeError> {
        let (start, number) = (out.len(), if self.has_items_first() { 1 } else { 2 });
        all_or_nothing(out, |out| Ok(transcode(out, number, &self.ty, json)?))?;
        self.length += out.len() - start;
        Ok(())
    }

    /// What goes before the items and what goes after them, given the JSON of the list's `metadata`.
    ///
    /// # Errors
    ///
    /// When `metadata` is not that of a list.
    pub fn finish(self, metadata: &[u8]) -> Result<[Vec<u8>; 2], EncodeError> {
        let (mut leading, mut trailing) = (Vec::new(), Vec::new());
        let (place, number) = if self.has_items_first() { (&mut trailing, 2) } else { (&mut leading, 1) };
        transcode(place, number, &Type::named(LIST_META).unwrap_or(Type::Any), metadata)?;
        let mut envelope = Vec::new();
        begin_envelope(&mut envelope, self.api_version, &format!("{}List", self.kind));
        envelope.put_header(OBJECT, leading.len() + self.length + trailing.len());
        Ok([[&envelope, &leading[..]].concat(), [&trailing, ENVELOPE_END].concat()])
    }

    /// One list was given its metadata later, under the next free number.
    fn has_items_first(&self) -> bool {
        self.api_version == "meta.k8s.io/v1beta1"
    }
}

fn type_of(api_version: &str, kind: &str) -> Result<Type, EncodeError> {
    let unknown = || EncodeError::UnknownKind { api_version: api_version.to_owned(), kind: kind.to_owned() };
    Type::of_kind(api_version, kind).ok_or_else(unknown)
}

fn begin_envelope(out: &mut Vec<u8>, api_version: &str, kind: &str) {
    out.extend_from_slice(MAGIC);
    out.put_message(1, |out| {
        out.put_bytes(1, api_version.as_bytes());
        out.put_bytes(2, kind.as_bytes());
    });
}

fn all_or_nothing(
    out: &mut Vec<u8>,
    append: impl FnOnce(&mut Vec<u8>) -> Result<(), EncodeError>,
) -> Result<(), EncodeError> {
    let start = out.len();
    append(out).inspect_err(|_| out.truncate(start))
}
