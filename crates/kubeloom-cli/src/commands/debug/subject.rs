//! What is debugged.

use kubeloom::{Named, Object};
use kubeloom_api::json::ValueExt;

use crate::error::{Error, Result};
use crate::flags::Files;
use crate::pods;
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
        let mut subjects = Vec::new();
        for word in words {
            subjects.push(Self::Live(pods::named(session, word).await?));
        }
        for manifest in files.read()? {
            let mut object = Object::from(manifest.value().clone());
            if let Some(namespace) = session.home_of(&manifest).await?.namespace() {
                object.field("metadata").set("namespace", namespace);
            }
            subjects.push(Self::Written(object));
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
