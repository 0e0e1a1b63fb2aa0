//! A copy from a pod to this machine.

use std::future::pending;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use k8s_openapi::api::core::v1::Pod;

use super::download::{Download, Retries};
use super::install::Staging;
use super::remote::Remote;
use super::{OnSkip, blocking, pipe, stopped, unpack};
use crate::debug::debug_by;
use crate::{Error, Named, Result};

type OnIncomplete = Box<dyn FnOnce(Error) + Send + Sync>;

/// A copy from a pod to this machine that has yet to be made.
///
/// The pod is not trusted. Nothing is written outside the target or through a link, and nothing at all until the whole
/// copy has arrived. It needs `sh` and `tar` in the container, and the right to `get` `pods/exec`.
#[must_use = "a copy is made when it is awaited"]
pub struct CopyOut {
    from: Remote,
    to: PathBuf,
    follows_links: bool,
    is_contents_only: bool,
    retries: Option<Retries>,
    on_skip: Option<OnSkip>,
    on_incomplete: Option<OnIncomplete>,
}

debug_by!(CopyOut { from, to, follows_links, is_contents_only });

impl Named<Pod> {
    /// Copies a file or a folder out of the pod. `to` is the path of the copy itself: a file there is replaced, and a
    /// folder there gains the contents.
    pub fn copy_out(&self, from: &str, to: impl Into<PathBuf>) -> CopyOut {
        CopyOut {
            from: Remote::new(&self.address, from),
            to: to.into(),
            follows_links: false,
            is_contents_only: false,
            retries: None,
            on_skip: None,
            on_incomplete: None,
        }
    }
}

impl CopyOut {
    /// Chooses the container, which is required if the pod has several.
    pub fn container(mut self, name: &str) -> Self {
        self.from.container = Some(name.into());
        self
    }

    /// Copies what symbolic links lead to in the pod, in their place. The files of a mounted ConfigMap are links.
    pub fn follow_links(self) -> Self {
        Self { follows_links: true, ..self }
    }

    /// Takes only what files hold, as `kubectl cp` does. No symbolic link is made and no new file is executable. A file
    /// that is there is written into, and so keeps its permissions and its owner; the target itself may be a link or a
    /// device. The folders above the target are made.
    pub fn contents_only(self) -> Self {
        Self { is_contents_only: true, ..self }
    }

    /// Goes on from where the archive broke off, up to `limit` times, which needs `tail` in the container. `listener` is
    /// given the retry's number and the bytes so far. If the archive is seen to have changed meanwhile, that is a
    /// [`Conflict`](crate::ErrorKind::Conflict).
    pub fn retries(self, limit: u32, listener: impl Fn(u32, u64) + Send + Sync + 'static) -> Self {
        Self { retries: Some(Retries { limit, listener: Arc::new(listener) }), ..self }
    }

    /// Leaves out devices, pipes and links that are not to be made, which are otherwise an error. `listener` is given
    /// the path that each would have had.
    pub fn on_skip(self, listener: impl Fn(&Path) + Send + Sync + 'static) -> Self {
        Self { on_skip: Some(Arc::new(listener)), ..self }
    }

    /// Keeps a whole archive even if `tar` fails, as it does for a file that grows or cannot be read. `listener` is given
    /// that failure.
    pub fn on_incomplete(self, listener: impl FnOnce(Error) + Send + Sync + 'static) -> Self {
        Self { on_incomplete: Some(Box::new(listener)), ..self }
    }

    /// Makes the copy, but fails if `stop` comes before all has arrived. By then the part that has arrived is removed.
    /// If a copy is merely dropped, another thread does that, which a program that is ending does not wait for.
    pub async fn until(self, stop: impl Future) -> Result<()> {
        let Self { from, to, follows_links, is_contents_only, retries, on_skip, on_incomplete } = self;
        let (name, (writer, reader)) = (from.name()?.to_owned(), pipe::to_thread());
        let unpacking = blocking(move || {
            let staging = Staging::beside(&to, is_contents_only)?;
            unpack::unpack(reader, Path::new(&name), &staging, on_skip)?;
            Ok(staging)
        });
        let receiving = async {
            tokio::select! {
                received = Download { from, follows_links, retries }.run(writer) => received,
                _ = stop => Err(stopped()),
            }
        };
        let (received, unpacked) = tokio::join!(receiving, unpacking);
        // If tar or the connection failed, that is why the archive is cut short.
        match (received?, unpacked, on_incomplete) {
            (Ok(()), staging, _) => blocking(move || staging?.install()).await,
            (Err(failure), Ok(staging), Some(listener)) => {
                blocking(move || staging.install()).await.map(|()| listener(failure))
            }
            (Err(failure), ..) => Err(failure),
        }
    }
}

impl IntoFuture for CopyOut {
    type Output = Result<()>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.until(pending::<()>()))
    }
}
