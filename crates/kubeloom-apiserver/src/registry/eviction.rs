//! `pods/eviction`: a deletion that a PodDisruptionBudget can refuse.
//!
//! A grant is a write to the budget's status, made against the version that allowed it. Of two evictions that race
//! for the last disruption, one therefore reads the budget again and finds it spent.

use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Qualified, Reason, Status};
use kubeloom_api::user::User;
use kubeloom_api::value::Value;
use kubeloom_kinds::conditions::{disruption, set_condition};
use kubeloom_kinds::pdb;
use kubeloom_kinds::resources::{PDBS, PODS};
use kubeloom_store::{Object, Store};
use tokio::task::yield_now;

use super::attempt::API_SERVER;
use super::{Call, DeleteOptions, Preconditions};

/// The most grants that a PDB's status lists at a time.
const MOST_PENDING: usize = 2000;
const SECONDS_TO_CATCH_UP: u32 = 10;

impl Call<'_> {
    /// Deletes the pod `name`, if its PDB can spare it. Admission has seen the Eviction, and sees no more.
    pub async fn evict(&self, name: &str, options: DeleteOptions) -> Result<(), Status> {
        let (deletion, mut paid_for) = (self.admitted_step(self.resource, ""), None);
        let pod = loop {
            let (revision, pod) = (self.registry.store.revision(), self.get(name)?);
            // A deletion that would be refused must not spend the budget.
            let trial = Call { dry_run: true, ..self.admitted_step(self.resource, "") };
            trial.delete(name, &options).await?;
            match self.prepare_eviction(&pod, &mut paid_for).await {
                // With no write in between, the conflict is admission's answer, and would come again.
                Err(status) if status.reason == Reason::Conflict && self.registry.store.revision() > revision => {
                    yield_now().await
                }
                outcome => break outcome.map(|()| pod)?,
            }
        };
        let preconditions = Preconditions { uid: Some(pod.uid.to_string()), resource_version: None };
        deletion.delete(name, &DeleteOptions { preconditions, ..options }).await.map(drop)
    }

    /// Charges the pod's PDB, unless an earlier try has `paid_for` this pod, and tells the pod why it is going.
    async fn prepare_eviction(&self, pod: &Object, paid_for: &mut Option<String>) -> Result<(), Status> {
        let (store, now) = (&self.registry.store, self.registry.clock.now());
        let budget = if paid_for.as_deref() == Some(&pod.uid) { None } else { budget_to_charge(store, pod)? };
        if self.dry_run {
            return Ok(());
        }
        if let Some(budget) = budget {
            self.edit_status_of(&budget, |status| pdb::spend(status, pod.name(), now)).await?;
            *paid_for = Some(pod.uid.to_string());
        }
        let condition = disruption("EvictionByEvictionAPI", "Eviction API: evicting");
        self.edit_status_of(pod, |status| set_condition(status, condition.clone(), now)).await
    }

    /// The server's own write, which the caller needs no right to. Upstream makes the pod's in its storage.
    async fn edit_status_of(&self, object: &Object, change: impl Fn(&mut Value) + Sync) -> Result<(), Status> {
        let (catalog, user) = (self.registry.catalog(), User::api_server());
        let call = self.subcall(catalog.require(&object.resource)?, &user);
        let call = Call { subresource: "status", manager: API_SERVER, is_admitted: &*object.resource == PODS, ..call };
        call.edit(object, &|object| change(object.field("status"))).await.map(drop)
    }
}

/// None if the pod can go for nothing.
fn budget_to_charge(store: &Store, pod: &Object) -> Result<Option<Arc<Object>>, Status> {
    let status = pod.at("status");
    if matches!(status["phase"].text(), "" | "Pending" | "Succeeded" | "Failed") || pod.deleting.is_some() {
        return Ok(None);
    }
    let is_ready = status["conditions"].items().iter().any(|it| it["type"] == "Ready" && it["status"] == "True");
    let mut budgets = store.list(PDBS, pod.namespace());
    budgets.retain(|it| pdb::selector_of(&it.at("spec")).is_some_and(|selector| pod.matches(&selector)));
    match budgets.as_slice() {
        [] => Ok(None),
        [stored] => match stored.to_value() {
            budget if !is_ready && lets_unhealthy_pods_go(&budget) => Ok(None),
            budget => check_allowance(stored, &budget["status"]).map(|()| Some(Arc::clone(stored))),
        },
        _ => Err(Status::new(
            Reason::Unknown,
            "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.",
        )),
    }
}

fn lets_unhealthy_pods_go(budget: &Value) -> bool {
    let [healthy, desired] = ["currentHealthy", "desiredHealthy"].map(|count| budget["status"][count].int());
    budget["spec"]["unhealthyPodEvictionPolicy"] == "AlwaysAllow" || (desired > 0 && healthy >= desired)
}

fn check_allowance(budget: &Object, status: &Value) -> Result<(), Status> {
    let refusal = |why: &str| {
        Status::new(Reason::TooManyRequests, "Cannot evict pod as it would violate the pod's disruption budget.")
            .caused_by("DisruptionBudget", format!("The disruption budget {} {why}", budget.name()), "")
    };
    if status["observedGeneration"].int() < budget.generation {
        let mut refusal = refusal("is still being processed by the server.");
        refusal.details.get_or_insert_default().retry_after_seconds = Some(SECONDS_TO_CATCH_UP);
        return Err(refusal);
    }
    if status["disruptedPods"].entries().count() > MOST_PENDING {
        let why = "DisruptedPods map too big - too many evictions not confirmed by PDB controller";
        return Err(Status::forbidden(Qualified { name: "poddisruptionbudget", group: "policy" }, budget.name(), why));
    }
    let [allowed, desired, healthy] =
        ["disruptionsAllowed", "desiredHealthy", "currentHealthy"].map(|it| status[it].int());
    if allowed > 0 {
        Ok(())
    } else {
        Err(refusal(&format!("needs {desired} healthy pods and has {healthy} currently")))
    }
}
