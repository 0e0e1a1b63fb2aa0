//! `config` and `completion`, which need no cluster.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::process::Kubeloom;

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

#[test]
fn completion_knows_nested_commands_and_global_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = Kubeloom::run(&["completion", shell], "").stdout;
        assert!(script.contains("docker-registry") && script.contains("request-timeout"), "{shell}");
    }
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
