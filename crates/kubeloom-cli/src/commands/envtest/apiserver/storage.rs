//! Upstream's objects outlast its API server, since etcd has them, and a suite may stop and start that server alone.
//!
//! Few do, so no write pays for it: the cluster is saved in etcd's data folder once, when it is stopped.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use kubeloom::cluster::Cluster;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::flags::Flags;
use crate::commands::envtest::etcd;
use crate::error::{Error, Result};

pub struct Storage {
    folder: PathBuf,
    was_kept: bool,
    _lock: File,
}

impl Storage {
    /// None unless `--etcd-servers` is our stand-in, with a data folder.
    pub async fn of(flags: &Flags) -> Result<Option<Self>> {
        let Some(url) = flags.list("etcd-servers").next() else { return Ok(None) };
        let Some(data) = etcd::folder_at(url).await else { return Ok(None) };
        let prefix = flags.last("etcd-prefix").unwrap_or("registry").trim_matches('/');
        let folder = data.join(format!("kubeloom-{}", utf8_percent_encode(prefix, NON_ALPHANUMERIC)));
        let failed = |cause| Error::DataDir { path: data.clone(), cause };
        let lock = File::create(folder.with_extension("lock")).map_err(failed)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::usage(format!("another API server is using the etcd at {url}, and two cannot share their objects; give each its own etcd")),
            TryLockError::Error(cause) => failed(cause),
        })?;
        Ok(Some(Self { was_kept: folder.exists(), folder, _lock: lock }))
    }

    /// The data folder that an earlier server has left.
    pub fn kept(&self) -> Option<&Path> {
        self.was_kept.then_some(&self.folder)
    }

    /// A cluster that began from the folder has been writing to it, and one whose etcd was removed has no use for it.
    pub async fn keep(&self, cluster: Cluster) -> Result<()> {
        if !self.was_kept && self.folder.parent().is_some_and(Path::exists) {
            cluster.shutdown_into(&self.folder).await?;
        }
        Ok(())
    }
}
