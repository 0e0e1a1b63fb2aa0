//! The page's table of texts, and the only way into it.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use kubeloom_api::yaml;
use regex::Regex;
use serde_json::Value;

use super::data::Text;
use super::secrets::Secrets;

const LONGEST: usize = 2000;
/// Past this many bytes, new lines of YAML are left out.
const ROOM: usize = 64 << 20;

/// What differs between any two runs: uids, times, addresses, counters of versions, and the ends of generated names.
static VARYING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let patterns = [
        r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
        r"\d{4}-\d\d-\d\dT[\d:.]+Z",
        r"\d+(\.\d+){3}",
        r#"([gG]eneration|resourceVersion): "?\d+"#,
        r"[0-9a-f]{10,}\b",
        r"[bcdfghjklmnpqrstvwxz2456789]{5,}\b",
    ];
    Regex::new(&format!("(?-u){}", patterns.join("|"))).ok()
});

pub struct Texts {
    secrets: Secrets,
    table: Vec<String>,
    bytes: usize,
    /// By the whole text, so that a line which changes only past its cut still shows in a diff.
    places: HashMap<Box<str>, Text>,
    likenesses: HashMap<Text, u64>,
    hasher: RandomState,
}

impl Texts {
    pub fn new(secrets: Secrets) -> Self {
        let (table, bytes, places, likenesses, hasher) = Default::default();
        let mut texts = Self { secrets, table, bytes, places, likenesses, hasher };
        texts.place("");
        texts
    }

    pub fn add(&mut self, text: &str) -> Text {
        let masked = self.secrets.mask(text);
        self.place(&masked)
    }

    pub fn add_lines(&mut self, text: &str) -> Vec<Text> {
        self.secrets.mask(text).lines().map(|line| self.place(line)).collect()
    }

    /// It masks `object` itself, since YAML may fold or escape a value past recognition.
    pub fn add_yaml(&mut self, object: &mut Value) -> Vec<Text> {
        self.secrets.mask_within(object);
        let place = |line| match self.bytes < ROOM || self.places.contains_key(line) {
            true => self.place(line),
            false => self.place("# left out"),
        };
        yaml::write(object).lines().map(place).collect()
    }

    /// The same number for texts that differ only as those of two good runs would.
    pub fn likeness(&mut self, text: Text) -> u64 {
        *self.likenesses.entry(text).or_insert_with(|| {
            let text = self.table.get(text.0).map_or("", String::as_str);
            self.hasher.hash_one(VARYING.as_ref().map_or(text.into(), |varying| varying.replace_all(text, "*")))
        })
    }

    pub fn caveats(&self) -> Vec<&'static str> {
        let caveats = [
            (self.bytes >= ROOM, "The page holds 64 MiB of text. Further lines of YAML are left out."),
            (self.secrets.has_overflowed(), "The longest values of Secrets are masked only in the Secrets themselves."),
        ];
        caveats.into_iter().filter_map(|(applies, caveat)| applies.then_some(caveat)).collect()
    }

    pub fn into_table(self) -> Vec<String> {
        self.table
    }

    fn place(&mut self, text: &str) -> Text {
        if let Some(place) = self.places.get(text) {
            return *place;
        }
        let (place, (start, rest)) = (Text(self.table.len()), text.split_at(text.floor_char_boundary(LONGEST)));
        self.table.push(if rest.is_empty() { start.into() } else { format!("{start}… ({} more bytes)", rest.len()) });
        self.bytes += start.len();
        self.places.insert(text.into(), place);
        place
    }
}
