//! Protobuf's wire format: a message is a run of numbered values, each in one of a few encodings.

use super::ProtobufError;

/// A value as the wire has it, before its field's type gives it a meaning.
#[derive(Clone, Copy)]
pub(super) enum Wire<'a> {
    Varint(u64),
    Fixed64([u8; 8]),
    /// No type of the API uses this encoding, so it is only ever skipped.
    Fixed32,
    Bytes(&'a [u8]),
}

impl<'a> Wire<'a> {
    pub(super) fn varint(self) -> Result<u64, ProtobufError> {
        if let Self::Varint(number) = self { Ok(number) } else { Err(ProtobufError::WrongEncoding) }
    }

    pub(super) fn double(self) -> Result<f64, ProtobufError> {
        if let Self::Fixed64(bytes) = self { Ok(f64::from_le_bytes(bytes)) } else { Err(ProtobufError::WrongEncoding) }
    }

    pub(super) fn bytes(self) -> Result<&'a [u8], ProtobufError> {
        if let Self::Bytes(bytes) = self { Ok(bytes) } else { Err(ProtobufError::WrongEncoding) }
    }

    /// The values inside a nested message.
    pub(super) fn message(self) -> Result<Reader<'a>, ProtobufError> {
        self.bytes().map(Reader)
    }

    /// The last value of each of a small message's fields 1 to `N`.
    pub(super) fn fields<const N: usize>(self) -> Result<[Option<Self>; N], ProtobufError> {
        let mut fields = [None; N];
        let mut reader = self.message()?;
        while let Some((number, value)) = reader.field()? {
            if let Some(slot) = fields.get_mut(number as usize - 1) {
                *slot = Some(value);
            }
        }
        Ok(fields)
    }
}

/// The unread part of a message, or of a packed list.
pub(super) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The next value and its field number, which is never 0.
    pub(super) fn field(&mut self) -> Result<Option<(u32, Wire<'a>)>, ProtobufError> {
        if self.is_empty() {
            return Ok(None);
        }
        let tag = self.varint()?;
        let number = u32::try_from(tag >> 3).ok().filter(|&number| number > 0).ok_or(ProtobufError::Malformed)?;
        let value = match tag & 7 {
            0 => Wire::Varint(self.varint()?),
            1 => Wire::Fixed64(self.array()?),
            2 => {
                let length = usize::try_from(self.varint()?).map_err(|_| ProtobufError::Truncated)?;
                Wire::Bytes(self.0.split_off(..length).ok_or(ProtobufError::Truncated)?)
            }
            5 => self.array::<4>().map(|_| Wire::Fixed32)?,
            _ => return Err(ProtobufError::Malformed),
        };
        Ok(Some((number, value)))
    }

    pub(super) fn varint(&mut self) -> Result<u64, ProtobufError> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let [byte] = self.array()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(ProtobufError::Malformed)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], ProtobufError> {
        let (&bytes, rest) = self.0.split_first_chunk().ok_or(ProtobufError::Truncated)?;
        self.0 = rest;
        Ok(bytes)
    }
}

/// Appending numbered values to a message.
pub(super) trait Put {
    fn put_varint(&mut self, number: u32, value: u64);
    fn put_double(&mut self, number: u32, value: f64);
    fn put_bytes(&mut self, number: u32, bytes: &[u8]);
    /// All of a value of `length` bytes but the bytes themselves.
    fn put_header(&mut self, number: u32, length: usize);
    /// Begins a value whose length is not known yet.
    fn open(&mut self, number: u32) -> Opened;
    /// Ends it after what has been appended since.
    fn close(&mut self, opened: Opened);

    /// A nested message, with the fields that `fill` appends.
    fn put_message<T>(&mut self, number: u32, fill: impl FnOnce(&mut Self) -> T) -> T {
        let opened = self.open(number);
        let outcome = fill(self);
        self.close(opened);
        outcome
    }
}

/// Where one byte has been left for a length. Most values need no more, and so never move.
#[must_use]
pub(super) struct Opened(usize);

impl Put for Vec<u8> {
    fn put_varint(&mut self, number: u32, value: u64) {
        push_tag(self, number, 0);
        push_varint(self, value);
    }

    fn put_double(&mut self, number: u32, value: f64) {
        push_tag(self, number, 1);
        self.extend_from_slice(&value.to_le_bytes());
    }

    fn put_bytes(&mut self, number: u32, bytes: &[u8]) {
        self.put_header(number, bytes.len());
        self.extend_from_slice(bytes);
    }

    fn put_header(&mut self, number: u32, length: usize) {
        push_tag(self, number, 2);
        push_varint(self, length as u64);
    }

    fn open(&mut self, number: u32) -> Opened {
        self.put_header(number, 0);
        Opened(self.len() - 1)
    }

    fn close(&mut self, Opened(at): Opened) {
        let (content, end) = (at + 1, self.len());
        let length = end - content;
        if length < 0x80 {
            self[at] = length as u8;
            return;
        }
        self[at] = length as u8 | 0x80;
        push_varint(self, length as u64 >> 7);
        let rest = self.len() - end;
        self[content..].rotate_right(rest);
    }
}

fn push_tag(out: &mut Vec<u8>, number: u32, encoding: u64) {
    push_varint(out, u64::from(number) << 3 | encoding);
}

fn push_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}
