//! Checks a manifest against the built-in type table, and explains what a server refused.

use kubeloom_api::decode::{DecodeError, decode};
use kubeloom_api::schema::Type;
use serde_json::{Value, json};

use super::{Flaw, Manifest, ManifestError};

impl Manifest {
    pub(crate) fn check(&self) -> Vec<ManifestError> {
        let Some(ty) = self.builtin_type() else { return self.removed_version().into_iter().collect() };
        match decode(&mut self.value().clone(), &ty) {
            Ok(unknown) => unknown.iter().map(|path| self.unknown_field(path)).collect(),
            Err(error) => {
                let path = error.path().to_owned();
                vec![self.flawed(&path, Flaw::InvalidValue(error))]
            }
        }
    }

    pub(crate) fn builtin_type(&self) -> Option<Type> {
        Type::of_kind(self.api_version(), self.kind())
    }

    pub(crate) fn unknown_field(&self, path: &str) -> ManifestError {
        let nearest = self.builtin_type().and_then(|ty| nearest_field(&ty, path));
        self.flawed(path, Flaw::UnknownField { path: path.to_owned(), nearest })
    }
}

/// Metadata says which object is meant, so a value of the wrong type in it must never read as an absent one.
pub(crate) fn check_metadata(object: &Value) -> Result<(), DecodeError> {
    // Every kind has the same metadata, and this one has no other field that must be set.
    let Some(ty) = Type::of_kind("v1", "ConfigMap") else { return Ok(()) };
    decode(&mut json!({"metadata": object["metadata"]}), &ty).map(drop)
}

/// Follows `path` as far as `ty` knows it, and offers the field there that a typing slip could have changed.
fn nearest_field(mut ty: &Type, path: &str) -> Option<String> {
    for step in path.split(['.', '[']) {
        ty = match ty {
            Type::List(_) => ty.item(),
            Type::Struct(known) if known.field(step).is_none() => {
                let typed = step.to_lowercase();
                let distance = |name: &str| strsim::damerau_levenshtein(&name.to_lowercase(), &typed);
                let plausible = known.fields.iter().filter(|field| typed.len() <= 2 * field.name.len());
                let nearest = plausible.min_by_key(|field| distance(&field.name))?;
                return (distance(&nearest.name) <= typed.len().div_ceil(3)).then(|| nearest.name.clone());
            }
            _ => ty.child(step),
        };
    }
    None
}
