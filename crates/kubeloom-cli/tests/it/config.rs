//! What `config` keeps of a file, where kubectl would write it anew.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use crate::process::{KUBELOOM, Kubeloom};

const KUBECONFIG: &str =
    "# mine\r\ncurrent-context: long-name # for now\r\nx-tool: kept\r\ncontexts:\r\n- name: long-name\r\n- name: b\r\n";

#[test]
fn switching_changes_one_word_of_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("config"), folder.path().join("link"));
    fs::write(&file, KUBECONFIG).unwrap();
    fs::set_permissions(&file, Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    let switch = |name| Kubeloom::run(&["config", "use-context", name, "--kubeconfig", link.to_str().unwrap()], "");

    switch("c").assert_refused(&[r#"no context "c""#, "it has b, long-name"]);
    assert_eq!(fs::read_to_string(&file).unwrap(), KUBECONFIG);

    assert_eq!(switch("b").stdout, "Switched to context \"b\".\n");
    assert_eq!(fs::read_to_string(&file).unwrap(), KUBECONFIG.replacen("long-name", "b", 1));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(link.is_symlink());
}

#[test]
fn a_malformed_kubeconfig_is_not_quoted() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "users:\n- user: {token: hunter2\n").unwrap();
    let ended = Kubeloom::run(&["config", "view", "--kubeconfig", file.path().to_str().unwrap()], "");
    ended.assert_refused(&["line "]);
    assert!(!ended.stderr.contains("hunter2"), "{ended:?}");
}

/// The file after each of the `changes` has been made to one that held `before`.
fn changed(before: impl AsRef<[u8]>, changes: &[&str]) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, before).unwrap();
    for change in changes {
        let words: Vec<_> =
            ["config", "--kubeconfig", file.path().to_str().unwrap()].into_iter().chain(change.split(' ')).collect();
        let ended = Kubeloom::run(&words, "");
        assert_eq!(ended.code, 0, "{change}: {ended:?}");
    }
    fs::read(&file).unwrap()
}

#[test]
fn every_change_keeps_what_the_user_wrote() {
    let before = "# mine
current-context: work # for now
contexts:
  # by day
  - name: work # the office
    x-colour: red
    context: {user: ann, cluster: shop}
  - name: old
users:
  - name: ann
    user:
      exec: {command: ./login, x-note: kept} # beside this file
  # expired
  - name: bob
clusters: null # none yet
---
second: document
";
    let after = "# mine
current-context: day # for now
contexts:
  # by day
  - name: day # the office
    x-colour: red
    context: {user: ann, cluster: shop, namespace: web}
users:
  - name: ann
    user:
      exec: {command: ./login, x-note: kept, args: [a]} # beside this file
      as: root
clusters: # none yet
- cluster:
    server: https://127.0.0.1:1
  name: shop
---
second: document
";
    let changes = [
        "rename-context work day",
        "set-context --current --namespace web",
        "delete-context old",
        "delete-user bob",
        "set-credentials ann --exec-arg a",
        "set users.ann.act-as root",
        "set-cluster shop --server https://127.0.0.1:1 --insecure-skip-tls-verify",
        "unset clusters.shop.insecure-skip-tls-verify",
    ];
    assert_eq!(String::from_utf8(changed(before, &changes)).unwrap(), after);

    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(String::from_utf8(changed(windows(before), &changes)).unwrap(), windows(after));
    let powershell = |text| windows(text).encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    assert_eq!(changed(powershell(before), &changes), powershell(after));
}

#[test]
fn an_empty_file_flag_clears_the_path_and_nothing_else() {
    let before = "clusters:
- {name: a, cluster: {certificate-authority-data: QUJD}}
- {name: b, cluster: {insecure-skip-tls-verify: true}}
users:
- {name: ann, user: {client-certificate: ann.crt, client-key-data: QUJD}}
";
    let changes = [
        "set-cluster a --certificate-authority=",
        "set-cluster b --certificate-authority=",
        "set-credentials ann --client-certificate= --client-key=",
    ];
    let after = String::from_utf8(changed(before, &changes)).unwrap();
    assert_eq!(after, before.replace("client-certificate: ann.crt, ", ""));
}

#[test]
fn a_change_that_fails_makes_no_folder() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("new/deep/config");
    let ended = Kubeloom::run(&["config", "use-context", "a", "--kubeconfig", file.to_str().unwrap()], "");
    ended.assert_refused(&[r#"no context "a""#]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn json_stays_json() {
    let set = |before| String::from_utf8(changed(before, &["set current-context a"])).unwrap();
    assert_eq!(set(r#"{"users": [], "kind": "Config"}"#), r#"{"users": [], "kind": "Config", "current-context": "a"}"#);
    assert_eq!(set(r#"{"x-url": "\/"}"#), "{\n  \"current-context\": \"a\",\n  \"x-url\": \"/\"\n}\n");
}

#[test]
fn an_unknown_field_is_kept_in_a_file_that_is_otherwise_kubectls() {
    let before = "apiVersion: v1\ncurrent-context: a\nkind: Config\nx-tool: kept\n";
    assert_eq!(changed(before, &["set current-context b"]), before.replace(": a", ": b").as_bytes());
}

#[test]
fn a_change_that_one_file_cannot_take_is_made_in_none() {
    let folder = tempfile::tempdir().unwrap();
    let texts =
        [("a", "contexts: [{name: old}]\ncurrent-context: old\n"), ("b", "x-note: |+\n  blank lines count\n\n")];
    texts.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let mut command = Command::new(KUBELOOM);
    command.current_dir(&folder).env("KUBECONFIG", "b:a");
    let ended = Kubeloom::start_through(command, &["config", "rename-context", "old", "new"], "").end();
    ended.assert_refused(&["b: ", "make it in an editor"]);
    texts.iter().for_each(|(name, text)| assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), *text));
}

#[test]
fn a_flag_that_has_no_effect_is_reported() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    let ended = Kubeloom::run(&["config", "set-credentials", "ann", "--exec-arg=a", "--kubeconfig", path], "");
    assert!(ended.code == 0 && ended.stderr.contains("needs an --exec-command"), "{ended:?}");
}

#[test]
fn a_change_waits_for_kubectls_lock_and_reads_what_was_written_under_it() {
    let folder = tempfile::tempdir().unwrap();
    let (file, lock) = (folder.path().join("config"), folder.path().join("config.lock"));
    let add = || Kubeloom::run(&["config", "set-context", "c", "--kubeconfig", file.to_str().unwrap()], "");
    // kubectl empties the file before it writes.
    fs::write(&lock, "").unwrap();
    fs::write(&file, "").unwrap();
    add().assert_refused(&["is locked by", "config.lock"]);
    assert_eq!(fs::read_to_string(&file).unwrap(), "");

    std::thread::scope(|threads| {
        let adding = threads.spawn(add);
        fs::write(&file, KUBECONFIG).unwrap();
        fs::remove_file(&lock).unwrap();
        assert_eq!(adding.join().unwrap().stdout, "Context \"c\" created.\n");
    });
    let names = Kubeloom::run(&["config", "get-contexts", "-o", "name", "--kubeconfig", file.to_str().unwrap()], "");
    assert_eq!(names.stdout, "b\nc\nlong-name\n");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "a lock or a draft is left");
}

#[test]
fn changes_at_the_same_time_all_take_effect() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("new/config");
    let config =
        |args: &[&str]| Kubeloom::run(&[&["config", "--kubeconfig", file.to_str().unwrap()], args].concat(), "");
    std::thread::scope(|threads| {
        for name in ["a", "b", "c", "d", "e", "f"] {
            threads.spawn(move || config(&["set-context", name]));
        }
    });
    assert_eq!(config(&["get-contexts", "-o", "name"]).stdout, "a\nb\nc\nd\ne\nf\n");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
}
