//! What a stored role or binding must become. It does no I/O.

use std::collections::HashSet;

use kubeloom_api::json::ValueExt;
use kubeloom_api::rbac::{MOST_GRANTS, Rule};
use serde::Deserialize;
use serde_json::{Value, json};

use super::permissions::Permissions;
use crate::{Error, ErrorKind, Object, Result};

const AUTOUPDATE: &str = "rbac.authorization.kubernetes.io/autoupdate";

/// The write that a role or binding needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// It is as it should be.
    None,
    /// It does not exist.
    Create,
    /// It lacks something, or has something to be removed.
    Update,
    /// It binds another role, and so gives way to the manifest, with all its subjects.
    Recreate,
}

/// What a [reconciliation](super::Reconcile) did or would do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reconciled {
    /// The object as it is stored; or as it would be, in a plan or if it is protected.
    pub object: Object,
    /// The write that it needed.
    pub operation: Operation,
    /// Whether the stored one has `rbac.authorization.kubernetes.io/autoupdate: "false"`, and so is never written.
    pub is_protected: bool,
    /// The rules, aggregation selectors or subjects that it gains.
    pub added: Vec<Value>,
    /// Those that it loses.
    pub removed: Vec<Value>,
}

/// What becomes of that which only the stored object has.
#[derive(Debug, Default)]
pub(super) struct Extras {
    pub removes_permissions: bool,
    pub removes_subjects: bool,
}

impl Extras {
    pub fn plan(&self, stored: Option<&Object>, wanted: Object) -> Result<Reconciled> {
        let Some(stored) = stored else {
            let added = [wanted["rules"].items(), selectors(&wanted), wanted["subjects"].items()].concat();
            return Ok(Reconciled { added, ..Reconciled::new(wanted, Operation::Create) });
        };
        let mut plan = Reconciled::new(stored.clone(), Operation::None);
        plan.is_protected = stored.at("metadata.annotations")[AUTOUPDATE] == "false";
        if stored["roleRef"] != wanted["roleRef"] {
            return self.replace_binding(plan, wanted);
        }
        for map in ["labels", "annotations"] {
            for (key, value) in wanted["metadata"][map].entries() {
                plan.object.field("metadata").field(map).set_if_null(key, value.clone());
            }
        }
        let (has, wants) = (stored["subjects"].items(), wanted["subjects"].items());
        plan.amend("subjects", &wanted, absent(wants, has), self.removes_subjects.then(|| absent(has, wants)));
        self.amend_role(&mut plan, stored, &wanted)?;
        if plan.object != *stored {
            plan.operation = Operation::Update;
        }
        Ok(plan)
    }

    fn amend_role(&self, plan: &mut Reconciled, stored: &Object, wanted: &Object) -> Result<()> {
        let [aggregated, aggregates] = [stored, wanted].map(|role| !role["aggregationRule"].is_null());
        let extra = match self.removes_permissions {
            // These rules are the controller's.
            true if aggregated && aggregates => Some(Vec::new()),
            true => Some(uncovered(stored, wanted)?),
            false => None,
        };
        plan.amend("rules", wanted, uncovered(wanted, stored)?, extra);

        let (has, wants) = (selectors(stored), selectors(wanted));
        if aggregates {
            let extra = self.removes_permissions.then(|| absent(has, wants));
            plan.amend("aggregationRule.clusterRoleSelectors", wanted, absent(wants, has), extra);
        } else {
            // Or the controller would overwrite the manifest's rules.
            plan.object.unset("aggregationRule");
            plan.removed.extend_from_slice(has);
        }
        Ok(())
    }

    fn replace_binding(&self, plan: Reconciled, wanted: Object) -> Result<Reconciled> {
        let (has, wants) = (plan.object["subjects"].items(), wanted["subjects"].items());
        let (added, removed) = (strangers(wants, has), strangers(has, wants));
        // kubectl takes a group that is left to its default for another one, and so drops subjects at each run.
        let (old, new) = (&plan.object["roleRef"], &wanted["roleRef"]);
        let is_same_role = new["apiGroup"].is_blank() && (&old["kind"], &old["name"]) == (&new["kind"], &new["name"]);
        if is_same_role && !removed.is_empty() && !self.removes_subjects && !plan.is_protected {
            let problem = format!("the binding {:?} would be made anew, and lose subjects", wanted.name());
            let hint = "give its roleRef `apiGroup: rbac.authorization.k8s.io`, and it keeps them";
            return Err(Error::new(ErrorKind::Invalid, problem).with_hint(hint));
        }
        Ok(Reconciled { object: wanted, operation: Operation::Recreate, added, removed, ..plan })
    }
}

impl Reconciled {
    fn new(object: Object, operation: Operation) -> Self {
        Self { object, operation, is_protected: false, added: Vec::new(), removed: Vec::new() }
    }

    /// Appends what is `missing` to the list at `path`. If `extra` is given, any difference replaces the list instead.
    fn amend(&mut self, path: &str, wanted: &Value, missing: Vec<Value>, extra: Option<Vec<Value>>) {
        if missing.is_empty() && extra.as_ref().is_none_or(Vec::is_empty) {
            return;
        }
        let (parent, key) = path.split_once('.').map_or((None, path), |(parent, key)| (Some(parent), key));
        let holder = parent.into_iter().fold(&mut *self.object, ValueExt::field);
        match extra {
            Some(_) => holder.copy_field(key, parent.map_or(wanted, |parent| &wanted[parent])),
            None => missing.iter().for_each(|item| holder.field(key).push(item.clone())),
        }
        self.added.extend(missing);
        self.removed.extend(extra.into_iter().flatten());
    }
}

fn selectors(role: &Value) -> &[Value] {
    role.at("aggregationRule.clusterRoleSelectors").items()
}

/// The items that `others` lack, each once. As in kubectl they are compared as written, without defaults.
fn absent(items: &[Value], others: &[Value]) -> Vec<Value> {
    let mut seen: HashSet<_> = others.iter().collect();
    items.iter().filter(|item| seen.insert(item)).cloned().collect()
}

/// The subjects that are not among `others`, whether or not their groups are spelt out.
fn strangers(subjects: &[Value], others: &[Value]) -> Vec<Value> {
    let identity = |subject: &Value| json!([subject["kind"], subject["namespace"], subject["name"]]);
    let known: HashSet<_> = others.iter().map(identity).collect();
    subjects.iter().filter(|subject| !known.contains(&identity(subject))).cloned().collect()
}

/// What `role` allows and `other` does not, as a rule for each verb on each resource, object or path.
fn uncovered(role: &Object, other: &Object) -> Result<Vec<Value>> {
    let rules =
        |role: &Object| role["rules"].items().iter().map(Rule::deserialize).collect::<serde_json::Result<Vec<_>>>();
    let (given, held) = (rules(role).map_err(Error::undecodable)?, rules(other).map_err(Error::undecodable)?);
    if Rule::are_vast(&given) {
        let problem = format!("the rules of {:?} combine to more than {MOST_GRANTS} permissions", role.name());
        return Err(Error::new(ErrorKind::Invalid, problem).with_hint("split the role, or replace it as a whole"));
    }
    let held = Permissions::of(&held);
    let lacking = given.iter().flat_map(Rule::grants).filter(|grant| !held.cover(*grant));
    Ok(lacking.map(|grant| json!(Rule::from(grant))).collect())
}
