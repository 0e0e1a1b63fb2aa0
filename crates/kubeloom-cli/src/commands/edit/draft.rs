//! The file that the user edits.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use kubeloom_api::text::printable;
use kubeloom_api::yaml;
use serde_json::Value;
use tempfile::TempPath;

use crate::error::{Error, Result};
use crate::output::{self, Format, Printer};
use crate::print;
use crate::session::Session;

/// How the first line of a YAML draft begins. A refusal takes that line's place, so the line numbers in it stay true.
const MARK: &str = "# kubeloom: ";

/// It is removed when dropped, unless it is [closed](Self::close) after a failure.
pub struct Draft(TempPath);

impl Draft {
    /// In JSON if `-o` asks for that, and otherwise in YAML.
    pub fn of(shown: &Value, printer: &Printer, crlf: bool) -> Result<Self> {
        match printer.format() {
            Format::Json => Self::new(".json", &output::json::pretty(shown)?, crlf),
            _ => Self::yaml(&yaml::write(shown), crlf),
        }
    }

    fn yaml(text: &str, crlf: bool) -> Result<Self> {
        Self::new(".yaml", &format!("{MARK}save to apply your changes; a refusal opens this file again\n{text}"), crlf)
    }

    fn new(suffix: &str, text: &str, crlf: bool) -> Result<Self> {
        let file =
            tempfile::Builder::new().prefix("kubeloom-edit-").suffix(suffix).tempfile().map_err(Error::Scratch)?;
        fs::write(&file, if crlf { text.replace('\n', "\r\n") } else { text.to_owned() }).map_err(Error::Scratch)?;
        Ok(Self(file.into_temp_path()))
    }

    pub fn path(&self) -> PathBuf {
        self.0.to_path_buf()
    }

    /// Runs the user's editor, and tells whether it changed the file.
    pub fn open(&self) -> Result<bool> {
        let before = self.read()?;
        let mut command = editor();
        let status = command.arg(&self.0).status();
        match status {
            Ok(status) if status.success() => Ok(self.read()? != before),
            Ok(status) => Err(Error::usage(format!("the editor ended with {status}"))),
            Err(cause) => {
                let program = command.get_program().display();
                Err(Error::usage(format!("cannot run the editor {program}: {cause}; set KUBE_EDITOR or EDITOR")))
            }
        }
    }

    pub fn note_refusal(&self, problems: &[String]) -> Result<()> {
        let text = String::from_utf8(self.read()?).unwrap_or_default();
        let Some(end) = text.find(['\r', '\n']).filter(|_| text.starts_with(MARK)) else { return Ok(()) };
        let problems = problems.join("; ").replace(&format!("{}:", self.0.display()), "line ");
        // A refusal may quote a value. A line break would end the comment, and these two may not stand in YAML at all.
        let problems = printable(&problems).replace(['\u{fffe}', '\u{ffff}'], " ");
        fs::write(&self.0, format!("{MARK}REFUSED: {problems}{}", &text[end..])).map_err(Error::Scratch)
    }

    /// Reports a failure of what was done with it, and then keeps the file.
    pub fn close(self, session: &Session, outcome: Result<()>) -> Result<()> {
        if session.attempt(outcome).is_none() {
            let path = self.0.keep().map_err(|failure| Error::Scratch(failure.error))?;
            print::hint(format_args!("your text is kept in {}", path.display()));
        }
        Ok(())
    }

    fn read(&self) -> Result<Vec<u8>> {
        fs::read(&self.0).map_err(Error::Scratch)
    }
}

/// As in kubectl, only a setting with quotes or backslashes goes through the shell.
fn editor() -> Command {
    let setting = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    let line = setting("KUBE_EDITOR").or_else(|| setting("EDITOR")).unwrap_or_else(|| "vi".into());
    let script = format!("{line} \"$1\"");
    let words = if line.contains(['"', '\'', '\\']) {
        vec!["sh", "-c", &script, "sh"]
    } else {
        line.split_whitespace().collect()
    };
    let mut command = Command::new(words[0]);
    command.args(&words[1..]);
    command
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_stays_a_comment_whatever_it_quotes() {
        let draft = Draft::yaml("a: 1\n", false).unwrap();
        draft.note_refusal(&["x\u{2028}b: 2\u{85}c: 3\nd: \u{ffff}".into()]).unwrap();
        assert_eq!(yaml::parse(&fs::read_to_string(draft.path()).unwrap()), Ok(serde_json::json!({"a": 1})));
    }
}
