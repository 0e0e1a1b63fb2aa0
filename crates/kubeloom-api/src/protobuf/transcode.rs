//! From an object's JSON text to the message that upstream writes for it, in one pass and with no tree between.
//!
//! Each field is written as the parser meets it. When a struct ends, its fields are copied into the order of their
//! numbers, with a zero for each absent one that Go does not hold by pointer.

use std::fmt;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use compact_str::CompactString;
use jiff::civil::DateTime;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Unexpected, Visitor};
use serde_json::value::RawValue;

use super::EPOCH;
use super::wire::Put;
use crate::go;
use crate::schema::{Alternative, Slot, Struct, Type};

/// Appends `json`, a value of type `ty`, as field `number` of a message.
pub(super) fn transcode(out: &mut Vec<u8>, number: u32, ty: &Type, json: &[u8]) -> serde_json::Result<()> {
    let mut parser = serde_json::Deserializer::from_slice(json);
    let spans = &mut Vec::with_capacity(256);
    Place { out, spans, number, ty, is_pointer: false }.deserialize(&mut parser)?;
    parser.end()
}

/// Where the parser's next value goes.
struct Place<'a> {
    out: &'a mut Vec<u8>,
    /// For each field of each struct that has not ended, where it is in `out`; empty if it has not been written.
    spans: &'a mut Vec<Range<usize>>,
    number: u32,
    ty: &'a Type,
    /// Whether null is left out, and not written as zero.
    is_pointer: bool,
}

impl Place<'_> {
    fn inner<'b>(&'b mut self, number: u32, ty: &'b Type) -> Place<'b> {
        Place { out: self.out, spans: self.spans, number, ty, is_pointer: false }
    }

    /// Writes a message here, with the fields that `fill` writes.
    fn message<E>(&mut self, fill: impl FnOnce(&mut Self) -> Result<(), E>) -> Result<(), E> {
        let opened = self.out.open(self.number);
        fill(self)?;
        self.out.close(opened);
        Ok(())
    }

    fn fields<'de, A: MapAccess<'de>>(&mut self, known: &Struct, mut entries: A) -> Result<(), A::Error> {
        let (start, first_span) = (self.out.len(), self.spans.len());
        self.spans.resize(first_span + known.fields.len(), 0..0);
        while let Some(name) = entries.next_key::<CompactString>()? {
            // `apiVersion` and `kind` have no number: they are in the envelope.
            let found = known.find(&name).and_then(|(position, field)| Some((position, field, field.protobuf.last()?)));
            let Some((position, field, &number)) = found else {
                entries.next_value::<IgnoredAny>()?;
                continue;
            };
            let from = self.out.len();
            entries.next_value_seed(Place { is_pointer: field.pointer, ..self.inner(number, &field.ty) })?;
            self.spans[first_span + position] = from..self.out.len();
        }
        let unordered = start..self.out.len();
        arrange(self.out, known, known.layout(), &self.spans[first_span..]);
        self.out.drain(unordered);
        self.spans.truncate(first_span);
        Ok(())
    }

    /// A map is a list of messages, each with a key and a value.
    fn entries<'de, A: MapAccess<'de>>(&mut self, ty: &Type, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key::<CompactString>()? {
            self.message(|entry| {
                entry.out.put_bytes(1, key.as_bytes());
                let mut value = entry.inner(2, ty);
                match ty {
                    // A map's value cannot repeat, so a list there is wrapped in a message.
                    Type::List(_) => value.message(|wrapper| entries.next_value_seed(wrapper.inner(1, ty))),
                    _ => entries.next_value_seed(value),
                }
            })?;
        }
        Ok(())
    }

    fn items<'de, A: SeqAccess<'de>>(&mut self, number: u32, ty: &Type, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self.inner(number, ty))?.is_some() {}
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Place<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        if !matches!(self.ty, Type::Any) {
            return parser.deserialize_any(self);
        }
        let Some(raw) = Option::<&RawValue>::deserialize(parser)? else { return self.visit_unit() };
        // Upstream keeps raw JSON as it was sent, and controllers compare it byte for byte with what Go marshals.
        self.out.put_message(self.number, |out| out.put_bytes(1, go::escaped(raw.get()).as_bytes()));
        Ok(())
    }
}

impl<'de> Visitor<'de> for Place<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.ty)
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        if !self.is_pointer {
            put_zero(self.out, self.number, self.ty);
        }
        Ok(())
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<(), E> {
        match self.ty {
            Type::Bool => self.out.put_varint(self.number, value.into()),
            Type::SchemaOr(Alternative::Bool) => {
                self.out.put_message(self.number, |out| out.put_varint(1, value.into()))
            }
            _ => return Err(E::invalid_type(Unexpected::Bool(value), &self)),
        }
        Ok(())
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<(), E> {
        match self.ty {
            // A negative number takes all 64 bits, whatever its type.
            Type::Int32 | Type::Int64 => self.out.put_varint(self.number, value as u64),
            Type::IntOrString => put_int_or_string(self.out, self.number, value, None),
            _ => return self.visit_f64(value as f64),
        }
        Ok(())
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<(), E> {
        match value.try_into() {
            Ok(signed) => self.visit_i64(signed),
            Err(_) => self.visit_f64(value as f64),
        }
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<(), E> {
        match self.ty {
            Type::Float => self.out.put_double(self.number, value),
            _ => return Err(E::invalid_type(Unexpected::Float(value), &self)),
        }
        Ok(())
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        let (out, number) = (&mut *self.out, self.number);
        match self.ty {
            Type::String => out.put_bytes(number, text.as_bytes()),
            Type::Bytes => out.put_message(number, |out| STANDARD.decode_vec(text, out)).map_err(E::custom)?,
            Type::Quantity => put_quantity(out, number, text),
            Type::IntOrString => put_int_or_string(out, number, 0, Some(text)),
            Type::Time | Type::MicroTime => {
                let time = text.strip_suffix('Z').and_then(|time| time.parse().ok());
                put_time(out, number, time.ok_or_else(|| E::invalid_value(Unexpected::Str(text), &"a time in UTC"))?);
            }
            _ => return Err(E::invalid_type(Unexpected::Str(text), &self)),
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, items: A) -> Result<(), A::Error> {
        match self.ty {
            Type::List(list) => self.items(self.number, &list.item, items),
            Type::SchemaOr(Alternative::Schemas) => self.message(|union| union.items(2, &Type::json_schema(), items)),
            Type::SchemaOr(Alternative::Strings) => self.message(|union| union.items(2, &Type::String, items)),
            _ => Err(A::Error::invalid_type(Unexpected::Seq, &self)),
        }
    }

    fn visit_map<A: MapAccess<'de>>(mut self, entries: A) -> Result<(), A::Error> {
        match self.ty {
            Type::Struct(known) => self.message(|message| message.fields(known, entries)),
            Type::Map(map) => self.entries(&map.value, entries),
            Type::SchemaOr(Alternative::Bool) => self.message(|union| {
                union.out.put_varint(1, true.into());
                union.inner(2, &Type::json_schema()).visit_map(entries)
            }),
            Type::SchemaOr(_) => self.message(|union| union.inner(1, &Type::json_schema()).visit_map(entries)),
            _ => Err(A::Error::invalid_type(Unexpected::Map, &self)),
        }
    }
}

/// Appends the fields in `slots`: a copy of each that `spans` finds earlier in `out`, and the zeros of the others.
fn arrange(out: &mut Vec<u8>, known: &Struct, slots: &[Slot], spans: &[Range<usize>]) {
    for slot in slots {
        match slot {
            Slot::Inlined(number, slots) => out.put_message(*number, |out| arrange(out, known, slots, spans)),
            Slot::Field(position) => match spans.get(*position) {
                Some(span) if !span.is_empty() => out.extend_from_within(span.clone()),
                _ => {
                    if let Some(field) = known.fields.get(*position).filter(|field| !field.pointer)
                        && let Some(&number) = field.protobuf.last()
                    {
                        put_zero(out, number, &field.ty);
                    }
                }
            },
        }
    }
}

/// Appends what upstream writes for Go's zero value of `ty`.
fn put_zero(out: &mut Vec<u8>, number: u32, ty: &Type) {
    match ty {
        Type::List(_) | Type::Map(_) | Type::Bytes => {}
        Type::Bool | Type::Int32 | Type::Int64 => out.put_varint(number, 0),
        Type::Float => out.put_double(number, 0.0),
        Type::Quantity => put_quantity(out, number, "0"),
        Type::IntOrString => put_int_or_string(out, number, 0, None),
        Type::Struct(known) => out.put_message(number, |out| arrange(out, known, known.layout(), &[])),
        Type::SchemaOr(Alternative::Bool) => out.put_message(number, |out| out.put_varint(1, false.into())),
        Type::String | Type::Any | Type::Time | Type::MicroTime | Type::SchemaOr(_) => out.put_bytes(number, &[]),
    }
}

fn put_quantity(out: &mut Vec<u8>, number: u32, text: &str) {
    out.put_message(number, |out| out.put_bytes(1, text.as_bytes()));
}

fn put_int_or_string(out: &mut Vec<u8>, number: u32, int: i64, text: Option<&str>) {
    out.put_message(number, |out| {
        out.put_varint(1, text.is_some().into());
        out.put_varint(2, int as u64);
        out.put_bytes(3, text.unwrap_or_default().as_bytes());
    });
}

/// The nanoseconds count forwards from the second, also before 1970.
fn put_time(out: &mut Vec<u8>, number: u32, time: DateTime) {
    let elapsed = time.duration_since(EPOCH);
    let seconds = elapsed.as_secs() - i64::from(elapsed.subsec_nanos() < 0);
    out.put_message(number, |out| {
        out.put_varint(1, seconds as u64);
        out.put_varint(2, time.subsec_nanosecond() as u64);
    });
}
