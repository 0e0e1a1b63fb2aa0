//! Secret. No message quotes its data.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kubeloom_api::json::ValueExt;
use kubeloom_api::token_secret;
use kubeloom_api::value::Value;

use super::config_map::{MAX_DATA_BYTES, binary_entries, stays_if_immutable};
use crate::strategy::{Write, at_own_paths};
use crate::{Column, Field, Strategy, Traits};

pub struct Secret;

impl Strategy for Secret {
    fn traits(&self) -> Traits {
        Traits::BUILT_IN
    }

    fn set_defaults(&self, object: &mut Value) {
        object.set_default("type", "Opaque");
        for (key, text) in object.unset("stringData").unwrap_or_default().entries() {
            object.field("data").set(key, BASE64_STANDARD.encode(text.text()));
        }
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        object.at("type").immutable();
        stays_if_immutable(object, &["data"]);
        let data = object.at("data");
        if binary_entries(data) > MAX_DATA_BYTES {
            data.too_long(MAX_DATA_BYTES);
        }
        match object["type"].text() {
            token_secret::TYPE => {
                object.at("metadata.annotations").key(token_secret::ACCOUNT_NAME).required();
            }
            "kubernetes.io/dockercfg" => docker_config(data.key(".dockercfg")),
            "kubernetes.io/dockerconfigjson" => docker_config(data.key(".dockerconfigjson")),
            "kubernetes.io/basic-auth" if data["username"].is_null() && data["password"].is_null() => {
                data.key("username").missing("");
                data.key("password").missing("");
            }
            "kubernetes.io/ssh-auth" => drop(data.key("ssh-privatekey").required()),
            "kubernetes.io/tls" => key_pair(data, write),
            _ => {}
        }
    }

    fn columns(&self) -> Vec<Column> {
        let entries = Column::count("Data", |object| object["data"].entries().count());
        vec![Column::name(), Column::text("Type", "type"), entries, Column::age()]
    }

    fn selectable_fields(&self) -> Vec<(&str, &str)> {
        at_own_paths(&["type"])
    }
}

fn decoded(entry: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(entry.text()).unwrap_or_default()
}

fn docker_config(entry: Field<'_>) {
    if entry.is_null() {
        return entry.missing("");
    }
    let misfit =
        |found: &str| format!("json: cannot unmarshal {found} into Go value of type map[string]interface {{}}");
    let why = match serde_json::from_slice(&decoded(&entry)) {
        Ok(Value::Object(_) | Value::Null) => return,
        Ok(Value::Array(_)) => misfit("array"),
        Ok(Value::Bool(_)) => misfit("bool"),
        Ok(Value::Number(_)) => misfit("number"),
        Ok(Value::String(_)) => misfit("string"),
        Err(error) if error.is_eof() => "unexpected end of JSON input".to_owned(),
        Err(error) => format!("invalid JSON: {error}"),
    };
    entry.invalid_as("<secret contents redacted>", why);
}

/// Warns of entries that are not PEM. Whether the key fits the certificate is not checked.
fn key_pair(data: Field<'_>, write: &Write<'_>) {
    let entries = [("tls.crt", "certificate"), ("tls.key", "key")];
    entries.iter().filter(|(key, _)| data[key].is_null()).for_each(|(key, _)| data.key(key).missing(""));
    let is_pem = |key: &str| String::from_utf8_lossy(&decoded(&data[key])).contains("-----BEGIN ");
    if let Some((_, input)) = entries.iter().find(|(key, _)| !is_pem(key)) {
        write.warn(format!("tls: failed to find any PEM data in {input} input"));
    }
}
