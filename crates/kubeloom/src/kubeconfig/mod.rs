//! Kubeconfig files as documents: to merge them, to show them, and to change them.

mod draft;
mod edit;
mod file;
mod lock;
mod paths;
mod property;
mod settings;
mod view;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use kubeloom_api::json::ValueExt;
use serde_json::Value;

pub use settings::{ClusterSettings, UserSettings};

use crate::debug::debug_by;
use crate::{Error, ErrorKind, Result};

/// The fields that name a file, each of which has a twin ending in `-data`.
const FILE_FIELDS: [&str; 3] = ["certificate-authority", "client-certificate", "client-key"];

/// Kubeconfig files, merged: the first to name a cluster, a user or a context, or to choose the current one, wins.
///
/// A change goes to the file that its entry is from, and what is new to the [default one](Self::default_file). The
/// file keeps its comments, order, unknown fields, line ends, mode and links; one that is new, or just as kubectl
/// writes it, comes out as kubectl would write it. Each change holds kubectl's lock, `FILE.lock`, for which it waits up
/// to five seconds.
///
/// ```no_run
/// let mut kubeconfig = kubeloom::Kubeconfig::read(&kubeloom::Kubeconfig::default_paths())?;
/// kubeconfig.use_context("staging")?;
/// println!("{}", kubeconfig.minified(None)?.redacted().to_json());
/// # Ok::<(), kubeloom::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Kubeconfig {
    /// The files that were asked for, of which `files` are those that exist.
    paths: Vec<PathBuf>,
    files: Vec<PathBuf>,
    current_context: String,
    preferences: Value,
    clusters: Section,
    users: Section,
    contexts: Section,
    extensions: Section,
}

debug_by!(Kubeconfig { files, current_context });

type Section = BTreeMap<String, Entry>;

#[derive(Clone)]
struct Entry {
    value: Value,
    /// The file that it is from, where its relative paths start.
    file: PathBuf,
}

/// What an entry is.
#[derive(Clone, Copy)]
enum Noun {
    Cluster,
    User,
    Context,
}

impl Noun {
    const ALL: [Self; 3] = [Self::Cluster, Self::User, Self::Context];

    /// The field that stands beside an entry's name.
    fn field(self) -> &'static str {
        match self {
            Self::Cluster => "cluster",
            Self::User => "user",
            Self::Context => "context",
        }
    }

    /// The field that lists such entries.
    fn list(self) -> String {
        format!("{}s", self.field())
    }
}

impl Kubeconfig {
    /// The files that `KUBECONFIG` lists, or else `~/.kube/config`.
    pub fn default_paths() -> Vec<PathBuf> {
        match std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
            Some(list) => std::env::split_paths(&list).collect(),
            None => std::env::home_dir().map(|home| home.join(".kube").join("config")).into_iter().collect(),
        }
    }

    /// Reads those of the files that exist.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        Self::read_with(paths, file::settled_text)
    }

    fn read_with(paths: &[PathBuf], text: fn(&Path) -> io::Result<String>) -> Result<Self> {
        let paths = paths.iter().filter(|path| !path.as_os_str().is_empty());
        let mut merged = Self { paths: paths.clone().cloned().collect(), ..Self::default() };
        for path in paths {
            match text(path).and_then(|text| file::parse(&text)) {
                Ok(file) => merged.add(path, &file),
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
                Err(cause) => return Err(faulty(path, cause)),
            }
        }
        Ok(merged)
    }

    /// Reads a file that must exist.
    pub(crate) fn require(path: &Path) -> Result<Self> {
        let mut only = Self { paths: vec![path.into()], ..Self::default() };
        only.add(
            path,
            &file::settled_text(path).and_then(|text| file::parse(&text)).map_err(|cause| faulty(path, cause))?,
        );
        Ok(only)
    }

    /// Where what is new is written: the first file that exists, or else the last that was asked for.
    pub fn default_file(&self) -> Option<&Path> {
        self.files.first().or(self.paths.last()).map(PathBuf::as_path)
    }

    /// The name of the current context, if one is chosen.
    pub fn current_context(&self) -> Option<&str> {
        Some(self.current_context.as_str()).filter(|name| !name.is_empty())
    }

    /// The names of the contexts, sorted.
    pub fn context_names(&self) -> impl Iterator<Item = &str> {
        self.contexts.keys().map(String::as_str)
    }

    /// The names of the clusters, sorted.
    pub fn cluster_names(&self) -> impl Iterator<Item = &str> {
        self.clusters.keys().map(String::as_str)
    }

    /// The names of the users, sorted.
    pub fn user_names(&self) -> impl Iterator<Item = &str> {
        self.users.keys().map(String::as_str)
    }

    /// A context's `cluster`, `user` and `namespace`.
    pub fn context(&self, name: &str) -> Result<&Value> {
        Ok(&find(&self.contexts, "context", name)?.value)
    }

    /// A cluster, with whole paths.
    pub(crate) fn cluster(&self, name: &str) -> Result<Value> {
        find(&self.clusters, "cluster", name).map(Entry::anchored)
    }

    /// A user, with whole paths.
    pub fn user(&self, name: &str) -> Result<Value> {
        find(&self.users, "user", name).map(Entry::anchored)
    }

    pub(crate) fn file_of_user(&self, name: &str) -> Result<&Path> {
        Ok(&find(&self.users, "user", name)?.file)
    }

    /// The clusters, the users or the contexts.
    fn section(&self, noun: Noun) -> &Section {
        match noun {
            Noun::Cluster => &self.clusters,
            Noun::User => &self.users,
            Noun::Context => &self.contexts,
        }
    }

    fn add(&mut self, path: &Path, file: &Value) {
        self.files.push(path.into());
        if self.current_context.is_empty() {
            self.current_context = file["current-context"].text().into();
        }
        if self.preferences.is_blank() {
            self.preferences = file["preferences"].clone();
        }
        for (section, noun) in [
            (&mut self.clusters, "cluster"),
            (&mut self.users, "user"),
            (&mut self.contexts, "context"),
            (&mut self.extensions, "extension"),
        ] {
            for item in file[format!("{noun}s")].items() {
                let entry = Entry { value: item[noun].clone(), file: path.into() };
                section.entry(item["name"].text().into()).or_insert(entry);
            }
        }
    }
}

impl Entry {
    fn anchored(&self) -> Value {
        let file = std::path::absolute(&self.file).unwrap_or_else(|_| self.file.clone());
        let mut value = self.value.clone();
        paths::each(&mut value, |path| file.with_file_name(path));
        value
    }
}

fn find<'a>(section: &'a Section, noun: &str, name: &str) -> Result<&'a Entry> {
    section.get(name).ok_or_else(|| {
        let names: Vec<_> = section.keys().map(String::as_str).collect();
        let hint = if names.is_empty() { "it has none".into() } else { format!("it has {}", names.join(", ")) };
        refusal(format!("the kubeconfig has no {noun} {name:?}")).with_hint(hint)
    })
}

fn faulty(path: &Path, cause: impl Display) -> Error {
    refusal(format!("{}: {cause}", path.display()))
}

fn refusal(message: impl Display) -> Error {
    Error::new(ErrorKind::Config, message)
}
