//! Why a key or a certificate could not be made or used.

pub(super) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why a key or a certificate could not be made or used.
#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    /// It is one of the cluster's own.
    #[error("cannot use the cluster's keys: {0}")]
    Own(Cause),
    /// It is one that the cluster was given.
    #[error("cannot use {0}: {1}")]
    Given(&'static str, Cause),
}

pub(super) fn failed(cause: impl Into<Cause>) -> KeyError {
    KeyError::Own(cause.into())
}

pub(super) fn unusable(what: &'static str) -> impl FnOnce(Cause) -> KeyError {
    move |cause| KeyError::Given(what, cause)
}
