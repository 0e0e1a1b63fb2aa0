//! Copying files and folders, as an archive that the container's own `tar` writes or reads.

mod install;
mod pack;
mod pipe;
mod remote;
mod unpack;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use k8s_openapi::api::core::v1::Pod;

use install::Staging;
use remote::Remote;

use crate::debug::debug_by;
use crate::{Error, ErrorKind, Named, Result};

/// Hears of what is left out of a copy.
type OnSkip = Arc<dyn Fn(&Path) + Send + Sync>;

/// A copy from a pod to this machine that has yet to be made.
///
/// The pod is not trusted. Nothing is written outside the target or through a link, and nothing at all until the whole
/// copy has arrived. It needs `sh` and `tar` in the container, and the right to `get` `pods/exec`.
#[must_use = "a copy is made when it is awaited"]
pub struct CopyOut {
    from: Remote,
    to: PathBuf,
    follows_links: bool,
    on_skip: Option<OnSkip>,
}

debug_by!(CopyOut { from, to, follows_links });

/// A copy from this machine to a pod that has yet to be made. One that fails may leave a part behind.
///
/// It needs `sh`, `mkdir` and `tar` in the container, the right to `get` `pods/exec`, and Kubernetes 1.30 or later.
#[derive(Debug)]
#[must_use = "a copy is made when it is awaited"]
pub struct CopyIn {
    from: PathBuf,
    to: Remote,
}

impl Named<Pod> {
    /// Copies a file or a folder out of the pod. `to` is the path of the copy itself: a file there is replaced, and a
    /// folder there gains the contents.
    pub fn copy_out(&self, from: &str, to: impl Into<PathBuf>) -> CopyOut {
        CopyOut { from: Remote::new(&self.address, from), to: to.into(), follows_links: false, on_skip: None }
    }

    /// Copies a file or a folder into the pod. `to` is the path of the copy itself: a file there is replaced, and a
    /// folder there gains the contents.
    pub fn copy_in(&self, from: impl Into<PathBuf>, to: &str) -> CopyIn {
        CopyIn { from: from.into(), to: Remote::new(&self.address, to) }
    }
}

impl CopyOut {
    /// Chooses the container, which is required if the pod has several.
    pub fn container(mut self, name: &str) -> Self {
        self.from.container = Some(name.into());
        self
    }

    /// Copies what symbolic links lead to in the pod, in their place. The files of a mounted ConfigMap are links.
    pub fn follow_links(mut self) -> Self {
        self.follows_links = true;
        self
    }

    /// Leaves out devices, pipes and links that lead out of the copy, which are otherwise an error. `listener` is given
    /// the path that each would have had.
    pub fn on_skip(mut self, listener: impl Fn(&Path) + Send + Sync + 'static) -> Self {
        self.on_skip = Some(Arc::new(listener));
        self
    }

    async fn run(self) -> Result<()> {
        let Self { from, to, follows_links, on_skip } = self;
        let (name, (writer, reader)) = (from.name()?.to_owned(), pipe::to_thread());
        let events = from.create_archive(follows_links).await?;
        let unpacking = blocking(move || {
            let staging = Staging::beside(&to)?;
            unpack::unpack(reader, Path::new(&name), &staging, on_skip)?;
            Ok(staging)
        });
        // If tar or the connection failed, that is why the archive is cut short.
        let (received, unpacked) = tokio::join!(remote::receive(events, writer), unpacking);
        let staging = received.and(unpacked)?;
        blocking(move || staging.install()).await
    }
}

impl CopyIn {
    /// Chooses the container, which is required if the pod has several.
    pub fn container(mut self, name: &str) -> Self {
        self.to.container = Some(name.into());
        self
    }

    async fn run(self) -> Result<()> {
        let Self { from, to } = self;
        let (name, source) = (to.name()?.to_owned(), from.clone());
        let is_folder = blocking(move || source.metadata().map(|it| it.is_dir()).map_err(at(&source))).await?;
        let (mut writer, archive) = pipe::from_thread();
        let events = to.extract_archive(archive, is_folder).await?;
        // An archive that is given up may look whole to tar, so its word counts only beside ours.
        let packing = blocking(move || match pack::pack(&from, Path::new(&name), &mut writer) {
            Err(error) if !writer.is_closed() => Err(error),
            packed => Ok(packed),
        });
        // If the session ended early, it tells why.
        tokio::try_join!(biased; packing, remote::confirm(events))?.0
    }
}

impl IntoFuture for CopyOut {
    type Output = Result<()>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}

impl IntoFuture for CopyIn {
    type Output = Result<()>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run())
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let stopped = |cause| Error::new(ErrorKind::Io, "the copy was stopped").with_source(cause);
    tokio::task::spawn_blocking(work).await.map_err(stopped)?
}

/// Words a failure of this machine's file system.
fn at(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::new(ErrorKind::Io, format!("cannot copy {path:?}: {cause}")).with_source(cause)
}
