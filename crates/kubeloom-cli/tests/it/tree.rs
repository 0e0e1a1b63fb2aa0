//! `tree`, which kubectl lacks.

use crate::process::{Ended, KUBELOOM, Kubeloom};

/// `own NAME OWNER...` makes a ConfigMap that others own.
const FAMILY: &str = r#"
set -e
cache=$1; shift
k() { "$0" --cache-dir "$cache" "$@"; }
own() {
  local owners=
  for owner in "${@:2}"; do
    owners+="{apiVersion: v1, kind: ConfigMap, name: $owner, uid: '$(k get cm $owner -o 'jsonpath={.metadata.uid}')'},"
  done
  k create -f - >/dev/null <<< "{apiVersion: v1, kind: ConfigMap, metadata: {name: $1, ownerReferences: [$owners]}}"
}
own root; own stranger; own a root; own b root; own both a b; own shared b stranger; own below shared
k create role reader --verb get,list --resource configmaps >/dev/null
k create rolebinding reader --role reader --user ann >/dev/null
k "$@"
"#;

const TREE: &str = "\
NAMESPACE   NAME                    STATUS
default     ConfigMap/root          ready
default     ├─ConfigMap/a           ready
default     │ └─ConfigMap/both      ready
default     └─ConfigMap/b           ready
default       └─ConfigMap/shared    ready (another owner keeps it)
default         └─ConfigMap/below   ready (another owner keeps it)
";

fn run(line: &str) -> Ended {
    let cache = tempfile::tempdir().unwrap();
    let script = ["sandbox", "--", "bash", "-c", FAMILY, KUBELOOM, cache.path().to_str().unwrap()];
    Kubeloom::run(&script.into_iter().chain(line.split(' ')).collect::<Vec<_>>(), "")
}

#[test]
fn each_dependent_appears_once_and_survivors_are_marked() {
    let ended = run("tree cm/root");
    assert_eq!((ended.code, ended.stdout.as_str()), (0, TREE), "{ended:?}");
    assert!(!ended.stderr.contains("may lack"), "{ended:?}");
}

#[test]
fn what_may_not_be_listed_is_named() {
    let ended = run("tree cm/root --as ann");
    assert_eq!((ended.code, ended.stdout.as_str()), (0, TREE), "{ended:?}");
    assert!(ended.stderr.contains("secrets (forbidden)"), "{ended:?}");
}

#[test]
fn an_absent_root_is_an_error() {
    run("tree cm/absent").assert_refused(&["not found"]);
}
