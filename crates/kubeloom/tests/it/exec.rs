//! `exec`, against an embedded cluster that runs commands.

use futures_util::TryStreamExt;
use kubeloom::k8s_openapi::api::core::v1::Pod;
use kubeloom::{Client, ErrorKind, ExecEvent, Manifests, Named};
use serde_json::json;

use crate::processes::{Lifeline, Machine};

async fn web(machine: &Machine) -> Named<Pod> {
    let container = json!({"command": ["sleep", "600"], "workingDir": "/", "env": [{"name": "A", "value": "1"}]});
    machine.serve("web", container).await;
    machine.client.pods().named("web")
}

#[tokio::test]
async fn the_streams_and_the_exit_code_arrive_in_process_and_over_tls() {
    let (machine, file) = (Machine::start().await, tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, machine.cluster.listen(0).await.unwrap().kubeconfig()).unwrap();
    let remote = Client::builder().kubeconfig(file.path()).connect().await.unwrap();
    for pod in [web(&machine).await, remote.pods().named("web")] {
        let script = r#"echo "$A $PWD $0"; cat; echo oh >&2; exit 7"#;
        let output = pod.exec(["sh", "-c", script, "$(A) &+é"]).await.unwrap();
        assert_eq!((output.code, output.text().as_str(), &output.stderr[..]), (7, "1 / $(A) &+é\n", &b"oh\n"[..]));

        // More than every buffer on the way holds, so both directions have to flow at once.
        let input: Vec<_> = (0..=u8::MAX).cycle().take(4 << 20).collect();
        let echoed = pod.exec(["cat"]).stdin(input.clone()).await.unwrap();
        assert!(echoed.success() && echoed.stdout == input);
        assert_eq!(pod.exec(["sh", "-c", "exit 4"]).stdin(input).await.unwrap().code, 4);
    }
}

#[tokio::test]
async fn a_simulated_container_lends_its_environment() {
    let machine = Machine::start().await;
    machine.serve("web", json!({"args": ["--port=80"], "env": [{"name": "A", "value": "1"}]})).await;
    assert_eq!(machine.client.pods().named("web").exec(["printenv", "A"]).await.unwrap().text(), "1\n");
}

#[tokio::test]
async fn a_refusal_names_its_cause() {
    let machine = Machine::start().await;
    let (pod, done) = (web(&machine).await, machine.run("done", json!({"command": ["true"]})).await);
    done.wait_until(|pod| json!(pod)["status"]["phase"] == "Succeeded").await.unwrap();
    for (exec, cause) in [
        (pod.exec(["no-such-program"]), "executable file not found"),
        (pod.exec([""; 0]), "you must specify a command"),
        (pod.exec(["true"]).container("other"), "container other is not valid for pod web"),
        (done.exec(["true"]), "container main of pod done is not running"),
        (machine.client.pods().named("absent").exec(["true"]), r#"pods "absent" not found"#),
    ] {
        let error = exec.await.unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
    for (options, cause) in [("", "at least 1 of"), ("&stderr=1&tty=1", "at least 1 of"), ("&stdout=1", "WebSocket")] {
        let path = format!("/api/v1/namespaces/default/pods/web/exec?command=true{options}");
        let error = machine.client.request(http::Method::POST, path).await.unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}

#[tokio::test]
async fn it_takes_the_right_to_get_the_subresource() {
    let machine = Machine::start().await;
    drop(web(&machine).await);
    let pod = Client::builder().impersonate("ada").embedded(&machine.cluster).pods().named("web");
    for (resource, refusal) in [("pods", Some(ErrorKind::Forbidden)), ("pods/exec", None)] {
        let grant = format!(
            "---\n{{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {{name: r}},
  rules: [{{apiGroups: [''], resources: [{resource}], verbs: [get]}}]}}
---\n{{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {{name: r}},
  roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: Role, name: r}}, subjects: [{{kind: User, name: ada}}]}}"
        );
        machine.client.apply(Manifests::parse("grant", &grant).unwrap()).await.unwrap();
        assert_eq!(pod.exec(["true"]).await.err().map(|error| error.kind()), refusal);
    }
}

#[tokio::test]
async fn a_command_ends_with_its_client_or_its_pod() {
    let machine = Machine::start().await;
    let pod = web(&machine).await;
    let start = async |lifeline: &Lifeline| {
        let mut events = pod.exec(lifeline.holder("wait")).stream().await.unwrap();
        let gone = lifeline.watch().await;
        assert!(matches!(events.try_next().await.unwrap(), Some(ExecEvent::Stdout(_))));
        (events, gone)
    };
    let (events, gone) = start(&Lifeline::new()).await;
    drop(events);
    gone.await;

    let (events, gone) = start(&Lifeline::new()).await;
    pod.delete().await.unwrap();
    assert_eq!(events.try_collect::<Vec<_>>().await.unwrap(), [ExecEvent::Exit(137)]);
    gone.await;
}
