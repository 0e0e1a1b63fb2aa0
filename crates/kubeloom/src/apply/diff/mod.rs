//! What an apply would change.

mod difference;
mod text;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::ops::{Deref, DerefMut};

use futures_util::future::BoxFuture;
use kubeloom_api::json::ValueExt;

pub use difference::Difference;
pub(super) use text::mask;

use super::prune::{Pruner, Pruning};
use super::{Applied, Applier, Apply, Change, Leftover, Purpose, Refusal};
use crate::{Error, ErrorKind, Manifest, Object};

/// What an apply would change. It dereferences and converts to a result for each manifest, in their order.
///
/// It displays as a unified diff of YAML, with the values of Secrets masked. A line that begins with `#` tells of an
/// object that was refused or could not be checked.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Diff {
    /// What would be [pruned](Apply::prune): nothing, if an object is refused.
    pub pruned: Vec<Leftover>,
    /// Why pruning would fail, or keep the apply from beginning.
    pub prune_error: Option<Error>,
    outcomes: Vec<Result<Difference, Refusal>>,
}

impl Apply {
    /// Compares instead of applying, by a [dry run](Self::dry_run). As with `kubectl diff`, client-side apply's
    /// annotation is left as it is, and it compares a manifest whose `resourceVersion` is stale, which it would refuse
    /// to apply. An object whose namespace or CRD the manifests have yet to create is [shown as
    /// written](Difference::unchecked).
    ///
    /// ```no_run
    /// # async fn example(client: kubeloom::Client) -> kubeloom::Result<()> {
    /// let apply = client.apply(kubeloom::Manifests::read("deploy/")?);
    /// print!("{}", apply.diff().await);
    /// apply.await?;
    /// # Ok(()) }
    /// ```
    pub fn diff(&self) -> BoxFuture<'static, Diff> {
        let applier = Applier { purpose: Purpose::Diff, rolls_back: false, ..self.applier.clone() };
        Box::pin(Self { manifests: self.manifests.clone(), applier, prune: self.prune.clone() }.compare())
    }

    async fn compare(self) -> Diff {
        let Self { mut manifests, applier, prune } = self;
        let pruner = match Pruner::prepare(prune.as_ref(), &applier, &mut manifests).await {
            Ok(pruner) => pruner,
            Err(error) => return Diff { prune_error: Some(error), ..Diff::default() },
        };
        let outcomes = applier.run(manifests).await;
        let applied: Vec<_> = outcomes.iter().flatten().collect();
        let foundations = Foundations::among(&applied);
        let previews: Vec<_> =
            outcomes.iter().map(|it| foundations.preview(it.as_ref().err()?, &applier.namespace)).collect();

        let (mut pruning, mut prune_error) = (Pruning::default(), None);
        let would_succeed = applied.len() + previews.iter().flatten().count() == outcomes.len();
        if let Some(pruner) = pruner.filter(|_| would_succeed) {
            prune_error = pruner.run(&applied, &mut pruning).await.err();
        }
        let outcomes = outcomes.into_iter().zip(previews).map(|outcome| match outcome {
            (Ok(applied), _) => Ok(Difference::of(applied)),
            (Err(refusal), Some(preview)) => Ok(Difference::as_written(refusal, preview)),
            (Err(refusal), None) => Err(refusal),
        });
        Diff { pruned: pruning.pruned, prune_error, outcomes: outcomes.collect() }
    }
}

/// The namespaces and CRDs that the apply would create, and that a dry run therefore goes without.
struct Foundations<'a> {
    namespaces: HashSet<&'a str>,
    /// For each group and kind, whether it has namespaces, and its CRD.
    kinds: HashMap<(&'a str, &'a str), (bool, &'a Manifest)>,
}

impl<'a> Foundations<'a> {
    fn among(applied: &[&'a Applied]) -> Self {
        let new =
            applied.iter().filter(|it| it.before.is_none() && it.change != Change::Configured).map(|it| &it.manifest);
        Self {
            namespaces: new
                .clone()
                .filter(|it| (it.group(), it.kind()) == ("", "Namespace"))
                .map(Manifest::name)
                .collect(),
            kinds: new.filter_map(|it| it.defined_kind().map(|(kind, scope)| (kind, (scope, it)))).collect(),
        }
    }

    /// The object as it would be sent, if it was refused only for lack of these.
    fn preview(&self, Refusal { manifest, error, .. }: &Refusal, namespace: &str) -> Option<Object> {
        let is_namespaced = if error.kind() == ErrorKind::Unserved {
            let (is_namespaced, definition) = self.kinds.get(&(manifest.group(), manifest.kind()))?;
            let (_, version) = manifest.api_version().split_once('/')?;
            let versions = definition.value().at("spec.versions").items();
            versions.iter().any(|it| it["name"] == version && it["served"].flag()).then_some(*is_namespaced)?
        } else {
            let missing = error.status().filter(|status| status.code == 404)?.details.as_deref()?;
            (missing.kind == "namespaces" && self.namespaces.contains(missing.name.as_str())).then_some(true)?
        };
        Some(manifest.value_in(is_namespaced.then(|| manifest.namespace_or(namespace))).into())
    }
}

impl Diff {
    /// Whether the apply would create, change or prune anything. That is not known of an object that was refused.
    pub fn has_changes(&self) -> bool {
        !self.pruned.is_empty() || self.iter().flatten().any(|difference| !difference.is_empty())
    }

    /// One sentence for each thing that would make the apply fail.
    pub fn problems(&self) -> Vec<String> {
        let refusals = self.iter().filter_map(|outcome| outcome.as_ref().err()).map(ToString::to_string);
        refusals.chain(self.prune_error.iter().map(|error| format!("cannot prune: {error}"))).collect()
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().flatten().try_for_each(|difference| difference.fmt(f))?;
        self.pruned.iter().try_for_each(|leftover| text::unified(f, leftover, Some(&leftover.object), None))?;
        self.problems().iter().try_for_each(|problem| text::comment(f, problem))
    }
}

impl Deref for Diff {
    type Target = Vec<Result<Difference, Refusal>>;

    fn deref(&self) -> &Self::Target {
        &self.outcomes
    }
}

impl DerefMut for Diff {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.outcomes
    }
}

impl IntoIterator for Diff {
    type Item = Result<Difference, Refusal>;
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.outcomes.into_iter()
    }
}

impl<'a> IntoIterator for &'a Diff {
    type Item = &'a Result<Difference, Refusal>;
    type IntoIter = std::slice::Iter<'a, Result<Difference, Refusal>>;

    fn into_iter(self) -> Self::IntoIter {
        self.outcomes.iter()
    }
}

impl<'a> IntoIterator for &'a mut Diff {
    type Item = &'a mut Result<Difference, Refusal>;
    type IntoIter = std::slice::IterMut<'a, Result<Difference, Refusal>>;

    fn into_iter(self) -> Self::IntoIter {
        self.outcomes.iter_mut()
    }
}

impl From<Diff> for Vec<Result<Difference, Refusal>> {
    fn from(diff: Diff) -> Self {
        diff.outcomes
    }
}
