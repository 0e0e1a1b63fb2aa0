//! What only the embedded cluster can be made to do, or does in its own way.

use futures_util::TryStreamExt;
use kubeloom::cluster::Cluster;
use kubeloom::generate::{self, Role, Rules, Subject};
use kubeloom::{Client, ErrorKind, ExecEvent};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::port_forward::{echo_server, exchange};
use super::terminal::SMALL;
use super::{bulk, expect};
use crate::processes::{Lifeline, Machine};

#[tokio::test]
async fn a_connection_that_breaks_is_no_clean_end() {
    let (machine, port) = (Machine::start().await, echo_server().await);
    machine.serve("web", json!({})).await;
    let mut connection = machine.client.pods().named("web").port_forward(port).await.unwrap();
    connection.write_u8(1).await.unwrap();
    connection.read_u8().await.unwrap();
    drop(machine);
    let error = connection.read(&mut [0]).await.unwrap_err();
    assert!(error.to_string().contains("broke before the pod closed it"), "{error}");
}

#[tokio::test]
async fn a_port_is_forwarded_over_tls_too() {
    let (machine, port, file) = (Machine::start().await, echo_server().await, tempfile::NamedTempFile::new().unwrap());
    machine.serve("web", json!({})).await;
    std::fs::write(&file, machine.cluster.listen(0).await.unwrap().kubeconfig()).unwrap();
    let pod = Client::builder().kubeconfig(file.path()).connect().await.unwrap().pods().named("web");
    assert!(exchange(pod.port_forward(port).await.unwrap(), &bulk()).await.unwrap() == bulk());
}

#[tokio::test]
async fn nothing_is_reached_unless_the_cluster_runs_commands() {
    let (machine, port) = (Machine::with(Cluster::builder()).await, echo_server().await);
    machine.serve("web", json!({})).await;
    let pod = machine.client.pods().named("web");
    for refusal in [pod.port_forward(port).await.err(), pod.attach().stream().await.err()] {
        assert!(refusal.unwrap().message().contains("--run-commands"));
    }
}

#[tokio::test]
async fn an_ended_pod_has_no_ports_and_a_simulated_one_no_process() {
    let (machine, port) = (Machine::start().await, echo_server().await);
    let done = machine.run("done", json!({"command": ["true"]})).await;
    done.wait_ready().await.unwrap();
    let error = done.port_forward(port).await.unwrap().read(&mut [0]).await.unwrap_err();
    assert!(error.to_string().contains("the pod is not running"), "{error}");

    machine.serve("web", json!({})).await;
    let error = machine.client.pods().named("web").attach().stream().await.unwrap().try_next().await.unwrap_err();
    assert!(error.message().contains("is simulated"), "{error}");
}

#[tokio::test]
async fn each_takes_the_right_to_get_its_own_subresource() {
    let (machine, port) = (Machine::start().await, echo_server().await);
    machine.serve("web", json!({"command": ["sleep", "600"]})).await;
    for (user, allowed) in [("attach", [true, false]), ("portforward", [false, true])] {
        let role = Rules::new(["get"], [format!("pods/{user}")]).role(&machine.client, user).await.unwrap();
        let binding = generate::role_binding(user, Role::Namespaced(user), &[Subject::User(user)]);
        machine.client.roles().untyped().create(&role).await.unwrap();
        machine.client.role_bindings().untyped().create(&binding).await.unwrap();
        let pod = Client::builder().impersonate(user).embedded(&machine.cluster).pods().named("web");
        let refusals = [pod.attach().stream().await.err(), pod.port_forward(port).await.err()];
        assert_eq!(refusals.map(|it| it.map(|it| it.kind())), allowed.map(|it| (!it).then_some(ErrorKind::Forbidden)));
    }
}

#[tokio::test]
async fn a_command_on_a_terminal_ends_with_its_client_and_takes_its_group_along() {
    let (machine, lifeline) = (Machine::start().await, Lifeline::new());
    machine.serve("web", json!({})).await;
    let exec = machine.client.pods().named("web").exec(lifeline.holder("wait"));
    let mut events = exec.terminal(SMALL).stream().await.unwrap();
    let gone = lifeline.watch().await;
    assert!(matches!(events.try_next().await.unwrap(), Some(ExecEvent::Stdout(_))));
    drop(events);
    gone.await;
}

#[tokio::test]
async fn what_an_attached_client_sees_is_in_the_log_too() {
    let machine = Machine::start().await;
    machine.serve("repl", json!({"command": ["cat"], "stdin": true})).await;
    let pod = machine.client.pods().named("repl");
    let (input, mut output) = pod.attach().interact().await.unwrap();
    input.send("hello\n").await.unwrap();
    expect(&mut output, "hello\n").await;
    assert_eq!(pod.logs().await.unwrap(), "hello\n");
}
