//! Removes a drain's pods all at once, so that none waits behind another's budget.

use futures_util::StreamExt;
use futures_util::future::{join, join_all};
use kubeloom_api::json::ValueExt;
use tokio::time::Instant;

use super::evict::Options;
use super::survey::{Criteria, Tenant};
use super::{PodName, Progress};
use crate::readiness::{Readiness, together};
use crate::{Error, ErrorKind, Object};

pub(super) type Listener = dyn Fn(&PodName, Progress<'_>) + Send + Sync;

pub(super) struct Removal<'a> {
    pub options: &'a Options,
    pub criteria: &'a Criteria,
    pub listener: &'a Listener,
    pub started: Instant,
}

pub(super) enum Fate {
    Gone,
    Abandoned,
    Remains(Error),
}

impl Removal<'_> {
    /// Gives the fates in the order of the pods' names.
    pub async fn run(&self, tenants: &[Tenant]) -> Vec<(PodName, Fate)> {
        tenants.iter().for_each(|it| (self.listener)(&it.name, Progress::Begun));
        let answers = join_all(tenants.iter().map(|it| self.options.attempt(&it.handle, it.uid()))).await;
        let (mut admitted, mut retries) = (Vec::new(), Vec::new());
        for (tenant, answer) in tenants.iter().zip(answers) {
            match answer {
                Ok(()) => admitted.push(tenant),
                Err(obstacle) => retries.push(self.retry(tenant, obstacle)),
            }
        }
        let (mut fates, later) = join(self.see_off(admitted), join_all(retries)).await;
        fates.extend(later.into_iter().flatten());
        fates.sort_by(|(one, _), (other, _)| one.cmp(other));
        fates
    }

    async fn retry(&self, tenant: &Tenant, obstacle: Error) -> Vec<(PodName, Fate)> {
        let tell = |obstacle: &Error| (self.listener)(&tenant.name, Progress::Delayed(obstacle));
        match self.options.insist(&tenant.handle, tenant.uid(), self.started, obstacle, tell).await {
            Ok(()) => self.see_off(vec![tenant]).await,
            Err(error) => vec![(tenant.name.clone(), Fate::Remains(error))],
        }
    }

    /// Waits for pods whose removal the server has accepted. Those that went at once are told of in order.
    async fn see_off(&self, tenants: Vec<&Tenant>) -> Vec<(PodName, Fate)> {
        if self.options.dry_run {
            return tenants.into_iter().map(|it| (it.name.clone(), Fate::Gone)).collect();
        }
        let sightings = join_all(tenants.iter().map(|it| lingering(it))).await;
        let (mut fates, mut awaited, mut ends) = (Vec::new(), Vec::new(), Vec::new());
        for (tenant, sighting) in tenants.into_iter().zip(sightings) {
            let Tenant { name, handle, .. } = tenant;
            let Some(pod) = sighting else {
                (self.listener)(name, Progress::Gone);
                fates.push((name.clone(), Fate::Gone));
                continue;
            };
            let patience = self.criteria.patience_left(&handle.address.client, &pod);
            let limit = patience.map(|left| left.saturating_add(self.started.elapsed()));
            let limit = limit.filter(|limit| *limit < self.options.timeout);
            let end = self.options.end_of(handle, tenant.uid(), self.started).starting_from(pod);
            let end = end.timeout(limit.unwrap_or(self.options.timeout)).on_progress(move |_, state| {
                if matches!(state, Readiness::Finished) {
                    (self.listener)(name, Progress::Gone);
                }
            });
            ends.push(end);
            awaited.push((name, limit.is_some()));
        }
        for ((name, may_abandon), end) in awaited.into_iter().zip(together(ends).collect::<Vec<_>>().await) {
            let fate = match end {
                Some(Ok(())) => Fate::Gone,
                Some(Err(error)) if may_abandon && error.kind() == ErrorKind::Timeout => {
                    (self.listener)(name, Progress::Abandoned);
                    Fate::Abandoned
                }
                Some(Err(error)) => Fate::Remains(error),
                None => Fate::Remains(Error::new(ErrorKind::Timeout, "it was evicted, but not seen to go")),
            };
            fates.push((name.clone(), fate));
        }
        fates
    }
}

/// The pod, unless the server says that it is gone or has a successor.
async fn lingering(tenant: &Tenant) -> Option<Object> {
    match tenant.handle.get().await {
        Ok(now) => now.filter(|now| now.at("metadata.uid") == tenant.uid()),
        Err(_) => Some(tenant.pod.clone()),
    }
}
