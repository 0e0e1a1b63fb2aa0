//! ServiceAccount.

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::Value;

use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits};

pub struct ServiceAccount;

impl Strategy for ServiceAccount {
    fn traits(&self) -> Traits {
        Traits { returns_deleted: true, ..Traits::BUILT_IN }
    }

    /// An account refers to its secrets by name alone.
    fn prepare(&self, object: &mut Value, _: &Write<'_>) -> Result<(), Status> {
        let secrets = object.get_mut("secrets").map(Value::items_mut).unwrap_or_default();
        secrets.iter_mut().filter_map(Value::as_object_mut).for_each(|secret| secret.retain(|key, _| key == "name"));
        Ok(())
    }

    fn validate(&self, object: Field<'_>, write: &Write<'_>) {
        let annotations = object.at("metadata.annotations");
        let enforce = annotations.key("kubernetes.io/enforce-mountable-secrets");
        if !enforce.is_null() && enforce.old().is_none_or(Value::is_null) {
            let advice = "prefer separate namespaces to isolate access to mounted secrets";
            write.warn(format!("{}: deprecated in v1.32+; {advice}", enforce.path()));
        }
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::count("Secrets", |object| object["secrets"].items().len()), Column::age()]
    }
}
