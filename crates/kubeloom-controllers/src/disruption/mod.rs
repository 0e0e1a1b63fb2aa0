//! Keeps the status of each PodDisruptionBudget, which evictions then spend.

mod plan;
mod scale;
mod tally;
mod view;

use async_trait::async_trait;
use foldhash::HashMap;
use jiff::Timestamp;
use kubeloom_api::selector::LabelSelector;
use kubeloom_api::status::Status;
use kubeloom_apiserver::{Client, Reader};
use kubeloom_kinds::pdb;
use kubeloom_kinds::resources::{PDBS, PODS};
use kubeloom_store::{Change, Key, Object};

use plan::{Goal, Pending};
use tally::Tally;
use view::PdbView;

use crate::controller::{Controller, Next, Wake};
use crate::events::Recorder;
use crate::selections::Selections;

#[derive(Clone)]
pub struct DisruptionController {
    events: Recorder,
    selections: Selections,
    /// With the selector that each was made by.
    tallies: HashMap<Key, (Option<LabelSelector>, Tally)>,
}

#[async_trait(?Send)]
impl Controller for DisruptionController {
    fn observe(&mut self, _: &Reader, change: &Change, wake: &mut Wake<'_>) -> Result<(), Status> {
        match &*change.latest().resource {
            PODS => self.selections.observe(change).into_iter().for_each(|pdb| wake.key(PDBS, pdb)),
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
        let view = stored.view::<PdbView>()?;
        let selector = &view.spec.selector;
        let mut tally = earlier.filter(|(own, _)| own == selector).map(|(_, tally)| tally).unwrap_or_else(|| {
            match selector {
                Some(selector) => self.selections.follow(client, key, selector),
                None => self.selections.forget(key),
            }
            Tally::default()
        });
        for (name, pod) in self.selections.take_changes(client, key) {
            tally.set(name, pod.as_deref())?;
        }
        // An eviction that is granted from here on is that of the new pod.
        tally.retain_replacements(|pod| view.status.disrupted_pods.contains_key(pod.name()));
        let outcome = self.report(client, &stored, &view, &mut tally, now).await;
        self.tallies.insert(key.clone(), (selector.clone(), tally));
        outcome
    }
}

impl Default for DisruptionController {
    fn default() -> Self {
        Self {
            events: Recorder::new("controllermanager"),
            selections: Selections::default(),
            tallies: HashMap::default(),
        }
    }
}

impl DisruptionController {
    async fn report(
        &mut self,
        client: &Client,
        stored: &Object,
        view: &PdbView,
        tally: &mut Tally,
        now: Timestamp,
    ) -> Result<Next, Status> {
        let namespace = stored.namespace();
        let goal = match Goal::of(&view.spec, tally.pods(), || scale::expected_pods(client, namespace, tally)) {
            Ok(goal) => goal,
            Err(why) => {
                let written = client.edit_status(stored, |status| pdb::fail(status, &why, now)).await?;
                if written.revision != stored.revision {
                    let message = format!("Failed to calculate the number of expected pods: {why}");
                    self.events.warning(client, stored, "CalculateExpectedPodCountFailed", message).await;
                }
                return Ok(Next::OnChange);
            }
        };
        // The tally may be behind the store, and an eviction counts until both have seen the pod leave.
        let is_staying = |name: &str| {
            let pod = Key::new(namespace, name);
            let in_store = || client.get(PODS, &pod).is_some_and(|pod| pod.deleting.is_none());
            !tally.was_replaced(&pod) && (tally.is_staying(&pod) || in_store())
        };
        let pending = Pending::among(&view.status, is_staying, now);
        let doomed = pending.pods.keys().filter(|name| tally.is_healthy(&Key::new(namespace, name))).count();
        let healthy = tally.healthy() - doomed as i64;
        client.edit_status(stored, |status| goal.report(status, stored.generation, healthy, &pending, now)).await?;
        tally.retain_replacements(|_| false);
        if tally.pods() == 0 && view.status.observed_generation != stored.generation {
            self.events.normal(client, stored, "NoPods", "No matching pods found").await;
        }
        Ok(pending.expiry().map_or(Next::OnChange, Next::At))
    }
}
