//! What the recorded scenarios cannot say of a kuberc: our messages, and the commands and flags that kubectl does not share.

use std::fs;
use std::process::Command;

use crate::process::{Ended, KUBELOOM, Kubeloom};

const HEAD: &str = "apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\n";
/// Keeps `ask` or deletes it, in a cluster of its own, and lists what is left.
const DELETE: &str =
    r#""$0" create configmap ask >/dev/null; "$0" delete configmap ask; KUBERC=off "$0" get cm ask -o name"#;

fn run_with(kuberc: impl AsRef<[u8]>, arguments: &[&str], stdin: &str) -> Ended {
    let home = tempfile::tempdir().unwrap();
    fs::create_dir(home.path().join(".kube")).unwrap();
    fs::write(home.path().join(".kube/kuberc"), kuberc).unwrap();
    let mut command = Command::new("env");
    command.args(["-u", "KUBERC", "-u", "KUBECONFIG", KUBELOOM]).env("HOME", home.path());
    Kubeloom::start_through(command, arguments, stdin).end()
}

fn delete_with(option: &str) -> Ended {
    let kuberc = format!("{HEAD}defaults: [{{command: delete, options: [{option}]}}]");
    run_with(kuberc, &["sandbox", "--", "sh", "-c", DELETE, KUBELOOM], "n\n")
}

#[test]
fn a_default_asks_before_deleting() {
    let ended = delete_with("{name: interactive, default: 'true'}");
    assert!(ended.stdout.ends_with("(y/N): deletion is cancelled\nconfigmap/ask\n"), "{ended:?}");
}

#[test]
fn a_default_that_cannot_be_honoured_stops_the_command() {
    for (option, message) in [
        ("{name: profile, default: cpu}", "sets --profile for delete, where that flag is unknown or not supported"),
        ("{name: interactive, default: 'no'}", "kuberc added --interactive=no"),
    ] {
        let ended = delete_with(option);
        assert!(ended.stdout == "configmap/ask\n" && ended.stderr.contains(message), "{ended:?}");
    }
}

#[test]
fn a_kuberc_that_kubectl_passes_over_is_reported_with_its_fault() {
    for (body, message) in [
        ("defaults: [{options: [{default: true}]}]", "in force: defaults[0].options[0].default must be text"),
        ("defaults:\n\t- a", "in force: line 6: a tab cannot indent"),
        ("defaults: [{command: delete, flags: []}]", "unknown field, defaults[0].flags"),
        ("defaults: [{command: delte}]", "defaults for \"delte\", which is no command"),
    ] {
        let ended = run_with(format!("# mine\n---\n{HEAD}{body}"), &["version", "--client"], "");
        assert!(ended.code == 0 && ended.stderr.contains(message), "{ended:?}");
    }
}

#[test]
fn a_kuberc_that_only_kubectl_may_understand_stops_the_command() {
    let utf16: Vec<_> = format!("\u{feff}{HEAD}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    run_with(utf16, &["version", "--client"], "").assert_refused(&[".kube/kuberc", "UTF-8", "KUBERC=off"]);
}

#[test]
fn an_alias_neither_hides_a_command_nor_stands_for_an_unknown_one() {
    let kuberc = format!("{HEAD}aliases: [{{name: options, command: version}}, {{name: web, command: serf}}]");
    assert!(run_with(&kuberc, &["options"], "").stdout.contains("--kuberc"));
    run_with(&kuberc, &["web"], "").assert_refused(&["the alias web is for the command \"serf\""]);
}

#[test]
fn the_embedded_cluster_reads_no_kuberc() {
    let kuberc = format!("{HEAD}aliases: [{{name: not-letters}}]");
    run_with(&kuberc, &["version", "--client"], "").assert_refused(&["\"not-letters\" must be letters only"]);
    for arguments in [&["sandbox", "--", "true"][..], &["serve", "--help"]] {
        let ended = run_with(&kuberc, arguments, "");
        assert!(ended.code == 0 && !ended.stderr.contains("kuberc"), "{ended:?}");
    }
}
