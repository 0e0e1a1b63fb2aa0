//! Kubeconfig files as documents: to merge them, to show them, and to change them.

mod edit;
mod file;
mod lock;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::{fs, io};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use crate::debug::debug_by;
use crate::{Error, ErrorKind, Result};

/// The fields that name a file, each of which has a twin ending in `-data`.
const FILE_FIELDS: [&str; 3] = ["certificate-authority", "client-certificate", "client-key"];

/// Kubeconfig files, merged: the first to name a cluster, a user or a context, or to choose the current one, wins.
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
    pub(crate) fn user(&self, name: &str) -> Result<Value> {
        find(&self.users, "user", name).map(Entry::anchored)
    }

    pub(crate) fn file_of_user(&self, name: &str) -> Result<&Path> {
        Ok(&find(&self.users, "user", name)?.file)
    }

    /// Makes a context the current one, in the first file. Its comments, order and unknown fields stay as they are.
    ///
    /// Like every change it holds kubectl's lock, `FILE.lock`, for which it waits up to five seconds.
    pub fn use_context(&mut self, name: &str) -> Result<()> {
        self.change(|fresh| {
            fresh.context(name)?;
            let path = fresh.files.first().filter(|_| fresh.current_context != name);
            path.map_or(Ok(()), |path| edit::choose_context(path, name).map_err(|cause| faulty(path, cause)))
        })
    }

    /// Sets fields of a context, such as `("namespace", "shop")`; an empty value removes one. A new context goes into the
    /// first file or, if none exists, a new one. The file keeps its unknown fields, but not its comments.
    pub fn set_context(&mut self, name: &str, fields: &[(&str, &str)]) -> Result<()> {
        if let Some(path) = self.paths.last().filter(|_| self.files.is_empty()) {
            file::create(path).map_err(|cause| faulty(path, cause))?;
        }
        self.change(|fresh| {
            let home = fresh.contexts.get(name).map(|entry| &entry.file).or(fresh.files.first());
            let path = home.ok_or_else(|| Error::new(ErrorKind::Config, "there is no kubeconfig file to write"))?;
            edit::set_context(path, name, fields).map_err(|cause| faulty(path, cause))
        })
    }

    /// Stores settings of a user's auth provider, other than empty ones.
    pub(crate) fn set_auth_provider(&mut self, user: &str, fields: &[(&str, &str)]) -> Result<()> {
        self.change(|fresh| {
            let path = fresh.file_of_user(user)?;
            edit::set_auth_provider(path, user, fields).map_err(|cause| faulty(path, cause))
        })
    }

    /// What was read before the lock was taken may be stale, or half written.
    fn change(&mut self, edit: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        let _locks = lock::all(&self.paths)?;
        edit(&Self::read_with(&self.paths, file::text)?)?;
        *self = Self::read_with(&self.paths, file::text)?;
        Ok(())
    }

    /// Only one context, by default the current one, with its cluster and its user.
    pub fn minified(mut self, context: Option<&str>) -> Result<Self> {
        let name = context.or(self.current_context()).map(str::to_owned);
        let name = name.ok_or_else(|| Error::new(ErrorKind::Config, "the kubeconfig has no current context"))?;
        let context = self.context(&name)?.clone();
        for (section, noun) in [(&mut self.clusters, "cluster"), (&mut self.users, "user")] {
            let wanted = context[noun].text();
            if !wanted.is_empty() {
                find(section, noun, wanted)?;
            }
            section.retain(|name, _| name == wanted);
        }
        self.contexts.retain(|other, _| *other == name);
        Ok(Self { current_context: name, ..self })
    }

    /// With the content of each certificate and key in the place of its file's name.
    pub fn flattened(mut self) -> Result<Self> {
        for Entry { value, file } in self.clusters.values_mut().chain(self.users.values_mut()) {
            for field in FILE_FIELDS {
                let Some(path) = value.unset(field).map(|path| file.with_file_name("").join(path.text())) else {
                    continue;
                };
                let twin = format!("{field}-data");
                if !value[&twin].is_blank() {
                    return Err(Error::new(ErrorKind::Config, format!("the kubeconfig has both {field} and {twin}")));
                }
                value.set(&twin, BASE64_STANDARD.encode(fs::read(&path).map_err(|cause| faulty(&path, cause))?));
            }
        }
        Ok(self)
    }

    /// Without certificates, keys, tokens and passwords. As in kubectl, the settings of login plugins are still shown.
    #[must_use]
    pub fn redacted(mut self) -> Self {
        let data = FILE_FIELDS.map(|field| (format!("{field}-data"), "DATA+OMITTED"));
        let words = ["token", "password"].map(|field| (field.to_owned(), "REDACTED"));
        for Entry { value, .. } in self.clusters.values_mut().chain(self.users.values_mut()) {
            for (field, mask) in data.iter().chain(&words) {
                if let Some(secret) = value.get_mut(field) {
                    *secret = json!(mask);
                }
            }
        }
        self
    }

    /// The one document that says it all.
    pub fn to_json(&self) -> Value {
        let list = |section: &Section, noun: &str| {
            let entries = section.iter().map(|(name, entry)| json!({"name": name, noun: entry.value}));
            (!section.is_empty()).then(|| entries.collect::<Value>())
        };
        let mut document = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": list(&self.clusters, "cluster"),
            "users": list(&self.users, "user"),
            "contexts": list(&self.contexts, "context"),
            "current-context": self.current_context,
        });
        if !self.preferences.is_blank() {
            document.set("preferences", self.preferences.clone());
        }
        if let Some(extensions) = list(&self.extensions, "extension") {
            document.set("extensions", extensions);
        }
        document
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
        // Only the current version of the plugin protocol makes a user choose.
        for exec in self.users.values_mut().filter_map(|user| user.value.get_mut("exec")) {
            if exec["apiVersion"].text().ends_with("/v1beta1") || exec["apiVersion"].text().ends_with("/v1alpha1") {
                exec.set_default("interactiveMode", "IfAvailable");
            }
        }
    }
}

impl Entry {
    /// A plugin's bare name is no path: it is looked for on `PATH`.
    fn anchored(&self) -> Value {
        let file = std::path::absolute(&self.file).unwrap_or_else(|_| self.file.clone());
        let anchor = |path: &mut Value| {
            if !path.is_blank() {
                *path = file.with_file_name(path.text()).to_string_lossy().into();
            }
        };
        let mut value = self.value.clone();
        for field in FILE_FIELDS.into_iter().chain(["tokenFile"]) {
            value.get_mut(field).map(anchor);
        }
        value.pointer_mut("/exec/command").filter(|it| it.text().contains(std::path::is_separator)).map(anchor);
        value
    }
}

fn find<'a>(section: &'a Section, noun: &str, name: &str) -> Result<&'a Entry> {
    section.get(name).ok_or_else(|| {
        let names: Vec<_> = section.keys().map(String::as_str).collect();
        let hint = if names.is_empty() { "it has none".into() } else { format!("it has {}", names.join(", ")) };
        Error::new(ErrorKind::Config, format!("the kubeconfig has no {noun} {name:?}")).with_hint(hint)
    })
}

fn faulty(path: &Path, cause: impl Display) -> Error {
    Error::new(ErrorKind::Config, format!("{}: {cause}", path.display()))
}
