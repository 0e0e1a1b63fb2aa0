//! `pods/eviction`: a deletion that a PodDisruptionBudget can refuse.
//!
//! A grant is a write to the budget's status, made against the version that allowed it. Of two evictions that race
//! for the last disruption, one therefore reads the budget again and finds it spent.

use std::sync::Arc;

use kubeloom_api::json::ValueExt;
use kubeloom_api::status::{Qualified, Reason, Status};
use serde_json::Value;

use super::exchange::Exchange;
use super::input::Shape;
use super::pods::created;
use super::reply::Reply;
use crate::controllers::{Phase, PodView, budget, mark_disrupted};
use crate::registry::{Agent, Call, DeleteOptions, Preconditions};
use crate::resources::BUDGETS;
use crate::store::Object;

/// The most grants that a budget's status lists at a time.
const MOST_PENDING: usize = 2000;
const SECONDS_TO_CATCH_UP: u32 = 10;
const OLD_VERSION: &str = "policy/v1beta1";

impl Exchange<'_> {
    pub fn evict(&mut self) -> Result<Reply, Status> {
        let eviction = self.eviction_in_body()?;
        if eviction["metadata"]["name"] != self.name {
            return Err(Status::bad_request("name in URL does not match name in Eviction object"));
        }
        let options = self.adopt_delete_options(&eviction["deleteOptions"])?;
        let agent = Agent::new(Arc::clone(&self.server.registry), "kube-apiserver");
        let mut paid_for = None;
        let pod = loop {
            let pod = self.call.get(self.name)?;
            // A deletion that would be refused must not spend the budget.
            let Call { registry, resource, namespace, user, .. } = self.call;
            Call { dry_run: true, ..Call::new(registry, resource, namespace, user) }.delete(self.name, &options)?;
            match self.prepare_eviction(&agent, &pod, &mut paid_for) {
                Err(status) if status.reason == Reason::Conflict => {}
                outcome => break outcome.map(|()| pod)?,
            }
        };
        let preconditions = Preconditions { uid: Some(pod.uid.to_string()), resource_version: None };
        self.call.delete(self.name, &DeleteOptions { preconditions, ..options })?;
        Ok(created())
    }

    /// Fabric8 and client-go's `Evict` send the version that has left discovery.
    fn eviction_in_body(&self) -> Result<Value, Status> {
        let is_old = self.request.parse_body("Eviction")?.0["apiVersion"] == OLD_VERSION;
        self.object_in_body(&Shape::builtin(if is_old { OLD_VERSION } else { "policy/v1" }, "Eviction")?)
    }

    /// Charges the pod's budget, unless an earlier try has `paid_for` this pod, and tells the pod why it is going.
    fn prepare_eviction(&self, agent: &Agent, pod: &Object, paid_for: &mut Option<String>) -> Result<(), Status> {
        let now = agent.registry.clock.now();
        let budget = if paid_for.as_deref() == Some(&pod.uid) { None } else { budget_to_charge(agent, pod)? };
        if self.call.dry_run {
            return Ok(());
        }
        if let Some(budget) = budget {
            agent.edit_status(&budget, |status| budget::spend(status, pod.name(), now))?;
            *paid_for = Some(pod.uid.to_string());
        }
        mark_disrupted(agent, pod, "EvictionByEvictionAPI", "Eviction API: evicting")
    }
}

/// None if the pod can go for nothing.
fn budget_to_charge(agent: &Agent, pod: &Object) -> Result<Option<Arc<Object>>, Status> {
    let view = pod.view::<PodView>();
    if view.phase == Phase::Pending || view.has_ended() || pod.deleting.is_some() {
        return Ok(None);
    }
    let mut budgets = agent.registry.store.list(BUDGETS, pod.namespace());
    budgets.retain(|it| budget::selector_of(&it.at("spec")).is_some_and(|selector| pod.matches(&selector)));
    match budgets.as_slice() {
        [] => Ok(None),
        [stored] => match stored.to_value() {
            budget if !view.ready && lets_unhealthy_pods_go(&budget) => Ok(None),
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
