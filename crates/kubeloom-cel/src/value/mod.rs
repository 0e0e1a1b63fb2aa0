//! What expressions compute with. Strings, lists and maps that come from JSON borrow it, and are read as they are used.

mod compare;
mod json;
mod list;
mod map;
mod opaque;
mod time;

use std::fmt;
use std::net::IpAddr;
use std::ops::Deref;
use std::sync::Arc;

use ipnet::IpNet;
use kubeloom_api::go;

pub use list::List;
pub use map::{Map, MapBuilder};
pub use opaque::*;
pub use time::{Instant, SECOND};

use crate::meter::{Failure, Meter};
use crate::types::{Kind, Type};

/// How deeply the values that a run builds may nest, so that comparing or dropping one cannot exhaust the stack.
const MAX_DEPTH: usize = 256;

pub type Outcome<'a> = Result<Value<'a>, Failure>;

#[derive(Clone)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(Text<'a>),
    Bytes(Arc<[u8]>),
    /// In nanoseconds.
    Duration(i64),
    Timestamp(Instant),
    List(List<'a>),
    Map(Map<'a>),
    Optional(Option<Arc<Value<'a>>>),
    Type(Kind),
    Ip(IpAddr),
    Cidr(IpNet),
    Url(Arc<Url>),
    Quantity(Arc<Quantity>),
    Semver(Arc<semver::Version>),
    Format(&'static Format),
    /// A question for the authorizer, with the name of the type that says how complete it is.
    Check(&'static str, Arc<Check>),
    Decision(Arc<Decision>),
    /// The object whose members the scope computes.
    Lazy,
}

#[derive(Clone)]
pub enum Text<'a> {
    Borrowed(&'a str),
    Shared(Arc<str>),
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Borrowed(text) => text,
            Self::Shared(text) => text,
        }
    }
}

impl From<String> for Value<'_> {
    fn from(text: String) -> Self {
        Self::String(Text::Shared(text.into()))
    }
}

impl<'a> Value<'a> {
    /// A copy of `text`.
    pub fn text(text: &str, meter: &Meter) -> Outcome<'a> {
        meter.build(text.len())?;
        Ok(Self::String(Text::Shared(text.into())))
    }

    pub fn optional(held: Option<Self>) -> Outcome<'a> {
        depth_around(&held)?;
        Ok(Self::Optional(held.map(Arc::new)))
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Null => Kind::Null,
            Self::Bool(_) => Kind::Bool,
            Self::Int(_) => Kind::Int,
            Self::Uint(_) => Kind::Uint,
            Self::Double(_) => Kind::Double,
            Self::String(_) => Kind::String,
            Self::Bytes(_) => Kind::Bytes,
            Self::Duration(_) => Kind::Duration,
            Self::Timestamp(_) => Kind::Timestamp,
            Self::List(_) => Kind::List,
            Self::Map(_) => Kind::Map,
            Self::Optional(_) => Kind::Optional,
            Self::Type(_) => Kind::Type,
            Self::Ip(_) => Kind::Opaque(IP),
            Self::Cidr(..) => Kind::Opaque(CIDR),
            Self::Url(_) => Kind::Opaque(URL),
            Self::Quantity(_) => Type::QUANTITY.kind,
            Self::Semver(_) => Kind::Opaque(SEMVER),
            Self::Format(_) => Kind::Opaque(FORMAT),
            Self::Check(name, _) => Kind::Opaque(name),
            Self::Decision(_) => Kind::Opaque(DECISION),
            Self::Lazy => Kind::Opaque("kubernetes.variables"),
        }
    }

    pub fn type_name(&self) -> String {
        Type::of(self.kind()).name().to_owned()
    }

    /// The size that costs are reckoned by.
    pub fn size(&self) -> usize {
        match self {
            Self::String(text) => text.chars().count(),
            Self::Bytes(bytes) => bytes.len(),
            Self::List(list) => list.len(),
            Self::Map(map) => map.len(),
            Self::Optional(Some(held)) => held.size(),
            Self::Ip(address) => {
                if address.is_ipv4() {
                    4
                } else {
                    16
                }
            }
            Self::Cidr(network) => network.prefix_len().div_ceil(8).into(),
            _ => 1,
        }
    }

    fn depth(&self) -> usize {
        match self {
            Self::List(list) => list.depth(),
            Self::Map(map) => map.depth(),
            Self::Optional(Some(held)) => 1 + held.depth(),
            _ => 0,
        }
    }
}

/// The depth of a value that holds these.
fn depth_around<'v>(held: impl IntoIterator<Item = &'v Value<'v>>) -> Result<usize, Failure> {
    match held.into_iter().map(Value::depth).max().unwrap_or(0) {
        MAX_DEPTH.. => Err(Failure::new(format_args!("a value nests more than {MAX_DEPTH} deep"))),
        depth => Ok(depth + 1),
    }
}

/// A scalar as `string` converts it, and as errors show it. Anything else is shown by its type.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Int(number) => write!(f, "{number}"),
            Self::Uint(number) => write!(f, "{number}"),
            Self::Double(number) if number.is_infinite() => f.write_str(if *number > 0.0 { "+Inf" } else { "-Inf" }),
            Self::Double(number) => f.write_str(&go::float(number)),
            Self::String(text) => f.write_str(text),
            Self::Bytes(bytes) => f.write_str(&String::from_utf8_lossy(bytes)),
            Self::Duration(nanos) => write!(f, "{}s", (nanos / SECOND) as f64 + (nanos % SECOND) as f64 / 1e9),
            Self::Timestamp(instant) => write!(f, "{instant}"),
            Self::Type(kind) => f.write_str(Type::of(kind.clone()).name()),
            Self::Ip(address) => write!(f, "{address}"),
            Self::Cidr(network) => write!(f, "{network}"),
            other => f.write_str(&other.type_name()),
        }
    }
}

/// `text` between double quotes, as Go's `%q` has it.
pub fn quoted(text: &str) -> String {
    let escape = |letter: char| match (u32::from(letter), letter) {
        (code @ 7..=13, _) => format!("\\{}", char::from(b"abtnvfr"[code as usize - 7])),
        (_, '"' | '\\') => format!("\\{letter}"),
        (code @ (..0x20 | 0x7f), _) => format!("\\x{code:02x}"),
        (code, _) if letter.is_control() || (letter.is_whitespace() && letter != ' ') => format!("\\u{code:04x}"),
        _ => letter.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
