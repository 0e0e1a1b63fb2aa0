//! Leader election. `schedules` holds it to its promise under faults.

use std::future::pending;
use std::time::Duration;

use k8s_openapi::api::coordination::v1::Lease;
use kubeloom::cluster::{Cluster, Fault, User};
use kubeloom::leader::Term;
use kubeloom::{Client, ErrorKind, Named};
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;

use crate::harness::Fixture;

const SECOND: Duration = Duration::from_secs(1);

struct Candidate {
    terms: mpsc::UnboundedReceiver<Term>,
    shutdown: oneshot::Sender<()>,
    task: tokio::task::JoinHandle<kubeloom::Result<Option<()>>>,
}

fn stand(lease: Named<Lease>, identity: &'static str, period: Duration) -> Candidate {
    let ((began, terms), (shutdown, is_shut_down)) = (mpsc::unbounded_channel(), oneshot::channel());
    let work = move |term| {
        began.send(term).unwrap();
        pending()
    };
    Candidate {
        terms,
        shutdown,
        task: tokio::spawn(lease.lead(identity, work).retry_period(period).until(is_shut_down)),
    }
}

fn stand_as(cluster: &Cluster, user: &str, identity: &'static str) -> Candidate {
    let client = Client::embedded_as(cluster, User::new(user, ["system:masters"]));
    stand(client.leases().named("scheduler"), identity, 2 * SECOND)
}

#[tokio::test]
async fn a_lease_is_released_at_shutdown_and_when_the_work_is_done() {
    let Fixture { client, .. } = &Fixture::new().await;
    let lease = client.leases().named("scheduler");
    let mut first = stand(lease.clone(), "first", SECOND / 20);
    let term = first.terms.recv().await.unwrap();
    lease.annotate("note", "kept").await.unwrap();
    let acquired = lease.require().await.unwrap().spec.unwrap();
    assert_eq!((acquired.holder_identity.unwrap(), acquired.lease_duration_seconds), ("first".into(), Some(15)));
    lease.wait_until(move |it| it.spec.as_ref().unwrap().renew_time > acquired.renew_time).await.unwrap();

    let (mut shutdown, mut leaders) = (Some(first.shutdown), Vec::new());
    let second = lease.lead("second", async |next| (next.number(), term.is_held())).retry_period(SECOND / 20);
    let second = second.on_leader(|leader| {
        leaders.push(leader.to_owned());
        shutdown.take();
    });
    assert_eq!(second.await.unwrap(), (term.number() + 1, false));
    assert_eq!((first.task.await.unwrap().unwrap(), leaders), (None, vec!["first".to_owned(), "second".to_owned()]));
    let released = lease.require().await.unwrap();
    assert_eq!(released.spec.unwrap().holder_identity.unwrap(), "");
    assert_eq!(released.metadata.annotations.unwrap()["note"], "kept");
}

#[tokio::test]
async fn what_could_never_elect_safely_is_an_error() {
    let fixture = Fixture::new().await;
    let lease = fixture.client.leases().named("scheduler");
    let lead = |identity| lease.lead(identity, async |_| ());
    let unsafe_ = [
        lead(""),
        lead("a").renew_deadline(14 * SECOND),
        lead("a").retry_period(10 * SECOND),
        lead("a").lease_duration(Duration::MAX),
    ];
    for election in unsafe_ {
        assert_eq!(election.await.unwrap_err().kind(), ErrorKind::Invalid);
    }
    let stranger = fixture.connect(Client::builder().impersonate("stranger")).await;
    assert!(stranger.leases().named("scheduler").lead("a", async |_| ()).await.unwrap_err().is_forbidden());
    let nowhere = fixture.client.leases().within("no-such-namespace").named("scheduler");
    assert_eq!(nowhere.lead("a", async |_| ()).await.unwrap_err().kind(), ErrorKind::NamespaceNotFound);
}

#[tokio::test(start_paused = true)]
async fn a_leader_that_is_cut_off_stops_first_and_stands_again() {
    let cluster = Cluster::start().await.unwrap();
    let mut a = stand_as(&cluster, "a", "a");
    let first = a.terms.recv().await.unwrap();
    let mut b = stand_as(&cluster, "b", "b");
    cluster.advance(600 * SECOND).await;
    assert!(first.is_held() && b.terms.is_empty());

    let (partition, cut) = (cluster.inject(Fault::outage().user("a")).unwrap(), Instant::now());
    first.ended().await;
    assert!((8 * SECOND..=10 * SECOND).contains(&cut.elapsed()), "{:?}", cut.elapsed());
    let stopped = Instant::now();
    assert_eq!(b.terms.recv().await.unwrap().number(), 1);
    assert!((5 * SECOND..10 * SECOND).contains(&stopped.elapsed()), "{:?}", stopped.elapsed());

    partition.clear();
    drop(b.shutdown);
    let released = Instant::now();
    assert_eq!(a.terms.recv().await.unwrap().number(), 2);
    assert!(released.elapsed() < 3 * SECOND);
}

#[tokio::test(start_paused = true)]
async fn neither_a_shared_identity_nor_a_deleted_lease_makes_two_leaders() {
    let cluster = Cluster::start().await.unwrap();
    let mut twins = [stand_as(&cluster, "a", "twin"), stand_as(&cluster, "b", "twin")];
    let (lease, mut terms) = (Client::embedded(&cluster).leases().named("scheduler"), Vec::new());
    for tenth in 1..=900 {
        cluster.advance(SECOND / 10).await;
        if tenth % 297 == 0 {
            lease.delete().await.unwrap();
        }
        terms.extend(twins.iter_mut().filter_map(|twin| twin.terms.try_recv().ok()));
        assert!(terms.iter().filter(|term| term.is_held()).count() <= 1);
    }
    assert_eq!(terms.len(), 3);
}

#[tokio::test(start_paused = true)]
async fn a_former_leader_does_not_take_a_lease_that_was_deleted_under_its_successor() {
    let cluster = Cluster::start().await.unwrap();
    let mut a = stand_as(&cluster, "a", "a");
    a.terms.recv().await.unwrap();
    let (partition, mut b) = (cluster.inject(Fault::outage().user("a")).unwrap(), stand_as(&cluster, "b", "b"));
    let successor = b.terms.recv().await.unwrap();
    cluster.inject(Fault::outage().user("b")).unwrap();
    Client::embedded(&cluster).leases().named("scheduler").delete().await.unwrap();
    partition.clear();
    a.terms.recv().await.unwrap();
    assert!(!successor.is_held());
}

#[tokio::test(start_paused = true)]
async fn a_candidate_that_never_hears_of_its_writes_keeps_nobody_out() {
    let cluster = Cluster::start().await.unwrap();
    for verb in ["create", "update"] {
        cluster.inject(Fault::lost_reply().verb(verb).user("a")).unwrap();
    }
    let (a, began) = (stand_as(&cluster, "a", "a"), Instant::now());
    cluster.settle().await;
    let mut b = stand_as(&cluster, "b", "b");
    b.terms.recv().await.unwrap();
    assert!(a.terms.is_empty() && began.elapsed() < 60 * SECOND);
}

#[tokio::test(start_paused = true)]
async fn neither_slow_answers_nor_the_refusals_of_a_server_that_is_starting_end_an_election() {
    let cluster = Cluster::start().await.unwrap();
    cluster.inject(Fault::delay(3600 * SECOND).times(5)).unwrap();
    cluster.inject(Fault::status(403).times(3)).unwrap();
    cluster.inject(Fault::delay(SECOND * 5 / 2)).unwrap();
    let mut a = stand_as(&cluster, "a", "a");
    let term = a.terms.recv().await.unwrap();
    cluster.advance(60 * SECOND).await;
    assert!(term.is_held());
}

#[tokio::test]
async fn renewals_show_on_a_clock_that_stands() {
    let cluster = Cluster::builder().manual_clock().start().await.unwrap();
    let lease = Client::embedded(&cluster).leases().named("scheduler");
    let _leader = stand(lease.clone(), "a", SECOND / 100);
    let acquired = lease.wait_created().await.unwrap().spec.unwrap().renew_time;
    assert!(lease.wait_until(move |it| it.spec.as_ref().unwrap().renew_time > acquired).await.is_ok());
}
