//! Field managers across the versions and schemas of a custom resource.
//!
//! A manager's fields are paths in the version that it wrote in. So upstream converts the object to each manager's
//! version, without pruning it, and holds it to that version's schema. Where that fails, an apply is refused, and any
//! other write clears `managedFields`. Both are common accidents in the upgrade of a CRD, which a test should meet too.

use std::borrow::Cow;
use std::collections::BTreeSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::ownership::{Managers, check_live};
use kubeloom_api::status::{Reason, Status};
use kubeloom_kinds::custom::Custom;
use kubeloom_store::Object;
use serde_json::Value;

use super::Call;

impl Call<'_> {
    /// The managers of a stored object, under the schemas that its versions have now.
    pub(super) fn current_managers<'o>(&self, stored: &'o Object) -> Cow<'o, Managers> {
        let mut managers = Cow::Borrowed(&stored.managers);
        if let Some(custom) = self.resource.custom.as_ref().filter(|_| !self.resource.is_stored_form(stored)) {
            managers.to_mut().follow_schema(|version| Some(&custom.versions.find(version)?.ty));
        }
        managers
    }

    /// Whether a write that is not an apply can keep `managedFields`: those that it `sent`, or else the `stored` ones.
    pub(super) fn can_track(&self, stored: &Managers, sent: &Value, objects: &[&Value]) -> bool {
        let Some(custom) = self.resource.custom.as_deref().filter(|custom| !custom.is_in_place) else { return true };
        let own = self.resource.api_version.as_str();
        let mut versions: BTreeSet<_> = sent.items().iter().filter_map(|entry| entry["apiVersion"].as_str()).collect();
        if versions.is_empty() {
            versions.extend(stored.api_versions());
        }
        versions.insert(own);
        if custom.versions.has_webhook && versions.len() > 1 {
            self.warn("managedFields were cleared: some are in another version, and kubeloom does not call conversion webhooks");
        }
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
        check_live(object, &target.ty).map_err(|faults| faults.to_string())
    }
}
