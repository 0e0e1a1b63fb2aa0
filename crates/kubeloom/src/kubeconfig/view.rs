//! A kubeconfig as it is shown, or handed on.

use std::fs;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::{Entry, FILE_FIELDS, Kubeconfig, Section, faulty, find, refusal};
use crate::Result;

impl Kubeconfig {
    /// Only one context, by default the current one, with its cluster and its user.
    pub fn minified(mut self, context: Option<&str>) -> Result<Self> {
        let name = context.or(self.current_context()).map(str::to_owned);
        let name = name.ok_or_else(|| refusal("the kubeconfig has no current context"))?;
        let context = self.context(&name)?.clone();
        for (section, noun) in [(&mut self.clusters, "cluster"), (&mut self.users, "user")] {
            let wanted = context[noun].text();
            if !wanted.is_empty() {
                find(section, noun, wanted)?;
            }
            section.retain(|name, _| name == wanted);
        }
        self.contexts.retain(|other, _| *other == name);
        Ok(Self { current_context: name, ..self })
    }

    /// With the content of each certificate and key in the place of its file's name.
    pub fn flattened(mut self) -> Result<Self> {
        for Entry { value, file } in self.clusters.values_mut().chain(self.users.values_mut()) {
            for field in FILE_FIELDS {
                let Some(path) = value.unset(field).map(|path| file.with_file_name("").join(path.text())) else {
                    continue;
                };
                let twin = format!("{field}-data");
                if !value[&twin].is_blank() {
                    return Err(refusal(format!("the kubeconfig has both {field} and {twin}")));
                }
                value.set(&twin, BASE64_STANDARD.encode(fs::read(&path).map_err(|cause| faulty(&path, cause))?));
            }
        }
        Ok(self)
    }

    /// Without certificates, keys, tokens and passwords. As in kubectl, the settings of login plugins are still shown.
    #[must_use]
    pub fn redacted(mut self) -> Self {
        let data = FILE_FIELDS.map(|field| (format!("{field}-data"), "DATA+OMITTED"));
        let words = ["token", "password"].map(|field| (field.to_owned(), "REDACTED"));
        for Entry { value, .. } in self.clusters.values_mut().chain(self.users.values_mut()) {
            for (field, mask) in data.iter().chain(&words) {
                if let Some(secret) = value.get_mut(field) {
                    *secret = json!(mask);
                }
            }
        }
        self
    }

    /// The one document that says it all.
    pub fn to_json(&self) -> Value {
        let list = |section: &Section, noun: &str| {
            let entries = section.iter().map(|(name, entry)| json!({"name": name, noun: entry.value}));
            (!section.is_empty()).then(|| entries.collect::<Value>())
        };
        let mut document = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": list(&self.clusters, "cluster"),
            "users": list(&self.users, "user"),
            "contexts": list(&self.contexts, "context"),
            "current-context": self.current_context,
        });
        if !self.preferences.is_blank() {
            document.set("preferences", self.preferences.clone());
        }
        if let Some(extensions) = list(&self.extensions, "extension") {
            document.set("extensions", extensions);
        }
        document
    }
}
