//! `--report`

use std::fs;
use std::path::Path;

use rustix::process::Signal;

use crate::process::{KUBELOOM, Kubeloom};

const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: c, image: i}]}}";

fn sandbox(page: &Path, arguments: &[&str], manifests: &str) -> Kubeloom {
    Kubeloom::start(&[&["sandbox", "--report", page.to_str().unwrap(), "-f", "-"], arguments].concat(), manifests)
}

#[track_caller]
fn assert_has(page: &Path, texts: &[&str]) {
    let html = fs::read_to_string(page).unwrap();
    let data = html.split_once("application/json").unwrap().1;
    assert!(texts.iter().all(|text| data.contains(&format!("\"{text}\""))), "{texts:?} in {data}");
}

#[test]
fn a_page_is_written_however_the_sandbox_ends() {
    let folder = tempfile::tempdir().unwrap();
    let (page, stuck) = (folder.path().join("run.html"), ["--pod-rule=pull-error", "--timeout=0s"]);
    let command = ["--", "sh", "-c", r#""$0" create configmap made; exit 3"#, KUBELOOM];
    let cases: [(&[&str], &str, i32, &[&str]); 5] = [
        (&[], POD, 0, &["set-up", "default/web", "kubelet"]),
        (&command, POD, 3, &["set-up", "program", "default/made", "exited with 3"]),
        (&stuck, POD, 1, &["default/web", "failed: the workloads did not become ready"]),
        (&[], &POD.replace("web", "web, namespace: absent"), 1, &["failed: the manifests could not be loaded"]),
        (&[], "{", 1, &["failed: the manifests could not be loaded"]),
    ];
    for (arguments, manifests, code, texts) in cases {
        let ended = sandbox(&page, arguments, manifests).end();
        assert_eq!(ended.code, code, "{ended:?}");
        assert_has(&page, texts);
        fs::remove_file(&page).unwrap();
    }
}

#[test]
fn a_signal_leaves_a_page_during_the_wait_and_during_the_command() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("run.html");
    let mut running = sandbox(&page, &["--", "sh", "-c", "echo on >&2; exec sleep 600"], POD);
    running.says("on");
    assert_eq!(running.stop(Signal::TERM).code, 143);
    assert_has(&page, &["exited with 143"]);

    // The warning about the selector's old label tells that loading has ended.
    let warned = POD.replace("spec: {", "spec: {nodeSelector: {beta.kubernetes.io/os: linux}, ");
    let mut waiting = sandbox(&page, &["--run-commands", "--nodes=0", "--timeout=10m"], &warned);
    waiting.says("Warning");
    assert_eq!(waiting.stop(Signal::TERM).code, 143);
    assert_has(&page, &["default/web", "ended by signal 15"]);
}

#[test]
fn a_path_that_cannot_be_written_shows_before_the_run() {
    let folder = tempfile::tempdir().unwrap();
    for page in [folder.path().join("absent/run.html"), folder.path().into()] {
        for command in ["sandbox", "explore"] {
            let ended = Kubeloom::run(&[command, "--report", page.to_str().unwrap(), "--", "echo", "ran"], "");
            assert!(ended.code != 0 && ended.stdout.is_empty(), "{ended:?}");
            assert!(ended.stderr.contains("cannot write the report"), "{ended:?}");
        }
    }
}
