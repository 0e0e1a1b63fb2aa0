//! What a shell is offered, and what it is to do besides.

use itertools::Itertools;

/// No space is to follow the word.
const NO_SPACE: u32 = 2;
/// The shell is not to fall back on the names of files.
const NO_FILES: u32 = 4;
/// The offers are the extensions of the files to offer.
const EXTENSIONS: u32 = 8;

pub struct Offers {
    /// Each with its description, which may be empty.
    words: Vec<(String, String)>,
    directive: u32,
}

/// Nothing at all.
impl Default for Offers {
    fn default() -> Self {
        Self { words: Vec::new(), directive: NO_FILES }
    }
}

impl Offers {
    pub fn files() -> Self {
        Self { words: Vec::new(), directive: 0 }
    }

    pub fn manifests() -> Self {
        Self { directive: EXTENSIONS, ..Self::of(["json", "yaml", "yml"], "") }
    }

    /// Those of `words` that begin with `start`.
    pub fn of(words: impl IntoIterator<Item = impl Into<String>>, start: &str) -> Self {
        Self::described(words.into_iter().map(|word| (word.into(), String::new())), start)
    }

    pub fn described(words: impl IntoIterator<Item = (String, String)>, start: &str) -> Self {
        Self { words: words.into_iter().filter(|(word, _)| word.starts_with(start)).collect(), ..Self::default() }
    }

    /// What another program has printed in this protocol. It may leave out the last line.
    pub fn from_text(text: &str) -> Self {
        let mut lines: Vec<_> = text.lines().filter(|line| !line.is_empty()).collect();
        let directive = lines.last().and_then(|last| last.strip_prefix(':')?.parse().ok());
        lines.truncate(lines.len() - usize::from(directive.is_some()));
        let words = lines.into_iter().map(|line| line.split_once('\t').unwrap_or((line, "")));
        let words = words.map(|(word, description)| (word.into(), description.into())).collect();
        Self { words, directive: directive.unwrap_or_default() }
    }

    /// They are the starts of words, such as `pods/`.
    pub fn unfinished(self) -> Self {
        Self { directive: self.directive | NO_SPACE, ..self }
    }

    pub fn or_files(self) -> Self {
        Self { directive: self.directive & !NO_FILES, ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// These and then `others`, whose directive holds.
    pub fn and(self, others: Self) -> Self {
        Self { words: [self.words, others.words].concat(), ..others }
    }

    /// A name with a control character is left out, since it would pass for two offers or steer the terminal.
    pub fn to_text(&self, with_descriptions: bool) -> String {
        let words = self.words.iter().filter(|(word, _)| !word.is_empty() && !word.contains(char::is_control));
        let lines = words.unique_by(|(word, _)| word).map(|(word, description)| match description.lines().next() {
            Some(summary) if with_descriptions => format!("{word}\t{}\n", kubeloom_api::text::printable(summary)),
            _ => format!("{word}\n"),
        });
        lines.chain([format!(":{}\n", self.directive)]).collect()
    }
}
