mod arbitrary;
mod encoding;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::*;
use crate::decode;
use crate::extent::MAX_DEPTH;
use crate::json::ValueExt;
use crate::schema::{Alternative, Type};
use crate::value::{Value, json};

/// Bodies that kubectl 1.34.3 sent or that kube-apiserver 1.34.3 answered, each with the same program's JSON for it.
fn recorded() -> impl Iterator<Item = (Vec<u8>, Value)> {
    include_str!("../recorded.jsonl").lines().map(|line| {
        let case: Value = serde_json::from_str(line).unwrap();
        (STANDARD.decode(case["protobuf"].text()).unwrap(), case)
    })
}

fn nested(number: u8, content: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for mut varint in [usize::from(number) << 3 | 2, content.len()] {
        while varint >= 0x80 {
            bytes.push(varint as u8 | 0x80);
            varint >>= 7;
        }
        bytes.push(varint as u8);
    }
    [&bytes, content].concat()
}

fn envelope(api_version: &str, kind: &str, object: &[u8]) -> Vec<u8> {
    let type_meta = [nested(1, api_version.as_bytes()), nested(2, kind.as_bytes())].concat();
    [MAGIC, &nested(1, &type_meta), &nested(2, object)].concat()
}

#[test]
fn recorded_bodies_decode_to_their_json() {
    for (body, case) in recorded() {
        assert_eq!(decode(&body).unwrap(), case["json"], "{}", case["source"]);
    }
}

#[test]
fn delete_options_come_under_any_version() {
    let body = envelope("apps/v1", "DeleteOptions", &[&[0x08, 0][..], &nested(4, b"Orphan")].concat());
    assert_eq!(
        decode(&body).unwrap(),
        json!({"apiVersion": "apps/v1", "kind": "DeleteOptions", "gracePeriodSeconds": 0, "propagationPolicy": "Orphan"})
    );
}

#[test]
fn packed_numbers_join_unpacked_ones_and_unknown_fields_are_skipped() {
    let context = [&nested(4, &[1, 0xac, 0x02])[..], &[0x20, 7], &nested(99, b"new")].concat();
    let pod = decode(&envelope("v1", "Pod", &nested(2, &nested(14, &context)))).unwrap();
    assert_eq!(pod["spec"]["securityContext"], json!({"supplementalGroups": [1, 300, 7]}));
}

#[test]
fn bad_bodies_are_refused_by_cause() {
    assert!(matches!(decode(b"{}"), Err(ProtobufError::NotProtobuf)));
    assert!(matches!(decode(&envelope("v1", "Widget", &[])), Err(ProtobufError::UnknownKind { .. })));
    assert!(matches!(decode(&envelope("v1", "Pod", &[0x0a, 5, 0])), Err(ProtobufError::Truncated)));
    assert!(matches!(decode(&envelope("v1", "Pod", &[0x08, 1])), Err(ProtobufError::WrongEncoding)));
    assert!(matches!(decode(&envelope("v1", "Pod", &[0, 0])), Err(ProtobufError::Malformed)));

    let schema = (0..1000).fold(Vec::new(), |schema, _| nested(28, &schema));
    let crd = [1, 4, 7, 2].into_iter().fold(schema, |inner, number| nested(number, &inner));
    let body = envelope("apiextensions.k8s.io/v1", "CustomResourceDefinition", &crd);
    assert!(matches!(decode(&body), Err(ProtobufError::TooDeep)));
}

#[test]
fn raw_json_counts_towards_the_depth() {
    let revision = |depth| {
        let data = ["[".repeat(depth), "]".repeat(depth)].concat();
        decode(&envelope("apps/v1", "ControllerRevision", &nested(2, &nested(1, data.as_bytes()))))
    };
    assert!(revision(MAX_DEPTH - 1).is_ok());
    assert!(matches!(revision(MAX_DEPTH), Err(ProtobufError::TooDeep)));
}

#[test]
fn damaged_bodies_give_an_error_or_a_decoded_object() {
    let mut random = fastrand::Rng::with_seed(7);
    let (mut read, mut refused) = (0, 0);
    for (original, _) in recorded() {
        for _ in 0..400 {
            let mut body = original.clone();
            for _ in 0..random.usize(1..4) {
                body[random.usize(..original.len())] = random.u8(..);
            }
            let Ok(value) = decode(&body) else {
                refused += 1;
                continue;
            };
            let ty = Type::of_kind(value["apiVersion"].text(), value["kind"].text()).unwrap();
            let mut again = value.clone();
            assert_eq!((decode::decode(&mut again, &ty), again), (Ok(Vec::new()), value));
            read += 1;
        }
    }
    assert!(read > 500 && refused > 500, "{read} read, {refused} refused");
}
