//! A copy from this machine to a pod.

use std::path::{Path, PathBuf};

use futures_util::future::BoxFuture;
use k8s_openapi::api::core::v1::Pod;

use super::remote::{self, Remote};
use super::{Preserve, at, blocking, pack, pipe};
use crate::{Named, Result};

/// A copy from this machine to a pod that has yet to be made. One that fails may leave a part behind.
///
/// It needs `sh`, `mkdir` and `tar` in the container, the right to `get` `pods/exec`, and Kubernetes 1.30 or later.
#[derive(Debug)]
#[must_use = "a copy is made when it is awaited"]
pub struct CopyIn {
    from: PathBuf,
    to: Remote,
    preserve: Preserve,
    keeps_link: bool,
}

impl Named<Pod> {
    /// Copies a file or a folder into the pod. `to` is the path of the copy itself: a file there is replaced, and a
    /// folder there gains the contents.
    pub fn copy_in(&self, from: impl Into<PathBuf>, to: &str) -> CopyIn {
        let to = Remote::new(&self.address, to);
        CopyIn { from: from.into(), to, preserve: Preserve::default(), keeps_link: false }
    }
}

impl CopyIn {
    /// Chooses the container, which is required if the pod has several.
    pub fn container(mut self, name: &str) -> Self {
        self.to.container = Some(name.into());
        self
    }

    /// Chooses what the copies keep besides their contents.
    pub fn preserve(self, preserve: Preserve) -> Self {
        Self { preserve, ..self }
    }

    /// If the source itself is a symbolic link, copies the link, and not what it leads to.
    pub fn keep_link(self) -> Self {
        Self { keeps_link: true, ..self }
    }

    async fn run(self) -> Result<()> {
        let Self { from, to, preserve, keeps_link } = self;
        let name = to.name()?.to_owned();
        let (root, is_folder) = blocking(move || {
            let root = if keeps_link && from.is_symlink() { from } else { from.canonicalize().map_err(at(&from))? };
            let is_folder = root.is_dir() && !root.is_symlink();
            Ok((root, is_folder))
        })
        .await?;
        let (mut writer, archive) = pipe::from_thread();
        let events = to.extract_archive(archive, is_folder, preserve).await?;
        // An archive that is given up may look whole to tar, so its word counts only beside ours.
        let packing = blocking(move || match pack::pack(&root, Path::new(&name), preserve, &mut writer) {
            Err(error) if !writer.is_closed() => Err(error),
            packed => Ok(packed),
        });
        // If the session ended early, it tells why.
        tokio::try_join!(biased; packing, remote::confirm(events))?.0
    }
}

impl IntoFuture for CopyIn {
    type Output = Result<()>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}
