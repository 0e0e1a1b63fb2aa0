//! What the commands that change objects do beyond kubectl's. The conformance scenarios hold the rest to it.

use crate::process::{Ended, KUBELOOM, Kubeloom};

/// Runs a script in an empty folder, where `k` is kubeloom on a new cluster and `input` is the file `in`.
pub fn script(lines: &str, input: &str) -> Ended {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in"), input).unwrap();
    let script = format!("cd \"$1\"; export TMPDIR=$1 KUBECACHEDIR=$1; k() {{ \"$0\" \"$@\"; }}; {lines}");
    let program = KUBELOOM;
    Kubeloom::run(&["sandbox", "--", "sh", "-c", &script, program, folder.path().to_str().unwrap()], "")
}

const CLEAN: &str = "apiVersion: v1
kind: ConfigMap
metadata:
  name: a
  labels:
    tier: web
data:
  greeting: grüß 世界 🌍
  lines: |
    one
    two
  tier: web
";

#[test]
fn a_manifest_means_the_same_however_it_was_saved() {
    let json = r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "labels": {"tier": "web"}},
        "data": {"greeting": "gr\u00fcß 世界 \ud83c\udf0d", "lines": "one\ntwo\n", "tier": "web"}}"#;
    let forms = [
        CLEAN.replace('\n', "\r\n"),
        format!("\u{feff}{CLEAN}"),
        format!("---\n# nothing\n---\n{CLEAN}---\n\n---\n"),
        CLEAN.replace("labels:", "labels: &shared").replace("\n  tier: web", "\n  <<: *shared"),
        json.to_owned(),
        format!("\u{feff}{}", json.replace('\n', "\r\n")),
    ];
    let lines = "k apply -f in; k get cm a -o jsonpath='{.data} {.metadata.labels} {.metadata.annotations}'
        k diff -f in; k apply -f - <in; k replace -f in; k apply --server-side -f in; k delete -f in";
    let clean = script(lines, CLEAN);
    assert!(
        clean.code == 0 && clean.stdout.contains("grüß 世界 🌍") && clean.stdout.contains("unchanged"),
        "{clean:?}"
    );
    for form in forms {
        assert_eq!(script(lines, &form).stdout, clean.stdout, "{form:?}");
    }
}

#[test]
fn a_refusal_says_where_and_why() {
    let cases: [(&str, &[&str]); 5] = [
        ("sed s/^data/dta/ in >typo.yaml; k apply -f typo.yaml", &["typo.yaml:7", r#"did you mean "data""#]),
        ("k apply -f in; sed s/^data/dta/ in >typo.yaml; k replace -f typo.yaml", &["typo.yaml:7"]),
        (
            "k apply -f in; k patch cm a --type=json -p '[{op: remove, path: /data/tier}, {op: remove, path: /data/none}]'",
            &["operation 1", "/data/none"],
        ),
        ("k apply -f in; k patch cm a -p '[{op: remove, path: /data}]'", &["--type=json"]),
        (
            "k apply -f in; k patch cm a -p 'metadata: {finalizers: [example.com/hold]}'; k delete cm a --timeout=1ms",
            &["example.com/hold"],
        ),
    ];
    for (lines, words) in cases {
        script(lines, CLEAN).assert_refused(words);
    }
}

#[test]
fn a_refused_edit_keeps_the_text_and_says_where() {
    let ended =
        script("k apply -f in; KUBE_EDITOR='sed -i s/^data:/dta:/' k edit cm a || ! cat kubeloom-edit-*", CLEAN);
    ended.assert_refused(&[".yaml:3", r#"did you mean "data""#, "your text is kept in"]);
    let kept: Vec<_> = ended.stdout.lines().skip(1).collect();
    assert!(kept[0].contains("REFUSED: line 3") && kept[2] == "dta:", "{kept:?}");
}

#[test]
fn a_refused_edit_can_be_mended() {
    let editor = "sed -i -e s/^dta:/data:/ -e t -e s/^data:/dta:/ -e s/one$/uno/";
    let ended =
        script(&format!("k apply -f in; KUBE_EDITOR='{editor}' k edit cm a -o jsonpath={{.data.lines}}"), CLEAN);
    assert_eq!((ended.code, ended.stdout.as_str()), (0, "configmap/a created\nuno\ntwo\n"), "{ended:?}");
}

#[test]
fn a_forced_apply_keeps_an_object_whose_successor_is_invalid() {
    let ended =
        script("k apply -f in; sed 's/greeting/bad key/' in | k apply --force -f - || k get cm a -o name", CLEAN);
    assert_eq!(ended.stdout, "configmap/a created\nconfigmap/a\n");
}

#[test]
fn a_mistake_that_kubectl_would_act_on_deletes_nothing() {
    let other = "sed 's/name: a/name: b/' in";
    for (line, words) in [
        (format!("{other} | k apply -f - --prune -l ' '"), "--prune needs -l"),
        ("k delete cm --field-selector ,".into(), "names no field"),
        ("k delete -f in --field-selector metadata.name=b".into(), "does not apply to -f"),
        ("k delete --raw /api/v1/namespaces/default/configmaps -l tier=db".into(), "--raw takes no selector"),
        ("sed s/^data/dta/ in | k replace --force -f -".into(), r#"did you mean "data""#),
        (
            "echo '{apiVersion: v1, kind: ConfigMapList, items: [metadata: {name: a, namespace: 7}]}' | k delete -f -"
                .into(),
            "put it in quotes",
        ),
    ] {
        let ended = script(&format!("k apply -f in; {line} || k get cm a -o name"), CLEAN);
        assert_eq!(ended.stdout, "configmap/a created\nconfigmap/a\n", "{line}");
        assert!(ended.stderr.contains(words), "{ended:?}");
    }
}

#[test]
fn a_diff_shows_no_secret_value_even_in_the_annotation() {
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {key: hunter2}}";
    let ended =
        script("k apply -f in; sed s/hunter2/hunter3/ in | KUBECTL_EXTERNAL_DIFF='diff -U99' k diff -f -", secret);
    assert!(ended.stdout.contains("+  key: '*** (after)'") && ended.stdout.contains("last-applied"), "{ended:?}");
    assert!(!ended.stdout.contains("hunter") && !ended.stdout.contains("aHVudGVy"), "{ended:?}");
}

#[test]
fn apply_warns_of_a_lost_port() {
    let service =
        "{apiVersion: v1, kind: Service, metadata: {name: dns}, spec: {ports: [{name: udp, port: 53, protocol: UDP}]}}";
    let ended = script("k apply -f in; sed 's/UDP}/&, {name: tcp, port: 53}/' in | k apply -f -", service);
    assert!(ended.code == 0 && ended.stderr.contains("Warning: service/dns"), "{ended:?}");
}

#[test]
fn a_wait_for_a_job_that_ended_the_other_way_gives_up() {
    let job = "{apiVersion: batch/v1, kind: Job, metadata: {name: once},
        spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: etl}]}}}}";
    let ended = script("k apply --wait -f in && k wait job/once --for=condition=Failed --timeout=5m", job);
    ended.assert_refused(&["will not get there", "it has completed"]);
}

#[test]
fn force_keeps_a_service_whose_new_port_is_anothers() {
    let lines = r#"svc() { echo "---
{apiVersion: v1, kind: Service, metadata: {name: $1}, spec: {type: NodePort, ports: [{port: 80, nodePort: $2}]}}"; }
        { svc a 30001; svc b 30002; } | k apply -f - >/dev/null; uid() { k get svc a -o jsonpath={.metadata.uid}; }
        old=$(uid); for command in apply replace; do svc a 30002 | k $command --force -f -; echo $?; done
        [ "$(uid)" = "$old" ] && svc a 30001 | k replace --force -f - -o name"#;
    assert_eq!(script(lines, "").stdout, "1\n1\nservice/a\nservice/a\n");
}

#[test]
fn replace_force_creates_what_it_deleted_even_if_it_cannot_print() {
    let two = format!("{CLEAN}---\n{}", CLEAN.replace("name: a", "name: b"));
    let lines = "k create -f in >/dev/null; k replace --force -f in >/dev/full; k get -f in -o name";
    assert_eq!(script(lines, &two).stdout, "configmap/a\nconfigmap/b\n");
}

#[test]
fn a_recorded_command_has_no_credential() {
    let service = "{apiVersion: v1, kind: Service, metadata: {name: web}}";
    let flags = ["--token", "secret", "-s", "https://ann:secret@127.0.0.1:1/?secret", "--record"];
    let command = ["set", "selector", "--local", "-f-", "a=b", "-ojsonpath={..annotations}"];
    let ended = Kubeloom::run(&[&command[..], &flags].concat(), service);
    let noted = "--token=CLASSIFIED --server=https://127.0.0.1:1/ --record=true";
    assert!(ended.stdout.contains(noted) && !ended.stdout.contains("secret"), "{ended:?}");
}

#[test]
fn a_wait_for_a_subresource_is_refused() {
    script("k apply -f in --server-side --subresource status --wait", CLEAN).assert_refused(&["--wait does not work"]);
}

#[test]
fn a_patch_file_means_the_same_however_it_was_saved() {
    let patch = "\u{feff}[{\"op\": \"add\", \"path\": \"/data/tier\", \"value\": \"wäb\"}]\r\n";
    for bytes in [patch.into(), patch.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let path = file.path().display();
        let line = format!("k patch --local -f in --type json --patch-file '{path}' -o jsonpath={{.data.tier}}");
        let ended = script(&line, CLEAN);
        assert_eq!(ended.stdout, "wäb", "{ended:?}");
    }
}

#[test]
fn an_object_of_the_whole_cluster_loses_a_stray_namespace() {
    let role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a, namespace: stray}}";
    for verb in ["create", "apply", "replace"] {
        let ended = script(&format!("k {verb} -f in --dry-run=client -o yaml"), role);
        assert!(ended.stdout.contains("name: a") && !ended.stdout.contains("stray"), "{verb}: {ended:?}");
    }
}
