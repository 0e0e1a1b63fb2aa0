//! The templates that a StatefulSet or a DaemonSet has had, each kept as a numbered ControllerRevision.

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_api::value::{Value, json};
use kubeloom_api::view::Unfit;
use kubeloom_apiserver::{Client, DeleteOptions};
use kubeloom_kinds::resources::CONTROLLER_REVISIONS;
use kubeloom_store::{Key, Object};
use serde::Deserialize;

use super::{BATCH, OwnerKind, Viewed};
use crate::controller::unless_gone;
use crate::metadata::controlled_by;

/// Says which revision a pod was made from.
pub const REVISION_LABEL: &str = "controller-revision-hash";
const MAX_NAME_PREFIX: usize = 223;

/// The one cached view of a ControllerRevision.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RevisionView {
    revision: i64,
    /// Any JSON, in one that somebody else has made.
    data: Value,
}

pub type Revision = Viewed<RevisionView>;

impl Revision {
    /// The pod template that it keeps.
    pub fn template(&self) -> &Value {
        &self.view.data["spec"]["template"]
    }

    fn holds(&self, template: &Value) -> bool {
        ["metadata", "spec"].iter().all(|part| self.template()[part] == template[part])
    }
}

/// The revisions of one owner.
pub struct History<'a> {
    client: &'a Client,
    kind: &'a OwnerKind,
    owner: &'a Object,
    /// Oldest first.
    revisions: Vec<Revision>,
}

impl<'a> History<'a> {
    pub fn of(owner: &'a Object, kind: &'a OwnerKind, client: &'a Client) -> Result<Self, Unfit> {
        let mut revisions = Revision::all(&controlled_by(client, owner, CONTROLLER_REVISIONS))?;
        revisions.sort_by_key(|revision| (revision.view.revision, revision.created));
        Ok(Self { client, kind, owner, revisions })
    }

    pub fn revisions(&self) -> impl Iterator<Item = &Revision> {
        self.revisions.iter()
    }

    /// The revision that holds `template`, made or renumbered if need be so that it is the latest. A new one has
    /// its hash under `hash_label`, and each name that it finds taken adds to `collisions`.
    pub async fn record(
        &self,
        template: &Value,
        hash_label: &str,
        collisions: &mut Option<i32>,
    ) -> Result<Revision, Status> {
        let latest = self.revisions.last();
        let next = latest.map_or(1, |latest| latest.view.revision.saturating_add(1));
        if let Some(known) = self.revisions.iter().rfind(|revision| revision.holds(template)) {
            if latest.is_some_and(|latest| latest.uid == known.uid) {
                return Ok(known.clone());
            }
            return Ok(Revision::of(&self.client.edit(known, |revision| revision.set("revision", next)).await?)?);
        }
        let prefix: String = self.owner.name().chars().take(MAX_NAME_PREFIX).collect();
        loop {
            let hash = template_hash(template, *collisions);
            let key = Key::new(self.owner.namespace(), &format!("{prefix}-{hash}"));
            match self.client.get(CONTROLLER_REVISIONS, &key).as_ref().map(Revision::of).transpose()? {
                None => {
                    let mut revision = self.revision(key.name(), next, template);
                    revision.field("metadata").field("labels").set(hash_label, hash);
                    return Ok(Revision::of(&self.client.create(CONTROLLER_REVISIONS, revision).await?)?);
                }
                // A deleted namesake's, which the garbage collector has yet to reach.
                Some(taken) if taken.holds(template) => return Ok(taken),
                Some(_) => {
                    let count = collisions.unwrap_or(0).checked_add(1);
                    *collisions = Some(count.ok_or_else(|| Status::internal("status.collisionCount cannot grow"))?);
                }
            }
        }
    }

    /// Deletes the oldest of the revisions that are not in use, until `limit` of those are left.
    pub async fn prune(&self, limit: usize, is_in_use: impl Fn(&Object) -> bool) -> Result<(), Status> {
        let unused = self.revisions.iter().filter(|revision| revision.deleting.is_none() && !is_in_use(revision));
        let excess = unused.clone().count().saturating_sub(limit);
        for revision in unused.take(excess.min(BATCH)) {
            unless_gone(self.client.delete(revision, DeleteOptions::default()).await)?;
        }
        Ok(())
    }

    /// Its data is the strategic merge patch that `kubectl rollout undo` sends to the owner.
    fn revision(&self, name: &str, number: i64, template: &Value) -> Value {
        let mut metadata = json!({"namespace": self.owner.namespace(), "name": name});
        metadata.copy_field("labels", &template["metadata"]);
        metadata.copy_field("annotations", &self.owner.at("metadata"));
        self.kind.mark(&mut metadata, self.owner);
        let mut patch = template.clone();
        patch.set("$patch", "replace");
        json!({"metadata": metadata, "revision": number, "data": {"spec": {"template": patch}}})
    }
}

/// A hash of upstream's form, but not its value, which comes from a dump of Go structures: 32 bits of FNV-1a, with
/// the decimal digits spelt so that they form no words.
pub fn template_hash(template: &Value, collisions: Option<i32>) -> String {
    const DIGITS: &[u8; 10] = b"456789bcdf";
    let text = format!("{template}{}", collisions.unwrap_or(0));
    let hash = text.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    hash.to_string().bytes().map(|digit| char::from(DIGITS[usize::from(digit - b'0')])).collect()
}
