//! What became of a drained node's pods.

use std::fmt;

use super::Hazard;
use crate::{Error, ErrorKind, Object};

/// A pod. It displays as `namespace/name`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
    /// Those that are still being deleted, and were [not waited for](super::Drain::abandon_after).
    pub abandoned: Vec<PodName>,
}

/// What has just happened to one pod of a drain.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// It is a hazard that the drain was told about.
    Accepted(Hazard),
    /// Its eviction is being asked for.
    Begun,
    /// That was refused for now, as by a PodDisruptionBudget, and is asked for again if there is time.
    Delayed(&'a Error),
    /// It is gone. A dry run never says so.
    Gone,
    /// The drain has [stopped waiting](super::Drain::abandon_after) for it.
    Abandoned,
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
