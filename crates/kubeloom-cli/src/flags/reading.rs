//! Reads the manifests of `-f` one by one, so that a faulty one does not stop the others.

use std::fs::File;
use std::io;
use std::path::Path;

use kubeloom::manifests::{Flaw, ManifestError};
use kubeloom::{Manifest, Manifests};

use super::Files;
use crate::error::{Error, Result};
use crate::session::Session;

/// What a document does to the rest of its file if it has no `apiVersion` or `kind`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Untyped {
    IsSkipped,
    /// As it does where kubectl validates.
    EndsFile,
}

impl Files {
    /// The sound manifests; the others are reported. Beside a folder or a pattern, each path is taken or left whole.
    pub fn read_sound(&self, session: &Session, untyped: Untyped) -> Result<Vec<Manifest>> {
        let streams = match &self.paths[..] {
            [only] if only == "-" => vec![Manifests::each_from_reader("STDIN", io::stdin())],
            paths if paths.iter().all(|path| Path::new(path).is_file()) => {
                let open = |path: &String| File::open(path).map_err(|cause| Error::Read { path: path.into(), cause });
                paths.iter().map(|path| Ok(Manifests::each_from_reader(path, open(path)?))).collect::<Result<_>>()?
            }
            _ => return Ok(self.read_available(session).into_iter().collect()),
        };
        let mut sound = Vec::new();
        for outcomes in streams.into_iter().filter_map(|stream| session.attempt(stream)) {
            for outcome in outcomes {
                let is_last = untyped == Untyped::EndsFile && outcome.as_ref().is_err_and(is_untyped);
                sound.extend(session.attempt(outcome));
                if is_last {
                    break;
                }
            }
        }
        Ok(sound)
    }
}

fn is_untyped(error: &ManifestError) -> bool {
    matches!(error, ManifestError::Flawed { flaw, .. } if matches!(**flaw, Flaw::NotAnObject | Flaw::Missing(_)))
}
