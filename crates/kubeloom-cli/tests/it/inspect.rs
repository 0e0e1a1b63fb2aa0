//! `get everything`, and what no recording from kubectl can show of the commands that only look.

use crate::process::{Ended, KUBELOOM, Kubeloom};

const OBJECTS: &str = "
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {app: web}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: key, labels: {app: web}}}
---
{apiVersion: v1, kind: Event, metadata: {name: news, labels: {app: web}}, involvedObject: {namespace: default}}
---
{apiVersion: example.com/v1, kind: Lamp, metadata: {name: desk, labels: {app: web}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: other, labels: {app: web}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: far, namespace: other, labels: {app: web}}}
";

/// Runs `script`, in which `k` is the program, against a new cluster with the objects and a Lamp of these further names.
fn run(names: &str, script: &str) -> Ended {
    let version = |name, storage| {
        format!("{{name: {name}, served: true, storage: {storage}, schema: {{openAPIV3Schema: {{type: object}}}}}}")
    };
    let (v1, v2) = (version("v1", true), version("v2", false));
    let manifests = format!(
        "---\n{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: lamps.example.com}},
         spec: {{group: example.com, scope: Namespaced, names: {{plural: lamps, kind: Lamp, {names}}}, versions: [{v1}, {v2}]}}}}
         {OBJECTS}"
    );
    let script = format!("k() {{ \"$0\" \"$@\"; }}\n{script}");
    Kubeloom::run(&["sandbox", "-f", "-", "--", "bash", "-ec", &script, KUBELOOM], &manifests)
}

#[track_caller]
fn assert_prints(ended: &Ended, code: i32, words: &str) {
    assert_eq!(
        (ended.code, Vec::from_iter(ended.stdout.split_whitespace()).join(" ")),
        (code, words.into()),
        "{ended:?}"
    );
}

#[test]
fn everything_is_each_object_of_a_namespace_once() {
    let all = "configmap/settings event/news secret/key lamp.example.com/desk";
    assert_prints(&run("", "k get everything -l app=web -o name"), 0, all);
    assert_prints(&run("", "k get everything -l app=web -o wide | grep -o '[a-z.]\\+/[a-z]\\+'"), 0, all);
    assert_prints(&run("", "k get everything,ns -l app=web -o name"), 0, &format!("{all} namespace/other"));
    let far = "k get everything -A --field-selector metadata.name=far -o 'jsonpath={.items[*].metadata.namespace}'";
    assert_prints(&run("", far), 0, "other");
}

#[test]
fn what_everything_cannot_list_is_named_and_fails() {
    let script = "k create role reader --verb list --resource configmaps >&2
        k create rolebinding reader --role reader --user ann >&2
        k get everything -l app=web -o name --ignore-not-found --as ann";
    let ended = run("", script);
    assert_prints(&ended, 1, "configmap/settings");
    ended.assert_refused(&["cannot list secrets: ", "cannot list lamps.example.com: "]);
}

#[test]
fn a_resource_or_category_named_everything_wins() {
    for names in ["shortNames: [everything]", "categories: [everything]"] {
        assert_prints(&run(names, "k get everything -o name"), 0, "lamp.example.com/desk");
    }
}

#[test]
fn no_command_that_writes_knows_everything() {
    let script = "k delete everything --all || k label everything --all a=b || k get secrets -l '!a' -o name";
    assert_prints(&run("", script), 0, "secret/key");
}

/// The layout is that of a recording from kubectl, which cannot read version 2 from the embedded cluster.
#[test]
fn the_older_layout_of_explain_reflows_descriptions() {
    let definition = r#"---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.example.com}, spec: {
  group: example.com, scope: Namespaced, names: {plural: things, kind: Thing}, versions: [{name: v1, served: true,
  storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: array, description: The list., items: {
    type: object, required: [size], description: "Joined\nlines that are long enough to be broken at a space, and then once more they go on:\n- one\nstill one\n\n    kept   code",
    properties: {size: {type: integer, description: How big.}, port: {x-kubernetes-int-or-string: true},
      tags: {type: object, additionalProperties: {type: string}}}}}}}}}]}}"#;
    let explain = [KUBELOOM, "explain", "things.spec", "-o", "plaintext-openapiv2"];
    let ended = Kubeloom::run(&[&["sandbox", "-f", "-", "--"], &explain[..]].concat(), definition);
    let expected = "\
KIND:     Thing
VERSION:  example.com/v1

RESOURCE: spec <[]Object>

DESCRIPTION:
     The list.

     Joined lines that are long enough to be broken at a space, and then once
     more they go on:
     - one still one

         kept   code

FIELDS:
   port\t<>

   size\t<integer> -required-
     How big.

   tags\t<map[string]string>

";
    assert_eq!(ended.stdout, expected, "{ended:?}");
}

#[test]
fn a_dump_holds_what_containers_printed() {
    let script = "cd \"$1\"; \"$0\" cluster-info dump -A -n default --output-directory . >&2; cat shop/web/logs.txt";
    let pod = "---\n{apiVersion: v1, kind: Pod, metadata: {name: web},
        spec: {restartPolicy: Never, containers: [{name: app, image: i, command: [echo, hello]}]}}";
    let (folder, program) = (tempfile::tempdir().unwrap(), KUBELOOM);
    let sandbox = ["sandbox", "--run-commands", "-n", "shop", "-f", "-", "--", "bash", "-ec", script, program];
    let ended = Kubeloom::run(&[&sandbox[..], &[folder.path().to_str().unwrap()]].concat(), pod);
    let mark = |end| format!("==== {end} logs for container app of pod shop/web ====");
    assert_prints(&ended, 0, &format!("{} hello {}", mark("START"), mark("END")));
}

#[test]
fn a_template_past_a_limit_is_refused_and_never_crashes() {
    let render = |template: &str| {
        let local = ["label", "--local", "-f", "-", "a=b", "--template", template];
        Kubeloom::run(&local, r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}"#)
    };
    let nested = |open: &str, core: &str, close: &str, depth| open.repeat(depth) + core + &close.repeat(depth);
    let deep = nested("{{range 1}}", r#"{{template "output"}}"#, "{{end}}", 98);
    let cases = [
        (format!("{{{{{}}}}}", nested("(", "1", ")", 9000)), "deeper than 100 levels"),
        (nested("{{if 1}}", "", "{{end}}", 5000), "deeper than 100 levels"),
        (format!(r#"{{{{{}}}}}{{{{template "output"}}}}"#, nested("(print ", "1", ")", 98)), "deeper than 1000 levels"),
        (deep, "deeper than 1000 levels"),
        ("{{$a := 1}}".repeat(1001), "more than 1000 variables"),
        (r#"{{$s := "ab"}}{{range 64}}{{$s = print $s $s}}{{end}}"#.into(), "past the limit of 256 MiB"),
    ];
    for (template, words) in cases {
        render(&template).assert_refused(&[words]);
    }
    assert_prints(&render(&format!("{{{{if 0}}}}{}{{{{else}}}}x{{{{end}}}}", "{{else if 0}}".repeat(9000))), 0, "x");
    assert_prints(&render(r#"{{printf "%.100000f" 1.5 | len}}"#), 0, "100002");
    assert_prints(&render(&format!("{{{{$a := 1}}}}{}{{{{$a}}}}", "{{$a = 2}}".repeat(2000))), 0, "2");
    // Half a million brackets that never close, each of which gives `%!d(BADINDEX)`.
    let unclosed = r#"{{$s := "%[d"}}{{range 19}}{{$s = print $s $s}}{{end}}{{printf $s | len}}"#;
    assert_prints(&render(unclosed), 0, &(13 << 19).to_string());
}
