//! `-o custom-columns`

use kubeloom::Object;
use kubeloom_api::jsonpath::Template;

use super::cell;
use crate::error::{Error, Result};
use crate::output::field_path;
use crate::print::Columns;

pub struct CustomColumns {
    /// Absent once printed.
    header: Option<Vec<String>>,
    paths: Vec<Template>,
    columns: Columns,
}

impl CustomColumns {
    /// Reads `HEADER:PATH,HEADER:PATH`.
    pub fn inline(spec: &str, no_headers: bool) -> Result<Self> {
        let pairs = spec.split(',').map(|column| {
            column.split_once(':').ok_or_else(|| Error::usage(format!("the column {column:?} is not HEADER:PATH")))
        });
        let (header, paths): (Vec<_>, Vec<_>) = pairs.collect::<Result<_>>()?;
        Self::new(&header, &paths, no_headers)
    }

    /// Reads a line of headers and a line of paths.
    pub fn two_lines(text: &str) -> Result<Self> {
        let mut lines = text.trim_start_matches('\u{feff}').lines().map(|line| Vec::from_iter(line.split_whitespace()));
        match (lines.next(), lines.next()) {
            (Some(header), Some(paths)) if header.len() == paths.len() => Self::new(&header, &paths, false),
            _ => Err(Error::usage("a file of columns needs a line of headers, then a line of as many paths")),
        }
    }

    fn new(header: &[&str], paths: &[&str], no_headers: bool) -> Result<Self> {
        let header = (!no_headers).then(|| header.iter().map(ToString::to_string).collect());
        let paths = paths.iter().map(|path| field_path(path)).collect::<Result<_>>()?;
        Ok(Self { header, paths, columns: Columns::default() })
    }

    pub fn print(&mut self, objects: &[Object]) -> Result<()> {
        let rows: Vec<Vec<_>> = objects.iter().map(|object| self.row(object)).collect::<Result<_>>()?;
        self.columns.print(self.header.take().as_deref(), &rows)
    }

    fn row(&self, object: &Object) -> Result<Vec<String>> {
        let text = |path: &Template| {
            let values: Vec<_> = path.find(object)?.into_iter().flatten().map(kubeloom_api::go::text).collect();
            Ok(cell::joined(&values))
        };
        self.paths.iter().map(text).collect()
    }
}
