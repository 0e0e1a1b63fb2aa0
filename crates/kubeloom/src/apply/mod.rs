//! Makes a cluster hold what manifests say.
//!
//! `order` sorts the objects into stages, and `applier` takes them through those. `client_side` or `server_side` writes
//! one object, or `load` chooses how, and `report` tells what became of each. `wait` follows them from there.
//! If all went well, `prune` deletes what the manifests leave out, and if not, `rollback` undoes the writes.

mod and_wait;
mod applier;
mod client_side;
mod diff;
mod load;
mod loss;
mod order;
mod prune;
mod refusal;
mod report;
mod rollback;
mod server_side;
mod stored;
mod target;
mod vacancy;
mod wait;
mod warning;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

pub use and_wait::ApplyAndWait;
use applier::{Applier, Mode, Purpose};
pub use diff::{Diff, Difference};
#[doc(inline)]
pub use kubeloom_api::ownership::LAST_APPLIED;
pub use loss::Loss;
use prune::Pruner;
pub use prune::{ApplySet, Leftover, Prune};
pub use refusal::Refusal;
pub use report::{Applied, ApplyError, Change, Report};
pub use rollback::Rollback;
use stored::{content, uid};
pub use warning::Warning;

use crate::debug::debug_by;
use crate::manifests::Manifests;
use crate::{Client, Delete, FieldValidation, Named, Object, Result};

/// How many objects are written, read or watched at a time.
const CONCURRENCY: usize = 32;

/// An apply that has yet to be sent. Awaiting it gives a [`Report`]. One object's failure does not stop the others.
#[must_use = "an apply is sent when it is awaited"]
pub struct Apply {
    manifests: Manifests,
    applier: Applier,
    prune: Option<Prune>,
}

debug_by!(Apply { manifests, prune });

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
            recreation: None,
            overwrites: true,
            concurrency: CONCURRENCY,
            rolls_back: false,
        };
        Apply { manifests: manifests.into(), applier, prune: None }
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
    pub fn recreate(self) -> Self {
        self.recreate_with(|delete| delete)
    }

    /// Like [`recreate`](Self::recreate), with options for each deletion, such as [`Delete::orphan`].
    pub fn recreate_with(
        mut self,
        options: impl Fn(Delete<Named<Object>>) -> Delete<Named<Object>> + Send + Sync + 'static,
    ) -> Self {
        self.applier.recreation = Some(Arc::new(options));
        self
    }

    /// Refuses a client-side change to a value that others have set since the last apply. As with kubectl's
    /// `--overwrite=false`, an object of a built-in kind that has been applied before can then not be changed at all.
    /// [Server-side](Self::server_side) apply has the better check.
    pub fn without_overwriting(mut self) -> Self {
        self.applier.overwrites = false;
        self
    }

    /// Writes at most this many objects at a time, instead of 32.
    pub fn concurrency(mut self, limit: NonZeroUsize) -> Self {
        self.applier.concurrency = limit.get();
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

    /// Deletes what earlier applies made and these manifests leave out, among the objects that a selector matches.
    /// [`Prune`] has the rules. It comes last, after any [wait](Self::wait), and only if all went well: so old pods
    /// keep their ConfigMaps for as long as they serve, and a rollback never has to bring an object back.
    pub fn prune(self, prune: impl Into<Prune>) -> Self {
        Self { prune: Some(prune.into()), ..self }
    }

    /// If an object is refused or does not become ready, restores what was changed and deletes what was created. The
    /// error then also tells [what was and was not undone](Rollback). After an [outage](crate::Error::is_outage)
    /// nothing is, since the apply is not known to have failed.
    pub fn or_roll_back(mut self) -> Self {
        self.applier.rolls_back = true;
        self
    }

    async fn run(self, wait: Option<Duration>) -> Result<Report, ApplyError> {
        let Self { mut manifests, mut applier, prune } = self;
        let is_stored = applier.purpose == Purpose::Store;
        applier.rolls_back &= is_stored;
        let pruner = Pruner::prepare(prune.as_ref(), &applier, &mut manifests).await;
        let pruner = pruner.map_err(|error| ApplyError::of_pruning(Report::default(), error))?;
        let outcome = match (Report::of(applier.run(manifests).await), wait) {
            (Ok(report), Some(timeout)) if is_stored => report.wait(timeout).await,
            (outcome, _) => outcome,
        };
        match (outcome, pruner) {
            (Ok(mut report), Some(pruner)) => {
                match pruner.run(&Vec::from_iter(&report.applied), &mut report.pruning).await {
                    Ok(()) => Ok(report),
                    Err(error) => Err(ApplyError::of_pruning(report, error)),
                }
            }
            (Err(error), _) if applier.rolls_back => {
                Err(ApplyError { rollback: Some(Box::new(rollback::run(&error.report).await)), ..error })
            }
            (outcome, _) => outcome,
        }
    }
}

impl IntoFuture for Apply {
    type Output = Result<Report, ApplyError>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run(None))
    }
}
