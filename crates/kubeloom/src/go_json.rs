//! JSON byte for byte as Go writes it, for texts that kubectl compares or hashes.

use std::io;

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use crate::{Error, Result};

pub(crate) fn to_string(value: &impl Serialize) -> Result<String> {
    let mut text = Vec::new();
    value.serialize(&mut Serializer::with_formatter(&mut text, GoNumbers)).map_err(Error::unencodable)?;
    Ok(kubeloom_api::go::escaped(&String::from_utf8_lossy(&text)))
}

/// Writes fractions as Go does: with an exponent only when they are very large or very small.
struct GoNumbers;

impl Formatter for GoNumbers {
    fn write_f64<W: ?Sized + io::Write>(&mut self, writer: &mut W, number: f64) -> io::Result<()> {
        match number.abs() {
            1e21.. => writer.write_all(format!("{number:e}").replace('e', "e+").as_bytes()),
            0.0 | 1e-6.. => write!(writer, "{number}"),
            _ => write!(writer, "{number:e}"),
        }
    }
}
