//! Objects read from manifest files, each remembering where it was written.

mod amend;
mod check;
mod error;
mod files;
mod manifest;
mod removed;
#[cfg(test)]
mod tests;

use std::io::Read;
use std::path::Path;

use kubeloom_api::yaml;

pub(crate) use check::check_metadata;
pub use error::{Flaw, Location, ManifestError};
pub use files::files_at;
pub use kubeloom_api::decode::DecodeError;
pub use kubeloom_api::yaml::YamlError;
pub use manifest::Manifest;

type Outcome = Result<Manifest, ManifestError>;

/// Objects to apply, in the order in which they were written.
///
/// Text is read as kubectl reads it: YAML 1.1 documents or a stream of JSON values, in UTF-8 or, after a byte order
/// mark, UTF-16. Lists give their items. One file may hold 64 MiB. An object whose metadata has a value of the wrong
/// type, such as `namespace: 2030`, is an error.
///
/// ```
/// use kubeloom::manifests::Manifests;
///
/// let manifests = Manifests::parse("app.yaml", "# settings\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}")?;
/// let manifest = manifests.iter().next().unwrap();
/// assert_eq!(manifest.to_string(), "configmap/app");
/// assert_eq!(manifest.locate("kind").unwrap().to_string(), "app.yaml:3");
/// # Ok::<(), kubeloom::manifests::ManifestError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Manifests(Vec<Manifest>);

impl Manifests {
    /// Reads a file, or the `.json`, `.yaml` and `.yml` files of a folder in the order of their names.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ManifestError> {
        files::read(path.as_ref(), false)
    }

    /// Like [`read`](Self::read), but descends into subfolders.
    pub fn read_recursively(path: impl AsRef<Path>) -> Result<Self, ManifestError> {
        files::read(path.as_ref(), true)
    }

    /// Reads a stream to its end. Errors call it `name`.
    pub fn from_reader(name: &str, reader: impl Read) -> Result<Self, ManifestError> {
        Self::each_from_reader(name, reader)?.into_iter().collect()
    }

    /// Like [`from_reader`](Self::from_reader), with a result for each object, so that the caller can go on past a
    /// faulty one. It fails as a whole only if the stream cannot be read or is not YAML.
    pub fn each_from_reader(name: &str, reader: impl Read) -> Result<Vec<Outcome>, ManifestError> {
        let text = kubeloom_api::text::read(reader)
            .map_err(|cause| ManifestError::Unreadable { file: name.to_owned(), cause })?;
        each_in(name, &text)
    }

    /// Reads a text. Errors call it `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self, ManifestError> {
        each_in(name, text)?.into_iter().collect()
    }

    /// Every fault that Kubernetes 1.34 would find in the shape of built-in kinds: unknown fields, values of the wrong
    /// type and removed API versions. It needs no cluster.
    pub fn check(&self) -> Vec<ManifestError> {
        self.iter().flat_map(Manifest::check).collect()
    }

    /// The objects.
    pub fn iter(&self) -> std::slice::Iter<'_, Manifest> {
        self.0.iter()
    }

    /// How many objects there are.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there is no object.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn each_in(name: &str, text: &str) -> Result<Vec<Outcome>, ManifestError> {
    let documents = yaml::documents(text).map_err(|cause| ManifestError::Syntax { file: name.to_owned(), cause })?;
    let mut outcomes = Vec::new();
    for document in documents {
        Manifest::unpack(name, document, &mut outcomes);
    }
    Ok(outcomes)
}

impl From<Manifest> for Manifests {
    fn from(manifest: Manifest) -> Self {
        Self(vec![manifest])
    }
}

impl FromIterator<Manifest> for Manifests {
    fn from_iter<I: IntoIterator<Item = Manifest>>(manifests: I) -> Self {
        Self(manifests.into_iter().collect())
    }
}

impl FromIterator<Manifests> for Manifests {
    fn from_iter<I: IntoIterator<Item = Manifests>>(sets: I) -> Self {
        sets.into_iter().flatten().collect()
    }
}

impl IntoIterator for Manifests {
    type Item = Manifest;
    type IntoIter = std::vec::IntoIter<Manifest>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a> IntoIterator for &'a Manifests {
    type Item = &'a Manifest;
    type IntoIter = std::slice::Iter<'a, Manifest>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
