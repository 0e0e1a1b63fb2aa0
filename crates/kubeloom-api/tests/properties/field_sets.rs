use jiff::Timestamp;
use kubeloom_api::ownership::{Managers, Writer};
use kubeloom_api::schema::Type;
use kubeloom_api::value::Value;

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
