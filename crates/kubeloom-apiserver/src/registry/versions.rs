//! Field managers across the versions and schemas of a custom resource.
//!
//! A manager's fields are paths in the version that it wrote in. So upstream converts the object to each manager's
//! version, without pruning it, and holds it to that version's schema. Where that fails, an apply is refused, and any
//! other write clears `managedFields`. Both are common accidents in the upgrade of a CRD, which a test should meet too.
//!
//! Where a webhook converts, and between the versions of a HorizontalPodAutoscaler, a field may have another path in
//! each version, so a write is compared in each.

use std::borrow::Cow;
use std::collections::BTreeSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::ownership::{Apply, Managers, Rendition, Writer, check_live};
use kubeloom_api::schema::Type;
use kubeloom_api::status::{Reason, Status};
use kubeloom_api::value::Value;
use kubeloom_kinds::custom::{Custom, Version};
use kubeloom_kinds::resources::EVENTS;
use kubeloom_store::Object;

use super::Call;
use crate::catalog::{Catalog, Resource};

impl Call<'_> {
    /// The managers of a stored object, under the schemas that its versions have now.
    pub(super) fn current_managers<'o>(&self, stored: &'o Object) -> Cow<'o, Managers> {
        let mut managers = Cow::Borrowed(&stored.managers);
        if let Some(custom) = self.resource.custom.as_ref().filter(|_| !self.resource.is_stored_form(stored)) {
            managers.to_mut().follow_schema(|version| Some(&custom.versions.find(version)?.ty));
        }
        managers
    }

    /// Upstream cannot convert an Event between its two groups for this. So the managers of the other one conflict with
    /// nothing, and a write forgets them.
    pub(super) fn forget_unconvertible(&self, managers: &mut Managers) {
        if self.is_event() {
            managers.retain_versions(|version| version == self.resource.api_version);
        }
    }

    fn is_event(&self) -> bool {
        *self.resource.stored_as == *EVENTS
    }

    /// Whether a write that is not an apply can keep `managedFields`: those that it `sent`, or else the `stored` ones.
    pub(super) fn can_track(&self, stored: &Managers, sent: &Value, objects: &[&Value]) -> bool {
        let Some(custom) = self.resource.custom.as_deref().filter(|custom| !custom.is_in_place) else { return true };
        let versions: BTreeSet<_> = versions_in(stored, sent).chain([self.resource.api_version.as_str()]).collect();
        versions.iter().all(|version| objects.iter().all(|object| self.check_in(custom, version, object).is_ok()))
    }

    /// Refuses an apply whose object, before or after, does not fit the version of one of its `managers`.
    pub fn check_versions(&self, managers: &Managers, live: &Value, intent: &Value) -> Result<(), Status> {
        let Some(custom) = self.resource.custom.as_deref().filter(|_| self.subresource != "scale") else {
            return Ok(());
        };
        let (own, failed) = (&self.resource.api_version, |why| Status::new(Reason::Unknown, why));
        self.check_in(custom, own, live).map_err(|why| {
            let [namespace, name] = ["namespace", "name"].map(|field| live["metadata"][field].text());
            let kind = &self.resource.info.kind;
            failed(format!("failed to create typed live object ({namespace}/{name}; {own}, Kind={kind}): {why}"))
        })?;
        let others: BTreeSet<_> = managers.api_versions().filter(|version| version != own).collect();
        others.iter().try_for_each(|version| self.check_in(custom, version, live)).map_err(failed)?;

        // The live object fits, so only the intent can keep the result from fitting.
        let last = managers.applied_in(&self.writer());
        for version in last.into_iter().chain(others) {
            self.check_in(custom, version, intent).map_err(|why| {
                failed(match last {
                    None => format!("failed to convert new object: {why}"),
                    Some(last) if last == version => {
                        format!(
                            "failed to prune fields: failed to convert merged object to last applied version: {why}"
                        )
                    }
                    Some(_) => format!(
                        "failed to prune fields: failed add back owned items: \
                         failed to convert merged object at version {version}: {why}"
                    ),
                })
            })?;
        }
        Ok(())
    }

    /// Says why `object`, of the call's version, cannot be taken as it is for one of `version`.
    fn check_in(&self, custom: &Custom, version: &str, object: &Value) -> Result<(), String> {
        let target =
            custom.versions.conversion(&self.resource.api_version, version).map_err(|status| status.message)?;
        if custom.versions.webhook.is_some() && version != self.resource.api_version {
            return Ok(());
        }
        check_live(object, &target.ty).map_err(|faults| faults.to_string())
    }

    /// The step from `old` to `new` in each of `wanted` but the call's own version. None, unless the versions differ.
    pub(super) async fn renditions<'v>(
        &self,
        wanted: impl Iterator<Item = &'v str>,
        old: &Value,
        new: &Value,
    ) -> Result<Vec<Rendition<'_>>, Status> {
        let (own, mut renditions) = (self.resource.api_version.as_str(), Vec::new());
        for version in wanted.filter(|version| *version != own).collect::<BTreeSet<_>>() {
            let Some((api_version, ty)) = self.differing_version(version)? else { continue };
            // The managers of an Event's other group see no change.
            let (old, new) = if self.is_event() {
                Default::default()
            } else {
                (self.render(old.clone(), own, version).await?, self.render(new.clone(), own, version).await?)
            };
            renditions.push(Rendition { api_version, ty, old, new });
        }
        Ok(renditions)
    }

    /// The name and type of `version`, if fields may have other paths in it than in the kind's other versions.
    fn differing_version(&self, version: &str) -> Result<Option<(&str, &Type)>, Status> {
        let Some(versions) = self.resource.converted_versions() else {
            return Ok(self.builtin_version(version).map(|resource| (resource.api_version.as_str(), &resource.ty)));
        };
        let Version { api_version, ty, .. } = versions.conversion(&self.resource.api_version, version)?;
        Ok(Some((api_version, ty)))
    }

    fn builtin_version(&self, version: &str) -> Option<&Resource> {
        let mut equivalents = Catalog::builtin().equivalents(self.resource).filter(|_| self.resource.custom.is_none());
        equivalents.find(|resource| resource.api_version == version).map(|resource| &**resource)
    }

    /// `object` in another of those versions.
    async fn render(&self, object: Value, from: &str, to: &str) -> Result<Value, Status> {
        match (self.resource.converted_versions(), self.builtin_version(from).zip(self.builtin_version(to))) {
            (Some(versions), _) => self.convert_custom(versions, object, from, to).await,
            (None, Some((from, to))) => self.convert(object, from, to).await,
            (None, None) => Ok(object),
        }
    }

    /// `live` and its `managers` after `writer` has applied `intent`.
    pub async fn apply(
        &self,
        writer: Writer<'_>,
        live: &Value,
        managers: &Managers,
        intent: &Value,
        force: bool,
    ) -> Result<(Value, Managers), Status> {
        let differs = |version| version != writer.api_version && !matches!(self.differing_version(version), Ok(None));
        if self.subresource == "scale" || !managers.api_versions().any(differs) {
            let mut managers = managers.clone();
            return Ok((managers.apply(&writer, live, intent, force)?, managers));
        }
        let mut apply = Apply::new(managers, writer, live, intent);
        Box::pin(self.prune_across(&mut apply, managers, managers.applied_in(&writer))).await?;
        let renditions = self.renditions(managers.api_versions(), live, &apply.merged).await?;
        apply.conclude(&renditions, force)
    }

    /// Drops what the writer applied `last` in that version, and then gives back what is owned in each other.
    async fn prune_across(&self, apply: &mut Apply<'_>, managers: &Managers, last: Option<&str>) -> Result<(), Status> {
        let (own, Some(last)) = (self.resource.api_version.as_str(), last) else { return Ok(()) };
        let merged_in = |version| self.render(apply.merged.clone(), own, version);
        let type_of = |version| self.differing_version(version).map(|it| it.map_or(&self.resource.ty, |(_, ty)| ty));
        let whole = merged_in(last).await?;
        let mut pruned = apply.pruned(whole.clone(), last, type_of(last)?);
        if pruned == whole {
            return Ok(());
        }
        let others: BTreeSet<_> = managers.api_versions().filter(|it| ![own, last].contains(it)).collect();
        let mut reached = last;
        for version in others.into_iter().chain([own]) {
            pruned = self.render(pruned, reached, version).await?;
            pruned = apply.restored(merged_in(version).await?, &pruned, version, type_of(version)?);
            reached = version;
        }
        apply.merged = pruned;
        Ok(())
    }
}

/// The versions of the `managedFields` that a write has `sent`, or else of the `stored` ones.
pub fn versions_in<'a>(stored: &'a Managers, sent: &'a Value) -> impl Iterator<Item = &'a str> + Send {
    let mut sent = sent.items().iter().filter_map(|entry| entry["apiVersion"].as_str()).peekable();
    let stored = sent.peek().is_none().then(|| stored.api_versions());
    sent.chain(stored.into_iter().flatten())
}
