//! `get`, and what all client commands share, where they do better than kubectl.

use std::process::Command;

use crate::process::{Ended, KUBELOOM, Kubeloom};

const SECRETS: &str = r#"
---
{apiVersion: v1, kind: Secret, metadata: {name: a}, type: "z\e[2J\tz"}
---
{apiVersion: v1, kind: Secret, metadata: {name: b}, type: plain}
"#;

/// Runs `line` against a new cluster that holds `manifests`.
fn run(manifests: &str, line: &str) -> Ended {
    let cache = tempfile::tempdir().unwrap();
    let sandbox = ["sandbox", "-f", "-", "--", KUBELOOM, "--cache-dir", cache.path().to_str().unwrap()];
    Kubeloom::run(&sandbox.into_iter().chain(line.split(' ')).collect::<Vec<_>>(), manifests)
}

#[test]
fn verbosity_shows_the_span_of_each_request_and_no_credential() {
    let logged = run(SECRETS, "get --raw /api/v1/nodes/absent --token hunter2 -v=9").stderr;
    assert!(logged.contains(r#"request{method=GET path="/api/v1/nodes/absent"}: answered status=40"#), "{logged}");
    assert!(!logged.contains("hunter2"), "{logged}");
    assert_eq!(run(SECRETS, "get secrets -v 5").stderr, "");
}

#[test]
fn a_refusal_names_the_way_out() {
    let cases = [
        ("get deploymnts", r#"did you mean "deployments"?"#),
        ("get pods --as bob", r#"resources: ["pods"], verbs: ["list"]"#),
        ("get pods --context absent", r#"no context "absent""#),
        ("get pods --wacth", "did you mean --watch?"),
    ];
    for (line, words) in cases {
        run(SECRETS, line).assert_refused(&[words]);
    }
}

#[test]
fn the_cluster_cannot_steer_the_terminal() {
    let ended = run(SECRETS, "get secret a -o custom-columns=TYPE:.type");
    assert_eq!(ended.stdout, "TYPE\nz^[[2J\\tz\n");
}

#[test]
fn a_table_of_named_objects_can_be_sorted() {
    let ended = run(SECRETS, "get secret a b --sort-by .type --no-headers");
    assert_eq!(ended.stdout.lines().map(|line| &line[..1]).collect::<String>(), "ba", "{ended:?}");
}

#[test]
fn a_name_in_two_groups_means_the_standard_one_and_says_so() {
    let definition = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: secrets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: secrets, kind: Secret}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]";
    let ended = run(&format!("{definition}{SECRETS}"), "get secrets -o name");
    assert_eq!(ended.stdout, "secret/a\nsecret/b\n");
    assert!(ended.stderr.contains("it could also be secrets.example.com"), "{ended:?}");
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(KUBELOOM);
    let ended = command.args(["sandbox", "--", KUBELOOM, "get", "--raw", "/api"]).stdout(writer).output().unwrap();
    assert_eq!((ended.status.code(), ended.stderr), (Some(141), vec![]));
}
