use std::collections::BTreeMap;

use serde::Deserialize;

use super::*;
use crate::json::ValueExt;

#[test]
fn a_map_of_any_size_does_as_a_tree_does() {
    let mut rng = fastrand::Rng::with_seed(1);
    for keys in [3, 40, 60, 200] {
        let key = |rng: &mut fastrand::Rng| format!("{:x}", rng.u32(..keys) * 7).repeat(rng.usize(..2));
        let initial: Vec<_> = (0..keys).map(|step| (key(&mut rng), json!(step))).collect();
        let (mut map, mut model) = (Map::from_iter(initial.clone()), BTreeMap::from_iter(initial));
        for step in 0..2000 {
            let (key, copy, was) = (key(&mut rng), map.clone(), model.clone());
            match rng.u8(..3) {
                0 => assert_eq!(map.remove(&key), model.remove(&key)),
                1 => assert_eq!(map.get_mut(&key).map(Value::take), model.get_mut(&key).map(Value::take)),
                _ => *map.entry(&key) = model.entry(key.clone()).insert_entry(json!(step)).get().clone(),
            }
            assert_eq!(map.get(&key), model.get(&key));
            assert!(map.iter().map(|(key, value)| (key.as_str(), value)).eq(model.iter().map(|(k, v)| (&**k, v))));
            assert_eq!(copy, Map::from_iter(was));
        }
    }
}

#[test]
fn it_reads_and_writes_the_text_that_serde_json_does() {
    let text =
        r#"{"z":[1,-2,2.5,1e300,18446744073709551615,null,true],"a":"\"\\\n\u0001é","":{},"a":{"b":[]},"é":"\t"}"#;
    let (ours, theirs): (Value, serde_json::Value) = (serde_json::from_str(text).unwrap(), text.parse().unwrap());
    assert_eq!(ours.to_string(), theirs.to_string());
    assert_eq!(format!("{ours:#}"), format!("{theirs:#}"));
    let mut written = Vec::new();
    ours.write_json(&mut written);
    assert_eq!(written, theirs.to_string().as_bytes());
    assert_eq!(Value::from(&theirs), ours);
    assert_eq!(serde_json::Value::from(&ours), theirs);
}

#[test]
fn a_change_copies_only_its_path() {
    let old = json!({"spec": {"containers": [{"env": [1]}], "volumes": [2]}});
    let mut new = old.clone();
    assert_eq!((new.unset("absent"), new.get_mut("absent")), (None, None));
    assert!(new.is_shared_with(&old));
    new.field("spec").field("volumes").push(3);
    assert!(new["spec"]["containers"].is_shared_with(&old["spec"]["containers"]));
    assert_eq!([&old, &new].map(|it| it.at("spec.volumes").to_string()), ["[2]", "[2,3]"]);
}

#[test]
fn a_view_is_read_from_it() {
    #[derive(Debug, PartialEq, Deserialize)]
    enum Phase {
        Running,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    struct View {
        phase: Phase,
        ports: Vec<u16>,
        node: Option<String>,
    }
    let pod = json!({"phase": "Running", "ports": [80, 40 + 3], "node": null, "other": {"a": [-1]}});
    assert_eq!(View::deserialize(&pod).unwrap(), View { phase: Phase::Running, ports: vec![80, 43], node: None });
    assert!(View::deserialize(&json!({"phase": "Running", "ports": [70_000]})).is_err());
}
