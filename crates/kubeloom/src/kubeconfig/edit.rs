//! Changes to entries and to the current context, each in the file that kubectl would write.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use kubeloom_api::json::ValueExt;
use serde_json::{Value, json};

use super::draft::Drafts;
use super::{Kubeconfig, Noun, faulty, file, find, lock, paths, refusal};
use crate::Result;

/// A change in the making. What was read before the lock was taken may be stale or half written, so it reads anew.
pub(super) struct Change {
    pub(super) fresh: Kubeconfig,
    pub(super) drafts: Drafts,
}

impl Kubeconfig {
    /// Makes a context the current one.
    pub fn use_context(&mut self, name: &str) -> Result<()> {
        self.change(|change| {
            change.fresh.context(name)?;
            change.choose(name)
        })
    }

    /// Sets fields of a context, such as `("namespace", "shop")`, and adds the context if need be. An empty value
    /// clears its field.
    pub fn set_context(&mut self, name: &str, fields: &[(&str, &str)]) -> Result<()> {
        self.update(Noun::Context, name, |context| {
            fields.iter().for_each(|&(field, value)| put(context, field, value));
        })
    }

    /// Gives a context a name that none has. If it is the current one, it stays so.
    pub fn rename_context(&mut self, old: &str, new: &str) -> Result<()> {
        self.change(|change| {
            let path = &find(&change.fresh.contexts, "context", old)?.file;
            if new.is_empty() {
                return Err(refusal("a context needs a name"));
            } else if let Some(other) = change.fresh.contexts.get(new) {
                return Err(refusal(format!("{} already has a context {new:?}", other.file.display())));
            }
            item(change.drafts.of(path)?, Noun::Context, old).into_iter().for_each(|item| item.set("name", new));
            if change.fresh.current_context == old { change.choose(new) } else { Ok(()) }
        })
    }

    /// Removes a cluster. One of that name in a later file then shows.
    pub fn delete_cluster(&mut self, name: &str) -> Result<()> {
        self.delete(Noun::Cluster, name)
    }

    /// Removes a user. One of that name in a later file then shows.
    pub fn delete_user(&mut self, name: &str) -> Result<()> {
        self.delete(Noun::User, name)
    }

    /// Removes a context. If it is the current one, its name stays chosen.
    pub fn delete_context(&mut self, name: &str) -> Result<()> {
        self.delete(Noun::Context, name)
    }

    fn delete(&mut self, noun: Noun, name: &str) -> Result<()> {
        self.change(|change| {
            find(change.fresh.section(noun), noun.field(), name)?;
            change.remove(noun, |other| other == name)
        })
    }

    /// Stores settings of a user's auth provider, other than empty ones.
    pub(crate) fn set_auth_provider(&mut self, user: &str, fields: &[(&str, &str)]) -> Result<()> {
        self.change(|change| {
            change.fresh.file_of_user(user)?;
            change.update(Noun::User, user, |user, _| {
                let settings = user.field("auth-provider").field("config");
                fields.iter().filter(|(_, value)| !value.is_empty()).for_each(|&(key, value)| settings.set(key, value));
                Ok(())
            })
        })
    }

    /// Changes or adds an entry, and if that changes anything, stores its paths as kubectl does.
    pub(super) fn update(&mut self, noun: Noun, name: &str, edit: impl Fn(&mut Value)) -> Result<()> {
        if name.is_empty() {
            return Err(refusal(format!("a {} needs a name", noun.field())));
        }
        self.change(|change| {
            change.update(noun, name, |entry, path| {
                let before = entry.clone();
                edit(entry);
                if *entry == before {
                    return Ok(());
                }
                let kept_command = entry.at("exec.command") == before.at("exec.command");
                paths::shorten(entry, path).map_err(|cause| faulty(path, cause))?;
                // kubectl would make `login` of a working `./login`, and so have it looked for on `PATH`.
                if let Some(command) = entry.pointer_mut("/exec/command").filter(|_| kept_command)
                    && !command.text().contains(std::path::is_separator)
                {
                    *command = before.at("exec.command").clone();
                }
                Ok(())
            })
        })
    }

    /// `edit` may run twice.
    pub(super) fn change(&mut self, edit: impl Fn(&mut Change) -> Result<()>) -> Result<()> {
        let draft = || -> Result<Drafts> {
            let mut change = Change { fresh: Self::read_with(&self.paths, file::text)?, drafts: Drafts::default() };
            edit(&mut change).map(|()| change.drafts)
        };
        // A new file's lock needs its folder, which a change that fails must not leave behind.
        if let Some(folder) = self.default_file().and_then(Path::parent).filter(|folder| !folder.exists()) {
            draft()?;
            fs::create_dir_all(folder).map_err(|cause| faulty(folder, cause))?;
        }
        let _locks = lock::all(&self.paths)?;
        draft()?.save()?;
        *self = Self::read_with(&self.paths, file::text)?;
        Ok(())
    }

    pub(super) fn file_to_write(&self) -> Result<&Path> {
        self.default_file().ok_or_else(|| refusal("there is no kubeconfig file to write").with_hint("set KUBECONFIG"))
    }
}

impl Change {
    /// An empty name clears the choice in the file that makes it, so that a later file's shows.
    pub(super) fn choose(&mut self, context: &str) -> Result<()> {
        if context == self.fresh.current_context {
            return Ok(());
        } else if !context.is_empty() {
            self.drafts.of(self.fresh.file_to_write()?)?.set("current-context", context);
            return Ok(());
        }
        for path in &self.fresh.files {
            if let Some(chosen) = self.drafts.of(path)?.get_mut("current-context").filter(|it| !it.is_blank()) {
                *chosen = context.into();
                break;
            }
        }
        Ok(())
    }

    /// Changes or adds an entry. `edit` is given it as it is read, and the file that it is in.
    pub(super) fn update(
        &mut self,
        noun: Noun,
        name: &str,
        edit: impl FnOnce(&mut Value, &Path) -> Result<()>,
    ) -> Result<()> {
        let (before, path) = match self.fresh.section(noun).get(name) {
            Some(entry) => (entry.value.clone(), entry.file.as_path()),
            None => (blank(noun), self.fresh.file_to_write()?),
        };
        let mut after = before.clone();
        edit(&mut after, path)?;
        let file = self.drafts.of(path)?;
        match item(file, noun, name) {
            Some(_) if after == before => {}
            Some(item) => carry_over(item.field(noun.field()), &before, &after),
            None => file.field(&noun.list()).push(json!({"name": name, noun.field(): after})),
        }
        Ok(())
    }

    /// Removes the entries whose names are `unwanted`, each from the first file that has it.
    pub(super) fn remove(&mut self, noun: Noun, unwanted: impl Fn(&str) -> bool) -> Result<()> {
        let section = self.fresh.section(noun);
        let files: BTreeSet<_> = section.iter().filter(|(name, _)| unwanted(name)).map(|(_, it)| &it.file).collect();
        for path in files {
            let goes = |name: &str| unwanted(name) && section.get(name).is_some_and(|entry| entry.file == *path);
            if let Some(items) = self.drafts.of(path)?.field(&noun.list()).as_array_mut() {
                items.retain(|item| !goes(item["name"].text()));
            }
        }
        Ok(())
    }
}

/// Sets a field of an entry. Cleared, it is left out, unless it is one that kubectl always writes.
pub(super) fn put(entry: &mut Value, field: &str, value: impl Into<Value>) {
    match value.into() {
        value if !value.is_blank() && value != false => entry.set(field, value),
        _ if ["server", "cluster", "user", "command"].contains(&field) => entry.set(field, ""),
        _ => drop(entry.unset(field)),
    }
}

fn blank(noun: Noun) -> Value {
    match noun {
        Noun::Cluster => json!({"server": ""}),
        Noun::User => json!({}),
        Noun::Context => json!({"cluster": "", "user": ""}),
    }
}

fn item<'a>(file: &'a mut Value, noun: Noun, name: &str) -> Option<&'a mut Value> {
    file.get_mut(noun.list())?.items_mut().iter_mut().find(|item| item["name"].text() == name)
}

/// Makes in `written` the changes from `before` to `after`, so that it keeps its unknown fields and gains no defaults.
fn carry_over(written: &mut Value, before: &Value, after: &Value) {
    if !(before.is_object() && after.is_object()) {
        return written.clone_from(after);
    }
    for (field, _) in before.entries().filter(|(field, _)| after.get(field).is_none()) {
        written.unset(field);
    }
    for (field, value) in after.entries().filter(|(field, value)| before.get(field) != Some(value)) {
        carry_over(written.field(field), &before[field], value);
    }
}
