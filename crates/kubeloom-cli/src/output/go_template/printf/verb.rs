//! One directive of a format, such as `%-8.2f`.

use super::super::value::Value;
use super::super::within_limit;

#[derive(Clone, Copy)]
pub struct Verb {
    pub letter: char,
    pub width: usize,
    pub precision: Option<usize>,
    /// The flags `-`, `+`, `#`, space and `0`.
    pub is_left: bool,
    pub has_plus: bool,
    pub is_alternate: bool,
    pub has_space: bool,
    pub has_zero: bool,
    /// `%#v`, which writes values as Go's source would.
    pub is_source: bool,
}

impl Verb {
    pub fn plain() -> Self {
        Self::with_flags("")
    }

    pub fn with_flags(flags: &str) -> Self {
        let [is_left, has_plus, is_alternate, has_space, has_zero] =
            ['-', '+', '#', ' ', '0'].map(|it| flags.contains(it));
        Self {
            letter: 'v',
            width: 0,
            precision: None,
            is_left,
            has_plus,
            is_alternate,
            has_space,
            has_zero,
            is_source: false,
        }
    }

    /// Beside `v`, the flags `+` and `#` lose their usual meanings.
    pub fn with_letter(self, letter: char) -> Self {
        match letter {
            'v' => Self { letter, has_plus: false, is_alternate: false, is_source: self.is_alternate, ..self },
            _ => Self { letter, ..self },
        }
    }

    pub fn write(self, out: &mut Vec<u8>, value: &Value<'_>) {
        let text = match (value, self.letter) {
            (Value::Missing | Value::Null, 'v' | 'T') => Some(self.padded(b"<nil>")),
            (_, 'T') => self.string(value.type_name().as_bytes(), 's'),
            (Value::List(items), _) => return self.write_all(out, value, items.iter().map(|it| (None, it.into()))),
            (Value::Map(entries), _) => {
                return self.write_all(out, value, entries.iter().map(|(key, it)| (Some(key.as_str()), it.into())));
            }
            (Value::Bool(truth), 'v' | 't') => Some(self.padded(truth.to_string().as_bytes())),
            (Value::Integer(number, _), _) => self.integer(*number),
            (Value::Float(number), _) => self.float(*number),
            (Value::String(bytes), letter) => self.string(bytes, letter),
            _ => None,
        };
        match text {
            Some(text) => out.extend(text),
            None => {
                out.extend(format!("%!{}(", self.letter).bytes());
                Self { letter: 'v', ..self }.write_typed(out, value);
                out.push(b')');
            }
        }
    }

    /// `int=3`
    pub fn write_typed(self, out: &mut Vec<u8>, value: &Value<'_>) {
        out.extend(value.type_name().bytes());
        if !value.is_nil() {
            out.push(b'=');
            self.write(out, value);
        }
    }

    /// The verb applies to each key and item of a list or a map.
    fn write_all<'a>(
        self,
        out: &mut Vec<u8>,
        whole: &Value<'_>,
        entries: impl Iterator<Item = (Option<&'a str>, Value<'a>)>,
    ) {
        let (name, open, gap, nil, close) = match whole {
            _ if self.is_source => (whole.type_name(), "{", ", ", "interface {}(nil)", "}"),
            Value::Map(_) => ("map", "[", " ", "<nil>", "]"),
            _ => ("", "[", " ", "<nil>", "]"),
        };
        out.extend(name.bytes().chain(open.bytes()));
        for (index, (key, value)) in entries.enumerate() {
            // A width applies to every item. The caller reports the excess.
            if within_limit(out).is_err() {
                return;
            }
            out.extend(if index == 0 { "" } else { gap }.bytes());
            if let Some(key) = key {
                self.write(out, &key.into());
                out.push(b':');
            }
            if value.is_nil() { out.extend(nil.bytes()) } else { self.write(out, &value) }
        }
        out.extend(close.bytes());
    }

    pub fn pads_with_zeros(self) -> bool {
        self.has_zero && !self.is_left
    }

    pub fn padded(self, text: &[u8]) -> Vec<u8> {
        let length: usize = text.utf8_chunks().map(|it| it.valid().chars().count() + it.invalid().len()).sum();
        let padding = vec![if self.pads_with_zeros() { b'0' } else { b' ' }; self.width.saturating_sub(length)];
        if self.is_left { [text, &padding] } else { [&padding, text] }.concat()
    }
}
