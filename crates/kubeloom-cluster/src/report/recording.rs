//! A run that has been recorded.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs, io};

use jiff::Timestamp;
use kubeloom_apiserver::Catalog;
use kubeloom_store::Record;

use super::Explored;
use super::tape::{Entry, Write};

/// What a [`Recorder`](super::Recorder) saw.
///
/// Its page masks the values and annotations of Secrets. Where a value of six bytes or more turns up in other text,
/// whole and as it is or in base64, it is masked there too.
pub struct Recording {
    pub(super) began: Timestamp,
    pub(super) entries: Vec<Arc<Entry>>,
    /// The entries before this number are those of the set-up.
    pub(super) setup_end: u64,
    /// The changes before this number were dropped.
    pub(super) horizon: u64,
    pub(super) losses: Vec<String>,
    /// Every object that there was at the end.
    pub(super) standing: Vec<Arc<Record>>,
    /// Their versions, also from before the horizon.
    pub(super) secrets: Vec<Arc<Record>>,
    pub(super) catalog: Arc<Catalog>,
}

impl Recording {
    /// The run as one page that loads nothing: a timeline, each object's changes and owners, and what was refused.
    pub fn html(&self, title: &str) -> String {
        Explored { title, summary: Vec::new(), good: self, findings: Vec::new() }.html()
    }

    /// Writes [the page](Self::html) to a file, with the file's name as its title.
    ///
    /// # Errors
    ///
    /// When the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = path.as_ref();
        fs::write(path, self.html(&path.file_stem().unwrap_or_default().to_string_lossy()))
    }

    /// Every version of an object that it knows, some of them more than once.
    pub(super) fn versions(&self) -> impl Iterator<Item = &Arc<Record>> {
        let written = self.entries.iter().filter_map(|entry| entry.write()).flat_map(Write::versions);
        written.chain(&self.standing).chain(&self.secrets)
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").field("entries", &self.entries.len()).finish_non_exhaustive()
    }
}
