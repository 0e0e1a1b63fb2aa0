//! The bash script in a real bash, and what is offered where kubectl offers nothing.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::path::Path;

use crate::process::{KUBELOOM, Kubeloom};

const KUBECONFIG: &str = "contexts:
- name: arn:aws:eks/shop
- name: ann@work
- name: two words
- name: x$(touch ran)`touch ran`
- name: \"line\\nbreak\"
";

/// The arguments of each line once it has been typed into bash, where `k` stands for kubectl and that for us.
fn typed(lines: &[&str]) -> Vec<String> {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("contexts"), KUBECONFIG).unwrap();
    let startup = r#"alias kubectl=kubeloom
        source <(kubectl completion bash)
        alias kc='k kubectl --kubeconfig contexts'
        complete -o default -F __start_kubectl k kc
        k() { (IFS='|'; echo "$*" >>lines); }"#;
    fs::write(home.path().join("startup"), startup).unwrap();
    let path = format!("{}:{}", Path::new(KUBELOOM).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let (mut terminal, seat) = pty_process::blocking::open().unwrap();
    let bash = pty_process::blocking::Command::new("bash").args(["--rcfile", "startup", "-i"]).current_dir(&home);
    let environment = [("PATH", path.as_str()), ("TERM", "vt100"), ("INPUTRC", "/dev/null")];
    let mut bash = bash.env_clear().envs(environment).env("HOME", home.path()).spawn(seat).unwrap();
    writeln!(terminal, "{}\nexit", lines.join("\n")).unwrap();
    // It ends in an error once bash has gone.
    terminal.read_to_end(&mut Vec::new()).ok();
    bash.wait().unwrap();
    assert!(!home.path().join("ran").exists(), "a name was run");
    fs::read_to_string(home.path().join("lines")).unwrap().lines().map(String::from).collect()
}

#[test]
fn bash_completes_commands_flags_and_files() {
    let lines =
        ["k conf\tget-cl\t", "k create secret docker-r\t--request-t\t", "k apply -f cont\t", "k config view cont\t"];
    let expected = [
        "config|get-clusters",
        "create|secret|docker-registry|--request-timeout",
        "apply|-f|contexts",
        "config|view|cont",
    ];
    assert_eq!(typed(&lines), expected);
}

#[test]
fn bash_takes_any_name_as_text() {
    let cases = [
        ("k --kubeconfig ~/contexts config use arn:a\t", "arn:aws:eks/shop"),
        ("k --kubeconfig=\"$HOME/contexts\" --context=ar\t", "--context=arn:aws:eks/shop"),
        ("k --kubeconfig=contexts --context=arn:\t", "--context=arn:aws:eks/shop"),
        ("kc --context an\t", "ann@work"),
        ("k --kubeconfig contexts --context ann@\t", "ann@work"),
        ("k --kubeconfig contexts --context two\\ \t", "two words"),
        ("k --kubeconfig contexts --context 'tw\t", "two words"),
        ("k --kubeconfig contexts --context x\t", "x$(touch ran)`touch ran`"),
        ("k --kubeconfig contexts --context \"x\t\"", "x"),
        ("k --kubeconfig contexts --context li\t", "li"),
    ];
    let lines = typed(&cases.map(|(line, _)| line));
    assert_eq!(Vec::from_iter(lines.iter().filter_map(|it| it.rsplit('|').next())), cases.map(|(_, last)| last));
}

#[test]
fn each_shell_has_a_script() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(Kubeloom::run(&["completion", shell], "").stdout.contains("kubeloom __complete"), "{shell}");
    }
    assert!(Kubeloom::run(&["completion", "elvish"], "").stdout.contains("docker-registry"));
}

#[test]
fn nodes_and_the_containers_of_a_workload_are_offered() {
    let script = r#""$0" create deployment web --image nginx >/dev/null
        "$0" __complete --request-timeout 1m drain node-1 node-
        "$0" __complete --request-timeout 1m logs deploy/web -c ''
        "$0" create cronjob nightly --image etl --schedule @yearly >/dev/null
        "$0" __complete --request-timeout 1m logs cronjob/nightly -c ''"#;
    let ended = Kubeloom::run(&["sandbox", "--", "sh", "-c", script, KUBELOOM], "");
    assert_eq!(ended.stdout, "node-2\nnode-3\n:4\nnginx\n:4\nnightly\n:4\n", "{ended:?}");
}

#[test]
fn a_cluster_that_does_not_answer_is_given_up_in_silence() {
    let (mute, kubeconfig) = (TcpListener::bind("127.0.0.1:0").unwrap(), tempfile::NamedTempFile::new().unwrap());
    let (server, path) = (format!("https://{}", mute.local_addr().unwrap()), kubeconfig.path().to_str().unwrap());
    let ended = Kubeloom::run(&["__complete", "--kubeconfig", path, "-s", &server, "get", "pods", ""], "");
    assert_eq!((ended.code, ended.stdout.as_str(), ended.stderr.as_str()), (0, ":4\n", ""));
}
