//! `port-forward`. Pods share this machine's ports, so their servers stand in the test.

use std::io::{self, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};

use tokio::net::TcpSocket;

use crate::served::{Running, Served};

const WEB: &str = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: web}, spec: {
    selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}},
    spec: {containers: [{name: main, image: local, command: [sleep, '600']}]}}}}";

fn cluster() -> Served {
    let cluster = Served::start(WEB);
    cluster.ask("rollout status statefulset/web");
    cluster
}

fn greeter() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || listener.incoming().for_each(|it| it.unwrap().write_all(b"hello").unwrap()));
    port
}

fn address(forward: &mut Running) -> SocketAddr {
    forward.line().split(' ').nth(2).unwrap().parse().unwrap()
}

fn greeting(address: SocketAddr) -> Option<String> {
    TcpStream::connect(address).and_then(io::read_to_string).ok()
}

#[test]
fn it_listens_on_loopback_and_ends_when_the_server_does() {
    let mut cluster = cluster();
    let mut forward = cluster.spawn(&format!("port-forward web-0 :{}", greeter()));
    let first = address(&mut forward);
    assert_eq!((first.ip().to_string().as_str(), greeting(first).as_deref()), ("127.0.0.1", Some("hello")));
    let mut expected = vec![format!("Handling connection for {}", first.port())];
    if TcpListener::bind("[::1]:0").is_ok() {
        expected.insert(0, format!("Forwarding from [::1]:{} ->", first.port()));
    }
    for start in expected {
        assert!(forward.line().starts_with(&start), "{start}");
    }
    cluster.stop();
    assert_eq!(forward.code(), Some(1));
}

#[test]
fn only_reconnect_outlives_a_pods_replacement() {
    let (cluster, port) = (cluster(), greeter());
    let [plain, by_name, by_workload] = ["web-0", "web-0 --reconnect", "sts/web --reconnect"].map(|words| {
        let mut forward = cluster.spawn(&format!("port-forward {words} :{port}"));
        (address(&mut forward), forward)
    });
    cluster.ask("scale sts/web --replicas=0");
    cluster.ask("wait pod/web-0 --for=delete");
    // These wait for the next pod.
    let early = [by_name.0, by_workload.0].map(|address| TcpStream::connect(address).unwrap());
    cluster.ask("scale sts/web --replicas=1");
    assert_eq!(early.map(|it| io::read_to_string(it).unwrap()), ["hello"; 2]);
    assert_eq!(greeting(by_name.0).as_deref(), Some("hello"));
    assert_eq!((greeting(plain.0), plain.1.code()), (None, Some(1)));
}

#[test]
fn reconnect_outlives_a_refused_connection_and_a_wait_in_vain() {
    let (cluster, closed) = (cluster(), TcpSocket::new_v4().unwrap());
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let ports = format!(":{} :{}", closed.local_addr().unwrap().port(), greeter());
    let mut forward = cluster
        .spawn(&format!("port-forward sts/web {ports} --reconnect --address=127.0.0.1 --pod-running-timeout=1ms"));
    let (refusing, open) = (address(&mut forward), address(&mut forward));
    assert_eq!(greeting(refusing), None);
    cluster.ask("scale sts/web --replicas=0");
    cluster.ask("wait pod/web-0 --for=delete");
    assert_eq!(greeting(open), None);
    cluster.ask("scale sts/web --replicas=1");
    cluster.ask("rollout status sts/web");
    assert_eq!(greeting(open).as_deref(), Some("hello"));
}

#[test]
fn reconnect_gives_up_at_once_if_it_may_not_look_for_a_pod() {
    let cluster = cluster();
    cluster.ask("create role forward --verb=get,create --resource=pods,pods/portforward");
    cluster.ask("create rolebinding forward --role=forward --user=ann");
    let line = format!("port-forward web-0 :{} --as=ann --reconnect --pod-running-timeout=1000h", greeter());
    let mut forward = cluster.spawn(&line);
    let address = address(&mut forward);
    assert_eq!(greeting(address).as_deref(), Some("hello"));
    cluster.ask("scale sts/web --replicas=0");
    cluster.ask("wait pod/web-0 --for=delete");
    assert_eq!(greeting(address), None);
}

#[test]
fn reconnect_follows_a_service_to_other_pods() {
    let (cluster, port) = (cluster(), greeter());
    cluster.ask(&format!("create service clusterip web --tcp={port}"));
    cluster.ask("run green --image=local --command -- sleep 600");
    let mut forward = cluster.spawn(&format!("port-forward svc/web :{port} --reconnect --pod-running-timeout=1000h"));
    let address = address(&mut forward);
    cluster.ask("scale sts/web --replicas=0");
    cluster.ask("wait pod/web-0 --for=delete");
    let early = TcpStream::connect(address).unwrap();
    cluster.ask("set selector svc/web run=green");
    assert_eq!(io::read_to_string(early).unwrap(), "hello");
}
