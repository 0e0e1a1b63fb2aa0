//! `create`, `run`, `expose` and `set`, where they do better than kubectl.

use crate::changes::script;
use crate::process::{Ended, KUBELOOM, Kubeloom};

/// A dry run reads no kubeconfig, so it succeeds with one that does not exist.
fn dry_run(words: &[&str]) -> Ended {
    Kubeloom::run(&[words, &["--dry-run=client", "--kubeconfig=absent"]].concat(), "")
}

#[test]
fn a_faulty_source_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let large = vec![b'a'; (1 << 20) + 1];
    let cases: [(&str, &[u8], &str); 4] = [
        ("--from-env-file", b"A=1\n\nA=2\n", r#"source:3: the key "A" is given twice"#),
        ("--from-env-file", b"export A=1\n", r#"source:1: "export A" cannot be a key"#),
        ("--from-env-file", b"\xff\xfeA\0", "source is not UTF-8"),
        ("--from-file", &large, "source is over the 1 MiB"),
    ];
    let path = folder.path().join("source");
    for (flag, content, words) in cases {
        std::fs::write(&path, content).unwrap();
        dry_run(&["create", "configmap", "a", flag, path.to_str().unwrap()]).assert_refused(&[words]);
    }
}

#[test]
fn an_override_that_is_dropped_is_named() {
    let ended = dry_run(&["run", "web", "--image=web", r#"--overrides={"spec": {"nodename": "a"}}"#]);
    assert_eq!(ended.stdout, "pod/web created (dry run)\n");
    assert!(ended.stderr.contains("no field spec.nodename"), "{ended:?}");
}

#[test]
fn a_refused_manifest_is_located() {
    let (folder, kubeloom) = (tempfile::tempdir().unwrap(), KUBELOOM);
    let cache = folder.path().to_str().unwrap();
    let manifest = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndate: {}\n";
    let ended = Kubeloom::run(&["sandbox", "--", kubeloom, "--cache-dir", cache, "create", "-f", "-"], manifest);
    ended.assert_refused(&["STDIN:4", "data"]);
}

#[test]
fn what_kubectl_would_silently_widen_or_weaken_is_refused() {
    dry_run(&["create", "pdb", "a", "--selector= ", "--min-available=1"]).assert_refused(&["needs a selector"]);
    for rule in ["a.test/=a:80,tls,more", "/=a:80:90", "a.test/x=y=a:80", "a.test/x{1,2}=a:80"] {
        dry_run(&["create", "ingress", "a", "--rule", rule]).assert_refused(&["is not a rule"]);
    }
}

const SETTINGS: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {sky: blue}\n";

#[test]
fn an_edit_before_creation_obeys_the_other_flags() {
    let lines = r"export KUBE_EDITOR='sed -i s/blue/red/'
        k create --edit -f in --dry-run=server; k create --edit -f in -l no=match; k get cm a -o name
        KUBE_EDITOR='sed -i s/blue.$/red/' k create --edit -f in --windows-line-endings --field-manager=ours \
            -o jsonpath='{.data.sky} {.metadata.managedFields[0].manager}'";
    assert_eq!(script(lines, SETTINGS).stdout, "configmap/a created (server dry run)\nred ours");
}

#[test]
fn a_draft_that_cannot_be_created_is_kept() {
    let lines = "k create -f in; KUBE_EDITOR='sed -i s/blue/red/' k create --edit -f in; grep sky kubeloom-edit-*";
    let ended = script(lines, SETTINGS);
    assert!(ended.stdout.ends_with("sky: red\n") && ended.stderr.contains("your text is kept in"), "{ended:?}");
}

#[test]
fn each_exposed_workload_gets_its_own_pods_and_ports() {
    let lines = "k create deploy a --image=a --port=1 >made; k create deploy b --image=b --port=2 >made
        k expose deploy a b -o jsonpath='{.metadata.labels.app} {.spec.selector.app} {.spec.ports[*].port};'";
    assert_eq!(script(lines, "").stdout, "a a 1;b b 2;");
}

const TWICE: &str = "apiVersion: v1
kind: ReplicationController
metadata: {name: a}
spec:
  replicas: 0
  template:
    metadata: {labels: {app: a}}
    spec:
      containers:
      - name: main
        image: a
        env:
        - {name: A, value: one}
        - {name: B, valueFrom: {secretKeyRef: {name: login, key: B}}}
        - {name: A, value: two}
";

#[test]
fn a_variable_that_is_set_twice_is_not_lost() {
    let lines = "k create -f in >made
        for change in C=new A=two '-e C-'; do k set env rc/a $change -o jsonpath='{..env[*].value};'; done";
    let ended = script(lines, TWICE);
    assert_eq!((ended.code, ended.stdout.as_str()), (0, "one two new;two new;two;"), "{ended:?}");
}

#[test]
fn a_reference_is_not_overwritten_against_the_flag() {
    let lines = "k create -f in; k create cm settings --from-literal=B=b
        k set env rc/a --from=cm/settings --overwrite=false";
    script(lines, TWICE).assert_refused(&[r#"another value for "B""#]);
}

#[test]
fn what_set_drops_is_named_and_a_value_is_not() {
    let lines = r"printf '\357\273\277C=half#hush\r\n' | k set env --local -f in -e - -o jsonpath='{..env[3]}'";
    let ended = script(lines, &TWICE.replace("replicas", "replica"));
    assert_eq!(ended.stdout, r#"{"name":"C","value":"half"}"#);
    assert!(ended.stderr.contains("C ends at its #") && ended.stderr.contains("spec.replica"), "{ended:?}");
    assert!(!ended.stderr.contains("hush"));
}

#[test]
fn subjects_that_are_added_at_once_are_all_kept() {
    let lines = "k create rolebinding a --clusterrole=view >made
        for user in 1 2 3 4; do k set subject rolebinding a --user=$user >made & done; wait
        k get rolebinding a -o jsonpath='{.subjects[*].kind}'";
    assert_eq!(script(lines, "").stdout, "User User User User");
}

#[test]
fn a_token_is_asked_for_with_no_options() {
    let ended = script("k create token default -v6", "");
    let request = ended.stderr.lines().find(|line| line.contains("/default/token"));
    assert!(ended.code == 0 && request.is_some_and(|line| !line.contains('?')), "{ended:?}");
}
