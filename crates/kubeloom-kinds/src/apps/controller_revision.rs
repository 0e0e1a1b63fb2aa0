//! ControllerRevision.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;

use crate::strategy::Write;
use crate::{Column, Field, Strategy, Traits};

pub struct ControllerRevision;

impl Strategy for ControllerRevision {
    fn traits(&self) -> Traits {
        Traits::BUILT_IN
    }

    fn validate(&self, object: Field<'_>, _write: &Write<'_>) {
        let data = object.at("data");
        object.at("revision").non_negative();
        if data.is_null() {
            data.missing("data is mandatory");
        } else if !data.is_object() {
            data.missing("data must be a valid JSON object");
        }
        data.immutable();
    }

    fn columns(&self) -> Vec<Column> {
        let revision = Column::count("Revision", |object| object["revision"].int());
        vec![Column::name(), Column::string("Controller", controller), revision, Column::age()]
    }
}

fn controller(object: &Value) -> String {
    let owner = object["metadata"]["ownerReferences"].items().iter().find(|owner| owner["controller"].flag());
    let Some(owner) = owner else { return "<none>".into() };
    let group = owner["apiVersion"].text().split_once('/').map(|(group, _)| format!(".{group}")).unwrap_or_default();
    format!("{}/{}", format!("{}{group}", owner["kind"].text()).to_lowercase(), owner["name"].text())
}
