//! Changes a kubeconfig file, and as little else in it as its layout allows.

use std::io;
use std::path::Path;

use kubeloom_api::json::ValueExt;
use kubeloom_api::yaml;
use serde_json::{Value, json};

use super::file;

const KEY: &str = "current-context";

pub(super) fn choose_context(path: &Path, name: &str) -> io::Result<()> {
    rewrite(path, |text| switched(text, name))
}

/// Sets fields of a context, which is added if the file lacks it. An empty value removes its field.
pub(super) fn set_context(path: &Path, name: &str, fields: &[(&str, &str)]) -> io::Result<()> {
    rewrite(path, |text| {
        let mut file = yaml::parse(text)?;
        file.set_default("apiVersion", "v1");
        file.set_default("kind", "Config");
        let mut contexts = file["contexts"].items().to_vec();
        if contexts.iter().all(|entry| entry["name"] != name) {
            contexts.push(json!({"name": name, "context": {}}));
        }
        for entry in contexts.iter_mut().filter(|entry| entry["name"] == name) {
            for &(field, value) in fields {
                match value {
                    "" => drop(entry.field("context").unset(field)),
                    _ => entry.field("context").set(field, value),
                }
            }
        }
        file.set("contexts", contexts);
        Ok(in_format_of(text, &file))
    })
}

pub(super) fn set_auth_provider(path: &Path, user: &str, fields: &[(&str, &str)]) -> io::Result<()> {
    rewrite(path, |text| {
        let mut file = yaml::parse(text)?;
        for entry in file.field("users").items_mut().iter_mut().filter(|entry| entry["name"] == user) {
            let settings = entry.field("user").field("auth-provider").field("config");
            fields.iter().filter(|(_, value)| !value.is_empty()).for_each(|&(field, value)| settings.set(field, value));
        }
        Ok(in_format_of(text, &file))
    })
}

fn rewrite(path: &Path, change: impl FnOnce(&str) -> Result<String, yaml::YamlError>) -> io::Result<()> {
    file::write(path, &change(&file::text(path)?).map_err(io::Error::other)?)
}

fn switched(text: &str, context: &str) -> Result<String, yaml::YamlError> {
    let mut wanted = yaml::parse(text)?;
    wanted.set(KEY, context);
    let edited = with_line(text, context);
    // A layout in which the key is not one line of its own, such as JSON's, is written anew.
    Ok(match yaml::parse(&edited) {
        Ok(read) if read == wanted => edited,
        _ => in_format_of(text, &wanted),
    })
}

fn in_format_of(text: &str, document: &Value) -> String {
    if serde_json::from_str::<Value>(text).is_ok() { format!("{document:#}\n") } else { yaml::write(document) }
}

fn with_line(text: &str, context: &str) -> String {
    let setting = yaml::write(&json!({KEY: context}));
    let setting = setting.trim_end();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        if line.strip_prefix(KEY).is_some_and(|rest| rest.starts_with(':')) {
            let length = line.split(" #").next().unwrap_or(line).trim_end().len();
            return [&text[..start], setting, &text[start + length..]].concat();
        }
        start += line.len();
    }
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    [text, if text.is_empty() || text.ends_with('\n') { "" } else { newline }, setting, newline].concat()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_current_context_changes() {
        for (before, after) in [
            (
                "# mine\ncurrent-context: a  # for now\nz: 1\na: 2\n",
                "# mine\ncurrent-context: b  # for now\nz: 1\na: 2\n",
            ),
            ("current-context: \"\"\r\nz: 1\r\n", "current-context: b\r\nz: 1\r\n"),
            ("z: 1\r\na: 2", "z: 1\r\na: 2\r\ncurrent-context: b\r\n"),
            ("", "current-context: b\n"),
            ("z: 1\ncurrent-context:\n  a\n", "current-context: b\nz: 1\n"),
            (r#"{"z": 1, "current-context": "a"}"#, "{\n  \"current-context\": \"b\",\n  \"z\": 1\n}\n"),
        ] {
            assert_eq!(super::switched(before, "b").unwrap(), after);
        }
    }
}
