//! What can go wrong with a data folder.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use crate::DATA_FORMAT;

/// Why a cluster cannot use its data folder.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DataError {
    /// Another cluster has it open.
    #[error("another server is using it; stop that one, or choose another folder")]
    InUse,
    /// It is not a data folder yet, and making it private would shut others out of what it holds.
    #[error("it holds other files and is open to other users; choose a new or empty folder")]
    Shared,
    /// A cluster was to be saved where there is one.
    #[error("it holds a cluster already; choose a new or empty folder")]
    Occupied,
    /// A later release has written it.
    #[error("it has format {0}, and this release reads only format {DATA_FORMAT}; upgrade kubeloom")]
    NewerFormat(u64),
    /// Its files are not as a cluster left them.
    #[error("it is damaged, or not kubeloom's ({0}); restore a copy, or choose another folder")]
    Damaged(String),
    /// The disk, a quota or a limit on the size of files leaves no room.
    #[error("there is no room to write: {0}; make some and start again, and every acknowledged write will be there")]
    Full(Arc<io::Error>),
    /// The system refused for another reason.
    #[error("{0}")]
    Io(Arc<io::Error>),
}

impl DataError {
    pub(crate) fn damaged(what: impl ToString) -> Self {
        Self::Damaged(what.to_string())
    }

    pub(crate) fn io(cause: io::Error) -> Self {
        match cause.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => Self::Full(cause.into()),
            ErrorKind::InvalidData | ErrorKind::UnexpectedEof => Self::damaged(cause),
            _ => Self::Io(cause.into()),
        }
    }
}
