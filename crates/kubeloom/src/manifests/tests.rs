use std::fs;

use super::*;

fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n")
}

fn places(manifests: &Manifests) -> Vec<String> {
    manifests.iter().map(|manifest| format!("{manifest} {}", manifest.locate("").unwrap().line)).collect()
}

#[test]
fn lists_give_their_items() {
    let text = "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: batch/v1, kind: Job, metadata: {name: a}}\n\
        ---\napiVersion: v1\nkind: PodList\nitems:\n- metadata: {name: b}\n---\n\
        {apiVersion: v1, kind: List, items: []}\n---\n{apiVersion: x.io/v1, kind: AllowList, metadata: {name: c}}";
    assert_eq!(places(&Manifests::parse("f", text).unwrap()), ["job.batch/a 4", "pod/b 9", "allowlist.x.io/c 13"]);
}

#[test]
fn a_list_needs_a_version_and_items_that_are_no_lists() {
    for (text, fault) in [
        ("kind: List\nitems: []", "f:1: list: apiVersion must be set"),
        ("apiVersion: v1\nkind: List\nitems:\n", "f:3: list: its items are not set"),
        (
            "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: PodList, items: []}",
            "f:4: podlist: a list cannot",
        ),
    ] {
        let error = Manifests::parse("f", text).unwrap_err().to_string();
        assert!(error.starts_with(fault), "{error}");
    }
}

#[test]
fn every_encoding_gives_the_same_object() {
    let text = format!("\u{feff}{}data: {{k: é}}\n", config_map("a")).replace('\n', "\r\n");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    for bytes in [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        let manifests = Manifests::from_reader("f", bytes.as_slice()).unwrap();
        assert_eq!(manifests.iter().next().unwrap().value()["data"]["k"], "é");
    }
    assert!(Manifests::from_reader("f", &b"a: \xe9"[..]).unwrap_err().to_string().contains("save it as UTF-8"));
    assert!(Manifests::from_reader("f", std::io::repeat(b' ')).unwrap_err().to_string().contains("64 MiB"));
}

#[test]
fn folders_are_read_in_order_and_descended_on_request() {
    let folder = tempfile::tempdir().unwrap();
    assert!(matches!(Manifests::read(&folder), Err(ManifestError::NoFiles { .. })));
    fs::create_dir(folder.path().join("b.yaml")).unwrap();
    for (file, name) in [("c.yml", "c"), ("a.yaml", "a"), ("b.yaml/b.json", "b"), ("notes.txt", "d")] {
        fs::write(folder.path().join(file), config_map(name)).unwrap();
    }
    let names = |read: Result<Manifests, _>| read.unwrap().iter().map(Manifest::name).collect::<String>();
    assert_eq!(names(Manifests::read(&folder)), "ac");
    assert_eq!(names(Manifests::read_recursively(&folder)), "abc");
    assert_eq!(names(Manifests::read(folder.path().join("notes.txt"))), "d");
}

#[test]
fn unreadable_objects_are_located() {
    for (text, message) in [
        ("---\na: *b", "f:2:4: unknown anchor 'b' referenced"),
        ("---\n- 1", "f:2: expected an object with apiVersion, kind and metadata"),
        ("\nkind: Pod", "f:2: pod: apiVersion must be set, as text"),
        ("apiVersion: v1\nkind: ''", "f:2: kind may not be empty"),
        ("apiVersion: v1\nkind: 3", "f:2: kind must be set, as text"),
    ] {
        assert_eq!(Manifests::parse("f", text).unwrap_err().to_string(), message);
    }
}

#[test]
fn metadata_of_the_wrong_type_is_refused_wherever_it_stands() {
    for (metadata, fault) in [
        ("{name: 7}", r#""metadata.name": expected string, found number; put it in quotes"#),
        ("{namespace: no}", r#""metadata.namespace": expected string, found bool; put it in quotes"#),
        ("{labels: {ring: 7}}", r#""metadata.labels.ring": expected string, found number; put it in quotes"#),
        ("{annotations: [a]}", r#""metadata.annotations": expected object, found array"#),
        ("{finalizers: a}", r#""metadata.finalizers": expected array, found string"#),
        ("{generation: '1'}", r#""metadata.generation": expected integer, found string"#),
        ("{ownerReferences: [{uid: [1]}]}", r#""metadata.ownerReferences[0].uid": expected string, found array"#),
        ("web", r#""metadata": expected object, found string"#),
    ] {
        let object = format!("{{apiVersion: x.io/v1, kind: Widget, metadata: {metadata}}}");
        for text in [
            format!("---\n{object}"),
            format!("---\n{{apiVersion: v1, kind: List, items: [{object}]}}"),
            format!("---\n{{apiVersion: v1, kind: PodList, items: [{{metadata: {metadata}}}]}}"),
            format!("---\n{{apiVersion: v1, kind: List, metadata: {metadata}, items: []}}"),
        ] {
            let error = Manifests::parse("f", &text).unwrap_err().to_string();
            assert!(error.starts_with("f:2: ") && error.ends_with(fault), "{text}: {error}");
        }
        let value = yaml::parse(&object).unwrap();
        assert!(Manifest::of(&value).unwrap_err().to_string().ends_with(fault));
        assert!(crate::Object::from(value).with_last_applied().unwrap_err().to_string().ends_with(fault));
    }
}

#[test]
fn an_item_takes_its_lists_type_only_if_it_has_none() {
    let text = "apiVersion: v1\nkind: PodList\nitems: [{kind: ''}, {kind: []}, {apiVersion: {}}, 7]";
    let outcomes = Manifests::each_from_reader("f", text.as_bytes()).unwrap();
    assert_eq!(outcomes.iter().map(Result::is_ok).collect::<Vec<_>>(), [true, false, false, false]);
}

#[test]
fn a_null_label_is_an_empty_one() {
    let manifests = Manifests::parse("f", &(config_map("a") + "  labels: {ring: null}")).unwrap();
    let selects = |text: &str| manifests.iter().all(|manifest| manifest.matches(&text.parse().unwrap()));
    assert_eq!(["ring=", "!ring"].map(selects), [true, false]);
}

#[test]
fn checks_name_the_line_the_object_and_the_way_out() {
    for (api_version, kind, rest, message) in [
        (
            "v1",
            "Pod",
            "spec:\n  containers:\n  - imagee: a",
            r#"f:6: pod/a: unknown field "spec.containers[0].imagee"; did you mean "image"?"#,
        ),
        ("v1", "Pod", "colour: red", r#"f:4: pod/a: unknown field "colour""#),
        (
            "v1",
            "ConfigMap",
            "data:\n  k: NO",
            r#"f:5: configmap/a: invalid value for "data.k": json: cannot unmarshal"#,
        ),
        ("extensions/v1beta1", "Ingress", "", "removed in Kubernetes 1.22; use networking.k8s.io/v1"),
        ("extensions/v1beta1", "Deployment", "", "removed in Kubernetes 1.16; use apps/v1"),
        ("events.k8s.io/v1beta1", "Event", "", "use events.k8s.io/v1"),
        ("autoscaling/v2beta2", "HorizontalPodAutoscaler", "", "use autoscaling/v2"),
        ("policy/v1beta1", "PodSecurityPolicy", "", "use Pod Security Admission"),
    ] {
        let text = format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a}}\n{rest}");
        let errors = Manifests::parse("f", &text).unwrap().check();
        assert!(matches!(&errors[..], [error] if error.to_string().contains(message)), "{errors:?}");
    }
}
