//! ComponentStatus, which clients only read.

use kubeloom_api::json::ValueExt;
use kubeloom_api::value::Value;

use crate::{Column, Strategy};

pub struct ComponentStatus;

impl Strategy for ComponentStatus {
    fn columns(&self) -> Vec<Column> {
        let health =
            |name, field| Column::string(name, move |object: &Value| object["conditions"][0][field].text().into());
        let status = Column::string("Status", |object| {
            if object["conditions"][0]["status"] == "True" { "Healthy" } else { "Unhealthy" }.into()
        });
        vec![Column::name(), status, health("Message", "message"), health("Error", "error")]
    }
}
