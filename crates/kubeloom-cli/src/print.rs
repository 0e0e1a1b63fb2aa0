//! What the user reads. Text from files and clusters cannot steer the terminal.

use std::fmt::Display;
use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};
use kubeloom_api::text::printable;

use crate::error::{Error, Result};

const COLUMN_GAP: usize = 3;
const MIN_COLUMN_WIDTH: usize = 6;

/// Writes to stdout exactly this, at once.
pub fn out(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()).map_err(Error::Output)
}

/// Writes one line to stdout, with control characters escaped.
pub fn line(text: impl Display) -> Result<()> {
    out(format!("{}\n", printable(&text.to_string())))
}

/// Says something on stderr.
pub fn note(message: impl Display) {
    say("", &message);
}

/// Says that a command has found no objects, and where, if it looked in one namespace.
pub fn none_found(namespace: Option<&str>) {
    match namespace {
        Some(namespace) => note(format_args!("No resources found in {namespace} namespace.")),
        None => note("No resources found"),
    }
}

pub fn error(message: impl Display) {
    failure("error", message);
}

/// An error under a label of its own.
pub fn failure(label: impl Display, message: impl Display) {
    say(&label_in(AnsiColor::Red, label), &message);
}

pub fn warning(message: impl Display) {
    say(&label_in(AnsiColor::Yellow, "Warning"), &message);
}

/// What to do about the error before it.
pub fn hint(message: impl Display) {
    say(&label_in(AnsiColor::Cyan, "hint"), &message);
}

fn label_in(colour: AnsiColor, label: impl Display) -> String {
    let style = colour.on_default().bold();
    format!("{style}{label}:{style:#} ")
}

/// If stderr is closed, there is nobody left to tell.
fn say(label: &str, message: &dyn Display) {
    let message = message.to_string();
    let lines: Vec<_> = message.split('\n').map(printable).collect();
    anstream::stderr().write_all(format!("{label}{}\n", lines.join("\n  ")).as_bytes()).ok();
}

/// `style` if stdout is a terminal that wants colour, and otherwise none.
pub fn styled(style: Style) -> Style {
    if AutoStream::choice(&io::stdout()) == ColorChoice::Never { Style::new() } else { style }
}

/// Prints a header and rows in kubectl's layout.
pub fn table<const N: usize>(header: [&str; N], rows: &[[String; N]]) -> Result<()> {
    Columns::default().print(Some(&header.map(str::to_owned)), rows)
}

/// Aligned columns. They never narrow, so that rows printed later line up with the earlier ones.
#[derive(Default)]
pub struct Columns {
    widths: Vec<usize>,
}

impl Columns {
    pub fn print(&mut self, header: Option<&[String]>, rows: &[impl AsRef<[String]>]) -> Result<()> {
        let lines = header.into_iter().chain(rows.iter().map(AsRef::as_ref));
        let lines: Vec<Vec<_>> = lines.map(|line| line.iter().map(|cell| printable(cell)).collect()).collect();
        lines.iter().for_each(|line| self.measure(line.iter().map(|cell| cell.as_bytes())));
        let mut text = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            let style = if index == 0 && header.is_some() { styled(Style::new().bold()) } else { Style::new() };
            let Some((last, cells)) = line.split_last() else { continue };
            text.extend(style.to_string().bytes());
            self.pad(cells.iter().map(|cell| cell.as_bytes()), &mut text);
            text.extend(format!("{last}{style:#}\n").bytes());
        }
        out(text)
    }

    /// Makes room for the cells of a line.
    pub fn measure<'a>(&mut self, cells: impl Iterator<Item = &'a [u8]>) {
        for (column, cell) in cells.enumerate() {
            let needed = MIN_COLUMN_WIDTH.max(width_of(cell) + COLUMN_GAP);
            match self.widths.get_mut(column) {
                Some(width) => *width = needed.max(*width),
                None => self.widths.push(needed),
            }
        }
    }

    /// Appends cells that have been measured, each filled to its column's width.
    pub fn pad<'a>(&self, cells: impl Iterator<Item = &'a [u8]>, text: &mut Vec<u8>) {
        for (cell, width) in cells.zip(&self.widths) {
            text.extend(cell);
            text.extend(std::iter::repeat_n(b' ', width.saturating_sub(width_of(cell))));
        }
    }
}

/// As in Go, a byte that is no character counts as one.
fn width_of(cell: &[u8]) -> usize {
    cell.utf8_chunks().map(|chunk| chunk.valid().chars().count() + chunk.invalid().len()).sum()
}
