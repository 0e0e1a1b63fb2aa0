//! Our elector and client-go's on one Lease, on the cluster that `KUBELOOM_TEST_KUBECONFIG` names.
//! `KUBELOOM_TEST_ELECTOR` is the program built from `conformance/go/elector`.
#![cfg(test)]

use std::env::var_os;
use std::future::pending;
use std::process::Stdio;
use std::time::Duration;

use futures_util::TryStreamExt;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use kubeloom::leader::Term;
use kubeloom::{Client, Event, Named};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

/// As in the Go program.
const DURATION: Duration = Duration::from_secs(4);

struct Ours {
    terms: mpsc::UnboundedReceiver<Term>,
    shutdown: oneshot::Sender<()>,
    task: JoinHandle<kubeloom::Result<Option<()>>>,
}

fn ours(lease: &Named<Lease>) -> Ours {
    let ((began, terms), (shutdown, is_shut_down)) = (mpsc::unbounded_channel(), oneshot::channel());
    let election = lease.lead("kubeloom", move |term| {
        began.send(term).unwrap();
        pending()
    });
    let election = election.lease_duration(DURATION).renew_deadline(DURATION * 5 / 8).retry_period(DURATION / 20);
    Ours { terms, shutdown, task: tokio::spawn(election.until(is_shut_down)) }
}

fn theirs() -> Child {
    let mut command = Command::new(var_os("KUBELOOM_TEST_ELECTOR").unwrap());
    command.arg(var_os("KUBELOOM_TEST_KUBECONFIG").unwrap()).kill_on_drop(true);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

async fn leads(elector: &mut Child) {
    let said = BufReader::new(elector.stdout.take().unwrap()).lines().next_line().await.unwrap();
    assert_eq!(said.as_deref(), Some("leading"));
}

/// Returns once its holder has kept it for longer than the other would wait, were it blind to the renewals.
async fn is_kept(lease: &Named<Lease>) {
    let outlasts = |lease: &Lease| {
        let LeaseSpec { acquire_time, renew_time, .. } = lease.spec.clone().unwrap();
        renew_time.unwrap().0 > acquire_time.unwrap().0 + DURATION * 3 / 2
    };
    lease.wait_until(outlasts).await.unwrap();
}

async fn take_turns(lease: &Named<Lease>) {
    let mut go = theirs();
    leads(&mut go).await;
    let mut rust = ours(lease);
    is_kept(lease).await;
    assert!(rust.terms.is_empty());

    // Each releases it to the other.
    assert!(go.wait().await.unwrap().success());
    let (term, mut go) = (rust.terms.recv().await.unwrap(), theirs());
    is_kept(lease).await;
    assert!(term.is_held());
    drop(rust.shutdown);
    leads(&mut go).await;
    assert!(!term.is_held());

    // Each crashes, and the other waits its lease out.
    let mut rust = ours(lease);
    go.kill().await.unwrap();
    rust.terms.recv().await.unwrap();
    let mut go = theirs();
    rust.task.abort();
    leads(&mut go).await;
    lease.delete().await.unwrap();
}

#[tokio::test]
async fn our_elector_and_client_gos_take_turns() {
    let client = Client::builder().kubeconfig(var_os("KUBELOOM_TEST_KUBECONFIG").unwrap()).connect().await.unwrap();
    let lease = client.leases().within("default").named("turns");
    let mut events = lease.watch();
    assert_eq!(events.try_next().await.unwrap(), Some(Event::Listed(vec![])));
    tokio::time::timeout(30 * DURATION, take_turns(&lease)).await.unwrap();

    let (mut turns, mut last) = (Vec::new(), LeaseSpec::default());
    while let Some(Event::Added(lease) | Event::Modified(lease)) = events.try_next().await.unwrap() {
        let spec = lease.spec.unwrap();
        if spec.holder_identity != last.holder_identity {
            let was_held = last.holder_identity.is_some_and(|holder| !holder.is_empty());
            let holder = spec.holder_identity.clone().unwrap();
            if was_held && !holder.is_empty() {
                let silence = spec.acquire_time.as_ref().unwrap().0.duration_since(last.renew_time.unwrap().0);
                assert!(silence.unsigned_abs() > DURATION * 5 / 8, "{holder} took it after {silence}");
            }
            turns.push(format!("{holder} {}", spec.lease_transitions.unwrap()));
        }
        last = spec;
    }
    assert_eq!(turns, ["client-go 0", " 0", "kubeloom 1", " 1", "client-go 2", "kubeloom 3", "client-go 4"]);
}
