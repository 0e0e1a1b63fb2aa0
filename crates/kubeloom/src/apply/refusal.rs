//! Traces the server's refusal of an object back to the lines of its manifest.

use std::fmt;

use super::Warning;
use super::target::Trace;
use crate::manifests::{Flaw, Location, Manifest, ManifestError};
use crate::{Error, ErrorKind};

/// An object that could not be applied. It displays with its file and line.
#[non_exhaustive]
pub struct Refusal {
    /// The object.
    pub manifest: Manifest,
    /// What the server or the connection said.
    pub error: Error,
    /// The flaws in the manifest that explain the error, if any do.
    pub flaws: Vec<ManifestError>,
    /// What was noticed before it was refused.
    pub warnings: Vec<Warning>,
    pub(super) trace: Option<Box<Trace>>,
}

impl Refusal {
    /// Explains the failure of any write that was made from `manifest`.
    pub fn of(manifest: Manifest, error: Error) -> Self {
        Self::new(manifest, error, Vec::new())
    }

    pub(super) fn new(manifest: Manifest, error: Error, warnings: Vec<Warning>) -> Self {
        // The server decides what is wrong, as it may be older or newer than our table of types.
        let flaws = match (error.kind(), error.message().rsplit_once("strict decoding error: ")) {
            (ErrorKind::Unserved, _) => manifest.removed_version().into_iter().collect(),
            (_, Some((_, faults))) => {
                let paths = faults.split("unknown field \"").skip(1).filter_map(|rest| rest.split('"').next());
                paths.map(|path| manifest.unknown_field(path)).collect()
            }
            _ => manifest.check().into_iter().filter(|flaw| is_cause(flaw, &error)).collect(),
        };
        Self { manifest, error, flaws, warnings, trace: None }
    }

    /// The line of the first field that the server named, or else of the object.
    pub fn location(&self) -> Option<Location> {
        let cause = self.error.status().and_then(|status| status.causes().first());
        self.manifest.locate(cause.map_or("", |cause| &cause.field))
    }
}

fn is_cause(found: &ManifestError, error: &Error) -> bool {
    matches!(found, ManifestError::Flawed { flaw, .. }
        if matches!(&**flaw, Flaw::InvalidValue(fault) if error.message().contains(&fault.to_string())))
}

impl fmt::Debug for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Refusal({:?}, {self})", self.error.kind())
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.flaws.is_empty() {
            return f.write_str(&self.flaws.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "));
        }
        self.location().map_or(Ok(()), |location| write!(f, "{location}: "))?;
        write!(f, "{}: {}", self.manifest, self.error.message())?;
        self.error.hint().map_or(Ok(()), |hint| write!(f, "; {hint}"))
    }
}
