//! `--run-commands`, and `exec` and `run` without a terminal.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use rustix::process::Signal;

use crate::process::{KUBELOOM, Kubeloom};
use crate::served::Served;

fn pod(command: &[&str]) -> String {
    let containers = serde_json::json!([{"name": "main", "image": "local", "command": command}]);
    format!("{{apiVersion: v1, kind: Pod, metadata: {{name: web}}, spec: {{containers: {containers}}}}}")
}

#[test]
fn exec_owns_the_streams_and_the_exit_code_but_needs_the_flag() {
    let folder = tempfile::tempdir().unwrap();
    let manifest = folder.path().join("pod.yaml");
    fs::write(&manifest, pod(&["sleep", "600"])).unwrap();
    let exec = |flags: &[&str], stdin| {
        let cache = folder.path().to_str().unwrap();
        let exec =
            ["--", KUBELOOM, "--cache-dir", cache, "exec", "-i", "web", "--", "sh", "-c", "cat; echo oh >&2; exit 7"];
        Kubeloom::run(&[&["sandbox", "-f", manifest.to_str().unwrap()], flags, &exec].concat(), stdin)
    };
    let ended = exec(&["--run-commands"], "typed");
    assert_eq!((ended.code, ended.stdout.as_str()), (7, "typed"), "{ended:?}");
    assert!(ended.stderr.contains("oh\ncommand terminated with exit code 7"), "{ended:?}");
    exec(&[], "").assert_refused(&["--run-commands"]);
}

#[test]
fn a_failed_job_shows_its_exit_code_and_the_end_of_its_log() {
    let job = "{apiVersion: batch/v1, kind: Job, metadata: {name: etl}, spec: {backoffLimit: 0, template: {spec: {
        restartPolicy: Never, containers: [{name: main, image: local, command: [sh, -c, 'seq -f line%g. 30; exit 3']}]}}}}";
    let ended = Kubeloom::run(&["sandbox", "--run-commands", "-f", "-"], job);
    ended.assert_refused(&["BackoffLimitExceeded", r#"container "main" exited with code 3"#, "line21.", "line30."]);
    assert!(!ended.stderr.contains("line20."), "{ended:?}");
}

#[test]
fn no_process_and_no_file_outlives_the_server_however_it_ends() {
    for signal in [Some(Signal::INT), Some(Signal::TERM), None] {
        let folder = tempfile::tempdir().unwrap();
        let [pipe, kubeconfig] = ["pipe", "config"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let script = r#"exec >"$0"; trap '' TERM; echo "$KUBECONFIG"; sleep 600 & wait"#;
        let arguments = ["serve", "--run-commands", "-f", "-", "--write-kubeconfig", &kubeconfig];
        let mut server = Kubeloom::start(&arguments, &pod(&["sh", "-c", script, &pipe]));
        server.says("Serving");
        let mut lines = std::io::BufRead::lines(std::io::BufReader::new(File::open(&pipe).unwrap()));
        let private = lines.next().unwrap().unwrap();
        match signal {
            Some(signal) => assert_eq!(server.stop(signal).code, 0),
            None => drop(server),
        }
        // The pipe ends when the shell and its child have both gone.
        assert!(lines.next().is_none());
        // After SIGKILL it is the watchdog that clears up, in its own time.
        let is_removed = || !Path::new(&private).ancestors().nth(2).unwrap().exists();
        let pause = || std::thread::sleep(std::time::Duration::from_millis(10));
        assert!(is_removed() || signal.is_none() && std::iter::repeat_with(pause).take(3000).any(|()| is_removed()));
    }
}

#[test]
fn run_shows_all_of_the_output_once_whenever_it_attaches() {
    let server = Served::start("");
    let lines = |last| String::from_iter((1..=last).map(|number| format!("{number}\n")));
    let cases = [
        ("seq 3", lines(3)),
        ("seq 2; cat", lines(2) + "typed"),
        ("for n in $(seq 300); do echo $n; sleep 0.001; done", lines(300)),
        ("seq 100000", lines(100_000)),
    ];
    for (index, (script, expected)) in cases.iter().enumerate() {
        let line = format!("run pod-{index} -i --rm --quiet --image=local --restart=Never -- sh -c");
        let ended = server.run_with(&line, &[&format!("{script}; exit 3")], "typed");
        assert!(ended.code == 3 && ended.stdout == *expected, "{script}: {} {}", ended.code, ended.stderr);
    }
}

#[test]
fn run_needs_the_right_to_attach_or_to_read_the_log_but_not_both() {
    let server = Served::start("");
    for (user, warning) in [("log", "its log is shown"), ("attach", "may be missing")] {
        server.ask(&format!("create role {user} --verb=create,get,list,watch --resource=pods,pods/{user}"));
        server.ask(&format!("create rolebinding {user} --role={user} --user={user}"));
        let flag = server.folder().join(user);
        let script = format!("until [ -e {} ]; do sleep 0.02; done; echo late", flag.display());
        let line = format!("run {user} --as={user} --attach --image=local --restart=Never -- sh -c");
        let mut client = server.client(&line, &[&script], "");
        assert!(client.says("Warning").contains(warning));
        File::create(flag).unwrap();
        let ended = client.end();
        assert_eq!((ended.code, ended.stdout.as_str()), (0, "late\n"), "{ended:?}");
    }
}

#[test]
fn a_signal_has_run_remove_a_pod_that_has_yet_to_start() {
    let server = Served::start("");
    let unschedulable = r#"--overrides={"spec": {"nodeSelector": {"no": "node"}}}"#;
    for signal in [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT] {
        let client = server.client("run web -i --rm --image=local --port=80 --expose", &[unschedulable], "");
        server.ask("wait --for=create pod/web");
        assert_eq!(client.stop(signal).code, 128 + signal.as_raw());
        server.assert_all_removed();
    }
}

#[test]
fn run_spares_a_service_that_it_did_not_make() {
    let server = Served::start("");
    let client = server.client("run web --attach --rm --image=local --port=80 --expose -- sleep 600", &[], "");
    server.ask("wait --for=create service/web");
    let other = "---\n{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 81}]}}";
    assert_eq!(server.run_with("replace --force -f -", &[], other).code, 0);
    assert_eq!(client.stop(Signal::TERM).code, 143);

    server.ask("wait --for=delete pod/web");
    let ended =
        server.run_with("run web --attach --rm --image=local --port=80 --expose --restart=Never -- true", &[], "");
    assert_eq!(ended.stdout, "pod \"web\" deleted from default namespace\n", "{ended:?}");
    assert!(ended.stderr.contains("already exists"), "{ended:?}");
    assert_eq!(server.ask("get service web -o jsonpath={.spec.ports[0].port}"), "81");
}
