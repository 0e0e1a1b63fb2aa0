//! `set env --list`

use std::io::{self, IsTerminal};

use kubeloom::Object;
use kubeloom::set::Resolver;
use kubeloom_api::json::ValueExt;
use serde_json::Value;

use crate::error::Result;
use crate::print;
use crate::session::Session;

pub struct Listing {
    resolver: Option<Resolver>,
}

impl Listing {
    pub async fn new(session: &Session, resolves: bool) -> Result<Self> {
        Ok(Self { resolver: if resolves { Some(Resolver::new(session.client().await?)) } else { None } })
    }

    pub async fn print(&mut self, object: &Object, containers: &str) -> Result<()> {
        for container in object.containers_matching(containers)? {
            print::line(format_args!("# {} {}, container {}", object.kind(), object.name(), container["name"].text()))?;
            for variable in container["env"].items() {
                let name = variable["name"].text();
                match self.value(object, container, variable).await {
                    Some(value) => print_assignment(name, &value)?,
                    None => print::line(format_args!("# {name} from {}", origin(&variable["valueFrom"])))?,
                }
            }
        }
        Ok(())
    }

    async fn value(&mut self, object: &Object, container: &Value, variable: &Value) -> Option<Vec<u8>> {
        if variable["valueFrom"].is_null() {
            return Some(variable["value"].text().into());
        }
        let outcome = self.resolver.as_mut()?.value(object, container, &variable["valueFrom"]).await;
        let name = variable["name"].text();
        outcome.map_err(|error| print::warning(format_args!("cannot resolve {name}: {}", error.message()))).ok()
    }
}

/// A file or a pipe gets the very bytes, and a terminal nothing that could steer it.
fn print_assignment(name: &str, value: &[u8]) -> Result<()> {
    if io::stdout().is_terminal() {
        return format!("{name}={}", String::from_utf8_lossy(value)).split('\n').try_for_each(print::line);
    }
    print::out([name.as_bytes(), b"=", value, b"\n"].concat())
}

fn origin(value_from: &Value) -> String {
    let (kind, reference) = value_from.entries().next().unwrap_or(("", &Value::Null));
    let [name, key, path, container, resource] =
        ["name", "key", "fieldPath", "containerName", "resource"].map(|field| reference[field].text());
    match kind {
        "configMapKeyRef" => format!("configmap {name}, key {key}"),
        "secretKeyRef" => format!("secret {name}, key {key}"),
        "fieldRef" => format!("field path {path}"),
        "resourceFieldRef" if container.is_empty() => format!("resource field {resource}"),
        "resourceFieldRef" => format!("resource field {container}/{resource}"),
        _ => "invalid valueFrom".into(),
    }
}
