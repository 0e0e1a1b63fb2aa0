//! The input is a FieldsV1 set and a pod to apply, as two JSON objects. The set survives being shown and sent back,
//! and a forced apply leaves nothing to conflict with.

#![no_main]

use kubeloom_api::ownership::{Managers, Writer, check_intent};
use kubeloom_api::schema::Type;
use kubeloom_api::value::{Value, json};
use serde_json::Deserializer;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut objects = Deserializer::from_slice(input).into_iter().map_while(Result::ok).map(Value::Object);
    let Some(fields) = objects.next() else { return };
    let ty = Type::of_kind("v1", "Pod").unwrap();
    let writer =
        Writer { manager: "b", api_version: "v1", subresource: "", ty: &ty, ignored: &[], now: <_>::default() };
    let live = json!({"metadata": {"finalizers": ["a"]}, "spec": {"containers": [{"name": "a", "image": "a"}]}});

    let sent = json!([
        {"manager": "a", "operation": "Apply", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": fields},
    ]);
    let mut managers = Managers::of_new(&writer, &live, &sent);
    let shown = managers.to_value();
    assert_eq!(Managers::default().updated(&writer, &live, &live, &shown), managers);

    let Some(intent) = objects.next().filter(|intent| check_intent(intent, &ty).is_ok()) else { return };
    let unforced = managers.clone().apply(&writer, &live, &intent, false);
    let applied = managers.apply(&writer, &live, &intent, true).unwrap();
    assert!(unforced.is_err() || unforced.as_ref() == Ok(&applied));
    assert!(managers.apply(&writer, &applied, &intent, false).is_ok());
});
