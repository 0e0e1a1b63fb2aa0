//! One cluster, user or context, in which an empty field is an absent one.

use std::fmt::Display;
use std::fs::File;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use kubeloom_api::json::ValueExt;
use serde_json::Value;

use crate::transport::network::Pem;
use crate::{Error, ErrorKind, Result};

/// Its fields have the types of a kubeconfig's, which were checked when the file was read.
pub(super) struct Entry {
    noun: &'static str,
    /// Empty if it is from no kubeconfig.
    pub name: String,
    pub fields: Value,
}

impl Entry {
    pub fn new(noun: &'static str, name: &str, fields: Value) -> Self {
        Self { noun, name: name.into(), fields }
    }

    /// The text at a dotted path.
    pub fn text(&self, path: &str) -> Option<String> {
        Some(self.fields.at(path).text()).filter(|text| !text.is_empty()).map(str::to_owned)
    }

    pub fn texts(&self, path: &str) -> Vec<String> {
        self.fields.at(path).items().iter().map(|item| item.text().to_owned()).collect()
    }

    /// The file that `field` names, or else the content of its twin, `field-data`.
    pub fn pem(&self, field: &str) -> Result<Option<Pem>> {
        let twin = format!("{field}-data");
        match (self.text(field).map(PathBuf::from), self.text(&twin)) {
            (Some(_), Some(_)) => Err(self.fault(format_args!("has both {field} and {twin}")).with_hint("remove one")),
            (Some(path), None) => match File::open(&path) {
                Ok(_) => Ok(Some(Pem::File(path))),
                Err(cause) => Err(self.fault(format_args!("has the {field} {}: {cause}", path.display()))),
            },
            (None, Some(data)) => match BASE64_STANDARD.decode(data) {
                Ok(bytes) => Ok(Some(Pem::Data(bytes))),
                Err(_) => Err(self.fault(format_args!("has {twin} that is not base64"))),
            },
            (None, None) => Ok(None),
        }
    }

    pub fn fault(&self, problem: impl Display) -> Error {
        let name = if self.name.is_empty() { String::new() } else { format!(" {:?}", self.name) };
        Error::new(ErrorKind::Config, format!("the {}{name} {problem}", self.noun))
    }
}
