//! The columns and cells that tables are made of.

use jiff::Timestamp;
use kubeloom_api::age::human_duration;
use kubeloom_api::json::ValueExt;
use kubeloom_api::time::time_in;
use kubeloom_api::value::Value;

/// One column of a Table.
pub struct Column {
    /// Its heading.
    pub name: String,
    /// Its OpenAPI type, such as `string` or `integer`.
    pub ty: String,
    /// `name` for the column that names the object; usually empty.
    pub format: String,
    /// Above 0 for a column that only wide output shows.
    pub priority: i64,
    /// What it shows.
    pub cell: Cell,
}

/// Gives an object's cell at a given time.
pub type Cell = Box<dyn Fn(&Value, Timestamp) -> Value + Send + Sync>;

impl Column {
    /// A column of text that depends on the time.
    pub(crate) fn timed(name: &str, cell: impl Fn(&Value, Timestamp) -> String + Send + Sync + 'static) -> Self {
        let cell = Box::new(move |object: &Value, now| cell(object, now).into());
        Self { name: name.into(), ty: "string".into(), format: String::new(), priority: 0, cell }
    }

    /// A column of the OpenAPI type `ty`.
    pub(crate) fn typed<T: Into<Value>>(
        name: &str,
        ty: &str,
        cell: impl Fn(&Value) -> T + Send + Sync + 'static,
    ) -> Self {
        let cell = Box::new(move |object: &Value, _| cell(object).into());
        Self { name: name.into(), ty: ty.into(), format: String::new(), priority: 0, cell }
    }

    pub(crate) fn string(name: &str, cell: impl Fn(&Value) -> String + Send + Sync + 'static) -> Self {
        Self::typed(name, "string", cell)
    }

    /// The text at a dotted path.
    pub(crate) fn text(name: &str, path: &'static str) -> Self {
        Self::text_or(name, path, "")
    }

    /// The text at a dotted path, or `fallback` if there is none.
    pub(crate) fn text_or(name: &str, path: &'static str, fallback: &'static str) -> Self {
        Self::string(name, move |object| or(object.at(path).text(), fallback))
    }

    /// The integer at a dotted path.
    pub(crate) fn integer(name: &str, path: &'static str) -> Self {
        Self::typed(name, "integer", move |object| object.at(path).int())
    }

    /// A column that upstream declares as text and fills with numbers.
    pub(crate) fn count<T: Into<Value>>(name: &str, cell: impl Fn(&Value) -> T + Send + Sync + 'static) -> Self {
        Self::typed(name, "string", cell)
    }

    pub(crate) fn name() -> Self {
        Self { format: "name".into(), ..Self::text("Name", "metadata.name") }
    }

    pub(crate) fn age() -> Self {
        Self::timed("Age", |object, now| since(&object["metadata"]["creationTimestamp"], now))
    }

    pub(crate) fn created_at() -> Self {
        Self { ty: "date".into(), ..Self::text("Created At", "metadata.creationTimestamp") }
    }

    /// The column for objects of another version, which `convert` brings into the one that it reads.
    pub(crate) fn converted(self, convert: fn(&mut Value)) -> Self {
        let cell = Box::new(move |object: &Value, now| {
            let mut converted = object.clone();
            convert(&mut converted);
            (self.cell)(&converted, now)
        });
        Self { cell, ..self }
    }

    /// Shows the column in wide output only.
    pub(crate) fn wide(self) -> Self {
        Self { priority: 1, ..self }
    }
}

/// `text`, or `fallback` if it is empty.
pub fn or(text: &str, fallback: &str) -> String {
    if text.is_empty() { fallback } else { text }.to_owned()
}

/// The texts at a dotted path in each item of `list`, with commas between. An empty path takes the items themselves.
pub fn joined(list: &Value, path: &str) -> String {
    let texts = list.items().iter().map(|item| if path.is_empty() { item } else { item.at(path) }.text());
    texts.collect::<Vec<_>>().join(",")
}

/// The first three of `items`, and how many more there are.
pub fn first_few<T>(mut items: impl Iterator<Item = T>, show: impl Fn(T) -> String) -> String {
    let shown = items.by_ref().take(3).map(show).collect::<Vec<_>>().join(",");
    match items.count() {
        0 => shown,
        more => format!("{shown} + {more} more..."),
    }
}

/// The condition of type `kind` in the object's status, or null.
pub fn condition<'a>(object: &'a Value, kind: &str) -> &'a Value {
    object["status"]["conditions"].items().iter().find(|condition| condition["type"] == kind).unwrap_or(&Value::Null)
}

/// How long ago the time in `field` was.
pub fn since(field: &Value, now: Timestamp) -> String {
    time_in(field).map_or_else(|| "<unknown>".into(), |then| human_duration(now.duration_since(then).as_secs()))
}
