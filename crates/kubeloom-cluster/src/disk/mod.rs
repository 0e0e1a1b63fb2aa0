//! Keeping a cluster in a folder.
//!
//! Memory stays the source of every answer. The disk follows it, change by change, and an answer is held back until
//! the disk has all that it could show. So whatever a crash loses, no client has seen.

mod database;
mod folder;
#[cfg(test)]
mod tests;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use kubeloom_api::user::User;
use kubeloom_apiserver::auth::Secrets;
use kubeloom_apiserver::{Client, Clock, Registry};
use kubeloom_controllers::release_counted_pods;
use kubeloom_store::{Change, Store};
use serde_json::json;

use database::{Batch, Database, Facts};
#[cfg(test)]
pub use database::{decode, encode, row_key};
use folder::Folder;
pub use writer::Progress;
use writer::Writer;

use crate::bootstrap::{Origin, Snapshot};
use crate::error::{DataError, Error};
use crate::listener::Socket;

/// A data folder in use.
pub struct Disk {
    path: PathBuf,
    /// Where the cluster listened before this start.
    port: Option<u16>,
    lists_uncounted_pods: bool,
    is_listening: AtomicBool,
    writer: Writer,
    /// Last, so that the lock outlasts the database.
    _folder: Folder,
}

/// A data folder that is locked and read, and does not follow a store yet.
pub struct Opened {
    path: PathBuf,
    port: Option<u16>,
    lists_uncounted_pods: bool,
    /// None in a new folder.
    database: Option<Database>,
    folder: Folder,
}

impl Opened {
    /// The folder at `path`, and the cluster in it if there is one.
    pub fn at(path: &Path) -> Result<(Self, Option<Snapshot>), Error> {
        let failed = |source| Error::Data { path: path.to_owned(), source };
        let folder = Folder::open(path).map_err(failed)?;
        let Some(file) = folder.database().map_err(failed)? else {
            return Ok((
                Self { path: path.to_owned(), port: None, lists_uncounted_pods: true, database: None, folder },
                None,
            ));
        };
        let database = Database::open(&file).map_err(failed)?;
        let (Facts { keys: mut secrets, nodes, port, revision, time, lists_uncounted_pods }, records) =
            database.read().map_err(failed)?;
        // The key has to be durable before it signs anything.
        if secrets.complete().map_err(Error::keys)? {
            database.write(&Batch { facts: [("keys", json!(secrets))].into(), ..Batch::default() }).map_err(failed)?;
        }
        let opened = Self { path: path.to_owned(), port, lists_uncounted_pods, database: Some(database), folder };
        Ok((opened, Some(Snapshot { secrets, nodes, revision, time, records })))
    }
}

impl Disk {
    /// Keeps every change to `store` from now on. A new folder first gets all that is there.
    pub fn follow(opened: Opened, store: &Store, clock: &Arc<Clock>, origin: &Origin) -> Result<Self, Error> {
        let Opened { path, port, lists_uncounted_pods, database, mut folder } = opened;
        let failed = |source| Error::Data { path: path.clone(), source };
        let database = database
            .map_or_else(|| create(&folder, store, clock, &origin.secrets, origin.nodes), Ok)
            .map_err(failed)?;
        folder.mark().map_err(DataError::io).map_err(failed)?;
        let writer = Writer::start(database, store, Arc::clone(clock)).map_err(Error::Thread)?;
        Ok(Self { path, port, lists_uncounted_pods, is_listening: false.into(), writer, _folder: folder })
    }

    /// Brings the objects of an earlier release up to date. The record of that follows its changes to the disk.
    pub async fn migrate(&self, registry: &Arc<Registry>) -> Result<(), Error> {
        if self.lists_uncounted_pods {
            return Ok(());
        }
        let client = Client::new(Arc::clone(registry), User::api_server(), "kube-controller-manager");
        release_counted_pods(&client).await.map_err(|status| self.error(DataError::damaged(status)))?;
        self.writer.keep("lists_uncounted_pods", json!(true)).await.map_err(|source| self.error(source))
    }

    pub fn progress(&self) -> Progress {
        self.writer.progress.clone()
    }

    /// The port of the first listener is kept, and is what 0 means for the first one after a restart.
    pub async fn bind(&self, port: u16) -> Result<Socket, Error> {
        if self.is_listening.load(Ordering::Relaxed) {
            return Socket::bind(port).await;
        }
        let socket = match self.port.filter(|_| port == 0) {
            Some(kept) => Socket::bind(kept).await.map_err(|error| match error {
                Error::Listen { port, source } => Error::KeptPort { port, source },
                other => other,
            })?,
            None => Socket::bind(port).await?,
        };
        if !self.is_listening.swap(true, Ordering::Relaxed) {
            self.writer.keep("port", json!(socket.port())).await.map_err(|source| self.error(source))?;
        }
        Ok(socket)
    }

    /// Returns if a commit fails.
    pub async fn failure(&self) -> Error {
        self.error(self.writer.progress.failure().await)
    }

    fn error(&self, source: DataError) -> Error {
        Error::Data { path: self.path.clone(), source }
    }
}

/// Makes `path` the data folder of a cluster that has none.
pub fn save(path: &Path, store: &Store, clock: &Clock, secrets: &Secrets, nodes: usize) -> Result<(), Error> {
    let saved = Folder::open(path).and_then(|mut folder| {
        if folder.database()?.is_some() {
            return Err(DataError::Occupied);
        }
        create(&folder, store, clock, secrets, nodes)?;
        folder.mark().map_err(DataError::io)
    });
    saved.map_err(|source| Error::Data { path: path.to_owned(), source })
}

/// The database gets its name only once it holds the whole cluster, so a crash before that leaves a folder as new.
fn create(
    folder: &Folder,
    store: &Store,
    clock: &Clock,
    secrets: &Secrets,
    nodes: usize,
) -> Result<Database, DataError> {
    let database = Database::create(folder.draft().map_err(DataError::io)?)?;
    // The objects come first, so that none is newer than the revision.
    let changes = store.contents("").iter().map(Change::adding).collect();
    let facts = [
        ("keys", json!(secrets)),
        ("lists_uncounted_pods", json!(true)),
        ("nodes", json!(nodes)),
        ("revision", json!(store.revision())),
        ("time", json!(clock.now())),
    ];
    database.write(&Batch { changes, facts: facts.into() })?;
    folder.adopt_draft().map_err(DataError::io)?;
    Ok(database)
}
