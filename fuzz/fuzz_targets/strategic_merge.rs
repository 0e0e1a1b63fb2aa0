//! The input is a pod and a patch, as two JSON values. The patch is applied as each of the three kinds, and also taken
//! for a manifest. A JSON patch that fails changes nothing, nor does a merge patch the second time.

#![no_main]

use kubeloom_api::patch::{self, ThreeWay, strategic};
use kubeloom_api::schema::Type;
use serde_json::{Deserializer, Value, json};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut values = Deserializer::from_slice(input).into_iter().map_while(Result::ok);
    let (Some(pod @ Value::Object(_)), Some(patch)) = (values.next(), values.next()) else { return };

    let mut patched = pod.clone();
    assert!(patch::json(&mut patched, &patch).is_ok() || patched == pod);
    patch::merge(&mut patched, &patch);
    let once = patched.clone();
    patch::merge(&mut patched, &patch);
    assert_eq!(patched, once);
    if !patch.is_object() {
        return;
    }

    let ty = Type::of_kind("v1", "Pod").unwrap();

    let manifest_patch = ThreeWay { last: &pod, wanted: &patch, live: &pod }.strategic(&ty);
    for patch in manifest_patch.iter().chain([&patch]) {
        let mut patched = pod.clone();
        match strategic(&mut patched, patch, &ty) {
            Ok(()) => assert!(patched.is_object()),
            Err(error) => assert!(!error.to_status().message.is_empty()),
        }
    }
    if let Ok(unchanged) = (ThreeWay { last: &pod, wanted: &pod, live: &pod }).strategic(&ty) {
        assert_eq!(unchanged, json!({}));
    }
});
