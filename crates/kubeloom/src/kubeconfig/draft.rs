//! The files that one change touches. None is written until each has a new text that reads back right.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry::{Occupied, Vacant};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use kubeloom_api::json::ValueExt;
use kubeloom_api::yaml;
use serde_json::Value;

use super::{Noun, faulty, file};
use crate::Result;

#[derive(Default)]
pub(super) struct Drafts(BTreeMap<PathBuf, Draft>);

struct Draft {
    text: String,
    /// Whether it is new, or holds nothing that kubectl would not write again: no comment, order or field of the user's.
    is_plain: bool,
    before: Value,
    after: Value,
}

impl Drafts {
    /// The content of a file, which need not exist, for changing.
    pub(super) fn of(&mut self, path: &Path) -> Result<&mut Value> {
        let draft = match self.0.entry(path.into()) {
            Occupied(draft) => draft.into_mut(),
            Vacant(place) => place.insert(Draft::read(path).map_err(|cause| faulty(path, cause))?),
        };
        Ok(&mut draft.after)
    }

    pub(super) fn save(self) -> Result<()> {
        let mut texts = Vec::new();
        for (path, draft) in self.0.into_iter().filter(|(_, draft)| draft.after != draft.before) {
            texts.push((draft.into_text().map_err(|cause| faulty(&path, cause))?, path));
        }
        texts.iter().try_for_each(|(text, path)| file::write(path, text).map_err(|cause| faulty(path, cause)))
    }
}

impl Draft {
    fn read(path: &Path) -> io::Result<Self> {
        let text = match file::text(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => String::new(),
            text => text?,
        };
        let written = file::first_document(&text)?;
        let (decoded, has_unknown_fields) = file::decoded(&written)?;
        let is_sorted = |noun: Noun| written[noun.list()].items().is_sorted_by_key(|item| item["name"].text());
        let is_plain = text.trim().is_empty()
            || !has_unknown_fields && Noun::ALL.into_iter().all(is_sorted) && yaml::write(&written) == text;
        let before = if is_plain || written.is_null() { as_kubectl_writes(decoded) } else { written };
        Ok(Self { text, is_plain, after: before.clone(), before })
    }

    fn into_text(self) -> io::Result<String> {
        let text = if self.is_plain {
            yaml::write(&as_kubectl_writes(self.after))
        } else {
            // JSON has escapes that YAML lacks. It has no comments to lose.
            let anew = |error| serde_json::from_str::<Value>(&self.text).map_err(|_| io::Error::other(error));
            yaml::edit(&self.text, &self.after).or_else(|error| anew(error).map(|_| format!("{:#}\n", self.after)))?
        };
        file::parse(&text)?;
        Ok(text)
    }
}

fn as_kubectl_writes(mut file: Value) -> Value {
    file.set("apiVersion", "v1");
    file.set("kind", "Config");
    for noun in Noun::ALL {
        match file.field(&noun.list()) {
            list if list.is_blank() => *list = Value::Null,
            list => list.items_mut().sort_by(|one, other| one["name"].text().cmp(other["name"].text())),
        }
    }
    if file["preferences"].is_blank() {
        file.unset("preferences");
    }
    file
}
