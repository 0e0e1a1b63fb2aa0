//! What became of a drained node's pods.

use std::fmt;

use super::Hazard;
use crate::{Error, ErrorKind, Object};

/// A pod. It displays as `namespace/name`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PodName {
    /// Its namespace.
    pub namespace: String,
    /// Its name.
    pub name: String,
}

/// What a [drain](super::Drain) did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Drained {
    /// The pods that are gone, or in a dry run would be evicted.
    pub evicted: Vec<PodName>,
    /// Those that were meant to stay: mirror pods, and those of DaemonSets.
    pub skipped: Vec<PodName>,
}

/// Why a node was not drained.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DrainError {
    /// The drain was not told what to do about these pods, and evicted none. The node is as it was.
    #[error("no pod was evicted:{}", lines(.0, " "))]
    Refused(Vec<(PodName, Hazard)>),
    /// Some pods are still there. The node stays cordoned.
    #[error("pods remain on the node:{}", lines(.remaining, ": "))]
    Incomplete {
        /// What became of the others.
        drained: Drained,
        /// Each with the reason, such as the budget that would not let it go.
        remaining: Vec<(PodName, Error)>,
    },
    /// The node or its pods could not be read, or it could not be cordoned. No pod was evicted, and the node is as it was.
    #[error(transparent)]
    Request(#[from] Error),
    /// The drain ended before it had evicted any pod, and could not take back its cordon.
    #[error("{cause}\nthe node may still be cordoned: {error}")]
    LeftCordoned {
        /// Why it ended.
        cause: Box<DrainError>,
        /// Why the node could not be uncordoned.
        error: Error,
    },
}

impl PodName {
    pub(super) fn of(pod: &Object) -> Self {
        Self { namespace: pod.namespace().unwrap_or_default().to_owned(), name: pod.name().to_owned() }
    }
}

impl fmt::Display for PodName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

impl From<DrainError> for Error {
    fn from(error: DrainError) -> Self {
        let kind = match &error {
            DrainError::Request(error) => return error.clone(),
            DrainError::LeftCordoned { error, .. } => error.kind(),
            DrainError::Refused(_) => ErrorKind::Invalid,
            DrainError::Incomplete { remaining, .. } => {
                let mut kinds = remaining.iter().map(|(_, reason)| reason.kind());
                kinds.find(|kind| *kind != ErrorKind::Timeout).unwrap_or(ErrorKind::Timeout)
            }
        };
        Self::new(kind, &error).with_source(error)
    }
}

fn lines(pods: &[(PodName, impl fmt::Display)], separator: &str) -> String {
    pods.iter().map(|(pod, reason)| format!("\n{pod}{separator}{reason}")).collect()
}
