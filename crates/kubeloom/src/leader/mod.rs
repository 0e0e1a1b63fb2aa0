//! Leader election on a Lease, by client-go's rules, so that the two can take turns.
//!
//! ```no_run
//! # async fn schedule() {}
//! # async fn example(client: kubeloom::Client, shutdown: impl Future<Output = ()> + Send) -> kubeloom::Result<()> {
//! client.leases().named("scheduler").lead("replica-1", |_term| schedule()).until(shutdown).await?;
//! # Ok(()) }
//! ```
//!
//! No machine's clock is compared with another's. A candidate takes a Lease that it has seen unchanged for the Lease's
//! duration. A leader counts from before it *sent* its last renewal and stops after a shorter time, so it is gone first.

mod elector;
mod term;
mod timing;

use std::pin::pin;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, pending};
use k8s_openapi::api::coordination::v1::Lease;

use elector::Elector;
pub use term::Term;
use timing::Timing;

use crate::debug::debug_by;
use crate::{Error, ErrorKind, Named, Result};

impl Named<Lease> {
    /// Runs `work` while this process holds the Lease, which it creates if need be. `identity` names the process to
    /// others, as its pod's name would.
    ///
    /// When the Lease cannot be renewed in time, the work's future is dropped, and `work` is called again for the next
    /// term. When the work returns, the Lease is released and the election gives its output. Outages are waited out; it
    /// fails if the server refuses. The account needs `get`, `create` and `update` on the Lease.
    pub fn lead<'a, F>(
        &self,
        identity: impl Into<String>,
        mut work: impl FnMut(Term) -> F + Send + 'a,
    ) -> Election<'a, F::Output>
    where
        F: Future + Send + 'a,
    {
        Election {
            lease: self.clone(),
            identity: identity.into(),
            timing: Timing::default(),
            on_leader: Box::new(|_| {}),
            work: Box::new(move |term| work(term).boxed()),
        }
    }
}

/// A candidacy that has yet to begin. Dropping it stops the work, and leaves the Lease to run out, as a crash would.
#[must_use = "an election begins when it is awaited"]
pub struct Election<'a, T> {
    lease: Named<Lease>,
    identity: String,
    timing: Timing,
    on_leader: Listener<'a>,
    work: Box<dyn FnMut(Term) -> BoxFuture<'a, T> + Send + 'a>,
}

debug_by!(Election<'a, T> { lease, identity });

type Listener<'a> = Box<dyn FnMut(&str) + Send + 'a>;

impl<'a, T: Send> Election<'a, T> {
    /// How long others wait for a leader that has fallen silent; 15 seconds by default. It is rounded up to whole ones.
    pub fn lease_duration(mut self, duration: Duration) -> Self {
        self.timing.lease_duration = duration;
        self
    }

    /// How long a leader goes on without a renewal; 10 seconds by default. It has to be more than a second shorter than
    /// the [Lease's duration](Self::lease_duration), and the difference is the time that the work has to stop.
    pub fn renew_deadline(mut self, deadline: Duration) -> Self {
        self.timing.renew_deadline = deadline;
        self
    }

    /// How often the leader renews and the others look; every 2 seconds by default.
    pub fn retry_period(mut self, period: Duration) -> Self {
        self.timing.retry_period = period;
        self
    }

    /// Tells `listener` the identity of each new holder that is seen, this process's too.
    pub fn on_leader(self, listener: impl FnMut(&str) + Send + 'a) -> Self {
        Self { on_leader: Box::new(listener), ..self }
    }

    /// Takes part until `shutdown` is ready. It then drops the work, releases the Lease if it holds it, so that another
    /// need not wait it out, and gives `None`.
    pub async fn until(self, shutdown: impl Future) -> Result<Option<T>> {
        self.run(Some, shutdown.map(|_| None)).await
    }

    async fn run<U>(self, finished: fn(T) -> U, shutdown: impl Future<Output = U>) -> Result<U> {
        let Self { lease, identity, timing, on_leader, mut work } = self;
        if identity.is_empty() {
            let error = Error::new(ErrorKind::Invalid, "a Lease with an empty identity counts as free");
            return Err(error.with_hint("give each process a name, such as its pod's"));
        }
        let mut elector = Elector::new(lease, identity, timing.checked()?, on_leader);
        let terms = async {
            loop {
                let (term, deadline) = elector.campaign().await?;
                let work = term.confine(work(term.clone()));
                tokio::select! {
                    biased;
                    output = work => if let Some(output) = output {
                        return Ok(finished(output));
                    },
                    () = elector.renew(&deadline) => {}
                }
                tracing::warn!(term = term.number(), "no longer the leader");
            }
        };
        let outcome = tokio::select! {
            biased;
            output = pin!(shutdown) => Ok(output),
            outcome = terms => outcome,
        };
        elector.release().await;
        outcome
    }
}

impl<'a, T: Send + 'a> IntoFuture for Election<'a, T> {
    type Output = Result<T>;
    type IntoFuture = BoxFuture<'a, Result<T>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.run(|output| output, pending()))
    }
}
