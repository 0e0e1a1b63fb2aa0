use kubeloom::ErrorKind;
use kubeloom::streams::TerminalSize;
use serde_json::json;

use super::{Node, expect, rest};

pub const SMALL: TerminalSize = TerminalSize { columns: 80, rows: 24 };
pub const LARGE: TerminalSize = TerminalSize { columns: 132, rows: 50 };
/// Waits for each size that it is given as a line. A size travels apart from the input, and may come after it.
pub const MEASURE: &str =
    r#"while read -r size; do until [ "$(stty size)" = "$size" ]; do sleep 0.02; done; echo "is $size"; done; exit 3"#;

#[tokio::test]
async fn a_terminal_has_its_first_size_and_then_each_new_one() {
    let node = Node::new().await;
    let pod = node.pod("web", json!({})).await;
    let (input, mut output) = pod.exec(["sh", "-c", MEASURE]).terminal(SMALL).interact().await.unwrap();
    input.send("24 80\n").await.unwrap();
    expect(&mut output, "is 24 80").await;
    input.resize(LARGE).await.unwrap();
    input.send("50 132\n").await.unwrap();
    expect(&mut output, "is 50 132").await;
    input.send("\x04").await.unwrap();
    assert_eq!(rest(output).await.2, Some(3));
}

#[tokio::test]
async fn all_three_streams_are_the_terminal() {
    let node = Node::new().await;
    let script = r#"test -t 0 && test -t 1 && echo "$TERM" >/dev/tty; echo oh >&2"#;
    let output = node.pod("web", json!({})).await.exec(["sh", "-c", script]).terminal(SMALL).await.unwrap();
    assert_eq!((output.code, output.text().as_str(), output.stderr.len()), (0, "xterm\r\noh\r\n", 0));
}

#[tokio::test]
async fn the_terminal_signals_its_command() {
    let node = Node::new().await;
    let wait_for_size = r#"until [ "$(stty size)" = "24 80" ]; do sleep 0.02; done"#;
    let script = format!("{wait_for_size}; trap 'exit 9' WINCH; echo ready; while :; do sleep 0.02; done");
    let exec = node.pod("web", json!({})).await.exec(["sh", "-c", &script]);
    let (input, mut output) = exec.terminal(SMALL).interact().await.unwrap();
    expect(&mut output, "ready").await;
    input.resize(LARGE).await.unwrap();
    assert_eq!(rest(output).await.2, Some(9));
}

#[tokio::test]
async fn without_a_terminal_the_input_follows_what_was_given_and_ends_when_dropped() {
    let node = Node::new().await;
    let (input, mut output) = node.pod("web", json!({})).await.exec(["cat"]).stdin("one ").interact().await.unwrap();
    input.send("two").await.unwrap();
    expect(&mut output, "one two").await;
    assert_eq!(input.resize(SMALL).await.unwrap_err().kind(), ErrorKind::Invalid);
    drop(input);
    assert_eq!(rest(output).await, (String::new(), String::new(), Some(0)));
}
