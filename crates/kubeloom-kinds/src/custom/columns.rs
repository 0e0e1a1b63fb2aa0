//! A custom resource's table.

use jiff::Timestamp;
use kubeloom_api::go;
use kubeloom_api::json::ValueExt;
use kubeloom_api::jsonpath::Template;
use kubeloom_api::time::time_in;
use kubeloom_api::value::Value;

use crate::Column;
use crate::table::since;

/// The name, then the `additionalPrinterColumns`; or the age, if there are none.
pub fn columns(declared: &Value) -> Vec<Column> {
    let age = declared.is_blank().then(|| Column { ty: "date".into(), ..Column::age() });
    [Column::name()].into_iter().chain(declared.items().iter().map(column)).chain(age).collect()
}

fn column(declared: &Value) -> Column {
    let [name, ty, format, path] = ["name", "type", "format", "jsonPath"].map(|key| declared[key].text().to_owned());
    let (template, cell_type) = (format!("{{{path}}}").parse::<Template>().ok(), ty.clone());
    let cell = Box::new(move |object: &Value, now| {
        let first = template.as_ref().and_then(|template| template.first(object));
        first.map_or(Value::Null, |found| cell(&found, &cell_type, now))
    });
    Column { name, ty, format, priority: declared["priority"].int(), cell }
}

/// A value that is not of the column's type leaves the cell empty.
fn cell(found: &Value, ty: &str, now: Timestamp) -> Value {
    match (ty, found) {
        ("string", Value::String(_)) | ("number", Value::Number(_)) | ("boolean", Value::Bool(_)) => found.clone(),
        ("string", Value::Null) => "<no value>".into(),
        ("string", Value::Array(_) | Value::Object(_)) => go::json(found).into(),
        ("string", _) => go::text(found).into(),
        ("integer", _) => found.as_i64().or_else(|| Some(found.as_f64()? as i64)).into(),
        ("date", Value::String(text)) if !text.is_empty() && time_in(found).is_none() => "<invalid>".into(),
        ("date", Value::String(_)) => since(found, now).into(),
        _ => Value::Null,
    }
}
