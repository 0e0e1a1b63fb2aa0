use fastrand::Rng;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::arbitrary::arbitrary;
use super::*;
use crate::schema::builtin_resources;

/// What kube-apiserver 1.34.3 answered to one request in protobuf, and to the same in JSON.
#[derive(Deserialize)]
struct Answer<'a> {
    source: String,
    protobuf: String,
    #[serde(borrow)]
    json: &'a RawValue,
}

fn answers(file: &str) -> impl Iterator<Item = (Answer<'_>, Value)> {
    file.lines().map(|line| {
        let answer: Answer<'_> = serde_json::from_str(line).unwrap();
        let json = serde_json::from_str(answer.json.get()).unwrap();
        (answer, json)
    })
}

fn encoded(api_version: &str, kind: &str, json: &(impl ToString + ?Sized)) -> Result<Vec<u8>, EncodeError> {
    let mut out = Vec::new();
    encode(&mut out, api_version, kind, json.to_string().as_bytes()).map(|()| out)
}

#[test]
fn recorded_json_encodes_to_upstreams_bytes() {
    for (answer, json) in answers(include_str!("../recorded.jsonl")).chain(answers(include_str!("answers.jsonl"))) {
        let (api_version, kind, mut out) = (json["apiVersion"].text(), json["kind"].text(), Vec::new());
        if answer.source.contains("watch=true") {
            let (event, object) = (json["type"].text(), &json["object"]);
            let (api_version, kind) = (object["apiVersion"].text(), object["kind"].text());
            encode_event(&mut out, event, api_version, kind, object.to_string().as_bytes()).unwrap();
        } else if Type::of_kind(api_version, kind).is_some() {
            out = encoded(api_version, kind, answer.json).unwrap();
        } else {
            let mut list = ListEncoder::of(api_version, kind.strip_suffix("List").unwrap()).unwrap();
            json["items"].items().iter().for_each(|item| list.item(&mut out, item.to_string().as_bytes()).unwrap());
            let [before, after] = list.finish(json["metadata"].to_string().as_bytes()).unwrap();
            out = [before, out, after].concat();
        }
        if kind == "ControllerRevision" {
            // Its raw JSON was sent with spaces, which upstream keeps in protobuf alone.
            assert_eq!(decode(&out).unwrap(), json);
        } else {
            assert_eq!(STANDARD.encode(out), answer.protobuf, "{}", answer.source);
        }
    }
}

#[test]
fn objects_of_every_kind_come_back_as_they_were() {
    let rng = &mut Rng::with_seed(7);
    for resource in builtin_resources() {
        let (api_version, kind) = (resource.api_version(), resource.kind.as_str());
        let ty = Type::of_kind(&api_version, kind).unwrap();
        for density in [0.0, 0.3, 0.5, 0.7, 1.0] {
            let mut object = Value::from(arbitrary(rng, &ty, density));
            object.set("apiVersion", api_version.as_str());
            object.set("kind", kind);
            decode::decode(&mut object, &ty).unwrap();
            assert_eq!(decode(&encoded(&api_version, kind, &object).unwrap()).unwrap(), object);
        }
    }
}

#[test]
fn lengths_of_every_width_are_written() {
    for length in (100..140).chain(16_360..16_390).chain([3 << 20]) {
        let data = json!({"a": "x".repeat(length)});
        let body = encoded("v1", "ConfigMap", &json!({"data": data})).unwrap();
        assert!(decode(&body).unwrap()["data"] == data, "{length}");
    }
}

#[test]
fn the_deepest_schema_that_can_be_parsed_fits_on_the_stack() {
    let crd = |depth| {
        let schema = [r#"{"items":"#.repeat(depth), "{}".into(), "}".repeat(depth)].concat();
        let json = format!(r#"{{"spec":{{"versions":[{{"schema":{{"openAPIV3Schema":{schema}}}}}]}}}}"#);
        encoded("apiextensions.k8s.io/v1", "CustomResourceDefinition", &json)
    };
    assert!(crd(121).is_ok());
    assert!(matches!(crd(10_000), Err(EncodeError::Mismatch(_))));
}

#[test]
fn what_does_not_fit_is_refused_and_leaves_nothing() {
    assert!(matches!(encoded("example.com/v1", "Widget", "{}"), Err(EncodeError::UnknownKind { .. })));
    let misfits = [
        "[]",
        "{} {}",
        r#"{"data": {"a": "not base64"}}"#,
        r#"{"immutable": 1}"#,
        r#"{"metadata": {"creationTimestamp": "today"}}"#,
        r#"{"metadata": {"generation": 1.5}}"#,
    ];
    for json in misfits {
        let mut out = b"earlier".to_vec();
        let outcome = encode_event(&mut out, "ADDED", "v1", "Secret", json.as_bytes());
        assert!(matches!(outcome, Err(EncodeError::Mismatch(_))) && out == b"earlier", "{json}");
    }
}

#[test]
fn a_stream_is_split_up_to_its_last_whole_frame() {
    assert_eq!(Vec::from_iter(events(b"\0\0\0\x02ab\0\0\0\0\0\0\0\x02c")), [&b"ab"[..], b""]);
}

#[test]
fn raw_json_is_spelt_as_go_spells_it() {
    let mut body = Vec::new();
    encode(&mut body, "apps/v1", "ControllerRevision", br#"{"data":{"run":"a && b > c"}}"#).unwrap();
    assert!(String::from_utf8_lossy(&body).contains(r#"{"run":"a \u0026\u0026 b \u003e c"}"#));
}
