//! Taking, renewing and releasing a Lease. Each write carries the revision that was read, so only one can win.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::Lease;
use kubeloom_api::json::ValueExt;
use kubeloom_api::patch::merge;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use super::Listener;
use super::term::{Deadline, Term};
use super::timing::Timing;
use crate::handles::Outage;
use crate::{Error, ErrorKind, Named, Object, Resources, Result};

pub(super) struct Elector<'a> {
    /// As JSON, so that fields which the Rust type does not know are kept.
    lease: Named<Object>,
    identity: String,
    timing: Timing,
    on_leader: Listener<'a>,
    /// The Lease as it was last seen, if it was there.
    stored: Option<Object>,
    /// Whoever else held it last, and since when that has stood unchanged.
    rival: Option<(Value, Instant)>,
    /// The `acquireTime` of its latest claim. A name is no proof: a twin or an earlier life may have the same.
    claim: Option<Value>,
    /// The time that it last wrote, and when.
    stamped: Option<(Timestamp, Instant)>,
    announced: String,
}

impl<'a> Elector<'a> {
    pub fn new(lease: Named<Lease>, identity: String, timing: Timing, on_leader: Listener<'a>) -> Self {
        let (stored, rival, claim, stamped, announced) = Default::default();
        Self { lease: lease.untyped(), identity, timing, on_leader, stored, rival, claim, stamped, announced }
    }

    /// Returns once it leads.
    pub async fn campaign(&mut self) -> Result<(Term, Deadline)> {
        let mut outage = Outage::default();
        loop {
            match timeout(self.timing.attempt(), self.try_claim()).await {
                Ok(Ok(Some(term))) => return Ok(term),
                Ok(Ok(None)) => outage.end(),
                Ok(Err(error)) if is_lost_race(&error) => outage.end(),
                Ok(Err(error)) if outage.outlasts(&error) => tracing::warn!(%error, "cannot reach the Lease"),
                Ok(Err(refusal)) => return Err(refusal),
                Err(_) => tracing::warn!("no answer about the Lease"),
            }
            sleep(self.timing.jittered_period()).await;
        }
    }

    /// Puts off `deadline` with each renewal. It returns if another has taken the Lease, or the deadline has passed.
    pub async fn renew(&mut self, deadline: &Deadline) {
        loop {
            sleep(self.timing.retry_period).await;
            let sent = Instant::now();
            let spec = json!({"renewTime": self.stamp()});
            match timeout(self.timing.attempt(), self.amend(&spec)).await {
                Ok(Ok(true)) if Instant::now() < *deadline.borrow() => {
                    deadline.send_replace(sent + self.timing.renew_deadline);
                }
                Ok(Ok(_)) => return,
                Ok(Err(error)) => tracing::warn!(%error, "cannot renew the Lease"),
                Err(_) => tracing::warn!("no answer to a renewal of the Lease"),
            }
        }
    }

    /// Frees the Lease, if it may hold it. One that cannot be freed runs out.
    pub async fn release(&mut self) {
        if self.claim.is_none() {
            return;
        }
        let spec = json!({"holderIdentity": "", "leaseDurationSeconds": 1, "renewTime": self.stamp()});
        // A claim or a renewal may have been cut off, and carried out all the same.
        self.stored = None;
        if !matches!(timeout(self.timing.attempt(), self.amend(&spec)).await, Ok(Ok(_))) {
            tracing::warn!("cannot release the Lease");
        }
    }

    async fn try_claim(&mut self) -> Result<Option<(Term, Deadline)>> {
        self.read().await?;
        if !self.is_free() {
            return Ok(None);
        }
        let transitions = self.stored.as_ref().map_or(0, |it| it.at("spec.leaseTransitions").int() + 1);
        let (sent, now, number) = (Instant::now(), self.stamp(), transitions.min(i32::MAX.into()));
        let spec = json!({
            "holderIdentity": self.identity,
            "leaseDurationSeconds": self.timing.lease_seconds(),
            "acquireTime": now,
            "renewTime": now,
            "leaseTransitions": number,
        });
        let earlier = self.claim.replace(now);
        self.write(&spec).await.inspect_err(|error| {
            if is_lost_race(error) {
                self.claim = earlier;
            }
        })?;
        Ok(Some(Term::begin(number, sent + self.timing.renew_deadline)))
    }

    /// Changes the Lease if it is still its own, and tells whether it was.
    async fn amend(&mut self, spec: &Value) -> Result<bool> {
        if self.is_own() {
            match self.write(spec).await {
                Err(error) if is_lost_race(&error) => {}
                outcome => return outcome.map(|()| true),
            }
        }
        self.read().await?;
        if self.is_own() { self.write(spec).await.map(|()| true) } else { Ok(false) }
    }

    async fn read(&mut self) -> Result<()> {
        let stored = self.lease.get().await?;
        self.observe(stored);
        Ok(())
    }

    async fn write(&mut self, spec: &Value) -> Result<()> {
        let mut lease = self.stored.clone().unwrap_or_else(|| {
            json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": self.lease.name()}}).into()
        });
        merge(&mut lease, &json!({"spec": spec}));
        let written = match self.stored {
            Some(_) => self.lease.replace(&lease).await?,
            None => Resources::at(self.lease.address.with(|it| it.name = None)).create(&lease).await?,
        };
        self.observe(Some(written));
        Ok(())
    }

    fn observe(&mut self, stored: Option<Object>) {
        let was_there = std::mem::replace(&mut self.stored, stored).is_some();
        let Some(spec) = self.stored.as_ref().map(|lease| &lease["spec"]) else {
            // Its holder leads on until it next renews, and may have renewed since it was last seen.
            self.rival.iter_mut().filter(|_| was_there).for_each(|(_, since)| *since = Instant::now());
            return;
        };
        let holder = spec["holderIdentity"].text();
        if holder.is_empty() || self.is_own() {
            self.rival = None;
        } else if self.rival.as_ref().is_none_or(|(known, _)| known != spec) {
            self.rival = Some((spec.clone(), Instant::now()));
        }
        if holder != self.announced && !holder.is_empty() {
            self.announced = holder.into();
            (self.on_leader)(holder);
        }
    }

    fn is_own(&self) -> bool {
        self.stored.as_ref().zip(self.claim.as_ref()).is_some_and(|(lease, claim)| {
            lease.at("spec.holderIdentity") == &self.identity && lease.at("spec.acquireTime") == claim
        })
    }

    fn is_free(&self) -> bool {
        self.rival.as_ref().is_none_or(|(spec, since)| {
            let seconds = spec["leaseDurationSeconds"].as_u64().unwrap_or(self.timing.lease_seconds());
            since.elapsed() >= Duration::from_secs(seconds)
        })
    }

    /// Others tell that it lives by a time that changes, so this one moves on even if the clock stands or is set back.
    fn stamp(&mut self) -> Value {
        let moved_on = |(time, at): (Timestamp, Instant)| time.checked_add(at.elapsed()).ok();
        let now = self.lease.address.client.now().max(self.stamped.and_then(moved_on).unwrap_or(Timestamp::MIN));
        self.stamped = Some((now, Instant::now()));
        format!("{now:.6}").into()
    }
}

/// Whether the Lease was made, changed or deleted since it was read.
fn is_lost_race(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Conflict | ErrorKind::AlreadyExists | ErrorKind::NotFound)
}
