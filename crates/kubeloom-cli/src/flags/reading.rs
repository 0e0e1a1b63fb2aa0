//! Reads the manifests of `-f` one by one, so that a faulty one need not stop the others.

use std::collections::HashSet;
use std::fs::File;
use std::io;

use kubeloom::manifests::{Flaw, ManifestError};
use kubeloom::{LabelSelector, Manifest, Manifests};
use kubeloom_api::json::ValueExt;
use tokio::runtime::Handle;
use tokio::task;

use super::Files;
use super::files::Source;
use crate::error::{Error, Result};
use crate::session::Session;
use crate::{kustomize, redact};

type Document = std::result::Result<Manifest, ManifestError>;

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
        let mut outcomes = Vec::new();
        for source in self.sources()? {
            let documents = source.read()?;
            // It explains the faults of the patches beside it, so it comes before them.
            documents.iter().find_map(|document| source.kustomization(document)).map_or(Ok(()), Err)?;
            outcomes.extend(documents);
        }
        let manifests = outcomes.into_iter().collect::<std::result::Result<Manifests, _>>()?;
        if manifests.is_empty() && !self.is_empty() { Err(Error::NoObjects) } else { Ok(manifests) }
    }

    /// The sound manifests; the others are reported.
    pub fn read_sound(&self, session: &Session, untyped: Untyped) -> Vec<Manifest> {
        let mut sound = Vec::new();
        let sources = session.attempt(self.sources()).unwrap_or_default();
        for source in sources {
            for outcome in session.attempt(source.read()).unwrap_or_default() {
                if let Some(error) = source.kustomization(&outcome) {
                    session.fail(error);
                    break;
                }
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
    fn read(&self) -> Result<Vec<Document>> {
        match self {
            Self::Stdin => Ok(Manifests::each_from_reader("STDIN", io::stdin())?),
            Self::File(path) => match File::open(path) {
                Ok(file) => Ok(Manifests::each_from_reader(&path.to_string_lossy(), file)?),
                Err(cause) => Err(Error::Read { path: path.clone(), cause }),
            },
            Self::Url(url) => match task::block_in_place(|| Handle::current().block_on(url.bytes())) {
                Ok(bytes) => Ok(Manifests::each_from_reader(&url.to_string(), &bytes[..])?),
                Err(cause) => Err(Error::io(format!("download {url}"))(io::Error::other(cause))),
            },
            Self::Kustomization(place) => {
                let name = format!("kustomize build {}", redact::url(place));
                Ok(Manifests::each_from_reader(&name, &kustomize::build(place)?[..])?)
            }
            Self::LinkToFolder(path) => {
                Err(Error::usage(format!("{0} is a link to a folder; write {0}/ to follow it", path.display())))
            }
        }
    }

    fn kustomization(&self, document: &Document) -> Option<Error> {
        let Self::File(file) = self else { return None };
        kustomize::folder_of(file, document).map(|folder| Error::Kustomization { file: file.clone(), folder })
    }
}

/// The group and kind of a CRD's objects.
fn defined_kind(manifest: &Manifest) -> Option<(&str, &str)> {
    let spec = &manifest.value()["spec"];
    (manifest.kind() == "CustomResourceDefinition").then(|| (spec["group"].text(), spec.at("names.kind").text()))
}
