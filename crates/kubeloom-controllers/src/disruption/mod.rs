//! Keeps the status of each PodDisruptionBudget, which evictions then spend.

mod plan;
mod scale;
mod tally;

use std::collections::HashMap;

use async_trait::async_trait;
use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::status::Status;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::pdb::{self, selector_of};
use kubeloom_kinds::resources::{PDBS, PODS};
use kubeloom_store::{Change, Key, Object};
use serde_json::Value;

use plan::{Goal, Pending};
use tally::Tally;

use crate::controller::{Controller, Next, Wake};
use crate::events::Recorder;
use crate::selections::Selections;

pub struct DisruptionController {
    events: Recorder,
    selections: Selections,
    /// With the selector that each was made by.
    tallies: HashMap<Key, (Value, Tally)>,
}

#[async_trait(?Send)]
impl Controller for DisruptionController {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        match &*change.latest().resource {
            PODS => self.selections.observe(change, wake),
            PDBS => wake.object(change.latest()),
            _ => {}
        }
        Ok(())
    }

    async fn reconcile(&mut self, client: &Client, _: &str, key: &Key, now: Timestamp) -> Result<Next, Status> {
        let earlier = self.tallies.remove(key);
        let Some(stored) = client.get(PDBS, key) else {
            self.selections.forget(key);
            return Ok(Next::OnChange);
        };
        let budget = stored.to_value();
        let selector = &budget["spec"]["selector"];
        let mut tally = earlier.filter(|(own, _)| own == selector).map(|(_, tally)| tally).unwrap_or_else(|| {
            match selector_of(&budget["spec"]) {
                Some(parsed) => self.selections.follow(client, key, parsed, &selector["matchLabels"]),
                None => self.selections.forget(key),
            }
            Tally::default()
        });
        for (name, pod) in self.selections.take_changes(client, key) {
            tally.set(name, pod.as_deref());
        }
        let outcome = self.report(client, &stored, &budget, &mut tally, now).await;
        self.tallies.insert(key.clone(), (selector.clone(), tally));
        outcome
    }
}

impl DisruptionController {
    pub fn new() -> Self {
        let events = Recorder::new("controllermanager");
        Self { events, selections: Selections::new(PDBS), tallies: HashMap::new() }
    }

    async fn report(
        &mut self,
        client: &Client,
        stored: &Object,
        budget: &Value,
        tally: &mut Tally,
        now: Timestamp,
    ) -> Result<Next, Status> {
        let (client, namespace) = (client, stored.namespace());
        let goal = Goal::of(&budget["spec"], tally.pods(), || scale::expected_pods(&client, namespace, tally));
        let goal = match goal {
            Ok(goal) => goal,
            Err(why) => {
                if client.edit_status(stored, |status| pdb::fail(status, &why, now)).await?.revision != stored.revision
                {
                    let message = format!("Failed to calculate the number of expected pods: {why}");
                    self.events.warning(client, stored, "CalculateExpectedPodCountFailed", message).await;
                }
                return Ok(Next::OnChange);
            }
        };
        // The tally may be behind the client, and an eviction counts until both have seen the pod leave.
        let is_staying = |name: &str| {
            let pod = Key::new(namespace, name);
            let in_store = || client.get(PODS, &pod).is_some_and(|pod| pod.deleting.is_none());
            !tally.was_replaced(&pod) && (tally.is_staying(&pod) || in_store())
        };
        let pending = Pending::among(&budget["status"]["disruptedPods"], is_staying, now);
        let doomed = pending.pods.entries().filter(|(name, _)| tally.is_healthy(&Key::new(namespace, name))).count();
        let healthy = tally.healthy() - doomed as i64;
        client.edit_status(stored, |status| goal.report(status, stored.generation, healthy, &pending, now)).await?;
        tally.forget_replacements();
        if tally.pods() == 0 && budget["status"]["observedGeneration"] != stored.generation {
            self.events.normal(client, stored, "NoPods", "No matching pods found").await;
        }
        Ok(pending.expiry.map_or(Next::OnChange, Next::At))
    }
}
