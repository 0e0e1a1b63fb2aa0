//! Makes a cluster hold what manifests say.
//!
//! `order` sorts the objects into stages, and `applier` takes them through those. `client_side` or `server_side` writes
//! one object, or `load` chooses how, and `report` tells what became of each. `wait` follows them from there.

mod applier;
mod client_side;
mod diff;
mod load;
mod loss;
mod order;
mod refusal;
mod report;
mod server_side;
mod target;
mod wait;
mod warning;

use std::time::Duration;

use futures_util::future::BoxFuture;

use applier::{Applier, Mode, Purpose};
pub use diff::Difference;
pub use loss::Loss;
pub use refusal::Refusal;
pub use report::{Applied, ApplyError, Change, Report};
pub use warning::Warning;

use crate::debug::debug_by;
use crate::manifests::Manifests;
use crate::readiness::DEFAULT_TIMEOUT;
use crate::{Client, FieldValidation, Result};

/// The annotation in which client-side apply remembers the last manifest.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// How many objects are written, read or watched at a time.
const CONCURRENCY: usize = 32;

/// An apply that has yet to be sent. Awaiting it gives a [`Report`]. One object's failure does not stop the others.
#[must_use = "an apply is sent when it is awaited"]
pub struct Apply {
    manifests: Manifests,
    applier: Applier,
}

debug_by!(Apply { manifests });

/// An [`Apply`] that goes on to wait until every object is ready or finished.
#[derive(Debug)]
#[must_use = "an apply is sent when it is awaited"]
pub struct ApplyAndWait {
    apply: Apply,
    timeout: Duration,
}

impl Client {
    /// Creates or updates objects as `kubectl apply` does, and with the same annotation, so the two can take turns.
    /// What others depend on goes first, and independent objects go concurrently.
    ///
    /// ```no_run
    /// # use kubeloom::Manifests;
    /// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
    /// for applied in client.apply(Manifests::read("deploy/")?).wait().await?.applied {
    ///     println!("{} {}", applied.manifest, applied.change);
    /// }
    /// # Ok(()) }
    /// ```
    pub fn apply(&self, manifests: impl Into<Manifests>) -> Apply {
        let applier = Applier {
            client: self.clone(),
            namespace: self.namespace().to_owned(),
            mode: Mode::ClientSide,
            purpose: Purpose::Store,
            manager: None,
            validation: FieldValidation::default(),
            quiet: false,
            recreates: false,
        };
        Apply { manifests: manifests.into(), applier }
    }
}

impl Apply {
    /// Puts the objects that name no namespace into this one instead of the client's.
    pub fn within(mut self, namespace: impl Into<String>) -> Self {
        self.applier.namespace = namespace.into();
        self
    }

    /// Has the server merge the objects, and refuse to change fields that other managers own. What client-side apply
    /// set before passes to this [manager](Self::field_manager), so that leaving it out removes it.
    pub fn server_side(mut self) -> Self {
        self.applier.mode = self.applier.mode.max(Mode::ServerSide);
        self
    }

    /// Applies [server-side](Self::server_side), and takes over the fields that other managers own.
    pub fn force_conflicts(mut self) -> Self {
        self.applier.mode = Mode::Forced;
        self
    }

    /// Also takes the objects that kubectl can store only by other means, as a release or a saved copy may hold them.
    ///
    /// | The object | Is |
    /// |---|---|
    /// | Too large for the annotation, as some CustomResourceDefinitions are | Applied server-side, by force |
    /// | Without a name, as with `generateName` | Created, anew each time |
    /// | Saved from a cluster | Taken without its uid, revision and field managers |
    pub fn by_any_means(mut self) -> Self {
        self.applier.mode = Mode::AnyMeans;
        self
    }

    /// Deletes an object and creates it anew if the server refuses a client-side change as invalid, as it does a change
    /// to an immutable field. If the new object would be invalid too, the old one is kept.
    pub fn recreate(mut self) -> Self {
        self.applier.recreates = true;
        self
    }

    /// Leaves warnings to the report. By default the [client's handler](crate::ClientBuilder::on_warning) gets them too.
    pub fn quiet(mut self) -> Self {
        self.applier.quiet = true;
        self
    }

    /// Has the server check everything and answer as usual, but store nothing. An object whose namespace or definition
    /// does not exist yet is therefore refused.
    pub fn dry_run(mut self) -> Self {
        self.applier.purpose = Purpose::DryRun;
        self
    }

    /// Names the owner of the fields that are set. The defaults are kubectl's: `kubectl-client-side-apply`, and
    /// `kubectl` server-side.
    pub fn field_manager(mut self, name: impl Into<String>) -> Self {
        self.applier.manager = Some(name.into());
        self
    }

    /// Chooses what happens to unknown fields; by default they are refused.
    pub fn field_validation(mut self, validation: FieldValidation) -> Self {
        self.applier.validation = validation;
        self
    }

    /// Goes on to [wait](Report::wait), unless an object was refused or this is a dry run.
    pub fn wait(self) -> ApplyAndWait {
        ApplyAndWait { apply: self, timeout: DEFAULT_TIMEOUT }
    }
}

impl ApplyAndWait {
    /// Bounds the wait; five minutes by default.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }
}

impl IntoFuture for Apply {
    type Output = Result<Report, ApplyError>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move { Report::of(self.applier.run(self.manifests).await) })
    }
}

impl IntoFuture for ApplyAndWait {
    type Output = Result<Report, ApplyError>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            let dry_run = self.apply.applier.purpose != Purpose::Store;
            let report = self.apply.await?;
            if dry_run { Ok(report) } else { report.wait(self.timeout).await }
        })
    }
}
