//! `cp`, from a pod whose `tar` or whose connection misbehaves.

use std::io::{self, Read};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Command;
use std::{fs, thread};

use rustix::process::Signal;

use crate::process::{KUBELOOM, Kubeloom};
use crate::served::Served;

/// A cluster whose pod `web` has the file `data`, and runs `script` for `tar`. There, `$tar` is the real one.
fn with_tar(script: &str) -> Served {
    let cluster = Served::start("{apiVersion: v1, kind: ConfigMap, metadata: {name: any}}");
    let path = format!("--env=PATH={}:{}", cluster.folder().display(), std::env::var("PATH").unwrap());
    assert_eq!(cluster.run(&["run", "web", "--image=local", &path, "--command", "--", "sleep", "600"]).code, 0);
    cluster.ask("wait pod/web --for=condition=Ready");
    // A file that this process had open for writing could not be run while another test forks.
    let install = r#"seq 100000 >data; tar=$(command -v tar); cd "${PATH%%:*}"
        printf '#!/bin/sh\ntar=%s\n%s\n' "$tar" "$0" >tar; chmod +x tar"#;
    assert_eq!(cluster.run(&["exec", "web", "--", "sh", "-c", install, script]).code, 0);
    cluster
}

fn is_whole(cluster: &Served) -> bool {
    let numbers: String = (1..=100_000).map(|number| format!("{number}\n")).collect();
    fs::read_to_string(cluster.folder().join("copy")).unwrap() == numbers
}

/// The URL of a way to the cluster that drops each connection once `limit` bytes have come back through it.
fn dropping_after(limit: u64, cluster: &Served) -> String {
    let server = cluster.ask("config view -o jsonpath={.clusters[0].cluster.server}").replace("https://", "");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    let carry = |from: &TcpStream, to: &TcpStream, limit| {
        let (from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
        thread::spawn(move || {
            io::copy(&mut from.take(limit), &mut to).ok();
            to.shutdown(Shutdown::Write).ok();
        });
    };
    thread::spawn(move || {
        for client in listener.incoming().map(Result::unwrap) {
            let server = TcpStream::connect(&server).unwrap();
            carry(&client, &server, u64::MAX);
            carry(&server, &client, limit);
        }
    });
    url
}

#[test]
fn retries_resume_after_a_dropped_connection() {
    let cluster = with_tar(r#"exec "$tar" "$@""#);
    let line = format!("cp web:data copy --server={}", dropping_after(400_000, &cluster));
    cluster.run(&Vec::from_iter(line.split(' '))).assert_refused(&["connection"]);
    assert!(!cluster.folder().join("copy").exists());
    let said = cluster.ask(&format!("{line} --retries=9"));
    assert!(said.starts_with("Resuming copy at ") && !said.contains(" 0 bytes") && is_whole(&cluster), "{said}");
}

#[test]
fn retries_resume_an_archive_that_breaks_off() {
    let cluster = with_tar(r#"echo >>runs; "$tar" "$@" | head -c $(($(wc -l <runs) % 4 * 200000))"#);
    cluster.run(&["cp", "web:data", "copy"]).assert_refused(&["archive"]);
    assert!(!cluster.folder().join("copy").exists());
    assert_eq!(cluster.ask("cp web:data copy --retries=-1"), "Resuming copy at 400000 bytes, retry 1/-1\n");
    assert!(is_whole(&cluster));
    let ended = cluster.run(&["cp", "web:data", "other", "--retries=2"]);
    assert_eq!((ended.code, ended.stdout.lines().count()), (1, 2), "{ended:?}");
}

#[test]
fn a_file_that_changed_meanwhile_is_not_spliced() {
    let cluster = with_tar(r#""$tar" "$@" | head -c 200000; seq 2 100000 >data"#);
    cluster.run(&["cp", "web:data", "copy", "--retries=1"]).assert_refused(&["changed"]);
    assert!(!cluster.folder().join("copy").exists());
}

#[test]
fn what_tar_could_read_is_kept_and_only_a_change_is_no_failure() {
    for (tar_code, code) in [(1, 0), (2, 2)] {
        let cluster = with_tar(&format!(r#""$tar" "$@"; echo trouble >&2; exit {tar_code}"#));
        let ended = cluster.run(&["cp", "web:data", "copy"]);
        assert!(ended.code == code && ended.stderr.contains("trouble") && is_whole(&cluster), "{ended:?}");
        assert_eq!(cluster.run(&["cp", "web:absent", "other"]).code, tar_code);
    }
}

#[test]
fn an_interrupted_copy_leaves_nothing() {
    // The warning of the link shows that the unpacking has begun.
    let cluster = with_tar(r#"ln -s data link; "$tar" "$@" | head -c 512; sleep 600"#);
    let target = tempfile::tempdir().unwrap();
    let mut command = Command::new(KUBELOOM);
    command.current_dir(&target).env("KUBECONFIG", cluster.folder().join("config"));
    command.env("KUBECACHEDIR", cluster.folder());
    let mut copy = Kubeloom::start_through(command, &["cp", "web:link", "copy"], "");
    copy.says("Warning");
    let entries = || fs::read_dir(&target).unwrap().count();
    assert_eq!(entries(), 1);
    assert_eq!((copy.stop(Signal::INT).code, entries()), (130, 0));
}
