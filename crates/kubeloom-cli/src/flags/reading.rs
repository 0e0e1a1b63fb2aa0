//! Reads the manifests of `-f` one by one, so that a faulty one need not stop the others.

use std::collections::HashSet;
use std::fs::File;
use std::io;

use kubeloom::manifests::{Flaw, ManifestError};
use kubeloom::{LabelSelector, Manifest, Manifests};
use kubeloom_api::json::ValueExt;

use super::Files;
use super::files::Source;
use crate::error::{Error, Result};
use crate::session::Session;

/// What a document does to the rest of its file if it has no `apiVersion` or `kind`, or is a list with no items.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Untyped {
    IsSkipped,
    /// As it does where kubectl validates.
    EndsFile,
}

impl Files {
    /// All the manifests, or the first fault.
    pub fn read(&self) -> Result<Manifests> {
        let read = |source: Source| Ok(source.read()?.into_iter().collect::<std::result::Result<Manifests, _>>()?);
        let manifests: Manifests = self.sources()?.into_iter().map(read).collect::<Result<_>>()?;
        if manifests.is_empty() && !self.is_empty() { Err(Error::NoObjects) } else { Ok(manifests) }
    }

    /// The sound manifests; the others are reported.
    pub fn read_sound(&self, session: &Session, untyped: Untyped) -> Vec<Manifest> {
        let mut sound = Vec::new();
        let sources = session.attempt(self.sources()).unwrap_or_default();
        for outcomes in sources.into_iter().filter_map(|source| session.attempt(source.read())) {
            for outcome in outcomes {
                let flaw = match &outcome {
                    Err(ManifestError::Flawed { flaw, .. }) => Some(&**flaw),
                    _ => None,
                };
                let is_last = match (flaw, untyped) {
                    (Some(Flaw::NoItems), Untyped::IsSkipped) => continue,
                    (Some(Flaw::NotAnObject | Flaw::Missing(_) | Flaw::NoItems), Untyped::EndsFile) => true,
                    _ => false,
                };
                sound.extend(session.attempt(outcome));
                if is_last {
                    break;
                }
            }
        }
        sound
    }

    /// The [sound](Self::read_sound) manifests that `labels` select. As in kubectl, the others are a failure too if
    /// their kind is not served, and so stop a prune.
    pub async fn read_selected(&self, session: &Session, untyped: Untyped, labels: &LabelSelector) -> Vec<Manifest> {
        let manifests = self.read_sound(session, untyped);
        let defined: HashSet<_> = manifests.iter().filter_map(defined_kind).collect();
        for other in manifests.iter().filter(|it| !it.matches(labels) && !defined.contains(&(it.group(), it.kind()))) {
            session.attempt(session.resources_of(other).await);
        }
        manifests.into_iter().filter(|manifest| manifest.matches(labels)).collect()
    }
}

impl Source {
    fn read(self) -> Result<Vec<std::result::Result<Manifest, ManifestError>>> {
        match self {
            Self::Stdin => Ok(Manifests::each_from_reader("STDIN", io::stdin())?),
            Self::File(path) => match File::open(&path) {
                Ok(file) => Ok(Manifests::each_from_reader(&path.to_string_lossy(), file)?),
                Err(cause) => Err(Error::Read { path, cause }),
            },
            Self::LinkToFolder(path) => {
                Err(Error::usage(format!("{0} is a link to a folder; write {0}/ to follow it", path.display())))
            }
        }
    }
}

/// The group and kind of a CRD's objects.
fn defined_kind(manifest: &Manifest) -> Option<(&str, &str)> {
    let spec = &manifest.value()["spec"];
    (manifest.kind() == "CustomResourceDefinition").then(|| (spec["group"].text(), spec.at("names.kind").text()))
}
