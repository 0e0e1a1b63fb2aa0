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
        for line in &lines {
            self.widths.resize(self.widths.len().max(line.len()), MIN_COLUMN_WIDTH);
            for (width, cell) in self.widths.iter_mut().zip(line) {
                *width = (*width).max(cell.chars().count() + COLUMN_GAP);
            }
        }
        let mut text = String::new();
        for (index, line) in lines.iter().enumerate() {
            let style = if index == 0 && header.is_some() { styled(Style::new().bold()) } else { Style::new() };
            let Some((last, cells)) = line.split_last() else { continue };
            text += &style.to_string();
            for (cell, width) in cells.iter().zip(&self.widths) {
                text += cell;
                text.extend(std::iter::repeat_n(' ', width - cell.chars().count()));
            }
            text += &format!("{last}{style:#}\n");
        }
        out(text)
    }
}
