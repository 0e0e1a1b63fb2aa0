use futures_util::TryStreamExt;
use serde_json::json;

use super::terminal::{LARGE, MEASURE, SMALL};
use super::{Node, expect, rest};

#[tokio::test]
async fn with_stdin_once_the_input_ends_and_the_output_goes_on_with_no_exit_code() {
    let node = Node::new().await;
    let container = json!({"command": ["sh", "-c", "sort; echo oh >&2; exit 7"], "stdin": true, "stdinOnce": true});
    let pod = node.pod("once", container).await;
    let output = pod.attach().stdin("b\na\n").stream().await.unwrap();
    assert_eq!(rest(output).await, ("a\nb\n".into(), "oh\n".into(), None));
    pod.wait_until(|pod| json!(pod)["status"]["phase"] == "Failed").await.unwrap();
}

#[tokio::test]
async fn otherwise_the_process_outlives_each_client() {
    let node = Node::new().await;
    let script = r#"while read -r line; do echo "$((count += 1)) $line"; done"#;
    let pod = node.pod("repl", json!({"command": ["sh", "-c", script], "stdin": true})).await;
    for answer in ["1 hello\n", "2 hello\n"] {
        let (input, mut output) = pod.attach().interact().await.unwrap();
        input.send("hello\n").await.unwrap();
        expect(&mut output, answer).await;
        drop(input);
        assert_eq!(rest(output).await, Default::default());
    }
}

#[tokio::test]
async fn every_client_gets_the_output() {
    let node = Node::new().await;
    let pod = node.pod("repl", json!({"command": ["cat"], "stdin": true})).await;
    let (first_input, mut first) = pod.attach().interact().await.unwrap();
    first_input.send("one").await.unwrap();
    expect(&mut first, "one").await;
    let (second_input, mut second) = pod.attach().interact().await.unwrap();
    second_input.send("two").await.unwrap();
    expect(&mut first, "two").await;
    expect(&mut second, "two").await;
}

#[tokio::test]
async fn a_container_without_stdin_can_be_watched() {
    let node = Node::new().await;
    let pod = node.pod("clock", json!({"command": ["sh", "-c", "while echo tick; do sleep 0.02; done"]})).await;
    let mut output = pod.attach().stream().await.unwrap();
    expect(&mut output, "tick").await;
    pod.delete().await.unwrap();
    assert_eq!(rest(output).await.2, None);
}

#[tokio::test]
async fn a_containers_terminal_is_resized_and_must_be_asked_for() {
    let node = Node::new().await;
    let pod = node.pod("shell", json!({"command": ["sh", "-c", MEASURE], "stdin": true, "tty": true})).await;
    let refusal = async { pod.attach().stream().await?.try_next().await }.await.unwrap_err();
    assert!(refusal.message().contains("tty and stderr cannot both be true"), "{refusal}");

    let (input, mut output) = pod.attach().terminal(SMALL).interact().await.unwrap();
    input.resize(LARGE).await.unwrap();
    input.send("50 132\n").await.unwrap();
    expect(&mut output, "is 50 132").await;
    input.send("\x04").await.unwrap();
    assert_eq!(rest(output).await.2, None);
}
