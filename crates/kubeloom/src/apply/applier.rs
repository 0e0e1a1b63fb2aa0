//! Takes the objects through their stages, and makes ready what later stages need.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt, stream};
use kubeloom_api::json::ValueExt;
use kubeloom_api::token_secret;
use serde_json::Value;

use super::target::{Failure, Target};
use super::warning::Warnings;
use super::{Applied, Refusal, order};
use crate::manifests::{Manifest, Manifests};
use crate::request::backoff;
use crate::{Client, Delete, Error, ErrorKind, FieldValidation, Named, Object, Result, Scope};

/// How long a new namespace or definition may take to become usable before its dependants are tried regardless.
const PREPARATION: Duration = Duration::from_secs(10);

pub(super) type Deletion = dyn Fn(Delete<Named<Object>>) -> Delete<Named<Object>> + Send + Sync;

#[derive(Clone)]
pub(super) struct Applier {
    pub client: Client,
    pub namespace: String,
    pub mode: Mode,
    pub purpose: Purpose,
    pub manager: Option<String>,
    pub validation: FieldValidation,
    pub quiet: bool,
    /// How an object that cannot be changed in place is deleted, if it may be.
    pub recreation: Option<Arc<Deletion>>,
    pub overwrites: bool,
    pub concurrency: usize,
    pub rolls_back: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mode {
    ClientSide,
    /// Client-side, for the objects that allow it.
    AnyMeans,
    ServerSide,
    /// Server-side, overriding conflicts.
    Forced,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Store,
    DryRun,
    /// A dry run that also reads the object as it is, and leaves the annotation alone.
    Diff,
}

/// What has to be more than stored before later stages can use it.
struct Needs {
    groups: HashSet<String>,
    /// Until a namespace has been given the default account, a pod is refused and a token Secret for it is deleted.
    account_namespaces: HashSet<String>,
}

impl Needs {
    fn of(manifests: &Manifests, namespace: &str) -> Self {
        let users = manifests.iter().filter(|manifest| match (manifest.group(), manifest.kind()) {
            ("", "Secret") => manifest.value()["type"] == token_secret::TYPE,
            kind => kind == ("", "Pod"),
        });
        Self {
            groups: manifests.iter().map(|manifest| manifest.group().to_owned()).collect(),
            account_namespaces: users.map(|it| it.namespace_or(namespace).to_owned()).collect(),
        }
    }
}

impl Applier {
    /// What became of each manifest, in their order.
    pub async fn run(&self, manifests: Manifests) -> Vec<Result<Applied, Refusal>> {
        let needs = Needs::of(&manifests, &self.namespace);
        let mut outcomes = Vec::with_capacity(manifests.len());
        for stage in order::stages(manifests, &self.namespace) {
            self.discover(&stage).await;
            let writes = stream::iter(stage)
                .map(|(place, manifest)| self.apply_and_prepare(manifest, &needs).map(move |outcome| (place, outcome)));
            outcomes.extend(writes.buffer_unordered(self.concurrency).collect::<Vec<_>>().await);
        }
        outcomes.sort_by_key(|(place, _)| *place);
        outcomes.into_iter().map(|(_, outcome)| outcome).inspect(|outcome| self.announce(outcome)).collect()
    }

    /// Whether a write must tell what the object was before it.
    pub fn looks_back(&self) -> bool {
        self.purpose == Purpose::Diff || self.rolls_back
    }

    pub fn warn(&self, text: &str) {
        if !self.quiet {
            (self.client.settings().on_warning)(text);
        }
    }

    /// Looks up each kind once, so that concurrent writes find it cached. They report any failure themselves.
    async fn discover(&self, stage: &[(usize, Manifest)]) {
        let kinds: HashSet<_> = stage.iter().map(|(_, manifest)| (manifest.api_version(), manifest.kind())).collect();
        for (api_version, kind) in kinds {
            self.client.dynamic_kind(api_version, kind).await.ok();
        }
    }

    async fn apply_and_prepare(&self, manifest: Manifest, needs: &Needs) -> Result<Applied, Refusal> {
        let warnings = Warnings::default();
        let mut applied = match self.apply(&manifest, &warnings).await {
            Ok(applied) => Applied { warnings: warnings.take(), ..applied },
            Err(Failure { error, trace }) => {
                return Err(Refusal { trace: trace.map(Box::new), ..Refusal::new(manifest, error, warnings.take()) });
            }
        };
        if self.purpose == Purpose::Store {
            // If this fails, so will the dependants, and their errors say more.
            tokio::time::timeout(PREPARATION, self.prepare(&mut applied, needs)).await.ok();
        }
        Ok(applied)
    }

    async fn apply(&self, manifest: &Manifest, warnings: &Warnings) -> Result<Applied, Failure> {
        if manifest.name().is_empty() && self.mode != Mode::AnyMeans {
            let error = Error::new(ErrorKind::Invalid, "metadata.name must be set");
            return Err(error
                .with_hint("an object that has only a generateName can be created, but not applied")
                .into());
        }
        let resources = self.client.dynamic_kind(manifest.api_version(), manifest.kind()).await?;
        let resources = resources.within(manifest.namespace_or(&self.namespace));
        let target = Target::new(self, &resources, manifest, warnings);
        Ok(target.record(target.write().await?))
    }

    async fn prepare(&self, applied: &mut Applied, needs: &Needs) -> Result<()> {
        let Applied { manifest, handle, object, .. } = applied;
        match (manifest.group(), manifest.kind()) {
            ("", "Namespace") if needs.account_namespaces.contains(manifest.name()) => {
                let accounts = self.client.dynamic_at("v1", "serviceaccounts", Scope::Namespaced);
                accounts.within(manifest.name()).named("default").wait_created().await.map(drop)
            }
            ("apiextensions.k8s.io", _) if needs.groups.contains(object.at("spec.group").text()) => {
                *object = handle.wait_ready().unexplained().starting_from(object.clone()).await?;
                self.await_discovery(&object["spec"]).await;
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Discovery lists a definition's kind a moment after it is established.
    async fn await_discovery(&self, definition: &Value) {
        for version in definition["versions"].items().iter().filter(|version| version["served"].flag()) {
            let api_version = format!("{}/{}", definition["group"].text(), version["name"].text());
            for misses in 0.. {
                match self.client.dynamic_kind(&api_version, definition.at("names.kind").text()).await {
                    Err(error) if error.kind() == ErrorKind::Unserved => tokio::time::sleep(backoff(misses)).await,
                    _ => break,
                }
            }
        }
    }

    fn announce(&self, outcome: &Result<Applied, Refusal>) {
        let (Ok(Applied { manifest, warnings, .. }) | Err(Refusal { manifest, warnings, .. })) = outcome;
        warnings.iter().for_each(|warning| self.warn(&format!("{manifest}: {warning}")));
    }
}
