//! The content of a ConfigMap or a Secret.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use kubeloom_api::json::ValueExt;
use kubeloom_api::names::config_key;
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use super::{built, invalid};
use crate::debug::debug_by;
use crate::{Error, Object, Result, build, go_json};

/// All that a ConfigMap or a Secret may hold.
const MAX_BYTES: usize = 1 << 20;

/// Keys and their bytes. Each step refuses a malformed or repeated key, and a file of more than 1 MiB.
#[derive(Clone, Default)]
pub struct Data(BTreeMap<String, Vec<u8>>);

debug_by!(Data {});

impl Data {
    /// Adds one key.
    pub fn literal(mut self, key: &str, value: impl Into<Vec<u8>>) -> Result<Self> {
        if let Some(fault) = config_key(key).first() {
            return Err(invalid(format!("{key:?} cannot be a key: {fault}")));
        }
        match self.0.insert(key.into(), value.into()) {
            Some(_) => Err(invalid(format!("the key {key:?} is given twice"))),
            None => Ok(self),
        }
    }

    /// Adds a file's content under `key`.
    pub fn file(self, key: &str, path: &Path) -> Result<Self> {
        self.literal(key, read(path)?)
    }

    /// Adds a file, or each regular file directly in a folder, under its own name.
    pub fn path(self, path: &Path) -> Result<Self> {
        let add = |data: Self, file: &Path| data.file(&file.file_name().unwrap_or_default().to_string_lossy(), file);
        if !path.is_dir() {
            return add(self, path);
        }
        fs::read_dir(path).map_err(unreadable(path))?.try_fold(self, |data, entry| {
            let entry = entry.map_err(unreadable(path))?;
            if entry.file_type().map_err(unreadable(path))?.is_file() { add(data, &entry.path()) } else { Ok(data) }
        })
    }

    /// Adds each `NAME=value` line of a file, quotes and all. A bare `NAME` takes its value from the environment.
    pub fn env_file(self, path: &Path) -> Result<Self> {
        let text = String::from_utf8(read(path)?).map_err(|_| invalid(format!("{} is not UTF-8", path.display())))?;
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim_start));
        lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).try_fold(self, |data, (number, line)| {
            let added = match line.split_once('=') {
                _ if line.starts_with(|first: char| first.is_ascii_digit()) => {
                    Err(invalid("a variable's name cannot start with a digit"))
                }
                Some((name, value)) => data.literal(name, value),
                None => data.literal(line, std::env::var_os(line).unwrap_or_default().into_encoded_bytes()),
            };
            added.map_err(|error| invalid(format!("{}:{number}: {error}", path.display())))
        })
    }

    /// A ConfigMap. What is not UTF-8 goes into its `binaryData`.
    pub fn config_map(self, name: &str) -> Object {
        built(self.0.into_iter().fold(build::config_map(name), |map, (key, bytes)| map.data(key, bytes)))
    }

    /// A Secret of this type. The server makes an empty type `Opaque`.
    pub fn secret(self, name: &str, secret_type: &str) -> Object {
        let secret = build::secret(name).secret_type(secret_type);
        built(self.0.into_iter().fold(secret, |secret, (key, bytes)| secret.data(key, bytes)))
    }
}

/// Ends the name of a ConfigMap or a Secret with kubectl's hash of it, so that new content gets a new name.
pub fn append_hash(object: &mut Object) -> Result<()> {
    let mut hashed = json!({"kind": object.kind(), "name": object.name(), "data": object["data"]});
    hashed.set_default("data", json!({}));
    hashed.copy_field("binaryData", object);
    if object.kind() == "Secret" {
        hashed.set("type", object["type"].text());
    }
    hashed.sort_all_objects();
    // Hexadecimal, without the vowels and the digits that look like them, so that it spells no word.
    let letter = |half: u8| char::from(b"gh2k456789mbcdtf"[usize::from(half)]);
    let hash = digest(&SHA256, go_json::to_string(&hashed)?.as_bytes());
    let suffix: String = hash.as_ref().iter().take(5).flat_map(|byte| [letter(byte >> 4), letter(byte & 15)]).collect();
    let name = Value::from(format!("{}-{suffix}", object.name()));
    object.field("metadata").set("name", name);
    Ok(())
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
    if read.map_err(unreadable(path))? > MAX_BYTES {
        return Err(invalid(format!("{} is over the 1 MiB that a ConfigMap or a Secret may hold", path.display())));
    }
    Ok(bytes)
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| invalid(format!("cannot read {}: {cause}", path.display()))
}
