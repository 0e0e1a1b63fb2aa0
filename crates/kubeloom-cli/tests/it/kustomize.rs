//! Which program builds a kustomization, and what is said when `-f` meets one.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use tempfile::TempDir;

use crate::process::{Ended, KUBELOOM, Kubeloom};

/// Runs with these subfolders of `root` as the whole PATH.
fn run(root: &TempDir, path: &[&str], arguments: &[&str]) -> Ended {
    let mut command = Command::new(KUBELOOM);
    command.current_dir(root).env("PATH", std::env::join_paths(path.iter().map(|it| root.path().join(it))).unwrap());
    Kubeloom::start_through(command, arguments, "").end()
}

fn script(root: &TempDir, path: &str, body: &str) {
    let path = root.path().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    // Another test's child could inherit a file that this process writes, and so keep it from being run.
    let text = format!("#!/bin/sh\n{body}\n");
    Command::new("sh").args(["-c", r#"printf %s "$0" >"$1""#, &text]).arg(&path).status().unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn kustomize_comes_first_and_then_a_kubectl_that_is_not_kubeloom() {
    let root = TempDir::new().unwrap();
    fs::create_dir(root.path().join("link")).unwrap();
    symlink(KUBELOOM, root.path().join("link/kubectl")).unwrap();
    script(&root, "wrapper/kubectl", &format!(r#"exec {KUBELOOM} "$@""#));
    script(&root, "real/kubectl", r#"[ "$1" = version ] && echo '{"kustomizeVersion": "v5"}' || echo kubectl "$@""#);
    script(&root, "own/kustomize", r#"echo kustomize "$@"; exit 3"#);

    let arguments = ["kustomize", "-eA=1", "--enable-helm", "--", "-app"];
    run(&root, &["link", "wrapper"], &arguments).assert_refused(&["kustomize or the real kubectl", "install"]);
    let ended = run(&root, &["link", "wrapper", "real"], &arguments);
    assert_eq!((ended.code, &*ended.stdout), (0, "kubectl kustomize --enable-helm --env=A=1 -- -app\n"));
    let ended = run(&root, &["real", "own"], &arguments);
    assert_eq!((ended.code, &*ended.stdout), (3, "kustomize build --enable-helm --env=A=1 -- -app\n"));
}

#[test]
fn a_sandbox_loads_what_kustomize_builds_and_nothing_if_that_fails() {
    let root = TempDir::new().unwrap();
    let map = "{apiVersion: v1, kind: ConfigMap, metadata: {name: built}}";
    script(
        &root,
        "bin/kustomize",
        &format!(r#"echo '{map}'; [ "$3" = app ] || {{ echo no such folder >&2; exit 1; }}"#),
    );

    let ended = run(&root, &["bin"], &["sandbox", "-k", "app", "--", KUBELOOM, "get", "configmap/built", "-o", "name"]);
    assert_eq!((ended.code, &*ended.stdout), (0, "configmap/built\n"), "{ended:?}");
    run(&root, &["bin"], &["sandbox", "-k", "other"]).assert_refused(&["no such folder", "kustomization other"]);
}

#[test]
fn only_kustomize_sees_the_secrets_in_a_url() {
    let (root, url) = (TempDir::new().unwrap(), "https://hunter2@git.invalid/shop?key=hunter2");
    script(&root, "failing/kustomize", "exit 1");
    script(&root, "faulty/kustomize", &format!(r#"[ "$3" = '{url}' ] && echo 'kind: ConfigMap'"#));
    for (folder, words) in [("failing", "the kustomization"), ("faulty", "kustomize build")] {
        let ended = run(&root, &[folder], &["label", "--local", "-k", url, "a=b"]);
        ended.assert_refused(&[&format!("{words} https://git.invalid/shop")]);
        assert!(!ended.stderr.contains("hunter2"), "{ended:?}");
    }
}

#[test]
fn a_kustomization_among_the_files_is_named_before_its_patches() {
    let root = TempDir::new().unwrap();
    let app = root.path().join("app");
    fs::create_dir(&app).unwrap();
    fs::write(app.join("a-patch.yaml"), "- {op: remove, path: /spec}").unwrap();
    for text in ["resources: []", "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}"] {
        fs::write(app.join("kustomization.yaml"), text).unwrap();
        run(&root, &[], &["sandbox", "-f", "app"]).assert_refused(&["app/kustomization.yaml", "use -k app"]);
        let serve = ["serve", "-f", "app", "--write-kubeconfig", "config"];
        run(&root, &[], &serve).assert_refused(&["use -k app"]);
        run(&root, &[], &["label", "--local", "-f", "app", "a=b"]).assert_refused(&["use -k app"]);
    }
}

#[test]
fn fluxs_kustomization_is_an_ordinary_object() {
    let root = TempDir::new().unwrap();
    let flux = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app}}";
    fs::write(root.path().join("kustomization.yaml"), flux).unwrap();
    let ended = run(&root, &[], &["label", "--local", "-f", "kustomization.yaml", "a=b", "-o", "name"]);
    assert_eq!((ended.code, &*ended.stdout), (0, "kustomization.kustomize.toolkit.fluxcd.io/app\n"), "{ended:?}");
}
