//! Plugins beside the commands that kubectl lacks, and what is said of a word that is neither.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::process::{Ended, KUBELOOM, Kubeloom};

/// Each of the `plugins` is `echo`.
fn run_with(plugins: &[&str], arguments: &[&str]) -> Ended {
    let folder = tempfile::tempdir().unwrap();
    plugins.iter().for_each(|name| symlink("/bin/echo", folder.path().join(format!("kubectl-{name}"))).unwrap());
    fs::write(folder.path().join("config"), "").unwrap();
    let mut command = Command::new(KUBELOOM);
    command.env("PATH", folder.path()).env("KUBECONFIG", folder.path().join("config"));
    Kubeloom::start_through(command, arguments, "").end()
}

#[test]
fn tree_gives_way_to_a_plugin_and_the_embedded_cluster_does_not() {
    assert_eq!(run_with(&["tree"], &["tree", "a", "--help"]).stdout, "a --help\n");
    assert!(run_with(&[], &["tree", "a", "--help"]).stdout.contains("Usage: kubeloom tree"));
    for name in ["sandbox", "serve", "envtest"] {
        assert!(run_with(&[name], &[name, "--help"]).stdout.contains(&format!("Usage: kubeloom {name}")));
        let listed = run_with(&[name], &["plugin", "list"]);
        assert!(listed.code == 0 && listed.stderr.contains("is never run"), "{listed:?}");
    }
}

#[test]
fn a_flag_before_a_plugin_is_explained() {
    run_with(&["ctx"], &["-n", "shop", "ctx"]).assert_refused(&["ctx is a plugin", "before any flag"]);
}

#[test]
fn only_a_slip_draws_a_suggestion() {
    run_with(&[], &["gte"]).assert_refused(&["did you mean get?"]);
    run_with(&[], &["config", "use-contxt"]).assert_refused(&["did you mean use-context?"]);
    for absent_plugin in ["ctx", "krew", "stern", "neat", "score", "convert"] {
        run_with(&[], &[absent_plugin]).assert_refused(&["plugin list"]);
    }
}
