//! What `-o` makes of `get`: the server's tables, or whole objects.

use kubeloom::Object;
use kubeloom_api::json::ValueExt;
use serde_json::json;

use super::custom_columns::CustomColumns;
use super::table::{Layout, Tables};
use crate::error::{Error, Result};
use crate::output::{self, Format, Output, Printer};
use crate::print;

pub enum View {
    Tables(Tables),
    Objects(Objects),
}

pub enum Objects {
    Columns(CustomColumns),
    Printed(Printer),
}

impl View {
    pub fn new(output: &Output, layout: &Layout, all_namespaces: bool) -> Result<Self> {
        let format = output.format.as_deref().unwrap_or_default();
        if format == "wide" || (format.is_empty() && output.template.is_none()) {
            return Ok(Self::Tables(Tables::new(layout.clone(), format == "wide", all_namespaces)));
        }
        if layout.show_labels {
            return Err(Error::usage("--show-labels works only with the default and wide tables"));
        }
        let columns = match format.split_once('=').unwrap_or((format, "")) {
            ("custom-columns", spec) => CustomColumns::inline(spec, layout.no_headers)?,
            ("custom-columns-file", path) => {
                if layout.no_headers {
                    print::warning("as in kubectl, --no-headers does not apply to custom-columns-file");
                }
                CustomColumns::two_lines(&output::read(path)?)?
            }
            _ => return Ok(Self::Objects(Objects::Printed(output.printer()?))),
        };
        Ok(Self::Objects(Objects::Columns(columns)))
    }
}

impl Objects {
    pub fn print_list(&mut self, objects: Vec<Object>) -> Result<()> {
        match self {
            Self::Columns(columns) => columns.print(&objects),
            Self::Printed(printer) => printer.print(output::list(objects)),
        }
    }

    /// Prints the objects one by one, each wrapped in a watch event if there is an `event` type.
    pub fn print_each(&mut self, objects: Vec<Object>, event: Option<&str>) -> Result<()> {
        let wrapped = |object: Object| {
            let Some(event) = event else { return object };
            let mut wrapper = json!({"type": event});
            wrapper.set("object", object);
            wrapper.into()
        };
        match self {
            Self::Columns(_) if objects.is_empty() => Ok(()),
            Self::Columns(columns) => columns.print(&objects.into_iter().map(wrapped).collect::<Vec<_>>()),
            Self::Printed(printer) => objects.into_iter().try_for_each(|object| match (printer.format(), event) {
                (Format::Name, _) => printer.print(object.into()),
                (Format::Json, Some(event)) => {
                    print::out(kubeloom_api::go::escaped(&format!("{{\"type\":\"{event}\",\"object\":{}}}\n", *object)))
                }
                _ => printer.print(wrapped(object).into()),
            }),
        }
    }
}
