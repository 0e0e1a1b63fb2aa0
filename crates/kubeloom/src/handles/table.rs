//! Objects as the server would print them.

use jiff::Timestamp;
use kubeloom_api::age::human_duration;
use kubeloom_api::json::ValueExt;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::{Error, Object, Request, Result};

/// Rows of cells, with the columns that the server chose for the resource: a name and an age if it makes no tables.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Table {
    /// The columns. In a watch, the server may give them only with the first event.
    #[serde(rename = "columnDefinitions", deserialize_with = "null_as_empty")]
    pub columns: Vec<Column>,
    /// One row for each object.
    #[serde(deserialize_with = "null_as_empty")]
    pub rows: Vec<Row>,
}

/// A column of a [`Table`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Column {
    /// Its heading.
    pub name: String,
    /// The OpenAPI type of its cells.
    #[serde(rename = "type")]
    pub ty: String,
    /// A refinement of the type; `name` marks the column of names.
    pub format: String,
    /// Zero for a column that is always shown, and more for one that only wide output has.
    pub priority: i32,
}

/// A row of a [`Table`].
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Row {
    /// One cell for each column.
    pub cells: Vec<Value>,
    /// The object's metadata, or [all of it](crate::List::with_objects).
    pub object: Object,
}

impl Table {
    pub(super) const MEDIA_TYPE: &str = "application/json;as=Table;v=v1;g=meta.k8s.io,application/json";

    pub(super) async fn fetch(request: Request) -> Result<Self> {
        request.accept(Self::MEDIA_TYPE).decode(|body| Self::read(body).map_err(Error::undecodable)).await
    }

    /// Reads a table, or makes one of the list or the object that an aggregated server may send in its place.
    pub(super) fn read(json: &[u8]) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct TypeMeta {
            api_version: String,
            kind: String,
        }

        let TypeMeta { api_version, kind } = serde_json::from_slice(json)?;
        if kind == "Table" && api_version.starts_with("meta.k8s.io/") {
            return serde_json::from_slice(json);
        }
        let whole: Value = serde_json::from_slice(json)?;
        let is_list = kind.ends_with("List") && whole.get("items").is_some();
        let objects = if is_list { whole["items"].items() } else { std::slice::from_ref(&whole) };
        Ok(Self::of_objects(objects.iter().cloned().map(Object::from)))
    }

    /// The table of a name and an age, which needs no help from the server.
    pub fn of_objects(objects: impl IntoIterator<Item = Object>) -> Self {
        let column = |name: &str, format: &str| Column {
            name: name.into(),
            ty: "string".into(),
            format: format.into(),
            priority: 0,
        };
        let columns = vec![column("Name", "name"), column("Age", "")];
        Self { columns, rows: objects.into_iter().map(Row::of).collect() }
    }
}

impl Row {
    fn of(object: Object) -> Self {
        let created = object["metadata"]["creationTimestamp"].text().parse::<Timestamp>();
        let age =
            created.map_or("<unknown>".into(), |it| human_duration(Timestamp::now().duration_since(it).as_secs()));
        Self { cells: vec![object["metadata"]["name"].clone(), age.into()], object }
    }
}

/// Joins the pages of one list.
impl FromIterator<Table> for Table {
    fn from_iter<I: IntoIterator<Item = Self>>(pages: I) -> Self {
        let mut pages = pages.into_iter();
        let mut table = pages.next().unwrap_or_default();
        table.rows.extend(pages.flat_map(|page| page.rows));
        table
    }
}

pub(super) fn null_as_empty<'de, D: Deserializer<'de>, T: Deserialize<'de>>(input: D) -> Result<Vec<T>, D::Error> {
    Ok(Option::deserialize(input)?.unwrap_or_default())
}
