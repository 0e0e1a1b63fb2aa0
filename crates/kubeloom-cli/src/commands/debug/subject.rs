//! What is debugged.

use kubeloom::{Named, Object};

use crate::error::{Error, Result};
use crate::flags::{Files, names_of};
use crate::session::Session;

pub enum Subject {
    /// It is read when its turn comes, which may be after a long session with another.
    Live(Named<Object>),
    /// As in kubectl, a copy is of the manifest, and not of the pod that has its name.
    Written(Object),
}

impl Subject {
    pub async fn all(session: &Session, words: &[String], files: &Files) -> Result<Vec<Self>> {
        if !words.is_empty() && !files.is_empty() {
            return Err(Error::usage("name what to debug either with -f or as arguments, not both"));
        }
        let pods = session.client().await?.pods().untyped();
        let mut subjects: Vec<_> = names_of(session, &pods, words).await?.into_iter().map(Self::Live).collect();
        for manifest in files.read()? {
            subjects.push(Self::Written(session.placed(&manifest).await?.1));
        }
        Ok(subjects)
    }

    pub async fn object(self) -> Result<Object> {
        match self {
            Self::Live(handle) => Ok(handle.require().await?),
            Self::Written(object) => Ok(object),
        }
    }
}
