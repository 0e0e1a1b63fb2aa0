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
    /// When it last changed while somebody held it, and for how long that holds. A term of its own that has lapsed counts
    /// too, or one whose writes land and whose replies do not would keep the others out for ever.
    taken: Option<(Instant, Duration)>,
    /// The `acquireTime` of its latest claim. A name is no proof: a twin or an earlier life may have the same.
    claim: Option<Value>,
    /// The time that it last wrote, and when.
    stamped: Option<(Timestamp, Instant)>,
    announced: String,
    outage: Outage,
}

impl<'a> Elector<'a> {
    pub fn new(lease: Named<Lease>, identity: String, timing: Timing, on_leader: Listener<'a>) -> Self {
        let (stored, taken, claim, stamped, announced, outage) = Default::default();
        Self { lease: lease.untyped(), identity, timing, on_leader, stored, taken, claim, stamped, announced, outage }
    }

    /// Returns once it leads.
    pub async fn campaign(&mut self) -> Result<(Term, Deadline)> {
        loop {
            let outcome = self.try_claim().await;
            if let Some(term) = self.outlast(outcome)?.flatten() {
                return Ok(term);
            }
            sleep(self.timing.jittered_period()).await;
        }
    }

    /// Puts off `deadline` with each renewal. It returns if another has taken the Lease, or the deadline has passed.
    pub async fn renew(&mut self, deadline: &Deadline) {
        loop {
            sleep(self.timing.retry_period).await;
            let (sent, spec) = (Instant::now(), json!({"renewTime": self.stamp()}));
            let outcome = self.amend(&spec).await;
            match self.outlast(outcome) {
                Ok(Some(true)) if Instant::now() < *deadline.borrow() => {
                    deadline.send_replace(sent + self.timing.renew_deadline);
                }
                Ok(Some(_)) => return,
                // What has been granted holds, whatever the server says now.
                Ok(None) | Err(_) => {}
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
        if let Err(error) = self.amend(&spec).await {
            tracing::warn!(%error, "cannot release the Lease");
        }
    }

    async fn try_claim(&mut self) -> Result<Option<(Term, Deadline)>> {
        self.read().await?;
        if self.taken.is_some_and(|(since, duration)| since.elapsed() < duration) {
            return Ok(None);
        }
        let transitions = self.stored.as_ref().map_or(0, |it| it.at("spec.leaseTransitions").int().saturating_add(1));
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
        let stored = bounded(self.timing, self.lease.get()).await?;
        self.observe(stored);
        Ok(())
    }

    async fn write(&mut self, spec: &Value) -> Result<()> {
        let mut lease = self.stored.clone().unwrap_or_else(|| {
            json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": self.lease.name()}}).into()
        });
        merge(&mut *lease, &json!({"spec": spec}));
        let write = match self.stored {
            Some(_) => self.lease.replace(&lease),
            None => Resources::at(self.lease.address.with(|it| it.name = None)).create(&lease),
        };
        self.observe(Some(bounded(self.timing, write).await?));
        Ok(())
    }

    /// `None` for a failure that may pass.
    fn outlast<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if !is_lost_race(&error) => {
                tracing::warn!(%error, "cannot read or write the Lease");
                if self.outage.outlasts(&error) { Ok(None) } else { Err(error) }
            }
            outcome => {
                self.outage.end();
                Ok(outcome.ok())
            }
        }
    }

    fn observe(&mut self, stored: Option<Object>) {
        match (&self.stored, &stored) {
            (Some(old), Some(new)) if old["spec"] == new["spec"] => {}
            (None, None) => {}
            // Whoever held it leads on until it next renews, and may have done so since it was last seen.
            (Some(old), None) => self.taken = Some((Instant::now(), self.duration_of(old))),
            (_, Some(new)) => {
                let holder = new.at("spec.holderIdentity").text();
                self.taken = (!holder.is_empty()).then(|| (Instant::now(), self.duration_of(new)));
                if !holder.is_empty() && holder != self.announced {
                    self.announced = holder.into();
                    (self.on_leader)(holder);
                }
            }
        }
        self.stored = stored;
    }

    fn duration_of(&self, lease: &Object) -> Duration {
        let seconds =
            lease.at("spec.leaseDurationSeconds").as_u64().filter(|_| !lease.at("spec.holderIdentity").is_blank());
        Duration::from_secs(seconds.unwrap_or(self.timing.lease_seconds()))
    }

    fn is_own(&self) -> bool {
        self.stored.as_ref().zip(self.claim.as_ref()).is_some_and(|(lease, claim)| {
            lease.at("spec.holderIdentity") == &self.identity && lease.at("spec.acquireTime") == claim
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

async fn bounded<T>(timing: Timing, request: impl IntoFuture<Output = Result<T>>) -> Result<T> {
    let late = |_| Error::new(ErrorKind::Connection, format!("no answer within {:?}", timing.attempt()));
    timeout(timing.attempt(), request).await.map_err(late)?
}

/// Whether the Lease was made, changed or deleted since it was read.
fn is_lost_race(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Conflict | ErrorKind::AlreadyExists | ErrorKind::NotFound)
}
