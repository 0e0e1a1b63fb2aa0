use jiff::Timestamp;
use kubeloom_api::json::ValueExt;
use kubeloom_api::ownership::{Managers, Writer};
use kubeloom_api::schema::Type;
use kubeloom_api::value::{Value, json};

use crate::pods::{pod, pod_type};
use crate::{cases, pick};

fn writer<'a>(manager: &'a str, ty: &'a Type) -> Writer<'a> {
    Writer { manager, api_version: "v1", subresource: "", ty, ignored: &[], now: Timestamp::UNIX_EPOCH }
}

#[test]
fn a_lone_applier_gets_what_it_applied_last_and_owns_only_that() {
    let ty = pod_type();
    let alice = writer("alice", &ty);
    for mut random in cases(200) {
        let (first, second) = (Value::from(pod(&mut random)), Value::from(pod(&mut random)));
        let (mut managers, mut direct) = (Managers::default(), Managers::default());
        let live = managers.apply(&alice, &alice.blank(), &first, false).unwrap();
        let live = managers.apply(&alice, &live, &second, false).unwrap();
        assert_eq!(live, direct.apply(&alice, &alice.blank(), &second, false).unwrap(), "after {first}");
        assert_eq!(managers, direct);
    }
}

#[test]
fn among_rivals_an_apply_is_idempotent_and_the_owners_survive_a_round_trip() {
    let ty = pod_type();
    for mut random in cases(40) {
        let (mut managers, mut live) = (Managers::default(), writer("", &ty).blank());
        for _ in 0..5 {
            let (writer, intent) =
                (writer(pick(&mut random, &["alice", "bob", "carol"]), &ty), Value::from(pod(&mut random)));
            live = managers.apply(&writer, &live, &intent, true).unwrap();

            let mut again = managers.clone();
            assert_eq!(again.apply(&writer, &live, &intent, false).unwrap(), live, "applying {intent}");
            assert_eq!(again, managers);

            let shown = managers.to_value();
            assert_eq!(Managers::default().updated(&writer, &live, &live, &shown), managers);
        }
    }
}

/// With a search of the one's set for each field of the other, this would take minutes.
#[test]
fn rivals_may_have_many_fields_at_the_root() {
    let fields = |prefix: &str| (0..50_000).map(|number| (format!("{prefix}{number}"), 1)).collect::<Value>();
    let (ty, mut managers) = (Type::Any, Managers::default());
    let (alice, bob) = (writer("alice", &ty), writer("bob", &ty));
    let live = managers.apply(&alice, &alice.blank(), &fields("a"), false).unwrap();
    let mut intent = fields("b");
    managers.clone().apply(&bob, &live, &intent, false).unwrap();
    intent.set("a7", 2);
    let refusal = managers.apply(&bob, &live, &intent, false).unwrap_err();
    assert_eq!(refusal.message, r#"Apply failed with 1 conflict: conflict with "alice": .a7"#);
}

#[test]
fn folding_many_updaters_loses_no_field() {
    let entry = |number| {
        let (name, step) = (format!("m{number}"), format!("f:k{number}"));
        let fields = json!({"f:data": {step: {}}});
        json!({"manager": name, "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": fields})
    };
    let ty = Type::Any;
    let creator = writer("alice", &ty);
    let shown = Managers::of_new(&creator, &creator.blank(), &(0..1000).map(entry).collect::<Value>()).to_value();
    let owned = shown.items().iter().map(|entry| entry["fieldsV1"]["f:data"].entries().count());
    assert_eq!((shown.items().len(), owned.sum::<usize>()), (10, 1000));
}
