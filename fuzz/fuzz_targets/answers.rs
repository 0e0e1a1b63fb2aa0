//! The input is the JSON of a built-in object. Decoding it twice changes nothing, and it is the same object in each
//! form of an answer: in its fields' order, indented, and in protobuf alone, in a watch and in a list.

#![no_main]

use kubeloom_api::decode::{decode, decode_as_sent, parse_json};
use kubeloom_api::json::ValueExt;
use kubeloom_api::protobuf::{self, ListEncoder, ProtobufError};
use kubeloom_api::schema::{Type, in_field_order};
use serde_json::Value;

#[path = "../../crates/kubeloom-apiserver/src/server/pretty/indenter.rs"]
mod indenter;

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let Ok((sent, _)) = parse_json(body) else { return };
    let (compact, mut indenter) = (sent.to_string(), indenter::Indenter::default());
    let chunks = compact.as_bytes().chunks(body.len() % 7 + 1);
    assert_eq!(Vec::from_iter(chunks.flat_map(|chunk| indenter.indent(chunk))), format!("{sent:#}").into_bytes());

    let (api_version, kind) = (sent["apiVersion"].text(), sent["kind"].text());
    let Some(ty) = Type::of_kind(api_version, kind) else { return };
    let mut undecoded = Vec::new();
    assert_eq!(protobuf::encode(&mut undecoded, api_version, kind, body).is_err(), undecoded.is_empty());

    let mut object = sent.clone();
    match decode(&mut object, &ty) {
        Ok(_) => {}
        Err(error) => return assert!(!error.advice().is_empty() && !error.to_string().is_empty()),
    }
    let mut again = sent.clone();
    decode_as_sent(&mut again, &ty).unwrap();
    for _ in 0..2 {
        assert_eq!(decode(&mut again, &ty), Ok(Vec::new()));
        assert_eq!(again, object);
    }

    let json = serde_json::to_vec(&in_field_order(&object, &ty)).unwrap();
    // Both sides are read from text, since serde_json may miss a float's last digit.
    let mut stored: Value = serde_json::from_str(&object.to_string()).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&json).unwrap(), stored);
    decode(&mut stored, &ty).unwrap();

    let mut alone = Vec::new();
    protobuf::encode(&mut alone, api_version, kind, &json).unwrap();
    match protobuf::decode(&alone) {
        Err(ProtobufError::TooDeep) => {}
        read => assert_eq!(Value::from(read.unwrap()), stored),
    }

    let mut watch = Vec::new();
    for event in ["ADDED", "DELETED"] {
        protobuf::encode_event(&mut watch, event, api_version, kind, &json).unwrap();
    }
    assert_eq!(Vec::from_iter(protobuf::events(&watch).map(|event| event.ends_with(&alone))), [true, true]);

    // An item is the envelope's object, after the same tag and length. Four bytes end the envelope.
    let (mut list, mut item) = (ListEncoder::of(api_version, kind).unwrap(), Vec::new());
    list.item(&mut item, &json).unwrap();
    assert!(alone[..alone.len() - 4].ends_with(&item[1..]));
    list.finish(b"{}").unwrap();
});
